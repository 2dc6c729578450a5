import asyncio
from dataclasses import replace

import pytest
from agents import Agent, Runner, function_tool
from pydantic import BaseModel

from course_lib.display.diagrams import sequence
from course_lib.display.xray import xray, xray_of
from course_wire import request_log
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.scripted_replies import call


@function_tool
def get_weather(city: str) -> str:
    """Today's weather."""
    return "sunny"


def ask(*replies, text="Weather?", **options):
    with scripted(*replies):
        asyncio.run(Runner.run(Agent(name="A", instructions="Be brief.", **options), text))


def test_a_tool_turn_shows_what_is_new():
    ask(call("get_weather", city="Paris"), "Sunny.", tools=[get_weather])
    assert repr(xray()).splitlines() == [
        "Request 1 of 2 · 2 messages · scripted",
        "  system     Be brief.",
        "  user       Weather?",
        "  tools      get_weather(city: string)  Today's weather.",
        '← reply      calls get_weather(city="Paris")',
        "",
        "Request 2 of 2 · 4 messages, 2 new · scripted",
        "  system     Be brief.",
        "  user       Weather?",
        '+ assistant  calls get_weather(city="Paris")',
        "+ tool       get_weather → sunny",
        "  tools      1 tool, as before",
        "← reply      Sunny.",
    ]
    assert repr(sequence()).splitlines()[2:4] == [
        'Your code → Tools: get_weather(city="Paris")',
        "Tools → Your code: sunny",
    ]


def test_a_request_is_compared_with_one_from_an_earlier_cell():
    ask("One")
    request_log.LOG.mark()
    ask("Two", text="Again?")
    assert repr(xray()).startswith("Request · 2 messages, 1 new")
    assert repr(xray(last=50)).startswith("Request 1 of 2")


def test_a_long_burst_is_abridged_unless_asked_for():
    ask(*[call("get_weather", city=str(n)) for n in range(8)], "Done", tools=[get_weather])
    assert repr(xray()).count("Request ") == 4
    assert "5 more requests; xray(last=9)" in xray().rich
    assert "16 messages, as before" in repr(xray())
    assert repr(xray(last=9)).count("Request ") == 9


def test_tokens_and_prompts_show_but_ids_and_times_do_not():
    ask("Hi")
    (seen,) = request_log.exchanges()
    prompts = [{"step": "reply", "prompt": "the exact prompt", "output": "Hi"}]
    response = seen.response | {"usage": {"prompt_tokens": 1000, "completion_tokens": 24}, "prompts": prompts}
    one, other = (
        xray_of([replace(seen, response=response | {"id": n, "created": n, "seconds": n}, window=4096, seconds=n)])
        for n in (1, 2)
    )
    assert one == other
    assert "1,000 in + 24 out = 1,024 of 4,096 tokens" in repr(one)
    assert "█" * 4 + "░" * 12 in one.rich
    assert "the exact prompt" in one.rich


def test_the_format_and_an_error_are_shown():
    class Verdict(BaseModel):
        reasons: list[str]

    with pytest.raises(CourseError):
        ask(CourseError("Too long."), output_type=Verdict)
    assert "format     Verdict(reasons: [string])" in repr(xray())
    assert "! error      Too long." in repr(xray())


def test_an_empty_log_says_what_to_do():
    assert "Nothing has been sent yet" in repr(xray())


@pytest.mark.parametrize("last", [0, -1, "2", True])
def test_a_bad_count_is_explained(last):
    with pytest.raises(CourseError, match="last=2"):
        xray(last)
