"""A client for Open-Meteo: from a name to a place, and from a place to its weather.

It is written from the service's documentation and tested against the stand-in. It has not been run against `LIVE`.
"""

import asyncio
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, FiniteFloat, ValidationError

from course_model.download.proxy import proxy_for
from course_wire.settings.urls import is_loopback

from .regions import ends_in_region, folded, names_region

LONGEST_NAME = 100
POPULATION_RATIO = 10  # A place this many times as populous as its namesakes is taken to be the one meant.
MAX_CHOICES = 5
MAX_SEARCHES = 6

# The World Meteorological Organization's codes, as far as Open-Meteo uses them.
SKIES = json.loads(Path(__file__).with_name("skies.json").read_bytes())


@dataclass(frozen=True)
class Service:
    """A weather service's addresses, the `credit` to show beside its data, and the `seconds` a request may take."""

    geocoding_url: str
    forecast_url: str
    credit: str
    seconds: float = 10


LIVE = Service(
    "https://geocoding-api.open-meteo.com/v1/search",
    "https://api.open-meteo.com/v1/forecast",
    "Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0",
)
"""The `Service` for Open-Meteo itself. It needs a network, and no key."""


class WeatherError(Exception):
    """The service gave no usable answer. The text is our own, so it is fit for a model or a user to read."""


class Place(BaseModel, frozen=True):
    """A place that matches a name. `admin1` is its state or region. The service leaves out what it does not know."""

    name: str
    latitude: FiniteFloat
    longitude: FiniteFloat
    admin1: str = ""
    country: str = ""
    country_code: str = ""
    population: int = 0

    @property
    def label(self) -> str:
        parts = dict.fromkeys(filter(None, (self.name, self.admin1, self.country)))
        return " ".join(", ".join(parts).split())[:LONGEST_NAME]


class _Matches(BaseModel):
    results: list[Place] = []  # No match is a 200 without this key.


class _Current(BaseModel):
    temperature_2m: FiniteFloat
    weather_code: int


class _Forecast(BaseModel):
    current: _Current


Parsed = TypeVar("Parsed", bound=BaseModel)


async def find_places(service: Service, name: str, language: str = "en", count: int = 10) -> list[Place]:
    """The places that match a name, best first. Give the name's `language`: a native spelling can mislead without."""
    query = {"name": name, "count": str(count), "language": language}
    return (await _get(service, service.geocoding_url, query, _Matches)).results


async def report(service: Service, city: str, language: str = "en") -> dict[str, str]:
    """The weather in "Lisbon" or "Springfield, Illinois", as a tool's result. The service's failures are results too.

    `status` is "success" (with `report` and `source`), "ambiguous" (with `question`) or "error" (with `error_message`).
    """
    name, _, region = (" ".join(part.split()) for part in city.partition(","))
    if len(name) < 2 or len(city) > LONGEST_NAME:
        return _error(f"A city's name has 2 to {LONGEST_NAME} characters. Ask for it again.")
    try:
        name, region, found = await _search(service, name, region, language)
        if not found:
            return _error(f"No place called {name} was found.")
        places = _likeliest(found, name, region)
        if len(places) != 1:
            choices = "; ".join(place.label for place in (places or found)[:MAX_CHOICES])
            return {"status": "ambiguous", "question": f"Which {name} do you mean: {choices}?"}
        (place,) = places
        query = {"latitude": str(place.latitude), "longitude": str(place.longitude)}
        query["current"] = "temperature_2m,weather_code"
        now = (await _get(service, service.forecast_url, query, _Forecast)).current
    except WeatherError as error:
        return _error(str(error))
    weather = ", ".join(filter(None, [SKIES.get(str(now.weather_code)), f"{round(now.temperature_2m)} °C"]))
    return {"status": "success", "report": f"{place.label}: {weather}.", "source": service.credit}


async def _search(service: Service, name: str, region: str, language: str) -> tuple[str, str, list[Place]]:
    """The name, its region and its matches. "Salem MA" has no comma, and must not be taken for Salem Manor."""
    words = name.split()
    for length in range(len(words), 0, -1)[:MAX_SEARCHES]:
        start, rest = " ".join(words[:length]), " ".join([*words[length:], region]).strip()
        found = await find_places(service, start, language, count=100 if rest else 10)
        if folded(start) in (folded(p.name) for p in found) or (found and start == name and not ends_in_region(name)):
            return start, rest, found
    return name, region, []


def _likeliest(found: list[Place], name: str, region: str) -> list[Place]:
    """One place if it is clear which is meant, several if it is not, and none if none lies in that region."""
    inside = [place for place in found if names_region(region, place.admin1, place.country, place.country_code)]
    named = [place for place in inside if folded(place.name) == folded(name)] or inside
    distinct: dict[str, Place] = {}
    for place in sorted(named, key=lambda place: -place.population):
        distinct.setdefault(place.label, place)  # Nobody could choose between two with one label.
    places = list(distinct.values())
    if folded(region) and len({place.country_code for place in places}) > 1:
        return places  # "CA" is both Canada and California, and size does not say which was meant.
    if len(places) > 1 and places[0].population >= POPULATION_RATIO * max(places[1].population, 1):
        return places[:1]
    return places


def _transport(url: str) -> httpx2.AsyncHTTPTransport:
    """A transport with this URL's proxy. httpx2's own choice fails on `socks://`, even where no proxy is needed."""
    is_remote = not is_loopback(urlsplit(url).hostname)
    try:
        return httpx2.AsyncHTTPTransport(proxy=proxy_for(url) if is_remote else None, trust_env=is_remote)
    except OSError as error:
        raise WeatherError(f"SSL_CERT_FILE names {os.getenv('SSL_CERT_FILE')}: no certificates are there.") from error
    except (ValueError, httpx2.InvalidURL):
        raise WeatherError("The proxy's address must be http://HOST:PORT or socks5://HOST:PORT.") from None


async def _get(service: Service, url: str, query: dict[str, str], schema: type[Parsed]) -> Parsed:
    http = httpx2.AsyncClient(transport=_transport(url), timeout=None)
    try:
        # The client's own limits are for each silence. This one is for the whole request.
        async with http, asyncio.timeout(service.seconds):
            response = await http.get(url, params=query)
    except TimeoutError as error:
        raise WeatherError("The weather service did not answer in time. Try again later.") from error
    except Exception as error:  # A SOCKS proxy's faults are not httpx2's errors.
        raise WeatherError("The weather service could not be reached. Check the connection.") from error
    if response.status_code == 429:
        raise WeatherError("The weather service has had too many requests. Try again later.")
    if response.status_code != 200:
        failure = WeatherError(f"The weather service refused the request (HTTP {response.status_code}).")
        failure.add_note(f"It said: {response.text[:300]!r}")  # For a traceback. The model never reads this.
        raise failure
    try:
        return schema.model_validate_json(response.content)
    except ValidationError as error:
        raise WeatherError("The weather service's answer could not be understood. Try again later.") from error


def _error(message: str) -> dict[str, str]:
    return {"status": "error", "error_message": message}
