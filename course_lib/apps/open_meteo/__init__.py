"""Lesson 13's weather service: a client for Open-Meteo, a stand-in for it, and its tool, directly and over MCP."""

from typing import TYPE_CHECKING

from ...patterns.lazy import on_first_use

if TYPE_CHECKING:
    from .client import LIVE, Place, Service, WeatherError, find_places, report
    from .mcp_client import weather_over_mcp
    from .mcp_server import make_server
    from .stand_in import StandIn
    from .tools import weather_tool

__all__ = [
    "LIVE",
    "Place",
    "Service",
    "StandIn",
    "WeatherError",
    "find_places",
    "make_server",
    "report",
    "weather_over_mcp",
    "weather_tool",
]

__getattr__, __dir__ = on_first_use(__name__)  # So that the MCP server starts without the Agents SDK.
