"""A service keeps none of its users' requests, unless X-ray is on."""

import gc
import json
import tracemalloc
from itertools import count

import httpx2
import pytest

from course_kit.project.service.app import Service, build
from course_lib import connect
from course_lib.apps.service import create_app
from course_lib.asgi import explain
from course_lib.patterns import AgentConversation, MemoryStore
from course_lib.testing import capture, exchanges
from course_wire import request_log
from tests.wire.projects import AGENT, CALL, said

pytestmark = pytest.mark.anyio
SIZE = 20_000


@pytest.fixture(autouse=True)
def log(monkeypatch):
    monkeypatch.setattr(request_log, "LOG", request_log.Log())
    return request_log.LOG


def own_app():
    return create_app(lambda store, id: AgentConversation(AGENT, store=store, id=id), MemoryStore(), explain=explain)


async def visit(app, text):
    """Send one message, delete its conversation, and return the status."""
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost") as web:
        path = f"/conversations/{(await web.post('/conversations')).json()['id']}"
        status = (await web.post(f"{path}/messages", json={"text": text})).status_code
        await web.delete(path)
    return status


async def test_memory_is_level_over_deleted_conversations(provider):
    def answer(body):
        provider.seen.clear()
        if body["messages"][-1]["role"] == "tool":
            return {"content": "Fine."}
        function = {"name": "look", "arguments": json.dumps({"city": body["messages"][-1]["content"]})}
        return {"tool_calls": [CALL | {"id": f"call_{next(numbers)}", "function": function}]}

    async def memory_after(visits):
        for number in range(visits):
            assert await visit(app, f"{number} ".ljust(SIZE, "x")) == 200
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    provider.answer, numbers, app = answer, count(), own_app()
    await memory_after(1)
    tracemalloc.start()
    try:
        before, after = await memory_after(3), await memory_after(20)
    finally:
        tracemalloc.stop()
    assert after - before < 20 * SIZE / 4


@pytest.mark.misses
@pytest.mark.parametrize("mode", ["live", "replay"])
@pytest.mark.parametrize("is_own", [True, False])
async def test_neither_a_reply_nor_a_miss_is_kept(provider, monkeypatch, log, is_own, mode):
    with monkeypatch.context() as patch:
        patch.setenv("COURSE_MODE", mode)
        connect()
        app = own_app() if is_own else build(Service("assistant"))
        async with app.router.lifespan_context(app):
            assert (await visit(app, "A private matter") == 200) == (mode == "live")
    assert not log.exchanges


async def test_capture_a_notebook_and_the_rest_of_the_program_still_see_requests(provider, log):
    with capture() as seen:
        await visit(own_app(), "Captured")
    await said(AGENT, "Outside")
    log.is_in_notebook = True
    await visit(own_app(), "In a notebook")
    texts = [each.messages[-1]["content"] for each in (*seen, *exchanges(9))]
    assert texts == ["Captured", "Outside", "In a notebook"]
