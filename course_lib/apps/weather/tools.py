"""The team's variables and tools. The weather is sample data."""

import re
from dataclasses import dataclass

from agents import RunContextWrapper, function_tool

LONGEST_NAME = 60
WEATHER = {"New York": ("sunny", 25), "London": ("cloudy", 15), "Tokyo": ("light rain", 18)}
SPELLINGS = {  # Of a city and its own region, in small letters with no spaces. London, Ontario is another city.
    "New York": "(newyork(city)?|nyc)(newyork|ny)?(usa?|unitedstates(ofamerica)?)?",
    "London": "london(greaterlondon)?(england)?(uk|gbr?|unitedkingdom|(great)?britain)?",
    "Tokyo": "tokyo(city|tokyo)?(japan|jpn?)?",
}


@dataclass
class Variables:
    """The team's run context: the user's name, once they have given it."""

    username: str | None = None


@function_tool
def get_weather(city: str) -> dict[str, str]:
    """Get the current weather in a city.

    Args:
        city: The city's name in English.
    """
    for name, (sky, degrees) in WEATHER.items():
        if re.fullmatch(SPELLINGS.get(name, _folded(name)), _folded(city)):
            return {"status": "success", "report": f"The weather in {name} is {sky}, {degrees} °C."}
    return {"status": "error", "error_message": f"Sorry, I have no weather information for {city.strip()}."}


@function_tool
def update_username(context: RunContextWrapper[Variables], username: str) -> dict[str, str]:
    """Saves the user's name when they introduce themselves or give their name.

    Args:
        username: The name that the user gave.
    """
    name = " ".join(username.split())
    if not 0 < len(name) <= LONGEST_NAME:  # It goes into every agent's instructions.
        return {"status": "error", "error_message": f"A name has 1 to {LONGEST_NAME} characters. Ask for it again."}
    context.context.username = name
    return {"status": "success", "username": name}


def _folded(city: str) -> str:
    return "".join(filter(str.isalnum, city)).casefold()
