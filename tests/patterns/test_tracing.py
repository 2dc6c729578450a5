import asyncio

import pytest
from agents import Agent, Runner, function_tool
from agents.tracing import custom_span

from course_lib.apps.night_shift import night_shift
from course_lib.patterns.tracing import traced
from course_wire.connection.connect import install
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio


def outline(spans):
    return [(span.depth, span.kind, span.name) for span in spans]


async def test_spans_nest_through_an_agent_used_as_a_tool():
    @function_tool
    def look() -> str:
        with custom_span("disk"):
            return "seen"

    outer = Agent(name="Outer", tools=[Agent(name="Inner", tools=[look]).as_tool("ask", "Ask.")])
    with scripted(call("ask", input="x"), call("look"), "Inner's", "Outer's"), traced() as spans:
        await Runner.run(outer, "Hi")
    assert outline(spans) == [
        (0, "agent", "Outer"),
        (1, "model", ""),
        (1, "tool", "ask"),
        (2, "agent", "Inner"),
        (3, "model", ""),
        (3, "tool", "look"),
        (4, "custom", "disk"),
        (3, "model", ""),
        (1, "model", ""),
    ]
    assert spans[5].data["output"] == "seen"
    assert sorted(place for span in spans for place in (span.opened, span.closed)) == list(range(18))
    assert spans[0].seconds > spans[2].seconds > 0


async def test_a_failed_run_keeps_its_spans_and_a_later_run_adds_none():
    with pytest.raises(ConnectionError), scripted(ConnectionError("Down.")), traced() as spans:
        await Runner.run(Agent(name="A"), "Hi")
    with scripted("Hello"):
        await Runner.run(Agent(name="B"), "Hi")
    assert outline(spans) == [(0, "agent", "A"), (1, "model", "")]
    assert spans[1].error and all(span.closed for span in spans)


async def test_runs_at_the_same_time_stay_apart_and_an_outer_block_sees_both():
    async def run(name):
        with scripted("Hello"), traced() as spans:
            await asyncio.sleep(0)
            await Runner.run(Agent(name=name), "Hi")
        return spans

    install()
    with traced() as both:
        first, second = await asyncio.gather(run("A"), run("B"))
    assert outline(first) == [(0, "agent", "A"), (1, "model", "")]
    assert outline(second) == [(0, "agent", "B"), (1, "model", "")]
    assert sorted(outline(both)) == sorted(outline(first + second))


async def test_each_planted_bug_shows():
    refunds, twice = [], [call("cancel_order", number=8)] * 2
    replies = [call("order_status", number=8), twice, call("transfer_to_complaints"), "Hello"]
    with scripted(*replies), traced() as spans:
        await Runner.run(night_shift({8: "waiting"}, refunds), "Hi")
    status, one, two = (span for span in spans if span.kind == "tool")
    assert status.error and not one.error
    assert one.opened < two.opened < one.closed and refunds == [8, 8]
    assert (1, "handoff", "Desk → Sales") in outline(spans)
