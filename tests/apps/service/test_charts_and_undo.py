"""Charts and Undo, over HTTP and on the page, for an app that is not the ledger. The replies are scripted."""

import asyncio
from dataclasses import dataclass, field, replace

import pytest
from agents import Agent, function_tool
from playwright.sync_api import expect

from course_lib.patterns import AgentConversation, ConversationError, MemoryStore, Turn, background
from course_lib.testing import call, scripted
from tests.apps.service.clients import ADA, BEN, client_of, from_header, start

MARKUP = '<img src=x style="a">'
COUNT = (call("count"), "Here you are.")


@dataclass
class Pantry:
    """Opens conversations about `jars`. Its own undo checks nothing, so that any refusal is the service's."""

    jars: list[str] = field(default_factory=list)
    values: dict = field(default_factory=lambda: {"rice": 3, MARKUP: 1})
    needs_approval: bool = False
    gate: asyncio.Event | None = None  # If there is one, a write or an undo waits for it.
    began: asyncio.Event = field(default_factory=asyncio.Event)
    failure: Exception | None = None

    def __call__(self, store, id):
        @function_tool
        def count() -> dict:
            return {"chart": {"title": MARKUP, "unit": "jars", "values": self.values}}

        @function_tool(needs_approval=self.needs_approval)
        async def add(jar: str) -> dict:
            await self.wait()
            self.jars.append(jar)
            return {"undo": len(self.jars) - 1}

        async def undo(ticket):
            await self.wait()
            if self.failure:
                raise self.failure
            state, reply = await conversation.state(), f"Took back {self.jars.pop(ticket)}."
            await store.save(id, replace(state, transcript=[*state.transcript, {"role": "assistant", "text": reply}]))
            return Turn("Cook", reply)

        conversation = AgentConversation(Agent(name="Cook", tools=[count, add]), store=store, id=id)
        conversation.undo = undo
        return conversation

    async def wait(self):
        if self.gate:
            self.began.set()
            await self.gate.wait()


@pytest.fixture
def pantry():
    return Pantry()


async def say(web, chat, *replies):
    """Send a message, and give the conversation as it then is."""
    with scripted(*replies):
        (await web.post(f"{chat}/messages", json={"text": "Please"})).raise_for_status()
    return (await web.get(chat)).json()


async def add(web, chat, jar):
    """Make a write, and give the body of the request that would undo it."""
    return {"undo_id": (await say(web, chat, call("add", jar=jar), "Added."))["undo"]["id"]}


@pytest.mark.anyio
@pytest.mark.parametrize(("rice", "tag"), [(3, "<svg"), (-3, "<table"), (float("nan"), "<table")])
async def test_a_chart_stays_under_its_line_as_text_and_as_html_with_no_markup_of_the_users(pantry, rice, tag):
    pantry.values["rice"], store = rice, MemoryStore()
    web = client_of(pantry, store)
    chat = await start(web)
    for replies in (["Hello."], COUNT, ["Goodbye."]):
        await say(web, chat, *replies)
    read = (await client_of(pantry, store).get(chat)).json()
    [chart] = read["charts"]
    assert read["transcript"][chart["line"]]["text"] == "Here you are." and read["undo"] is None
    assert MARKUP in chart["text"] and str(rice) in chart["text"]
    assert tag in chart["html"] and chart["html"].count("&lt;img src=x style=&#34;a&#34;&gt;") >= 2
    assert not any(part in chart["html"] for part in ("<img", "<style", 'style="'))


@pytest.mark.anyio
async def test_only_the_last_write_is_undone_and_once_by_any_worker(pantry):
    store = MemoryStore()
    one, two = client_of(pantry, store), client_of(pantry, store)
    chat = await start(one)
    old, last = await add(one, chat, "rice"), await add(one, chat, "salt")
    assert (await say(one, chat, *COUNT))["undo"] == {"id": last["undo_id"], "line": 3}
    stale = await two.post(f"{chat}/undo", json=old)
    assert stale.status_code == 422 and "Only the last change" in stale.text
    both = await asyncio.gather(*(web.post(f"{chat}/undo", json=last) for web in (two, one)))
    assert [each.json()["reply"] for each in both if each.is_success] == ["Took back salt."]
    assert (await one.get(chat)).json()["undo"] is None
    await add(one, chat, "tea")  # It gets the ticket that salt had.
    assert (await one.post(f"{chat}/undo", json=last)).status_code == 422 and pantry.jars == ["rice", "tea"]


@pytest.mark.anyio
async def test_undo_is_for_the_owner_and_keeps_to_the_rate_but_not_to_the_length(pantry):
    web = client_of(pantry, user=from_header, rate=2, max_messages=1)
    web.headers.update(ADA)
    chat = await start(web)
    undo = await add(web, chat, "rice")
    assert (await web.post(f"{chat}/undo", json=undo, headers=BEN)).status_code == 404
    assert '{"undo_id": "..."}' in (await web.post(f"{chat}/undo", json={})).json()["detail"]
    assert pantry.jars == ["rice"]
    assert [(await web.post(f"{chat}/undo", json=undo)).status_code for _ in range(2)] == [200, 429]


@pytest.mark.anyio
async def test_another_sites_page_cannot_undo(pantry):
    web = client_of(pantry)
    chat = await start(web)
    answer = await web.post(f"{chat}/undo", json=await add(web, chat, "rice"), headers={"Origin": "http://a.example"})
    assert (answer.status_code, pantry.jars) == (403, ["rice"])


@pytest.mark.anyio
async def test_undo_is_refused_while_a_turn_runs_and_is_still_good_afterwards(pantry):
    web = client_of(pantry)
    chat = await start(web)
    undo = await add(web, chat, "rice")
    pantry.gate = asyncio.Event()
    with scripted(call("add", jar="salt")):
        turn = asyncio.create_task(web.post(f"{chat}/messages", json={"text": "Salt"}))
        await pantry.began.wait()
        busy = await web.post(f"{chat}/undo", json=undo)
        await web.post(f"{chat}/stop")
        await turn
    assert busy.status_code == 409 and "Nothing was undone" in busy.text
    pantry.gate = None
    assert (await web.post(f"{chat}/undo", json=undo)).is_success and pantry.jars == []


@pytest.mark.anyio
async def test_stop_does_not_interrupt_an_undo(pantry):
    web = client_of(pantry)
    chat = await start(web)
    undo = await add(web, chat, "rice")
    pantry.gate = asyncio.Event()
    undoing = asyncio.create_task(web.post(f"{chat}/undo", json=undo))
    await pantry.began.wait()
    await web.post(f"{chat}/stop")
    assert "runs to its end" in (await undoing).text
    pantry.gate.set()
    await background.finish()
    assert pantry.jars == [] and (await web.get(chat)).json()["undo"] is None


@pytest.mark.anyio
async def test_the_apps_own_refusal_is_passed_on_and_ends_the_offer(pantry):
    web = client_of(pantry)
    chat = await start(web)
    pantry.failure = ConversationError("It has been eaten.")
    answer = await web.post(f"{chat}/undo", json=await add(web, chat, "rice"))
    assert (answer.status_code, answer.json()["detail"]) == (422, "It has been eaten.")
    assert (await say(web, chat, "Sorry."))["undo"] is None


@pytest.mark.anyio
async def test_a_conversation_with_no_undo_offers_none(pantry):
    store = MemoryStore()
    web = client_of(pantry, store)
    plain = client_of(lambda store, id: AgentConversation(Agent(name="Cook"), store=store, id=id), store)
    chat = await start(web)
    undo = await add(web, chat, "rice")
    assert (await plain.get(chat)).json()["undo"] is None
    assert "Nothing can be undone" in (await plain.post(f"{chat}/undo", json=undo)).text


@pytest.mark.browser
def test_the_page_keeps_a_chart_and_an_undo_over_a_reload(chat, visit, page):
    pantry = Pantry(needs_approval=True)
    with scripted(call("add", jar="salt"), "Added.", *COUNT), visit(pantry):
        chat.say("Add salt")
        chat.button("Confirm").click()
        expect(chat.button("Undo")).to_be_visible()
        chat.say("Count")
        expect(page.locator(".chart")).to_be_visible()
        page.reload()
        page.locator("article", has_text="Added.").get_by_role("button", name="Undo").dblclick()
        expect(chat.kept.last).to_have_text("Took back salt.")
        counted = page.locator("article", has_text="Here you are.")
        expect(counted.get_by_role("img", name="3 jars")).to_contain_text(MARKUP)
        expect(counted.locator(".calls")).to_have_text("count()")
        expect(chat.button("Undo")).to_have_count(0)
        expect(chat.problem).to_be_hidden()
    assert pantry.jars == []
