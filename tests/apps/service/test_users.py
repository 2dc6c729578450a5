"""A service with users, deleting, and refusals: in this process, on scripted replies."""

import asyncio
from types import SimpleNamespace
from uuid import UUID

import pytest
from agents import Agent, GuardrailFunctionOutput, RunContextWrapper, function_tool, output_guardrail
from fastapi import Header, HTTPException

from course_lib.patterns import AgentConversation, MemoryStore
from course_lib.testing import call, scripted
from tests.apps.service.clients import ADA, BEN, both_routes, client_of, from_header, start

pytestmark = pytest.mark.anyio

BODIES = {"decisions": {"pending_id": "x", "approve": True}, "undo": {"undo_id": "x"}}


async def every_route(web, chat, who):
    paths = (await web.get("/openapi.json")).json()["paths"]
    answers = []
    for path, method in [(each, method) for each in paths if "{id}" in each for method in paths[each]]:
        body = BODIES.get(path.rpartition("/")[2], {"text": "Hi"})
        answer = await web.request(method, path.replace("/conversations/{id}", chat), json=body, headers=who)
        answers.append((answer.status_code, answer.text))
    assert len(answers) == 7
    return answers


async def test_to_anyone_else_a_conversation_is_as_one_that_never_was():
    store = MemoryStore()
    web = client_of(store=store, user=from_header)
    chat = await start(web, ADA)
    with scripted("Hello."):
        await web.post(f"{chat}/messages", json={"text": "Hi"}, headers=ADA)
    before = (await web.get(chat, headers=ADA)).json()
    for_ben = await every_route(web, chat, BEN)
    assert for_ben == await every_route(web, f"/conversations/{'0' * 32}", BEN)
    assert {status for status, _ in for_ben} == {404}
    assert {status for status, _ in await every_route(web, chat, None)} == {401}
    assert {status for status, _ in await every_route(client_of(store=store), chat, ADA)} == {404}
    assert (await web.get(chat, headers=ADA)).json() == before and len(before["transcript"]) == 2


@pytest.mark.parametrize(
    "user", ["zoë/\0", 0, UUID(int=1), {"id": "ada", "key": "k"}, SimpleNamespace(id=7, key="not-for-the-browser")]
)
async def test_the_user_reaches_the_tools_and_not_the_browser(user):
    seen = []

    @function_tool(needs_approval=True)
    def act(wrapper: RunContextWrapper) -> str:
        seen.append(wrapper.context)
        return "Done."

    def factory(store, id, user):
        return AgentConversation(Agent(name="Clerk", tools=[act]), store=store, id=id, context=user)

    web = client_of(factory, user=lambda: user)
    chat = await start(web)
    with scripted(call("act"), "Done."):
        card = (await web.post(f"{chat}/messages", json={"text": "Act"})).json()["pending"]
        assert "not-for-the-browser" not in (await web.get(chat)).text
        await web.post(f"{chat}/decisions", json={"pending_id": card["id"], "approve": True})
    assert seen == [user]


@pytest.mark.parametrize("user", [True, False, object(), {"name": "ada"}, SimpleNamespace(id=None)])
async def test_a_user_with_no_id_is_a_fault_and_not_everybody(user, caplog):
    assert (await client_of(user=lambda: user).post("/conversations")).status_code == 500
    assert "`id`" in caplog.text


async def test_a_dependencys_own_refusal_is_passed_on_and_a_token_is_still_needed():
    def strict(x_user: str = Header()):
        if x_user != "ada":
            raise HTTPException(400, "Inactive user")
        return x_user

    web = client_of(user=strict)
    assert (await web.post("/conversations", headers=BEN)).json() == {"detail": "Inactive user"}
    for path in ("/conversations", "/markdown"):
        missing = await web.post(path, json={"text": "Hi"})
        assert missing.status_code == 401 and "header x-user" in missing.text
    assert (await web.post("http://desk.example/conversations", headers=ADA)).status_code == 200
    assert (await client_of(user=strict, token="t").post("/conversations", headers=ADA)).status_code == 401


async def test_deleting_removes_the_row_and_a_turn_under_way_cannot_bring_it_back():
    reached = asyncio.Event()

    @function_tool
    async def wait() -> str:
        reached.set()
        await asyncio.Event().wait()

    store = MemoryStore()
    web = client_of(lambda store, id: AgentConversation(Agent(name="Slow", tools=[wait]), store=store, id=id), store)
    chat, other = await start(web), await start(web)
    with scripted(call("wait")):
        turn = asyncio.create_task(web.post(f"{chat}/messages", json={"text": "Hi"}))
        await reached.wait()
        assert (await web.delete(chat)).status_code == 204
        assert (await turn).status_code == 409
    assert await store.load(chat.rpartition("/")[2]) is None
    assert [(await web.delete(each)).status_code for each in (chat, other)] == [404, 204]


@both_routes
async def test_a_tripped_guardrail_is_a_polite_reply_and_nothing_is_kept(route):
    never = output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(None, True))
    web = client_of(lambda store, id: AgentConversation(Agent("Clerk", output_guardrails=[never]), None, store, id))
    chat = await start(web)
    with scripted("The secret is 1234."):
        answer = await web.post(f"{chat}/{route}", json={"text": "Tell me"})
    assert answer.status_code == 200 and '"refused":true' in answer.text.replace(" ", "")
    assert "Sorry" in answer.text and "1234" not in answer.text
    assert (await web.get(chat)).json()["transcript"] == []
