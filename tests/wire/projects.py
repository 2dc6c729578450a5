"""A learner's project, which reaches the stand-in provider in one of three ways and records on a cassette."""

import json

import agents
import openai
import pytest
from agents import Agent, Runner, function_tool
from agents.models import _openai_shared as sdk

from course_lib.testing import cassette
from course_model.api import completions, responses
from course_wire.connection import connect as connecting

KEY = "secret-key-4321"
EITHER_WAY = pytest.mark.parametrize("way", ["course", "own"])


@function_tool
def look(city: str) -> str:
    return f"Sunny in {city}"


AGENT = Agent(name="A", instructions="Be brief.", tools=[look])
CALL = {"id": "call_1", "type": "function", "function": {"name": "look", "arguments": '{"city": "Tromsø"}'}}


class Project:
    """A learner's project. `way` is the course's connection, their own client, or the SDK's default client."""

    def __init__(self, provider, patch, path):
        self.provider, self.patch, self.path = provider, patch, path
        self.says(lambda last: f"Reply {len(provider.seen)} to {last}")

    def says(self, reply):
        """The stand-in looks up the weather when asked, and otherwise says `reply(last message)`, on either API."""

        def answer(body):
            last = (body.get("messages") or responses.messages_of(body))[-1]["content"]
            whole = completions.completion(*((None, [CALL]) if last == "Weather?" else (reply(last), [])))
            if "messages" in body:
                return completions.chunks(whole) if body.get("stream") else whole
            response = responses.as_response(whole) | {"error": None}
            return responses.events(response) if body.get("stream") else response

        self.provider.answer = answer

    def start(self, way, api="chat", key=KEY, mode=None):
        """As in a new process."""
        self.patch.setenv("COURSE_MODE", mode or "")
        self.patch.setattr(connecting.TRANSPORT, "settings", None)
        self.patch.setattr(sdk, "_default_openai_client", None)
        self.patch.delenv("OPENAI_DEFAULT_MODEL", raising=False)
        self.patch.setenv("OPENAI_BASE_URL", self.provider.url)
        self.patch.setenv("OPENAI_API_KEY", key if way == "default" else "")
        self.provider.restart()
        agents.set_default_openai_api("responses" if api == "responses" else "chat_completions")
        if way == "course":
            self.provider.use(api=api, api_key=key)
        elif way == "own":
            mine = openai.AsyncOpenAI(base_url=self.provider.url, api_key=key or "none", max_retries=0)
            agents.set_default_openai_client(mine, use_for_tracing=False)

    async def ask(self, *texts, agent=AGENT, stream=False):
        with cassette(self.path):
            return [await said(agent, text, stream) for text in texts]

    def rows(self):
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]


async def run(agent, stream):
    """The result of a finished run on "Hi"."""
    if not stream:
        return await Runner.run(agent, "Hi")
    result = Runner.run_streamed(agent, "Hi")
    async for _ in result.stream_events():
        pass
    return result


async def said(agent, text, stream=False):
    if not stream:
        return (await Runner.run(agent, text)).final_output
    result = Runner.run_streamed(agent, text)
    events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == result.final_output
    return result.final_output
