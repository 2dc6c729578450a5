"""A learner's own code and computer: a copied `model=`, a client of their own, and what `doctor --ping` finds."""

import json

import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from openai import AsyncOpenAI
from typer.testing import CliRunner

from course_kit.cli import app
from course_lib import xray
from course_wire import request_log
from course_wire.providers.advice import ProviderError


@pytest.mark.anyio
async def test_a_copied_model_name_is_traced_to_the_code(provider):
    provider.replies((404, {"error": {"message": "model 'gpt-4o-mini' not found"}}))
    with pytest.raises(ProviderError, match='model="gpt-4o-mini" in your code') as caught:
        await Runner.run(Agent(name="A", model="gpt-4o-mini"), "Hi")
    assert ".env" not in str(caught.value)


@pytest.mark.anyio
async def test_xray_says_what_it_cannot_see(provider):
    provider.replies({"role": "assistant", "content": "Fine."})
    await Runner.run(Agent(name="A"), "An older question")
    request_log.LOG.mark()
    async with AsyncOpenAI(base_url=provider.url, api_key="mine") as mine:
        agent = Agent(name="A", model=OpenAIChatCompletionsModel("theirs", mine))
        await Runner.run(agent, "Hi", run_config=RunConfig(tracing_disabled=True))
    for shown in (xray().text, xray().rich):
        assert "X-ray cannot see this request" in shown and "older" not in shown
    request_log.LOG.mark()
    await Runner.run(Agent(name="A"), "Hi")
    assert [each.source for each in request_log.exchanges()] == ["live"]


def capable(body):
    if "tools" in body and body["messages"][-1]["role"] == "user":
        return {"tool_calls": [{"id": "", "function": {"name": "get_weather", "arguments": {"city": "London"}}}]}
    return {"content": '{"colour": "blue"}' if "response_format" in body else "OK"}


@pytest.mark.parametrize(
    ("field", "instead", "fails", "says"),
    [
        ("nothing", None, None, "Repaired in a reply"),
        ("tools", {"content": "Rainy, I guess."}, "tool call", "did not call it"),
        ("tools", (400, {"error": "Tools need /v1/responses"}), "tool call", "COURSE_API=responses"),
        ("response_format", {"content": "Blue."}, "schema", "did not keep to a schema"),
        ("stream", (400, {"error": "Verify your organisation to stream"}), "stream", "Verify your organisation"),
    ],
)
def test_ping_reports_each_thing_that_the_lessons_need(provider, field, instead, fails, says):
    provider.answer = lambda body: instead if field in body else capable(body)
    result = CliRunner().invoke(app, ["doctor", "--ping"])
    assert result.exit_code == bool(fails) and says in result.stdout
    assert result.stdout.count("works\n") == 4 - bool(fails)
    report = json.loads(CliRunner().invoke(app, ["doctor", "--ping", "--json"]).stdout)
    assert report["answered"] and report["probes"] == {
        n: n != fails for n in ("reply", "tool call", "schema", "stream")
    }
