"""The step that the model is on, from the real server, with a stand-in for the model, to each chat."""

import asyncio
import io
import socket
import sys
import threading
from types import SimpleNamespace

import openai
import pytest
import uvicorn
from agents import Agent

from course_kit.project.chat import terminal as terminal_chat
from course_lib.display.chat import ChatBox
from course_lib.display.xray import xray_of
from course_lib.patterns.conversation import AgentConversation
from course_model.api import completions
from course_model.engine import BadRequest, EngineError
from course_model.server.routes import create_app
from course_wire import request_log
from course_wire.connection import connect
from course_wire.hooks import on_step, set_context_var
from course_wire.providers.advice import ProviderError
from course_wire.settings import Settings

AGENT = Agent(name="Tutor", instructions="Nothing of this is recorded.")
TOO_LONG = BadRequest("This request is too long.", "context_length_exceeded")


@pytest.fixture
def model(monkeypatch):
    """For each request it plays the next of its `plans`: steps, which end in "…", text, errors, and events to await."""
    model = SimpleNamespace(plans=[])

    async def answer(engine, body, on_text, on_step):
        text = ""
        for each in model.plans.pop(0):
            if isinstance(each, Exception):
                raise each
            if isinstance(each, threading.Event):
                await asyncio.to_thread(each.wait, 30)
            elif listener := on_step if each.endswith("…") else on_text:
                listener(each)
            text += each if isinstance(each, str) and not each.endswith("…") else ""
        return completions.completion(text or "Whole.", [])

    server = uvicorn.Server(uvicorn.Config(create_app(None, None, complete=answer), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        model.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        monkeypatch.delenv("COURSE_MODE")
        monkeypatch.setattr(connect.TRANSPORT, "settings", Settings(base_url=model.url))
        connect.install()
        yield model
        server.should_exit = True
        thread.join()


def test_any_client_gets_the_same_reply_and_an_early_failure_keeps_its_status(model, no_proxy):
    model.plans += [["Choosing a tool…", "Hel", "lo"], ["Choosing a tool…"], [TOO_LONG]]
    asked = {"model": "any", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    with openai.OpenAI(base_url=model.url, api_key="none") as client:
        for reply in ("Hello", "Whole."):
            chunks = list(client.chat.completions.create(**asked))
            assert chunks[0].step == "Choosing a tool…"
            assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == reply
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(**asked)


@pytest.mark.anyio
async def test_steps_are_heard_and_leave_no_trace(model):
    model.plans += [["Choosing a tool…", "Hello"], ["Hello"], ["Choosing a tool…", "Hello"]]
    heard, pieces = [], []
    with set_context_var(on_step, heard.append), request_log.capture() as sent:
        for on_text in (pieces.append, pieces.append, None):
            await AgentConversation(AGENT).send("Hi", on_text)
    assert heard == ["Thinking", "Choosing a tool", "Thinking", "Thinking"] and pieces == ["Hello", "Hello"]
    assert sent[0].response == sent[1].response and xray_of(sent[:1]).rich == xray_of(sent[1:2]).rich


@pytest.mark.anyio
async def test_an_overflow_after_a_step_still_earns_a_shorter_try_and_a_failure_is_explained(model):
    chat = AgentConversation(AGENT)
    model.plans += [["One"], ["Two"], ["Reading…", TOO_LONG], ["Three"], ["Reading…", EngineError("gone")]]
    for text in ("First", "Second", "Third"):
        turn = await chat.send(text, lambda piece: None)
    assert turn.reply == "Three" and turn.left_out
    with pytest.raises(ProviderError, match="gone"):
        await chat.send("Fourth", lambda piece: None)


@pytest.mark.anyio
async def test_the_notebooks_chat_says_each_step(model):
    chosen, written = threading.Event(), threading.Event()
    model.plans.append(["Choosing a tool…", chosen, "Hello", written])
    box = ChatBox(AgentConversation(AGENT))
    box.start(lambda: box.send("Hi"))
    async with asyncio.timeout(30):
        for status, event in (("Choosing a tool… ", chosen), ("Writing… ", written), ("", None)):
            while not box.status.value.startswith(status) or (event is None and box.task):
                await asyncio.sleep(0.01)
            if event:
                event.set()
    assert (box.status.value, box.step, box.entries[-1].text) == ("", "", "Hello")


def screen(written):
    """The lines that a terminal is left showing."""
    lines = []
    for line in written.split("\n"):
        cells, column = {}, 0
        for character in line:
            if character != "\b":
                cells[column] = character
            column += -1 if character == "\b" else 1
        lines.append("".join(cells.values()).rstrip())
    return lines


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_terminal_shows_each_step_and_rubs_it_out(model, monkeypatch, is_terminal):
    begun = threading.Event()
    model.plans.append(["Choosing a tool…", "Sorry,", begun, f"Long\x1b[2J{' long' * 20}…", " no.", "Checking…"])
    typed, terminal = io.StringIO("Hi\n"), io.StringIO()
    typed.isatty, terminal.isatty = lambda: True, lambda: is_terminal
    terminal.flush = lambda: "Sorry," in terminal.getvalue() and begun.set()
    monkeypatch.setenv("COLUMNS", "40")
    for name, stream in {"stdin": typed, "stdout": terminal, "stderr": terminal}.items():
        monkeypatch.setattr(sys, name, stream)
    terminal_chat.run(AgentConversation(AGENT))
    written = terminal.getvalue()
    assert ("Choosing a tool..." in written) == ("Sorry, Long" in written) == is_terminal
    assert " long" * 7 not in written and "\x1b" not in written
    assert screen(written)[1] == "You: Sorry, no."
