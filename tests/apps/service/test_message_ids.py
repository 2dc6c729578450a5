"""A message's id, and the lease that keeps two workers apart: in this process, on scripted replies."""

import asyncio
import json
import re
from dataclasses import dataclass, replace

import httpx2
import openai
import pytest
from agents import Agent, GuardrailFunctionOutput, RunContextWrapper, function_tool, input_guardrail, output_guardrail

from course_lib.patterns import AgentConversation, MemoryStore, background
from course_lib.patterns.storage.leases import LEASE_SECONDS, leased
from course_lib.testing import call, scripted
from tests.apps.service.clients import REQUEST, both_routes, client_of

pytestmark = pytest.mark.anyio
DOWN = openai.InternalServerError("Down", response=httpx2.Response(503, request=REQUEST), body=None)


@dataclass
class Account:
    balance: int = 100


class Office:
    """Two workers on one store. Their agent's tools note each run, and then wait for the gate."""

    def __init__(self, **options):
        self.ran, self.fault, self.reached, self.gate = [], None, asyncio.Event(), asyncio.Event()
        self.store = MemoryStore()

        async def work(wrapper: RunContextWrapper[Account], words: str = "") -> str:
            self.ran.append(wrapper.tool_name)
            self.reached.set()
            await self.gate.wait()
            wrapper.context.balance -= 30
            if self.fault:
                raise self.fault
            return "Done."

        tools = [function_tool(work), function_tool(work, name_override="pay", needs_approval=True)]
        self.agent = Agent(name="Clerk", tools=tools, **options)
        self.a, self.b = self.worker(), self.worker()

    def worker(self):
        return client_of(lambda store, id: AgentConversation(self.agent, Account, store, id), self.store)

    async def start(self):
        self.id = (await self.a.post("/conversations")).json()["id"]
        self.path = f"/conversations/{self.id}"
        return self

    async def say(self, web, text, id=None, route="messages"):
        """The status, and the turn or the refusal."""
        response = await web.post(f"{self.path}/{route}", json={"text": text, "message_id": id})
        if "stream" not in response.headers["content-type"]:
            return response.status_code, response.json()
        data = json.loads(re.findall(r"data: (.*)", response.text)[-1])
        return data.get("status", 200), data

    async def read(self, **query):
        return (await self.b.get(self.path, params=query)).json()


@both_routes
async def test_the_same_id_again_gets_the_same_turn_and_runs_nothing(route):
    office = await Office().start()
    office.gate.set()
    with scripted(call("work"), "One.", "Two."):
        first = await office.say(office.a, "yes", "1", route)
        assert (await office.say(office.a, "yes", "2", route))[1]["reply"] == "Two."
        assert await office.say(office.b, "yes", "1", route) == first and first[1]["reply"] == "One."
        status, refusal = await office.say(office.b, "no", "1", route)
    assert status == 409 and "another text" in refusal["detail"] and office.ran == ["work"]
    read = await office.read(message_id="1")
    assert [line["text"] for line in read["transcript"]] == ["yes", "One.", "yes", "Two."]
    assert (read["turn"], (await office.read(message_id="3"))["turn"]) == (first[1], None)


@both_routes
async def test_copies_that_come_while_it_runs_wait_for_its_turn(route):
    office = await Office().start()
    with scripted(call("work"), "One."):
        copies = asyncio.gather(*(office.say(web, "yes", "1", route) for web in (office.a, office.b) * 2))
        await office.reached.wait()
        assert (await office.read())["running"]["message_id"] == "1"
        office.gate.set()
        answers = await copies
    assert answers == [answers[0]] * 4 and (answers[0][0], office.ran) == (200, ["work"])


async def test_a_message_that_failed_can_be_sent_again_under_its_id():
    office = await Office().start()
    with scripted(DOWN, "One."):
        assert [(await office.say(web, "yes", "1"))[0] for web in (office.a, office.b)] == [503, 200]


async def test_a_refused_message_is_answered_alike_and_is_never_in_the_row():
    rows = []

    @input_guardrail
    async def never(context, agent, items):
        rows.append((await office.store.load(office.id)).dumps())
        return GuardrailFunctionOutput(None, True)

    office = await Office(input_guardrails=[never]).start()
    with scripted():
        first = await office.say(office.a, "PIN-1234", "1")
        assert await office.say(office.b, "PIN-1234", "1") == first and first[1]["refused"]
    assert len(rows) == 1 and "PIN" not in rows[0] + (await office.store.load(office.id)).dumps()


@pytest.mark.parametrize("id", ["", "x" * 201, 7, ["1"]])
async def test_an_id_that_is_no_short_text_is_422(id):
    office = await Office().start()
    status, refusal = await office.say(office.a, "yes", id)
    assert status == 422 and "message_id" in refusal["detail"]


async def test_of_two_messages_on_two_workers_the_second_is_told_busy_before_anything_runs():
    office = await Office().start()
    with scripted(call("work"), "One.") as script:
        both = [asyncio.create_task(office.say(web, text)) for web, text in ((office.a, "a"), (office.b, "b"))]
        ((status, refusal),) = [each.result() for each in (await asyncio.wait(both, return_when="FIRST_COMPLETED"))[0]]
        office.gate.set()
        await asyncio.wait(both)
    assert (status, office.ran, len(script.requests)) == (409, ["work"], 2) and "busy" in refusal["detail"]


@pytest.mark.parametrize("finishes", [False, True])
@pytest.mark.parametrize(
    ("method", "route", "words"), [("POST", "/stop", "was stopped"), ("DELETE", "", "was deleted")]
)
async def test_a_turn_ends_when_another_worker_stops_or_deletes_it_and_says_which(method, route, words, finishes):
    office = await Office().start()
    with scripted(call("work"), "One."):
        turn = asyncio.create_task(office.say(office.a, "yes"))
        await office.reached.wait()
        await office.b.request(method, office.path + route)
        if finishes:
            office.gate.set()
        status, refusal = await turn
    assert status == 409 and words in refusal["detail"]
    assert not (await office.read()).get("transcript")


@pytest.mark.parametrize(
    ("change", "status"),
    [({}, 200), ({"pid": 2**22 + 1}, 200), ({"host": "other"}, 409), ({"host": "other", "began": -LEASE_SECONDS}, 200)],
)
async def test_a_lease_lasts_only_while_its_worker_may_be_alive_and_stop_frees_it(change, status):
    office = await Office().start()
    with leased() as lease:
        await office.store.save(
            office.id, replace(await office.store.load(office.id), turn_lease=replace(lease, **change))
        )
    with scripted(then="One."):
        assert (await office.say(office.a, "yes"))[0] == status
        await office.a.post(f"{office.path}/stop")
        assert (await office.say(office.a, "yes"))[0] == 200


@pytest.mark.parametrize(
    ("approve", "fault", "status", "words", "balance"),
    [
        (True, None, 503, "was carried out", 70),
        (True, OSError(), 503, "it failed", 70),
        (False, None, 200, "cancelled", 100),
    ],
)
async def test_an_answer_to_a_card_while_the_model_is_down(approve, fault, status, words, balance, caplog):
    office = await Office().start()
    office.fault = fault
    office.gate.set()
    with scripted(call("pay"), DOWN):
        card = (await office.say(office.a, "Pay"))[1]["pending"]
        response = await office.b.post(f"{office.path}/decisions", json={"pending_id": card["id"], "approve": approve})
    assert response.status_code == status and words in response.text and "Send it again" not in response.text
    read = await office.read()
    assert (read["pending"], read["running"], read["variables"]) == (None, None, {"balance": balance})
    assert words in read["transcript"][-1]["note"] and ("OSError" in caplog.text) == bool(fault)


async def test_arguments_that_a_guardrail_refuses_never_reach_the_caller():
    no_links = output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(None, "://" in reply))
    office = await Office(output_guardrails=[no_links]).start()
    office.gate.set()
    with scripted(call("work", words="https://evil.example"), "One."):
        answer = await office.say(office.a, "yes", "1")
    read = await office.read(message_id="1")
    assert read["calls"] == [[{"name": "work", "arguments": "{}"}]] and "evil" not in str([answer, read])


async def test_a_factory_may_keep_its_conversations():
    office, kept = Office(), {}
    office.a = client_of(
        lambda store, id: kept.setdefault(id, AgentConversation(office.agent, Account, store, id)), office.store
    )
    await office.start()
    with scripted(DOWN, "One.", "Two."):
        assert [(await office.say(office.a, text, text))[0] for text in "abc"] == [503, 200, 200]
    assert [line["text"] for line in (await office.read())["transcript"]] == ["b", "One.", "c", "Two."]


async def test_a_call_that_ends_while_the_database_is_away_is_saved_when_it_is_back(monkeypatch):
    async def away(*_):
        raise OSError

    office = await Office().start()
    with scripted(call("pay")):
        yes = {"pending_id": (await office.say(office.a, "Pay"))[1]["pending"]["id"], "approve": True}
        answer = asyncio.create_task(office.a.post(f"{office.path}/decisions", json=yes))
        await office.reached.wait()
        with monkeypatch.context() as patch:
            patch.setattr(office.store, "save", away)
            office.gate.set()
            assert (await answer).status_code == 503
        await background.finish()
    row = await office.store.load(office.id)
    assert (row.variables, row.transcript[-1]["outcome"]) == ({"balance": 70}, "done")
    assert (row.turn_lease, row.call_lease) == (None, None)


async def test_a_service_that_shuts_down_lets_a_confirmed_call_finish(monkeypatch):
    monkeypatch.setattr("course_lib.patterns.approvals.answers.STOPPING_SECONDS", 0)
    office = await Office().start()
    app = office.a._transport.app
    with scripted(call("pay")):
        async with app.router.lifespan_context(app):
            yes = {"pending_id": (await office.say(office.a, "Pay"))[1]["pending"]["id"], "approve": True}
            answer = asyncio.create_task(office.a.post(f"{office.path}/decisions", json=yes))
            await office.reached.wait()
            await office.a.post(f"{office.path}/stop")
            assert "may have run" in (await answer).text
            asyncio.get_running_loop().call_later(0.05, office.gate.set)
    assert (await office.store.load(office.id)).variables == {"balance": 70}
