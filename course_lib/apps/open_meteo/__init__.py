"""Lesson 13's weather service: a client for Open-Meteo, a stand-in for it, and its tool, directly and over MCP."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that the MCP server starts without the Agents SDK.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
