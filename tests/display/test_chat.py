import asyncio
import threading
from types import SimpleNamespace

import pytest
from agents import Agent
from IPython.core.events import EventManager, available_events

from course_lib import notebook_setup
from course_lib.display import chat as chat_module
from course_lib.display.chat import ChatBox, chat, play_suggestions
from course_lib.display.download import download_button
from course_lib.errors import CourseError
from course_lib.model import wire
from course_lib.model.misses import NotRecorded
from course_lib.model.script import scripted
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.turns import Turn
from course_model import download, weights

AGENT = Agent(name="Tutor")


async def press(box, button):
    button.click()
    await asyncio.sleep(0)
    while box.task:
        await asyncio.sleep(0.005)


def test_suggestions_come_in_order_until_the_learner_leaves_them():
    async def story():
        box = ChatBox(AgentConversation(AGENT), ["one", "two", "three"])
        await press(box, box.suggestion)
        assert box.suggestion.description == "Try: two"
        box.box.value = "my own"
        await press(box, box.send_button)
        assert box.suggestion.layout.display == "none"
        assert [entry.text for entry in box.entries] == ["one", "A", "my own", "B"]
        assert len(wire.exchanges()) == 1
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
        assert "No recording." in box.log.value
        assert (len(box.help.children), box.box.value, box.remaining) == (1, "my own", ("one",))

    with scripted(NotRecorded("No recording.", can_download=True)):
        asyncio.run(story())


def test_a_reply_streams_and_can_end_the_conversation():
    class Farewell:
        async def send(self, text, on_text=None):
            on_text("Good")
            while "Good" not in self.box.log.value:
                await asyncio.sleep(0.01)
            return Turn("A", "Goodbye", ended=True)

    async def story():
        box = Farewell.box = ChatBox(Farewell(), ["bye", "more"])
        await asyncio.wait_for(press(box, box.suggestion), 30)
        assert box.box.disabled
        assert box.suggestion.layout.display == "none"
        assert "has ended" in box.log.value

    asyncio.run(story())


def test_the_build_plays_suggestions_once_and_unseen(monkeypatch):
    monkeypatch.setattr(chat_module, "_unplayed", [])
    conversation = AgentConversation(AGENT)
    assert repr(chat(conversation, ["one", "two"])) == "Chat (run this cell to open it)\n  1. one\n  2. two"
    with scripted("A", "B") as script:
        asyncio.run(play_suggestions())
        asyncio.run(play_suggestions())
    assert [len(request["messages"]) for request in script.requests] == [1, 3]
    assert (conversation.history, wire.exchanges()) == ([], [])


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
    monkeypatch.setattr(download, "pull", pull)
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
    monkeypatch.setattr(notebook_setup, "get_ipython", lambda: shell)
    monkeypatch.setattr(notebook_setup, "display", lambda value: shown.append(repr(value)))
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
        await press(box, box.stop_button)
        assert [entry.text for entry in box.entries] == ["one", "Stopped."]
        assert (box.conversation.history, box.remaining) == ([], ("one",))

    with scripted():
        asyncio.run(asyncio.wait_for(story(), 30))
