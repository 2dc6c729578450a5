"""Give an agent the weather service as a function tool."""

from agents import FunctionTool, function_tool

from .client import Service, report


def weather_tool(service: Service) -> FunctionTool:
    """A `get_weather` tool that asks `service`, as in `build_team(weather_tool=weather_tool(service))`."""

    @function_tool
    async def get_weather(city: str) -> dict[str, str]:
        """Get the current weather in a city.

        Args:
            city: The city's name in English, then a comma and its region if given.
        """
        return await report(service, city)

    return get_weather


def __getattr__(name: str) -> object:
    """`weather_over_mcp` was released from here. It is imported late, since a browser has no `mcp`."""
    if name != "weather_over_mcp":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .mcp_client import weather_over_mcp

    return weather_over_mcp
