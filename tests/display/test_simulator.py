from dataclasses import dataclass
from itertools import combinations
from xml.etree import ElementTree

import pytest
from agents import Agent, RunContextWrapper, function_tool, handoff

from course_lib.display.diagrams import team
from course_lib.display.team_layout import describe_team, layout
from course_lib.display.transcript import Entry
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.ending import end_session, stop_when_ended
from course_lib.patterns.protocol import Step, Turn
from course_lib.patterns.storage.memory_store import MemoryStore
from course_lib.patterns.storage.state import StoreError
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.scripted_replies import call
from tests.display.boxes import log_of, opened


@dataclass
class Variables:
    username: str | None = None


@function_tool
def update_username(context: RunContextWrapper[Variables], username: str) -> str:
    context.context.username = username
    return "Saved."


def make_team():
    farewell = Agent(name="Farewell", tools=[end_session], tool_use_behavior=stop_when_ended)
    weather = Agent(name="Weather", tools=[Agent(name="Poet").as_tool("write_poem", "Writes.")])
    root = Agent(name="Root", tools=[update_username], handoffs=[weather, handoff(farewell)])
    weather.handoffs = [root, farewell]
    return root


def lit(svg):
    return [group[1].text for group in ElementTree.fromstring(svg).iter() if group.get("class") == "wu-active"]


def test_the_diagram_follows_handoffs_tools_and_agents_used_as_tools():
    view = team(make_team(), "Weather")
    assert repr(view).splitlines() == [
        "Root",
        "  tools: update_username",
        "  hands off to: Weather, Farewell",
        "Weather (active)",
        "  hands off to: Root, Farewell",
        "  uses as a tool: Poet",
        "Farewell",
        "  tools: end_session",
        "Poet",
    ]
    assert lit(view.rich) == ["Weather"]
    assert lit(team(make_team()).rich) == []


def test_a_handoff_both_ways_is_one_arrow_with_two_heads():
    _, arrows, _, _ = layout(describe_team(make_team()))
    assert [(arrow.heads.count("M"), arrow.dashed) for arrow in arrows] == [
        (2, False),
        (1, False),
        (1, False),
        (1, True),
    ]


def test_boxes_of_a_tangled_team_neither_overlap_nor_leave_the_picture():
    agents = [Agent(name="天気" * number + "x") for number in range(9)]
    for number, agent in enumerate(agents):
        agent.handoffs = [agent, agents[0], *agents[2 * number + 1 : 2 * number + 3]]
    boxes, _, width, height = layout(describe_team(agents[0]))
    assert len(boxes) == 9
    assert all(0 < box.x < width - box.width and 0 < box.y < height - box.height for box in boxes)
    assert all(a.x + a.width < b.x or a.y + a.height < b.y for a, b in combinations(boxes, 2))


def test_the_diagram_needs_an_agent():
    with pytest.raises(CourseError, match="given a list"):
        team([Agent(name="A")])


@pytest.mark.anyio
async def test_a_plain_agent_has_no_strip_and_no_steps():
    box = await opened(AgentConversation(Agent(name="Tutor")))
    with scripted("Hello."):
        await box.send("Hi")
    box.draw()
    assert box.strip.layout.display == "none"
    assert "Hello." in log_of(box) and "Steps" not in log_of(box)


@pytest.mark.anyio
async def test_a_stored_conversation_reopens_where_it_stopped():
    store = MemoryStore()
    with scripted(call("update_username", username="Frank"), call("transfer_to_weather"), "Which city?"):
        await AgentConversation(make_team(), Variables, store).send("one")
    box = await opened(AgentConversation(make_team(), Variables, store), ["one", "two"])
    assert [entry.text for entry in box.entries] == ["one", "Which city?"]
    assert (box.team.active, box.suggestion.description) == ("Weather", "Try: two")
    assert "Frank" in box.strip.value
    await box.reset()
    assert (box.team.active, box.entries) == ("Root", [])
    assert "not set" in box.strip.value


@pytest.mark.anyio
async def test_a_store_that_cannot_be_read_is_reported():
    class Damaged(MemoryStore):
        async def load(self, id):
            raise StoreError("The row is damaged.")

    box = await opened(AgentConversation(make_team(), Variables, Damaged()))
    assert "The row is damaged." in log_of(box)


def test_steps_tell_of_callbacks_and_shorten_a_huge_result():
    steps = (Step("tool", "A", "read", {"page": 1}, "x" * 9000), Step("callback", "A", "redact", result="[hidden]"))
    html = Entry("reply", "Done", Turn("A", "Done", steps=steps)).html
    for part in ("Steps (2): read, redact", "read(page=1)", "9,000 characters", "runs the callback", "[hidden]"):
        assert part in html
    assert len(html) < 4000
