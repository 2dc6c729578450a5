"""For tests of the chat page: a service on a thread, the page's controls, and a conversation that can be held up."""

import asyncio
import socket
import threading
from contextvars import copy_context
from dataclasses import dataclass, field, replace

import uvicorn
from playwright.sync_api import expect

from course_lib.patterns import MemoryStore, Turn


@dataclass
class Writer:
    """Opens conversations that answer with `reply`: they write the `first` words, and then wait for the gate."""

    reply: str = "One two three."
    first: str = "One two"
    failure: Exception | None = None
    notes: tuple[str, ...] = ()
    asked: list[str] = field(default_factory=list)
    gate: threading.Event = field(default_factory=threading.Event)

    def __call__(self, store, id):
        return Written(self, store, id)


@dataclass
class Written:
    writer: Writer
    store: MemoryStore
    id: str

    async def state(self):
        return await self.store.load(self.id)

    async def send(self, text, on_text=None):
        writer, state = self.writer, await self.state()
        writer.asked.append(text)
        if writer.first:
            on_text(writer.first)
        await opened(writer.gate)
        if writer.failure:
            raise writer.failure
        note = {"note": "\n".join(writer.notes)} if writer.notes else {}
        said = [{"role": "user", "text": text}, {"role": "assistant", "agent": "Writer", "text": writer.reply} | note]
        await self.store.save(self.id, replace(state, active="Writer", transcript=state.transcript + said))
        return Turn("Writer", writer.reply, notes=writer.notes, left_out=len(writer.notes))


async def opened(gate):
    while not gate.is_set():
        await asyncio.sleep(0.01)


class Site:
    """A service on a thread, which can go down and come back at the same address. `app` can be swapped meanwhile."""

    def __init__(self, app):
        self.app, self.port = app, 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.server = uvicorn.Server(uvicorn.Config(self, log_config=None, timeout_graceful_shutdown=0.1))
        self.thread = threading.Thread(target=copy_context().run, args=(self.server.run, [listener]))
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


class Chat:
    def __init__(self, page):
        self.page, self.box, self.problem = page, page.get_by_label("Message"), page.get_by_role("alert")
        self.words = page.locator(".words")
        self.kept = page.locator("article:not(.unkept, .running) .words")
        self.unkept, self.running = page.locator(".unkept .words"), page.locator(".running .words")
        self.send, self.stop = self.button("Send"), self.button("Stop")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def say(self, text):
        expect(self.send).to_be_enabled()
        self.box.fill(text)
        self.box.press("Enter")
