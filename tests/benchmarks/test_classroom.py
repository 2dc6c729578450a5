"""The classroom benchmark's counting, against the real server and queue, with a scripted answer for the model."""

import asyncio

import httpx2
import pytest

from course_model.server.routes import Queue, create_app

URL = "http://127.0.0.1/v1/chat/completions"


@pytest.fixture
def bench(benchmark_module):
    return benchmark_module("classroom")


def client(answer, key="right"):
    app = create_app(None, "right", queue=Queue(max_waiting=2), complete=answer)
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers={"Authorization": f"Bearer {key}"})


@pytest.mark.anyio
async def test_those_who_fit_are_answered_in_order_and_the_rest_are_refused(bench):
    refusals, all_asked = [], asyncio.Event()

    async def answer(engine, body, on_text, on_step):
        await all_asked.wait()
        return {"choices": [{"message": {"content": "Scripted."}}]}

    async def note(response):
        refusals.append(response)
        if len(refusals) == 2:
            all_asked.set()

    async with client(answer) as laptops:
        laptops.event_hooks["response"] = [note]
        asked = await asyncio.wait_for(bench.rush(laptops, URL, 5), 30)
    assert sorted(each.outcome for each in asked) == ["answered"] * 3 + ["refused"] * 2
    text, _ = bench.report(1, asked)
    assert "3 answered, 2 refused, 0 failed" in text and "The model server is full" in text


@pytest.mark.anyio
async def test_a_wrong_key_is_explained_and_not_measured(bench):
    async with client(None, key="wrong") as laptops:
        text, fair = await bench.measure(laptops, URL, 5)
    assert not fair and "Check its URL and key" in text


def test_the_verdict(bench):
    first, second = bench.Attempt(1, 0, 2, "answered"), bench.Attempt(2, 0, 4, "answered")
    text, fair = bench.report(2, [first, second, bench.Attempt(3, 0, 0.1, "refused")])
    assert fair and "Longest wait: 4.00 s, 2.0 times" in text
    text, fair = bench.report(2, [first, second, bench.Attempt(3, 0, 3, "answered")])
    assert not fair and "out of turn: 1" in text
    assert not bench.report(2, [first, bench.Attempt(2, 0, 1, "failed")])[1]
