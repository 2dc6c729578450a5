"""The code of the notebook cells that the tests of the widgets run."""

from tests.browser.replies import HARD, LONG

ECHO = f"""
import asyncio
from pathlib import Path
from course_lib import chat
from course_lib.patterns.protocol import Turn

class Echo:
    '''Writes its reply, and waits before it finishes for as long as there is a file named hold.'''

    async def send(self, text, on_text=None):
        reply = {{"hard": {HARD!r}, "long": {LONG!r}}}.get(text, f"Heard {{text}}")
        on_text(reply)
        while Path("hold").exists():
            await asyncio.sleep(0.02)
        if text == "fail":
            raise ValueError("Broken.")
        return Turn("Echo", reply)

    async def reset(self):
        pass

chat(Echo())
"""
SCRIPT_THE_APP = """
real_send = app.send

async def send(text, on_text=None):
    intent, reply = REPLIES[text]
    with scripted(json.dumps({"intent": intent, "standalone": None}), reply):
        return await real_send(text, on_text)

app.send = send
"""
LEDGER = (
    """
import json
from datetime import date
from course_lib import chat
from course_lib.apps.ledger import Ledger, conversation
from course_lib.testing import call, scripted

REPLIES = {
    "How much this month?": ("spending", call("get_spending")),
    "Lunch 800 yen": ("add_expense", call("add_expense", item="Lunch", amount=800, category="food")),
}
book = Ledger(today=date(2026, 3, 14))
book.add_expense("Rent", 78000, "home", date(2026, 3, 1))
book.add_expense("Pass", 9800, "transport", date(2026, 3, 2))
app = conversation(book)
"""
    + SCRIPT_THE_APP
    + "chat(app)"
)
DOWNLOAD = """
from course_lib.display import download

def refuse(report):
    raise OSError("The disk is full.")

download.weights.is_downloaded, download.builtin.download = lambda: False, refuse
download.download_button()
"""
CHART = "from course_lib.show import bar_chart\n\nbar_chart({'a': 1})"
LEDGER_IN_A_FILE = (
    """
import json
from datetime import date
from course_lib import chat
from course_lib.apps.ledger import Ledger, conversation
from course_lib.testing import call, scripted

REPLIES = {
    "How much did I spend this month?": ("spending", call("get_spending")),
    "Lunch yesterday, 800 yen": ("add_expense", call("add_expense", item="Lunch", amount=800, category="food")),
}
app = conversation(Ledger("ledger.db", date(2026, 3, 14)))
"""
    + SCRIPT_THE_APP
    + "chat(app, suggestions=list(REPLIES))"
)
FUNCTION = """
import asyncio
from course_lib import chat

async def reply(text):
    if text == "wait":
        await asyncio.sleep(600)
    if text == "fail":
        raise ValueError("<i>broken</i>")
    return text

chat(reply, suggestions=["first", "second"])
"""
PRICES = """
from course_lib.display.cards import card

card("Prices", "$5 and $6")
"""
STREAMS = """
import asyncio
from course_lib import chat
from course_lib.patterns.protocol import Step, Turn

MARKDOWN = "**Bold** $5 and $6 [link](http://127.0.0.1:9/) ![x](http://127.0.0.1:9/x.png) <i>raw</i>"
MARKDOWN += "\\n\\n```\\na\\n  b\\n```\\n\\n| City |\\n|---|\\n| Tokyo |"

class Streams:
    async def send(self, text, on_text=None):
        if text == "one":
            return Turn("A", MARKDOWN, steps=(Step("tool", "A", "look"),), notes=("2 turns were left out.",))
        if text == "break":
            on_text("Half a reply")
            raise ConnectionError("The stream broke.")
        while text == "go on":
            on_text("word ")
            await asyncio.sleep(0.1)
        await asyncio.sleep(1 if text == "slow" else 0)
        return Turn("A", f"Heard {text}")

    async def reset(self):
        pass

chat(Streams(), suggestions=["one", "two"])
"""
TEAM = """
from dataclasses import dataclass
from agents import Agent, RunContextWrapper, function_tool
from course_lib import chat
from course_lib.testing import call, scripted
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
