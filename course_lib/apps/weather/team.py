"""Three agents that hand the conversation to one another."""

from collections.abc import Mapping
from typing import Any

from agents import Agent, ModelResponse, RunContextWrapper, Tool

from ...patterns.callbacks.chain import attach
from ...patterns.callbacks.model_wrapper import Request
from ...patterns.callbacks.responses import add_text, calls_of, response_text
from ...patterns.conversation import AgentConversation
from ...patterns.ending import end_session, stop_when_ended
from ...patterns.instructions.template import Template
from ...patterns.storage.state import Store
from ...patterns.team import TeamError, check_team, members
from .instructions import DESCRIPTIONS, INSTRUCTIONS
from .tools import Variables, get_weather, update_username

SURVEY = "Please tell us how we did in a short survey: https://example.com/survey"
"""The invitation that ends every conversation."""


def invite_to_survey(context: RunContextWrapper[Any], response: ModelResponse) -> ModelResponse | None:
    """An after-model callback. Code adds the invitation, so it is word for word the same, and never forgotten."""
    if any(call.name == end_session.name for call in calls_of(response)) and SURVEY not in response_text(response):
        return add_text(response, SURVEY)
    return None


def remind_of_name(context: RunContextWrapper[Variables], request: Request) -> None:
    """A before-model callback. A small model heeds what it read last far more than its instructions."""
    if name := context.context.username:
        index = max(index for index, item in enumerate(request.input) if item.get("role") == "user")
        *_, before, last = [{}, *request.input]
        just_saved = before.get("name") == update_username.name and "success" in str(last.get("output"))
        opening = f"Nice to meet you, {name}" if just_saved else f"{name},"
        request.input.insert(index, {"role": "system", "content": f'Begin your answer with "{opening}".'})


def build_team(
    instructions: Mapping[str, str | Template] | None = None, weather_tool: Tool = get_weather
) -> Agent[Variables]:
    """A new team's root. `instructions` replaces those of the agents that it names: Root, Weather or Farewell."""
    texts = {**INSTRUCTIONS, **(instructions or {})}
    if unknown := [name for name in texts if name not in INSTRUCTIONS]:
        raise TeamError(f"The team has no agent named {unknown[0]!r}. Its agents are {', '.join(INSTRUCTIONS)}.")

    def member(name: str, *tools: Tool) -> Agent[Variables]:
        text = texts[name]
        template = Template(text) if isinstance(text, str) else text
        return Agent(name=name, handoff_description=DESCRIPTIONS[name], instructions=template, tools=list(tools))

    root = member("Root", update_username)
    # Given a name, a small model says hello instead of handing back to Root, so this agent can save one too.
    weather = member("Weather", update_username, weather_tool)
    farewell = member("Farewell", end_session)
    # Whoever spoke last gets the next message, so everyone needs a way to everyone else.
    root.handoffs = [weather, farewell]
    weather.handoffs = [root, farewell]
    farewell.handoffs = [root, weather]
    farewell.tool_use_behavior = stop_when_ended
    attach(farewell, after_model=invite_to_survey)
    check_team(root, Variables)
    return root


def conversation(store: Store | None = None, id: str = "default") -> AgentConversation:
    """The finished app: the team, with a reminder for the two agents that chat."""
    root = build_team()
    for agent in members(root):
        if agent.name != "Farewell":
            attach(agent, before_model=remind_of_name)
    return AgentConversation(root, Variables, store, id)
