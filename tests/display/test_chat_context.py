"""`chat` on a team whose tools need a run context."""

from dataclasses import dataclass

import pytest
from agents import Agent, RunContextWrapper, function_tool
from pydantic import BaseModel

from course_lib import chat, scripted
from course_lib.display import chat as chatting
from course_lib.patterns import AgentConversation, ConversationError, Template
from course_lib.testing import call

pytestmark = pytest.mark.anyio


@dataclass
class Plain:
    count: int = 0


class Checked(BaseModel):
    count: int = 0


@dataclass
class Needy:
    count: int


def team(kind):
    @function_tool
    def add(context: RunContextWrapper[kind]) -> int:
        context.context.count += 1
        return context.context.count

    return Agent(name="Root", handoffs=[Agent(name="Counter", instructions=Template("At {count}."), tools=[add])])


@pytest.mark.parametrize("kind", [Plain, Checked])
async def test_the_class_that_a_tool_names_is_used(kind):
    chat(team(kind), ["Count"])
    [(conversation, _)] = chatting.unplayed
    with scripted(call("transfer_to_counter"), call("add"), "One.", call("add"), "Two.") as script:
        turns = [await conversation.send("Count") for _ in range(2)]
    assert [turn.variables for turn in turns] == [{"count": 1}, {"count": 2}]
    assert script.requests[-1]["messages"][0]["content"] == "At 2."


async def test_a_context_that_cannot_be_made_or_was_not_named_is_explained():
    with pytest.raises(ConversationError, match="count. Give each a default"):
        chat(team(Needy))
    agent = Agent(name="A", instructions=lambda context, agent: context.context.count)
    with scripted(), pytest.raises(AttributeError, match="variables=YourClass"):
        await AgentConversation(agent).send("Hi")
