import asyncio
import json
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from agents import Agent
from IPython.core.events import EventManager, available_events

from course_kit.authoring.suggestions import play_suggestions
from course_lib import notebook_setup
from course_lib.display import chat_box
from course_lib.display.chat import ChatBox, chat
from course_lib.display.download import download_button
from course_lib.display.turns import turn_view
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.protocol import Pending, Turn
from course_lib.patterns.storage.state import State
from course_model import installer, weights
from course_wire import request_log
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.recordings.misses import NotRecorded
from tests.display.boxes import log_of, press

AGENT = Agent(name="Tutor")


def test_suggestions_come_in_order_until_the_learner_leaves_them():
    async def story():
        box = ChatBox(AgentConversation(AGENT), ["one", "two", "three"])
        await press(box, box.suggestion)
        assert box.suggestion.description == "Try: two"
        box.box.value = "my own"
        await press(box, box.send_button)
        assert box.suggestion.layout.display == "none"
        assert [entry.text for entry in box.entries] == ["one", "A", "my own", "B"]
        assert len(request_log.exchanges()) == 1
        await press(box, box.new_button)
        assert (box.suggestion.description, box.suggestion.layout.display) == ("Try: one", None)
        assert box.conversation.history == []

    with scripted("A", "B"):
        asyncio.run(story())


def test_a_miss_offers_the_download_and_keeps_the_message():
    async def story():
        box = ChatBox(AgentConversation(AGENT), ["one"])
        box.box.value = "my own"
        await press(box, box.send_button)
        assert "No recording." in log_of(box)
        assert (len(box.help.children), box.box.value, box.remaining) == (1, "my own", ("one",))

    with scripted(NotRecorded("No recording.", can_download=True)):
        asyncio.run(story())


def test_a_reply_streams_and_can_end_the_conversation():
    class Farewell:
        async def send(self, text, on_text=None):
            on_text("Good")
            while "Good" not in log_of(self.box):
                await asyncio.sleep(0.01)
            return Turn("A", "Goodbye", ended=True)

    async def story():
        box = Farewell.box = ChatBox(Farewell(), ["bye", "more"])
        await asyncio.wait_for(press(box, box.suggestion), 30)
        assert box.box.disabled
        assert box.suggestion.layout.display == "none"
        assert "has ended" in log_of(box)

    asyncio.run(story())


def test_the_build_plays_suggestions_once_and_unseen():
    conversation = AgentConversation(AGENT)
    assert repr(chat(conversation, ["one", "two"])) == "Chat (run this cell to open it)\n  1. one\n  2. two"
    with scripted("A", "B") as script:
        asyncio.run(play_suggestions())
        asyncio.run(play_suggestions())
    assert [len(request["messages"]) for request in script.requests] == [1, 3]
    assert (conversation.history, request_log.exchanges()) == ([], [])


def test_wrong_targets_are_explained():
    assert "Finish the exercise" in repr(chat(...))
    with pytest.raises(CourseError, match="cannot talk to a str"):
        chat("hello")


def test_a_failed_download_can_be_tried_again(monkeypatch):
    outcomes = [CourseError("The disk is full."), None]

    def pull(report):
        report("Downloading", 1, 2)
        if error := outcomes.pop(0):
            raise error

    monkeypatch.setattr(weights, "is_downloaded", lambda: False)
    monkeypatch.setattr(installer, "pull", pull)
    row, bar, status = download_button().widget.children
    for expected in ("The disk is full.", "The model is ready."):
        row.children[0].click()
        for thread in threading.enumerate():
            if thread.name == "model download":
                thread.join()
        assert expected in status.value
    assert bar.value == 0.5


def test_setup_can_run_again_and_a_miss_gets_one_button(monkeypatch):
    shell, shown = SimpleNamespace(), []
    shell.events = EventManager(shell, available_events)
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setattr("IPython.display.display", lambda value: shown.append(repr(value)))
    notebook_setup.setup()
    notebook_setup.setup()
    for error in (None, ValueError(), NotRecorded("Replay only."), NotRecorded("No model.", can_download=True)):
        shell.events.trigger("post_run_cell", SimpleNamespace(error_in_exec=error))
    assert ["recordings" in text for text in shown] == [True, True, False]
    assert shown[2].startswith("Download the model")


def test_stop_leaves_an_agents_history_as_it_was():
    async def story():
        waiting = asyncio.Event()

        async def never(context, agent):
            waiting.set()
            await asyncio.Event().wait()

        box = ChatBox(AgentConversation(Agent(name="Slow", instructions=never)), ["one"])
        box.suggestion.click()
        await waiting.wait()
        while box.stop_button.disabled:
            await asyncio.sleep(0.005)
        await press(box, box.stop_button)
        assert [entry.text for entry in box.entries] == ["one", "Stopped."]
        assert (box.conversation.history, box.remaining) == ([], ("one",))

    with scripted():
        asyncio.run(asyncio.wait_for(story(), 30))


class Instant:
    """Answers with `turn`. Given an error in its place, it writes some words and then raises that."""

    def __init__(self, turn):
        self.turn, self.heard = turn, []

    async def send(self, text, on_text=None):
        self.heard.append(text)
        if isinstance(self.turn, BaseException):
            on_text("Half a **reply**")
            raise self.turn
        return self.turn


@pytest.mark.anyio
@pytest.mark.parametrize("error", [ConnectionError("cut"), asyncio.CancelledError()])
async def test_the_words_of_a_broken_turn_stay_and_are_marked(error):
    box = ChatBox(Instant(error))
    box.box.value = "**Why?**"
    await press(box, box.send_button)
    assert box.box.value == "**Why?**"
    box.conversation.turn = Turn("A", "Whole.")
    await press(box, box.send_button)
    question, words, _, again, reply = (row.value for row in box.log.children)
    assert "**Why?**" in question and "Half a <strong>reply</strong>" in words
    assert ["not kept" in html for html in (question, words, again, reply)] == [True, True, False, False]


@pytest.mark.anyio
@pytest.mark.parametrize("outcome", [Turn("A", "At once."), ConnectionError("At once.")])
async def test_no_button_takes_a_click_just_after_an_instant_turn(monkeypatch, outcome):
    monkeypatch.setattr(chat_box, "DOUBLE_CLICK", 600)
    box = ChatBox(Instant(outcome), ["one", "two"])
    box.box.value = "typed"
    for button in (box.suggestion, box.suggestion, box.send_button, box.new_button):
        button.click()
        await asyncio.sleep(0)
        while box.task:
            await asyncio.sleep(0.005)
    assert (box.conversation.heard, box.entries[0].text, box.box.value) == (["one"], "one", "typed")
    assert "At once." in box.log.children[-1].value


@pytest.mark.anyio
async def test_stop_keeps_a_message_that_waits_for_a_slow_store():
    class Slow(Instant):
        async def state(self):
            await asyncio.Event().wait()

    box = ChatBox(Slow(Turn("A", "Hello.")))
    box.box.value = "typed"
    box.send_button.click()
    await asyncio.sleep(0.3)
    await press(box, box.stop_button)
    box.loading.cancel()
    assert (box.box.value, box.conversation.heard) == ("typed", [])


@pytest.mark.anyio
@pytest.mark.parametrize("reply", ["Half a sen", ""])
async def test_notes_are_shown_live_restored_and_in_a_picture(reply):
    turn = Turn("A", reply, left_out=2, notes=("2 turns were left out.", "The reply was cut off."))

    class Stored(Instant):
        async def state(self):
            return State(transcript=[{"role": "assistant", "agent": "A", "text": reply, "note": " ".join(turn.notes)}])

    live, stored = ChatBox(Instant(turn), ["one"]), ChatBox(Stored(turn))
    await press(live, live.suggestion)
    await stored.loading
    for shown in (log_of(live), log_of(stored), turn_view(turn).rich, turn_view(turn).text):
        assert all(part in shown for part in (reply, *turn.notes)) and "(no reply)" not in shown


@dataclass
class Visitor:
    name: str = "Ada"


@pytest.mark.anyio
async def test_variables_become_the_context_of_an_agent():
    chat(Agent(name="Host", instructions=lambda run, _: f"Greet {run.context.name}."), ["Hi"], variables=Visitor)
    with scripted("Hello.") as script:
        await play_suggestions()
    assert script.requests[0]["messages"][0]["content"] == "Greet Ada."


@pytest.mark.parametrize("target", [AgentConversation(AGENT), str.upper])
def test_variables_with_any_other_target_are_refused(target):
    with pytest.raises(CourseError, match="only with an Agent"):
        chat(target, variables=Visitor)


def sent_from_the_browser(box, *messages):
    box.messages.outbox.value = json.dumps({"sent": messages, "restored": 0})


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("outcome", "heard", "returned"),
    [
        (Turn("A", "Yes."), ["one", "two"], []),
        (Turn("A", "Bye.", ended=True), ["one"], ["two"]),
        (Turn("A", "", pending=Pending("id", "pay", {})), ["one"], ["two"]),
        (ConnectionError("cut"), ["one"], ["one\ntwo"]),
    ],
)
async def test_a_message_that_waits_goes_next_or_back_to_the_box(outcome, heard, returned):
    box = ChatBox(Instant(outcome))
    sent_from_the_browser(box, "one")
    sent_from_the_browser(box, "one", "two")
    await asyncio.sleep(0)
    while box.task:
        await asyncio.sleep(0.005)
    assert (box.conversation.heard, box.messages.returned, box.messages.waiting) == (heard, returned, [])
