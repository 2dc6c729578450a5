"""Give an agent the weather service from an MCP server, which runs as a second program."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO, cast

from agents.mcp import MCPServerStdio
from mcp.client.stdio import stdio_client

from .client import WeatherError

SERVER = f"{__package__}.mcp_server"
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


class _Stdio(MCPServerStdio):
    """Sends the server's standard error to a real file. A notebook's own is none, and no process can inherit it.

    On Windows, Jupyter's event loop cannot start processes, so mcp falls back on Popen. That needs a real file too.
    """

    log: TextIO

    def create_streams(self) -> AbstractAsyncContextManager[Any]:
        return stdio_client(self.params, errlog=self.log)


@asynccontextmanager
async def weather_over_mcp(live: bool = False) -> AsyncIterator[MCPServerStdio]:
    """Run the MCP server for the length of the block, for `Agent(mcp_servers=[...])`. Begin and end in one cell."""
    server = _Stdio(
        {
            "command": sys.executable,
            "args": ["-m", SERVER, *(["--live"] if live else [])],
            "cwd": Path(__file__).resolve().parents[__name__.count(".")],  # Found even if copied, and not installed.
            "env": {name: value for name, value in os.environ.items() if live and name.upper() in _NETWORK},
        },
        name="weather",
        cache_tools_list=True,
        client_session_timeout_seconds=60,  # The default, 5, is too short for a busy computer to start Python.
    )
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        server.log = cast(TextIO, log)
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(server)
            except Exception as error:
                log.seek(0)
                reason = log.read().strip()[-500:] or repr(error)
                raise WeatherError(f"The MCP server did not start: {reason}\nTry: python -m {SERVER}") from error
            yield server
