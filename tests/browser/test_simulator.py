"""The simulator in JupyterLab, in Chromium, on scripted replies."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

TEAM = """
from dataclasses import dataclass
from agents import Agent, RunContextWrapper, function_tool
from course_lib import chat
from course_wire.connection.script_block import call, scripted
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.ending import end_session, stop_when_ended

@dataclass
class Variables:
    username: str | None = None

@function_tool
def update_username(context: RunContextWrapper[Variables], username: str) -> str:
    context.context.username = username
    return "Saved."

@function_tool
def get_weather(city: str) -> dict:
    return {"status": "success", "report": "Cloudy, 15 °C"}

farewell = Agent(name="Farewell", tools=[end_session], tool_use_behavior=stop_when_ended)
weather = Agent(name="Weather", tools=[get_weather])
root = Agent(name="Root", tools=[update_username], handoffs=[weather, farewell])
weather.handoffs = [root, farewell]

REPLIES = {
    "I am Frank": [call("update_username", username="<b>Frank</b>"), "Hello, Frank."],
    "London?": [call("transfer_to_weather"), call("get_weather", city="London"), "It is cloudy."],
    "Bye": [call("transfer_to_farewell"), ["Goodbye.", call("end_session")]],
}

class Scripted(AgentConversation):
    async def send(self, text, on_text=None):
        with scripted(*REPLIES[text]):
            return await super().send(text, on_text)

chat(Scripted(root, Variables), suggestions=list(REPLIES))
"""


def test_a_conversation_from_greeting_to_end_and_anew(lab):
    lab.write("scratch", TEAM)
    lab.open("scratch")
    lab.run_all()
    chat = lab.page.locator(".wu-chat")
    lit, variable = chat.locator(".wu-active text").first, chat.locator(".wu-variable")
    suggestion = chat.locator(".wu-suggestion")
    expect(lit).to_have_text("Root")
    expect(variable).to_have_text("username not set")

    suggestion.click()
    expect(chat.locator(".wu-changed")).to_have_text('username = "<b>Frank</b>"')
    suggestion.click()
    expect(lit).to_have_text("Weather")
    expect(chat.locator(".wu-changed")).to_have_count(0)

    steps = chat.locator(".wu-steps").last
    expect(steps.locator(".wu-step-tool")).to_be_hidden()
    steps.locator("summary").click()
    expect(steps.locator(".wu-step-handoff")).to_have_text("Root hands off to Weather")
    expect(steps.get_by_text('get_weather(city="London")')).to_be_visible()
    expect(steps.locator(".wu-step-tool")).to_contain_text("Cloudy, 15 °C")

    suggestion.click()
    expect(chat.locator(".wu-now")).to_have_text("Ended")
    expect(chat.locator(".wu-active")).to_have_count(0)
    expect(chat.locator("textarea")).to_be_disabled()

    chat.get_by_role("button", name="New conversation").click()
    expect(lit).to_have_text("Root")
    expect(variable).to_have_text("username not set")
    expect(chat.locator("textarea")).to_be_enabled()
    assert lab.errors() == []
