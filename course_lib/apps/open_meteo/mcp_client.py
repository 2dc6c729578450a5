"""The MCP client for the weather server, which runs as a second program."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from tempfile import TemporaryFile
from typing import Any, TextIO, cast

from agents.mcp import MCPServerStdio
from mcp.client.stdio import stdio_client

from .client import WeatherError

SERVER = f"{__package__}.mcp_server"
_NETWORK_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


class _LoggedStdioServer(MCPServerStdio):
    """A stdio server whose standard error goes to a real file. A notebook's own is no file, so cannot be inherited.

    On Windows, Jupyter's event loop cannot start processes, so mcp falls back on Popen. That needs a real file too.
    """

    log: TextIO

    def create_streams(self) -> AbstractAsyncContextManager[Any]:
        return stdio_client(self.params, errlog=self.log)


@asynccontextmanager
async def weather_over_mcp(live: bool = False) -> AsyncIterator[MCPServerStdio]:
    """Run the MCP server for the length of the block, for `Agent(mcp_servers=[...])`. Begin and end in one cell."""
    server = _LoggedStdioServer(
        {
            "command": sys.executable,
            "args": ["-P", "-m", SERVER, *(["--live"] if live else [])],  # With -P, no local file shadows a module.
            "env": {name: value for name, value in os.environ.items() if live and name.upper() in _NETWORK_VARIABLES},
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
