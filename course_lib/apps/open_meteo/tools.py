"""The weather service as a function tool."""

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
