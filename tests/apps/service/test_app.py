"""The routes, in this process, on scripted replies."""

import asyncio
import json
import re
from dataclasses import replace

import httpx2
import openai
import pytest
from agents import Agent, ModelRefusalError, ModelTimeoutError, function_tool

from course_lib.apps.service import BODY_LIMIT, events, turn_task
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.protocol import ConversationError, Turn
from course_lib.patterns.storage.memory_store import MemoryStore
from course_lib.patterns.storage.state import State
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call
from tests.apps.service.clients import REQUEST, both_routes, client_of, start

pytestmark = pytest.mark.anyio

SECRET = "sk-do-not-show-this"
TOKEN = "a-token-for-these-tests"


def events_in(response):
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)\n\n", response.text)]


def gated():
    """A factory whose agent stops in a tool until it is let go."""
    reached, gate = asyncio.Event(), asyncio.Event()

    @function_tool
    async def wait() -> str:
        reached.set()
        await gate.wait()
        return "done"

    return lambda store, id: AgentConversation(Agent(name="Slow", tools=[wait]), store=store, id=id), reached, gate


async def test_a_turn_is_returned_and_kept_for_its_own_conversation():
    web = client_of()
    mine, other = await start(web), await start(web)
    with scripted(call("update_username", username="Zoë"), "Hello, Zoë."):
        response = await web.post(f"{mine}/messages", json={"text": "I am Zoë"})
    assert response.json() == {
        "agent": "Root",
        "reply": "Hello, Zoë.",
        "calls": [{"name": "update_username", "arguments": {"username": "Zoë"}}],
        "variables": {"username": "Zoë"},
        "ended": False,
    }
    assert [line["text"] for line in (await web.get(mine)).json()["transcript"]] == ["I am Zoë", "Hello, Zoë."]
    untouched = (await web.get(other)).json()
    assert (untouched["agent"], untouched["variables"], untouched["transcript"]) == ("Root", {"username": None}, [])


async def test_ids_share_no_digit_as_a_counter_or_a_clock_would():
    web = client_of()
    ids = [(await start(web)).rpartition("/")[2] for _ in range(40)]
    assert len(ids[0]) == 32 and all(len(set(place)) > 4 for place in zip(*ids, strict=True))


@both_routes
@pytest.mark.parametrize("id", ["0" * 32, "frank", "%00"])
async def test_an_id_that_the_service_did_not_make_is_404(route, id):
    store = MemoryStore()
    await store.save("frank", State())
    web = client_of(store=store)
    sent = await web.post(f"/conversations/{id}/{route}", json={"text": "Hi"})
    assert (sent.status_code, (await web.get(f"/conversations/{id}")).status_code) == (404, 404)
    assert "POST /conversations" in sent.json()["detail"]


@both_routes
async def test_an_ended_conversation_is_409_and_can_still_be_read(route):
    web = client_of()
    chat = await start(web)
    with scripted(call("transfer_to_farewell"), ["Bye.", call("end_session", reason="done")]):
        assert (await web.post(f"{chat}/messages", json={"text": "Bye"})).json()["ended"]
        late = await web.post(f"{chat}/{route}", json={"text": "Wait"})
    assert late.status_code == 409 and "has ended" in late.json()["detail"]
    assert len((await web.get(chat)).json()["transcript"]) == 2


@both_routes
async def test_a_busy_conversation_is_409_without_asking_the_model(route):
    factory, reached, gate = gated()
    web = client_of(factory)
    chat = await start(web)
    with scripted(call("wait"), "Done."):
        first = asyncio.create_task(web.post(f"{chat}/messages", json={"text": "one"}))
        await reached.wait()
        second = await web.post(f"{chat}/{route}", json={"text": "two"})
        gate.set()
        assert (await first).status_code == 200
    assert second.status_code == 409 and "busy" in second.json()["detail"]
    assert [line["text"] for line in (await web.get(chat)).json()["transcript"]] == ["one", "Done."]


@both_routes
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b'{"text": ""}', "no text"),
        (b'{"text": " \\n\\u3000"}', "no text"),
        *[(body, "Send JSON") for body in (b"", b"{", b"[]", b"{}", b'{"text": 5}', b'{"text": "\\ud800"}')],
        (b'{"text": "caf\xe9"}', "UTF-8"),
    ],
)
async def test_an_empty_or_malformed_message_is_422(route, body, reason):
    web = client_of()
    response = await web.post(f"{await start(web)}/{route}", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422 and reason in response.json()["detail"]


@both_routes
@pytest.mark.parametrize("length_is_given", [True, False])
async def test_the_body_limit_is_exact_and_stated(route, length_is_given):
    web = client_of()
    url = f"{await start(web)}/{route}"

    async def post(size):
        body = b'{"text": "Hi"}'.ljust(size)

        async def pieces():
            yield body[:20_000]
            yield body[20_000:]

        content = body if length_is_given else pieces()
        return await web.post(url, content=content, headers={"Content-Type": "application/json"})

    with scripted("Hello."):
        fits, over = await post(BODY_LIMIT), await post(BODY_LIMIT + 1)
    assert (fits.status_code, over.status_code) == (200, 413)
    assert str(BODY_LIMIT) in over.json()["detail"]
    assert f"over {BODY_LIMIT} bytes" in (await web.get("/openapi.json")).text


@both_routes
@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (openai.APIConnectionError(message=SECRET, request=REQUEST), 503),
        (openai.APIError(SECRET, REQUEST, body=None), 502),
        (call("no_such_tool"), 502),
        (ValueError(SECRET), 500),
    ],
)
async def test_a_turn_that_fails_halfway_leaves_nothing_and_can_be_sent_again(route, failure, status):
    web = client_of()
    chat = await start(web)
    before = (await web.get(chat)).json()
    with scripted(call("update_username", username="Ada"), failure, "Hello."):
        failed = await web.post(f"{chat}/{route}", json={"text": "I am Ada"})
        assert failed.status_code == status and SECRET not in failed.text and failed.json()["detail"]
        assert (await web.get(chat)).json() == before
        assert (await web.post(f"{chat}/{route}", json={"text": "I am Ada"})).status_code == 200


def refused(kind, status, **body):
    return kind(SECRET, response=httpx2.Response(status, request=REQUEST), body=body)


@pytest.mark.parametrize(
    ("failure", "status", "advice"),
    [
        (refused(openai.AuthenticationError, 401), 502, "correct the key"),
        (refused(openai.RateLimitError, 429, code="insufficient_quota"), 503, "billing"),
        (refused(openai.RateLimitError, 429, type="insufficient_quota"), 503, "billing"),
        (openai.APIError(SECRET, REQUEST, body={"code": "insufficient_quota"}), 503, "billing"),
        (refused(openai.RateLimitError, 429, code="rate_limit_exceeded"), 503, "again in a minute"),
        (refused(openai.APIStatusError, 402), 502, "add credit"),
        (refused(openai.PermissionDeniedError, 403), 502, "does not allow"),
        (refused(openai.NotFoundError, 404, code="model_not_found"), 502, "correct the model's name"),
        (refused(openai.NotFoundError, 404), 502, "address and the model's name"),
        (refused(openai.BadRequestError, 400, code="context_length_exceeded"), 422, "too long"),
        (refused(openai.BadRequestError, 400, code="content_filter"), 502, "content filter"),
        (refused(openai.BadRequestError, 400, code="unsupported_parameter"), 502, "setting"),
        (refused(openai.BadRequestError, 400), 502, "refused the request"),
        (refused(openai.InternalServerError, 500), 502, "Send it again"),
        (ModelRefusalError(SECRET), 502, "refused to answer"),
        (ModelTimeoutError(5), 503, "again in a minute"),
        (ConversationError("No \ud83d here."), 422, "No \N{REPLACEMENT CHARACTER} here."),
    ],
)
async def test_a_failure_gets_advice_that_fits_it(failure, status, advice, caplog):
    class Failing:
        async def send(self, text, on_text=None):
            raise failure

    web = client_of(lambda store, id: Failing())
    response = await web.post(f"{await start(web)}/messages", json={"text": "Hi"})
    assert response.status_code == status and advice in response.json()["detail"]
    assert ("again" in response.text) == ("again" in advice)
    assert SECRET not in response.text + caplog.text


@both_routes
async def test_a_running_turn_can_be_read_and_stop_frees_its_conversation(route):
    factory, reached, _ = gated()
    web = client_of(factory)
    chat, other = await start(web), await start(web)
    with scripted(["Let me see.", call("wait")], "Here."):
        hung = asyncio.create_task(web.post(f"{chat}/{route}", json={"text": "one"}))
        await reached.wait()
        assert (await web.post(f"{other}/stop")).status_code == 204
        running = (await web.get(chat)).json()["running"]
        assert (running["text"], running["words"]) == ("one", "Let me see." if "stream" in route else "")
        assert (await web.get(other)).json()["running"] is None
        assert (await web.post(f"{chat}/stop")).status_code == 204
        assert (await web.post(f"{chat}/messages", json={"text": "two"})).status_code == 200
    stopped = await hung
    assert "was stopped" in stopped.text
    assert (events_in(stopped)[-1][1]["status"] if "stream" in route else stopped.status_code) == 409
    after = (await web.get(chat)).json()
    assert ([line["text"] for line in after["transcript"]], after["running"]) == (["two", "Here."], None)
    assert (await web.post(f"/conversations/{'0' * 32}/stop")).status_code == 404


async def test_stop_on_one_worker_frees_the_conversation_on_the_other():
    factory, reached, gate = gated()
    store = MemoryStore()
    busy, idle = client_of(factory, store), client_of(factory, store)
    chat = await start(busy)
    with scripted(call("wait"), "Here.", "Too late."):
        hung = asyncio.create_task(busy.post(f"{chat}/messages", json={"text": "one"}))
        await reached.wait()
        await idle.post(f"{chat}/stop")
        assert (await busy.get(chat)).json()["running"] is None
        assert (await busy.post(f"{chat}/messages", json={"text": "two"})).status_code == 200
        gate.set()
        assert (await hung).status_code == 409
    assert [line["text"] for line in (await idle.get(chat)).json()["transcript"]] == ["two", "Here."]


async def test_stop_lets_an_approved_call_finish_once_and_keeps_its_result():
    reached, gate, paid = asyncio.Event(), asyncio.Event(), []

    @function_tool(needs_approval=True)
    async def pay(amount: int) -> str:
        reached.set()
        await gate.wait()
        paid.append(amount)
        return "Receipt 7."

    web = client_of(lambda store, id: AgentConversation(Agent(name="Clerk", tools=[pay]), store=store, id=id))
    chat = await start(web)
    with scripted(call("pay", amount=5), then="Fine.") as script:
        pending = (await web.post(f"{chat}/messages", json={"text": "Pay 5"})).json()["pending"]
        await web.post(f"{chat}/stop")  # With nothing running, the card still waits.
        yes = {"pending_id": pending["id"], "approve": True}
        approval = asyncio.create_task(web.post(f"{chat}/decisions", json=yes))
        await reached.wait()
        assert (await web.get(chat)).json()["running"]["text"] is None
        assert (await web.post(f"{chat}/messages", json={"text": "Well?"})).status_code == 409
        await web.post(f"{chat}/stop")
        assert (await web.post(f"{chat}/decisions", json=yes)).status_code == 422
        assert (await web.post(f"{chat}/messages", json={"text": "Well?"})).status_code == 200
        gate.set()
        assert "was carried out" in (await approval).json()["detail"]
        await web.post(f"{chat}/messages", json={"text": "And now?"})
    assert paid == [5] and "Receipt 7." in [message.get("content") for message in script.requests[-1]["messages"]]


async def test_a_conversation_gives_its_html_and_calls_beside_the_transcript():
    web = client_of()
    chat = await start(web)
    with scripted("*Hi*", call("update_username", username="Ada"), "Done."):
        for text in ("*one*", "two"):
            await web.post(f"{chat}/messages", json={"text": text})
    read = (await web.get(chat)).json()
    assert read["transcript"][1] == {"role": "assistant", "agent": "Root", "text": "*Hi*"}
    assert read["html"] == [None, "<p><em>Hi</em></p>\n", None, "<p>Done.</p>\n"]
    assert read["calls"] == [[], [{"name": "update_username", "arguments": '{"username": "Ada"}'}]]


async def test_a_turns_notes_are_returned_and_described():
    class Forgetful:
        async def send(self, text, on_text=None):
            return Turn("Brief", "", left_out=2, notes=("2 earlier turns were left out.",))

    web = client_of(lambda store, id: Forgetful())
    turn = (await web.post(f"{await start(web)}/messages", json={"text": "Hi"})).json()
    assert (turn["left_out"], turn["notes"]) == (2, ["2 earlier turns were left out."])
    assert set(turn) <= set((await web.get("/openapi.json")).json()["components"]["schemas"]["Reply"]["properties"])


async def test_a_turn_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(turn_task, "TURN_SECONDS", 0.05)
    web = client_of(gated()[0])
    url = f"{await start(web)}/messages"
    with scripted(then=call("wait")):
        assert [(await web.post(url, json={"text": "Hi"})).status_code for _ in range(2)] == [503, 503]


async def test_a_stream_gives_the_pieces_and_then_the_turn():
    web = client_of()
    chat = await start(web)
    with scripted("One\n\nevent: two\u2028 天気"):
        response = await web.post(f"{chat}/messages/stream", json={"text": "Hi"})
    *pieces, (last, turn) = events_in(response)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert len(pieces) > 1 and {name for name, _ in pieces} == {"text"} and last == "turn"
    assert "".join(data["text"] for _, data in pieces) == turn["reply"] == "One\n\nevent: two\u2028 天気"


async def test_a_stream_that_fails_after_its_first_words_ends_with_an_error():
    web = client_of()
    chat = await start(web)
    with scripted(
        ["One moment.", call("update_username", username="Ada")], openai.APIError(SECRET, REQUEST, body=None)
    ):
        response = await web.post(f"{chat}/messages/stream", json={"text": "I am Ada"})
    assert [name for name, _ in events_in(response)] == ["text", "text", "error"]
    assert events_in(response)[-1][1]["status"] == 502 and SECRET not in response.text
    assert (await web.get(chat)).json()["transcript"] == []


async def test_a_quiet_stream_is_kept_alive(monkeypatch):
    monkeypatch.setattr(events, "FIRST_EVENT_SECONDS", 0)
    web = client_of()
    with scripted("Hello."):
        response = await web.post(f"{await start(web)}/messages/stream", json={"text": "Hi"})
    assert response.text.startswith(": waiting\n\n") and events_in(response)[-1][1]["reply"] == "Hello."


async def test_a_pending_call_runs_once_when_it_is_approved():
    paid = []

    @function_tool(needs_approval=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    web = client_of(lambda store, id: AgentConversation(Agent(name="Clerk", tools=[pay]), store=store, id=id))
    chat = await start(web)
    with scripted(call("pay", amount=5), "Done."):
        pending = (await web.post(f"{chat}/messages", json={"text": "Pay 5"})).json()["pending"]
        assert (await web.get(chat)).json()["pending"] == pending
        answers = [{"pending_id": pending["id"], "approve": yes, "edits": {"amount": 4}} for yes in ("no", True, True)]
        answers.insert(0, {"pending_id": pending["id"], "approve": True, "edit": {"amount": 4}})  # Misspelt.
        statuses = [(await web.post(f"{chat}/decisions", json=answer)).status_code for answer in answers]
    assert (statuses, paid) == ([422, 422, 200, 422], [4])


async def test_a_database_that_is_down_is_503_and_unhealthy(monkeypatch):
    store = MemoryStore()
    web = client_of(store=store)
    chat = await start(web)
    assert (await web.get("/health")).json() == {"status": "ok"}

    async def down(*_):
        raise OSError(SECRET)

    monkeypatch.setattr(store, "save", down)
    with scripted("Hello."):
        responses = [await web.post(f"{chat}/messages", json={"text": "Hi"}), await web.post("/conversations")]
    monkeypatch.setattr(store, "load", down)
    for response in [*responses, await web.get(chat), await web.get("/health")]:
        assert response.status_code == 503 and "database" in response.text and SECRET not in response.text


async def test_half_a_character_in_a_stored_reply_can_be_read():
    store = MemoryStore()
    await store.save("a" * 32, replace(State(), transcript=[{"role": "assistant", "text": "\ud83d"}]))
    assert (await client_of(store=store).get(f"/conversations/{'a' * 32}")).json()["transcript"][0]["text"] == "\ud83d"


@both_routes
async def test_a_conversation_stored_with_half_a_character_goes_on(route):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello \ud83d 😀"}]
    store = MemoryStore()
    await store.save("a" * 32, State(history=history))
    with scripted("Fine.") as script:
        response = await client_of(store=store).post(f"/conversations/{'a' * 32}/{route}", json={"text": "And?"})
    assert response.status_code == 200 and '"reply": "Fine."' in response.text
    assert "Hello \ufffd 😀" in [message["content"] for message in script.requests[0]["messages"]]


async def test_half_a_character_in_a_decision_breaks_nothing():
    @function_tool(needs_approval=True)
    def post(words: str) -> str:
        return f"Posted {words}"

    store = MemoryStore()
    web = client_of(lambda store, id: AgentConversation(Agent(name="Clerk", tools=[post]), store=store, id=id), store)
    chat = await start(web)

    async def decide(id, words):
        body = json.dumps({"pending_id": id, "approve": True, "edits": {"words": words}})
        return await web.post(f"{chat}/decisions", content=body, headers={"Content-Type": "application/json"})

    with scripted(call("post", words="Hi"), "Done.") as script:
        pending = (await web.post(f"{chat}/messages", json={"text": "Post it"})).json()["pending"]
        stored = (await store.load(chat[-32:])).dumps()
        await store.save(chat[-32:], State.loads(stored.replace("Post it", "Post \\ud83d")))
        assert (await decide("\ud83d", "Hi")).status_code == 422
        assert (await decide(pending["id"], "Hi \ud83d")).status_code == 200
    assert script.requests[-1]["messages"][-1]["content"] == "Posted Hi \ufffd"


async def test_with_a_token_every_conversation_route_needs_it():
    web = client_of(token=TOKEN, caller="192.0.2.1")  # Only a label on a call within this process.
    paths = (await web.get("/openapi.json")).json()["paths"]
    routes = [(method, path) for path in paths if path != "/health" for method in paths[path]]
    assert len(routes) == 9
    for method, path in [*routes, ("post", "/markdown"), ("get", "/session")]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
            assert (await web.request(method, path.format(id="0" * 32), headers=headers)).status_code == 401
    assert (await web.post("/conversations", headers={"Authorization": f"Bearer {TOKEN}"})).status_code == 200
    assert (await web.get("/health")).status_code == (await web.get("/")).status_code == 200


@pytest.mark.parametrize(
    ("caller", "headers", "status"),
    [
        ("192.0.2.1", {}, 403),
        ("127.0.0.1", {"Host": "site.example"}, 403),
        ("127.0.0.1", {"Origin": "http://site.example"}, 403),
        ("::1", {"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
    ],
)
async def test_without_a_token_only_this_computer_is_answered(caller, headers, status):
    assert (await client_of(caller=caller).post("/conversations", headers=headers)).status_code == status


async def test_the_pages_use_only_files_that_the_service_has():
    web = client_of(title="<b>", suggestions=['"><i>'])
    chat, docs = (await web.get("/")).text, (await web.get("/docs")).text
    assert "<b>" not in chat and "<i>" not in chat
    links = [link for link in re.findall(r'(?:src|href)="([^"]+)"', chat + docs) if link != "data:,"]
    assert len(links) >= 5 and not any("//" in link for link in links)
    assert {(await web.get(link)).status_code for link in links} == {200}
