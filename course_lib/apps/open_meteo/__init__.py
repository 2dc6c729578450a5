"""Lesson 13's weather service: a client for Open-Meteo, a stand-in for it, and its tool, directly and over MCP.

The tool is in `.tools`. It is not imported here, so that the MCP server starts without loading the Agents SDK.
"""

from .client import LIVE, Place, Service, WeatherError, find_places, report
from .stand_in import StandIn

__all__ = ["LIVE", "Place", "Service", "StandIn", "WeatherError", "find_places", "report"]
