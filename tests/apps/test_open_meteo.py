"""The client against the stand-in, on loopback. Nothing here talks to Open-Meteo."""

import asyncio
import io
import json
import subprocess
from dataclasses import replace

import httpx2
import pytest
from agents import Agent, Runner
from mcp.client import stdio
from mcp.os.win32.utilities import FallbackProcess

from course_lib.apps.open_meteo import (
    StandIn,
    WeatherError,
    find_places,
    mcp_client,
    report,
    stand_in,
    weather_over_mcp,
    weather_tool,
)
from course_lib.apps.weather import Variables, build_team
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio

LISBON = {"status": "success", "report": "Lisbon, Portugal: partly cloudy, 21 °C.", "source": stand_in.CREDIT}


@pytest.fixture(scope="module")
def server():
    with StandIn() as running:
        yield running


@pytest.fixture
def answering(monkeypatch):
    """Make the stand-in give these bodies, and return the queries that it gets."""

    def install(places, current=None):
        queries = []

        def answer(path, query):
            queries.append(query)
            return 200, {"results": places} if path == "/v1/search" else {"current": current}

        monkeypatch.setattr(stand_in, "_route", answer)
        return queries

    return install


def place(name, **fields):
    return {"name": name, "latitude": 1.5, "longitude": -2.5} | fields


MILD = {"temperature_2m": 10, "weather_code": 0}


async def test_a_report_names_the_place_and_its_source(server):
    assert await report(server.service, " lisbon ") == LISBON


@pytest.mark.parametrize(
    ("city", "start"),
    [
        ("Lisbon, Maine", "Lisbon, Maine, United States: fog, 8 °C"),
        ("london, ca", "London, Ontario, Canada"),
        ("Springfield, Illinois, United States", "Springfield, Illinois"),
        ("Singapore,", "Singapore: rain showers"),
        ("Tok", "Tokyo, Japan"),
    ],
)
async def test_one_place_is_chosen(server, city, start):
    assert (await report(server.service, city))["report"].startswith(start)


@pytest.mark.parametrize("city", ["Springfield", "Springfield, US", "Springfield, Narnia"])
async def test_a_close_call_or_an_unknown_region_is_a_question(server, city):
    result = await report(server.service, city)
    assert result["status"] == "ambiguous"
    assert "Missouri" in result["question"] and "Illinois" in result["question"]


async def test_the_only_match_is_not_taken_if_it_is_in_another_region(server):
    assert (await report(server.service, "Tokyo, Texas"))["status"] == "ambiguous"


@pytest.mark.parametrize(
    ("city", "said"),
    [("Atlantis", "No place called Atlantis"), ("Lisbon&count=0", "No place"), ("", "2 to"), ("x" * 101, "2 to")],
)
async def test_a_name_that_finds_nothing(server, city, said):
    assert said in (await report(server.service, city))["error_message"]


@pytest.mark.parametrize(
    ("fault", "said"), [("slow", "in time"), ("busy", "too many"), ("down", "HTTP 503"), ("garbled", "understood")]
)
async def test_a_fault_is_a_result_and_passes(server, fault, said):
    with server.failing(fault):
        result = await report(replace(server.service, seconds=0.1 if fault == "slow" else 10), "Lisbon")
    assert said in result["error_message"] and "<h1>" not in result["error_message"]
    assert await report(server.service, "Lisbon") == LISBON


async def test_a_stopped_service_and_a_second_stop():
    with StandIn() as gone:
        gone.stop()
    assert "could not be reached" in (await report(gone.service, "Lisbon"))["error_message"]


async def test_the_reason_for_a_400_is_kept_out_of_the_message(server):
    with pytest.raises(WeatherError) as raised:
        await find_places(server.service, "Lisbon", count=0)
    assert "HTTP 400" in str(raised.value) and "count" not in str(raised.value)
    assert "count must be" in raised.value.__notes__[0]


async def test_the_requests_follow_the_contract(server, answering):
    queries = answering([place("東京")], {"temperature_2m": -0.3, "weather_code": 1234})
    assert (await report(server.service, "東京", language="ja"))["report"] == "東京: 0 °C."
    assert queries == [
        {"name": "東京", "count": "10", "language": "ja"},
        {"latitude": "1.5", "longitude": "-2.5", "current": "temperature_2m,weather_code"},
    ]


async def test_an_exact_name_beats_a_larger_near_match_and_twins_count_once(server, answering):
    answering([place("Yorkville", population=10**6), place("York", population=9), place("York", population=8)], MILD)
    assert (await report(server.service, "York"))["report"] == "York: clear, 10 °C."


async def test_places_of_unknown_size_are_a_short_question(server, answering):
    answering([place("Newton", admin1=f"Shire {number}") for number in range(9)], MILD)
    assert (await report(server.service, "Newton"))["question"].count("Shire") == 5


async def test_a_missing_reading_is_not_reported_as_weather(server, answering):
    answering([place("York")], {"temperature_2m": None, "weather_code": 0})
    assert (await report(server.service, "York"))["status"] == "error"


async def test_loopback_never_goes_through_a_proxy(server, monkeypatch):
    with StandIn() as proxy, proxy.failing("down"):
        monkeypatch.setenv("http_proxy", proxy.service.forecast_url.removesuffix("/v1/forecast"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert await report(server.service, "Lisbon") == LISBON


def test_the_stand_in_follows_the_contract_and_labels_its_data(server):
    with httpx2.Client(trust_env=False) as http:
        nothing = http.get(server.service.geocoding_url, params={"name": "Atlantis"})
        bad = [http.get(server.service.forecast_url, params=q) for q in ({}, {"latitude": "91", "longitude": "0"})]
    assert (nothing.status_code, nothing.json()) == (200, {"note": "Sample data, not real weather"})
    assert all(each.status_code == 400 and "latitude" in each.json()["reason"].lower() for each in bad)
    with pytest.raises(ValueError, match="slow, busy"), server.failing("asleep"):
        pass


async def test_it_takes_the_tables_place_in_the_team(server):
    team = build_team(weather_tool=weather_tool(server.service))
    with scripted(call("transfer_to_weather"), call("get_weather", city="Lisbon"), "Fine.") as script:
        await Runner.run(team, "Lisbon?", context=Variables())
    assert script.requests[-1]["messages"][-1]["content"] == str(LISBON)


async def test_mcp_serves_the_same_tool_though_stderr_is_no_file(server, monkeypatch, tmp_path):
    monkeypatch.setattr(stdio.stdio_client.__wrapped__, "__defaults__", (io.StringIO(),))
    monkeypatch.chdir(tmp_path)
    async with weather_over_mcp() as mcp:
        with scripted(call("get_weather", city="Lisbon"), "Fine.") as script:
            await Runner.run(Agent(name="Weather", mcp_servers=[mcp]), "Lisbon?")
    (offered,), direct = script.requests[0]["tools"], weather_tool(server.service)
    assert (offered["function"]["name"], offered["function"]["description"]) == (direct.name, direct.description)
    assert (
        offered["function"]["parameters"]["properties"]["city"].items()
        <= direct.params_json_schema["properties"]["city"].items()
    )
    assert json.loads(script.requests[-1]["messages"][-1]["content"][0]["text"]) == LISBON


async def test_mcp_works_over_the_popen_that_jupyter_gets_on_windows(monkeypatch):
    """Jupyter's loop there cannot start processes. This takes the way round that mcp then takes, on any system."""
    started = []

    async def popen(command, args, env, errlog, cwd):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errlog}
        started.append(subprocess.Popen([command, *args], env=env, cwd=cwd, bufsize=0, **pipes, start_new_session=True))
        return FallbackProcess(started[0])

    monkeypatch.setattr(stdio, "_create_platform_compatible_process", popen)
    async with weather_over_mcp() as mcp:
        result = await mcp.call_tool("get_weather", {"city": "Lisbon"})
    assert result.structured_content == LISBON
    assert await asyncio.to_thread(started[0].wait, 10) is not None


async def test_a_server_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setattr(mcp_client, "SERVER", "no_such_server")
    with pytest.raises(WeatherError, match="No module named no_such_server"):
        async with weather_over_mcp():
            pass


@pytest.mark.parametrize(
    ("start", "cities"),
    [
        ("London, England", ["London, UK", "london,u.k.", "London UK", "London, GBR", "London, Great Britain"]),
        ("London, England", ["London, the UK", "London, England, UK", "London (UK)", "London United Kingdom"]),
        ("London, Ontario", ["London, ON", "London Ontario", "London, Ont., Canada", "London ON, Canada"]),
        ("Austin, Texas", ["Austin, TX", "Austin TX", "Austin, TX, USA", "Austin Texas United States of America"]),
        ("Springfield, Illinois", ["Springfield, IL", "Springfield Ill.", "Springfield, IL U.S.A."]),
        ("Lisbon, Maine", ["Lisbon, ME", "Lisbon, USA"]),
        ("New York, United", ["New York, NY", "New York NY", "New York New York"]),
    ],
)
async def test_a_region_as_people_write_it(server, start, cities):
    found = {city: (await report(server.service, city)).get("report", "")[: len(start)] for city in cities}
    assert found == dict.fromkeys(cities, start)


@pytest.mark.parametrize("city", ["London, TX", "London KY", "Austin, MN", "Austin, TX, UK", "London, ON, USA"])
async def test_a_namesake_elsewhere_is_never_the_answer(server, city):
    assert (await report(server.service, city))["status"] == "ambiguous"


@pytest.mark.parametrize("city", ["New Atlantis", "New USA"])
async def test_the_first_word_of_a_name_is_not_a_place(server, city):
    assert f"No place called {city} " in (await report(server.service, city))["error_message"]


@pytest.mark.parametrize(
    ("city", "start"),
    [
        ("Salem MA", "Salem, Massachusetts"),
        ("Salem, India", "Salem, Tamil Nadu"),
        ("Salem, IN", "Which Salem do you mean: Salem, Tamil Nadu; Salem, Indiana?"),
        ("Sao Paulo SP", "São Paulo:"),
        ("Port of Spain", "Port of Spain:"),
    ],
)
async def test_codes_that_mislead(server, monkeypatch, city, start):
    rows = [
        ("Salem Manor", "Ohio", "", "US", 1, 1, 10**6, 0, 0),
        ("Salem", "Massachusetts", "", "US", 2, 2, 40_000, 0, 0),
        ("Salem", "Indiana", "", "US", 3, 3, 6_000, 0, 0),
        ("Salem", "Tamil Nadu", "", "IN", 4, 4, 900_000, 0, 0),
        ("São Paulo", "São Paulo", "", "BR", 5, 5, 10**7, 0, 0),
        ("Port of Spain", "", "", "TT", 6, 6, 50_000, 0, 0),
    ]
    search = stand_in._search
    monkeypatch.setattr(stand_in, "_PLACES", rows)
    monkeypatch.setattr(stand_in, "_search", lambda name, count: search(name.replace("Sao", "São"), count))
    result = await report(server.service, city)
    assert (result.get("report") or result["question"]).startswith(start)


@pytest.fixture
def as_if_remote(no_proxy, monkeypatch):
    monkeypatch.setattr("course_lib.apps.open_meteo.client.is_loopback", lambda host: False)


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
@pytest.mark.parametrize(("exempt", "proxied"), [("", 2), ("127.0.0.1", 0)])
async def test_a_socks_proxy_is_used_unless_exempt(
    server, as_if_remote, socks_proxy, monkeypatch, scheme, exempt, proxied
):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{socks_proxy.address}/")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert await report(server.service, "Lisbon") == LISBON
    assert len(socks_proxy.hosts) == proxied


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [("SSL_CERT_FILE", "absent.pem", "SSL_CERT_FILE names absent.pem"), ("ALL_PROXY", "socks4://127.0.0.1", "socks5")],
)
async def test_a_bad_network_setting_is_named(server, as_if_remote, monkeypatch, name, value, said):
    monkeypatch.setenv(name, value)
    assert said in (await report(server.service, "Lisbon"))["error_message"]
