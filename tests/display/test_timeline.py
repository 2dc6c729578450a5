from dataclasses import replace

import pytest
from agents import Agent, Runner, function_tool

from course_lib.display.timeline import FAILED, timeline
from course_lib.patterns.tracing import Span, traced
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.scripted_replies import call

AGENT = Span("agent", "Desk", 0, 0, 0.0, {}, closed=3, seconds=4.0)
TOOL = Span("tool", "look", 1, 1, 3.0, {"input": "{}", "output": "seen"}, closed=2, seconds=1.0)


def test_bars_show_order_and_no_time_by_default():
    view = timeline([AGENT, TOOL])
    assert view.text.splitlines()[1:] == [
        "agent Desk   " + "█" * 24,
        "  tool look  " + " " * 8 + "█" * 8 + " " * 8 + "  {} → seen",
    ]
    assert view == timeline([replace(AGENT, seconds=9.0), replace(TOOL, began=0.5)])


def test_durations_are_drawn_to_scale():
    view = timeline([AGENT, TOOL], durations=True)
    assert view.text.splitlines()[2] == "  tool look  " + " " * 18 + "█" * 6 + "  1,000.0 ms  {} → seen"
    assert "margin-left:75.0%;width:25.0%" in view.rich


def test_a_failure_is_told_in_words_as_well_as_colour():
    view = timeline([AGENT, replace(TOOL, error="Broken")])
    assert "FAILED. Broken" in view.rich and FAILED in view.rich


@pytest.mark.parametrize("durations", [False, True])
def test_an_open_span_can_be_drawn(durations):
    assert "not finished" in timeline([replace(AGENT, closed=None, seconds=0)], durations).text


def test_untrusted_text_is_escaped_and_clipped():
    view = timeline([replace(TOOL, name="<i>", data={"output": "<script>\x1b" + "x" * 5000})])
    assert "<i>" not in view.rich and "<script>" not in view.rich and "\x1b" not in repr(view)
    assert len(view.text) < 400


def test_no_spans_is_explained():
    with pytest.raises(CourseError, match="with traced"):
        timeline([])


@pytest.mark.anyio
async def test_a_streamed_run_looks_like_a_plain_one():
    agent = Agent(name="A", tools=[function_tool(lambda: "seen", name_override="look")])
    replies = (["One moment.", call("look")], "Done.")
    with scripted(*replies), traced() as plain:
        await Runner.run(agent, "Hi")
    with scripted(*replies), traced() as streamed:
        async for _ in Runner.run_streamed(agent, "Hi").stream_events():
            pass
    assert "says “One moment.”, asks for look" in timeline(plain).text
    assert timeline(streamed) == timeline(plain)
