"""One test for each private part of the SDK or `openai` that we use, so that a new version fails here by name."""

import subprocess
import sys

import agents
import httpx2
import pytest
from agents import OpenAIChatCompletionsModel, OpenAIProvider
from agents.tracing import get_trace_provider
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor, ConsoleSpanExporter
from openai import AsyncOpenAI, OpenAI

from course_wire.connection import connect, sdk_internals
from course_wire.connection.sdk_defaults import SavedDefaults

INTERCEPTED = """
import asyncio, httpx2, openai
from course_wire.connection.sdk_internals import intercept

async def handle(client, request, onward):
    return httpx2.Response(200, json={"id": request.url.path}, request=request)

def before_blocking(client, request):
    raise SystemExit(f"blocking {request.url.path}")

intercept(handle, before_blocking)
options = {"base_url": "http://127.0.0.1:1/v1", "api_key": "none"}
print(asyncio.run(openai.AsyncOpenAI(**options).responses.create(model="a", input="b")).id)
openai.OpenAI(**options).responses.create(model="a", input="b")
"""


@pytest.fixture
def mine():
    with SavedDefaults().restored_afterwards():
        client = AsyncOpenAI(api_key="none")
        agents.set_default_openai_client(client, use_for_tracing=False)
        agents.set_default_openai_api("responses")
        yield client


def test_the_getters_see_what_the_public_setters_set_and_none_unsets(mine):
    assert sdk_internals.default_client() is mine and sdk_internals.uses_responses()
    agents.set_default_openai_key("mine", use_for_tracing=False)
    assert sdk_internals.default_key() == "mine"
    agents.set_default_openai_key(None, use_for_tracing=False)
    agents.set_default_openai_client(None, use_for_tracing=False)
    assert (sdk_internals.default_key(), sdk_internals.default_client()) == (None, None)


def test_only_the_processor_that_uploads_traces_is_removed():
    uploading, local = BatchTraceProcessor(BackendSpanExporter()), BatchTraceProcessor(ConsoleSpanExporter())
    agents.add_trace_processor(uploading)
    agents.add_trace_processor(local)
    sdk_internals.stop_trace_upload()
    left = list(get_trace_provider().get_processors())
    agents.remove_trace_processor(local)
    assert local in left and uploading not in left


def test_a_provider_that_was_made_earlier_follows_the_default_client(mine):
    connect.protect()
    provider = OpenAIProvider()
    assert provider.get_model("a")._client is mine
    agents.set_default_openai_client(connect.client(), use_for_tracing=False)
    agents.set_default_openai_api("chat_completions")
    model = provider.get_model("a")
    assert isinstance(model, OpenAIChatCompletionsModel) and model._client is connect.client()


def test_the_requests_of_both_kinds_of_client_are_intercepted():
    done = subprocess.run([sys.executable, "-c", INTERCEPTED], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr.strip()) == ("/v1/responses", "blocking /v1/responses")


def test_a_mock_transport_is_told_from_a_real_one():
    mocked = httpx2.Client(transport=httpx2.MockTransport(print))
    assert sdk_internals.stays_in_process(OpenAI(api_key="none", http_client=mocked))
    assert not sdk_internals.stays_in_process(OpenAI(api_key="none"))
