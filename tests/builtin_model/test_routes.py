"""The web service, on a real socket, with a scripted stand-in for the model."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import httpx2
import numpy
import openai
import pytest
import uvicorn
from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, function_tool
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from course_model import weights
from course_model.api import completions
from course_model.api.assembly import assemble
from course_model.engine import BadRequest, EngineError
from course_model.server import request_checks
from course_model.server.routes import Queue, create_app

pytestmark = pytest.mark.anyio
CHAT = "/v1/chat/completions"
RESPONSES = "/v1/responses"
EVENT = TypeAdapter(ResponseStreamEvent)
USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def not_replaying(monkeypatch):
    """Under replay, the `openai` client would be refused its requests to the server."""
    monkeypatch.delenv("COURSE_MODE")


def ask(text="Hi", **options):
    return {"messages": [{"role": "user", "content": text}], **options}


async def hello(engine, body, on_text, on_step):
    for piece in ("Hel", "lo") if on_text else ():
        on_text(piece)
    return completions.completion("Hello", []) | {"usage": USAGE}


@asynccontextmanager
async def serving(answer=hello, key="secret", **options):
    app = create_app(None, key, complete=answer, **options)
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        task = asyncio.create_task(server.serve([listener]))
        headers = {"authorization": "Bearer secret"}
        try:
            async with httpx2.AsyncClient(
                base_url=url, headers=headers, trust_env=False, verify=False, timeout=30
            ) as http:
                yield http
        finally:
            server.should_exit = True
            await task


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


def chunks(response):
    return [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: {")]


async def test_answers_and_lists_its_model():
    async with serving() as http:
        reply = (await http.post(CHAT, json=ask())).json()
        models = (await http.get("/v1/models")).json()
        missing = await http.post("/v1/completions")
    assert reply["choices"][0]["message"]["content"] == "Hello"
    assert reply["model"] == models["data"][0]["id"] == weights.NAME
    assert missing.status_code == 404 and CHAT in missing.json()["error"]["message"]


@pytest.mark.parametrize("usage", [True, False])
async def test_a_stream_has_its_text_once_and_usage_only_when_asked(usage):
    async with serving() as http:
        response = await http.post(CHAT, json=ask(stream=True, stream_options={"include_usage": usage}))
    whole = assemble(chunks(response))
    assert whole["choices"][0]["message"]["content"] == "Hello"
    assert whole.get("usage") == (USAGE if usage else None)
    assert response.content.endswith(completions.DONE)


async def test_a_reply_that_comes_all_at_once_is_still_streamed():
    call = {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": "{}"}}

    async def answer(engine, body, on_text, on_step):
        return completions.completion("One moment", [call])

    async with serving(answer) as http:
        response = await http.post(CHAT, json=ask(stream=True))
    assert assemble(chunks(response)) == completions.completion("One moment", [call])


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        (BadRequest("Oh", "context_length_exceeded"), 400, "context_length_exceeded"),
        (EngineError("Oh"), 500, "model_failed"),
    ],
)
async def test_an_early_failure_is_an_http_error(stream, error, status, code):
    async def answer(engine, body, on_text, on_step):
        raise error

    async with serving(answer) as http:
        response = await http.post(CHAT, json=ask(stream=stream))
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


async def test_a_failure_mid_reply_ends_the_stream_with_an_error():
    async def answer(engine, body, on_text, on_step):
        on_text("Hel")
        raise EngineError("gone")

    async with serving(answer) as http:
        response = await http.post(CHAT, json=ask(stream=True))
    assert "gone" in chunks(response)[-1]["error"]["message"]
    assert completions.DONE not in response.content


@pytest.mark.parametrize(
    ("options", "headers", "status"),
    [
        ({}, {"authorization": "Bearer wrong"}, 401),
        ({}, {"authorization": ""}, 401),
        ({}, {"authorization": "Bearer clé".encode()}, 401),
        ({}, {"host": "[::1]:80"}, 200),
        ({"key": None}, {"authorization": "Bearer none", "host": "localhost:80"}, 200),
        ({"key": None}, {"origin": "https://page.example"}, 403),
        ({"key": None}, {"host": "page.example"}, 403),
        ({"loopback": False}, {"host": "teacher.example"}, 200),
    ],
)
async def test_who_is_let_in(options, headers, status):
    async with serving(**options) as http:
        assert (await http.post(CHAT, json=ask(), headers=headers)).status_code == status
        assert (await http.get("/v1/models", headers=headers)).status_code == status


async def test_one_sites_pages_are_let_in_with_the_key_and_can_read_a_refusal():
    site, asks = "https://class.example", {"access-control-request-method": "POST"}
    asks |= {"access-control-request-headers": "authorization,content-type"}
    async with serving(origins=[site]) as http:
        leave = await http.options(CHAT, headers={"origin": site, "authorization": ""} | asks)
        replies = [
            await http.post(CHAT, json=ask(), headers={"origin": origin, "authorization": f"Bearer {key}"})
            for origin, key in [(site, "secret"), (site, "wrong"), (f"{site}.test", "secret"), ("null", "secret")]
        ]
    found = [(each.status_code, each.headers.get("access-control-allow-origin")) for each in [leave, *replies]]
    assert found == [(200, site), (200, site), (401, site), (403, None), (403, None)]


async def test_bad_bodies_are_refused(monkeypatch):
    monkeypatch.setattr(request_checks, "MAX_BODY_BYTES", 200)
    async with serving() as http:
        for body in ([], {}, {"messages": []}, {"messages": ["hi"]}, ask(stream="yes"), ask(stream_options=1)):
            assert (await http.post(CHAT, json=body)).status_code == 400, body
        assert (await http.post(CHAT, content=b"\xff{")).json()["error"]["code"] == "invalid_json"
        assert (await http.post(CHAT, json=ask("x" * 200))).status_code == 413


async def test_requests_take_turns_in_order_and_a_full_queue_refuses():
    started, go, queue = [], asyncio.Event(), Queue(max_waiting=3)

    async def answer(engine, body, on_text, on_step):
        started.append(body["messages"][0]["content"])
        await go.wait()
        return completions.completion("Done", [])

    async with serving(answer, queue=queue) as http:
        calls = []
        for text in "abcd":
            calls.append(asyncio.create_task(http.post(CHAT, json=ask(text))))
            await until(lambda: queue.requests == len(calls))
        refused = await http.post(CHAT, json=ask("e"))
        assert started == ["a"] and queue.idle_seconds() == 0
        calls.pop(2).cancel()
        await until(lambda: queue.requests == 3)
        go.set()
        assert [response.status_code for response in await asyncio.gather(*calls)] == [200] * 3
    assert started == ["a", "b", "d"]
    assert refused.status_code == 503 and int(refused.headers["retry-after"]) > 0


@pytest.mark.parametrize("stream", [True, False])
async def test_a_client_that_leaves_stops_the_model(stream):
    seen = []

    async def answer(engine, body, on_text, on_step):
        if on_text:
            on_text("Hel")
        seen.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            seen.append("stopped")

    async with serving(answer) as http:
        call = asyncio.create_task(http.post(CHAT, json=ask(stream=stream)))
        await until(lambda: seen)
        call.cancel()
        await until(lambda: len(seen) == 2)
        assert (await http.get("/health")).json() == {"requests": 0}


async def test_embeddings_need_the_key_and_the_right_model(monkeypatch):
    class StandIn:
        def embed(self, texts):
            return [numpy.array([0.5, 0.25], dtype="<f4")], 3

    monkeypatch.setattr("course_model.search.files.ModelFiles.load", StandIn)
    async with serving() as http:
        answered = await http.post("/v1/embeddings", json={"model": "all-MiniLM-L6-v2", "input": "Hi"})
        other = await http.post("/v1/embeddings", json={"model": "big", "input": "Hi"})
        keyless = await http.post("/v1/embeddings", json={"input": "Hi"}, headers={"authorization": ""})
    assert answered.json()["data"] == [{"object": "embedding", "index": 0, "embedding": [0.5, 0.25]}]
    assert (other.status_code, keyless.status_code) == (400, 401) and "cannot stand in" in other.text


async def test_the_server_reranks_and_refuses_a_bad_request(monkeypatch):
    class StandIn:
        def score(self, query, texts):
            return [-1.5, 2.0], 9

    monkeypatch.setattr("course_model.search.files.ModelFiles.load", StandIn)
    async with serving() as http:
        answered = await http.post("/v1/rerank", json={"query": "Tea?", "documents": ["Rain.", "Tea."], "top_n": 1})
        empty = await http.post("/v1/rerank", json={"query": "Tea?", "documents": []})
    assert answered.json()["results"] == [{"index": 1, "relevance_score": 2.0}]
    assert empty.status_code == 400 and "one or more texts" in empty.text


def client_of(http):
    return openai.AsyncOpenAI(base_url=f"{http.base_url}/v1", api_key="secret", http_client=http, max_retries=0)


@pytest.mark.parametrize("stream", [True, False])
async def test_the_sdk_runs_a_tool_turn_on_the_responses_api(stream):
    seen = []

    async def answer(engine, body, on_text, on_step):
        seen.append(body)
        if on_step:
            on_step("Choosing")
        if len(seen) > 1:
            return await hello(engine, body, on_text, on_step)
        call = {"id": "call_1", "type": "function", "function": {"name": "double", "arguments": '{"n": 4}'}}
        return completions.completion(None, [call]) | {"usage": USAGE}

    @function_tool
    def double(n: int) -> int:
        return 2 * n

    async with serving(answer) as http:
        agent = Agent(name="A", instructions="Be brief.", tools=[double])
        config = RunConfig(model=OpenAIResponsesModel("any", client_of(http)), tracing_disabled=True)
        if stream:
            result = Runner.run_streamed(agent, "Twice 4?", run_config=config)
            events = [each.data async for each in result.stream_events() if each.type == "raw_response_event"]
            assert [each.delta for each in events if each.type == "response.output_text.delta"] == ["Hel", "lo"]
        else:
            result = await Runner.run(agent, "Twice 4?", run_config=config)
    assert (result.final_output, result.context_wrapper.usage.total_tokens) == ("Hello", 10)
    assert [message["content"] for message in seen[1]["messages"]] == ["Be brief.", "Twice 4?", None, "8"]
    assert seen[0]["tools"][0]["function"]["name"] == "double"
    assert len({response.response_id for response in result.raw_responses}) == 2


@pytest.mark.parametrize("pieces", [("Hel", "lo"), ()])
async def test_a_responses_stream_is_standard_and_adds_up_to_its_response(pieces):
    async def answer(engine, body, on_text, on_step):
        for piece in pieces:
            on_text(piece)
        call = {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": "{}"}}
        return completions.completion("Hello", [call])

    async with serving(answer) as http:
        raw = await http.post(RESPONSES, json={"input": "Hi", "stream": True})
        async with client_of(http).responses.stream(model="any", input="Hi") as stream:
            so_far = {event.type: event.snapshot async for event in stream if event.type.endswith(".delta")}
    events = [EVENT.validate_python(each) for each in chunks(raw)]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert [line[7:] for line in raw.text.splitlines() if line.startswith("event: ")] == [each.type for each in events]
    items = [event.item for event in events if event.type == "response.output_item.added"]
    assert [item.id for item in items] == [item.id for item in events[-1].response.output]
    assert list(so_far.values()) == ["Hello", "{}"] and events[-1].response.output_text == "Hello"


async def test_a_response_is_streamed_as_it_is_written_and_a_failure_ends_it():
    heard = asyncio.Event()

    async def answer(engine, body, on_text, on_step):
        on_text("Hel")
        await heard.wait()
        raise EngineError("gone")

    async with serving(answer) as http:
        async for event in await client_of(http).responses.create(model="any", input="Hi", stream=True):
            if event.type == "response.output_text.delta":
                heard.set()
    assert event.type == "response.failed" and "gone" in event.response.error.message


@pytest.mark.parametrize("stream", [True, False])
async def test_a_response_that_reaches_its_limit_is_incomplete(stream):
    async def answer(engine, body, on_text, on_step):
        return completions.completion(f"Cut at {body['max_tokens']}", [], "length")

    async with serving(answer) as http:
        raw = await http.post(RESPONSES, json={"input": "Hi", "max_output_tokens": 3, "stream": stream})
    response = Response(**(chunks(raw)[-1]["response"] if stream else raw.json()))
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert (response.output_text, response.model) == ("Cut at 3", weights.NAME)


@pytest.mark.parametrize("stream", [True, False])
async def test_what_is_stateful_or_hosted_is_refused_by_name(stream):
    picture = {"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]}
    unsupported = {
        "previous_response_id": {"previous_response_id": "resp_1"},
        "conversation": {"conversation": {"id": "conv_1"}},
        "background": {"background": True},
        "web_search": {"tools": [{"type": "web_search"}]},
        "item_reference": {"input": [{"id": "msg_1"}]},
        "input_image": {"input": [picture]},
    }
    async with serving() as http:
        for name, fields in unsupported.items():
            refused = await http.post(RESPONSES, json={"input": "Hi", "stream": stream} | fields)
            error = refused.json()["error"]
            assert (refused.status_code, error["code"]) == (400, "unsupported_parameter")
            assert f"uses {name}," in error["message"]


async def test_bad_responses_requests_are_refused():
    bad = [{"input": each} for each in (None, "", [], 7, {"role": "user"}, ["hi"], [{"role": "user", "content": [1]}])]
    bad += [{"tools": [{}]}, {"tools": "add"}, {"text": {"format": 1}}, {"tool_choice": 1}, {"stream": "yes"}]
    async with serving() as http:
        for fields in bad:
            refused = await http.post(RESPONSES, json={"input": "Hi"} | fields)
            assert (refused.status_code, refused.json()["error"]["code"]) == (400, "invalid_request"), fields
        assert (await http.post(RESPONSES, json={"input": "Hi"}, headers={"authorization": ""})).status_code == 401
