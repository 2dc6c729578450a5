"""The weather tool as an MCP server over stdio: `python -m course_lib.apps.open_meteo.mcp_server [--live]`.

Standard output belongs to the protocol, so nothing here may print.
"""

import argparse
from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from .client import LIVE, Service, report
from .stand_in import StandIn

City = Annotated[str, Field(description="The city's name in English, then a comma and its region if given.")]


def make_server(service: Service) -> MCPServer:
    """An MCP server that offers `get_weather`, with `service` behind it."""
    server = MCPServer("weather", log_level="WARNING")

    @server.tool(description="Get the current weather in a city.")
    async def get_weather(city: City) -> dict[str, str]:
        return await report(service, city)

    return server


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve get_weather to an MCP client, on standard input and output.")
    parser.add_argument("--live", action="store_true", help="ask Open-Meteo itself, in place of the sample data")
    if parser.parse_args().live:
        make_server(LIVE).run("stdio")
    else:
        with StandIn() as stand_in:
            make_server(stand_in.service).run("stdio")


if __name__ == "__main__":
    main()
