"""One test for each private part of the SDK that the library relies on, so that a new SDK fails here by name."""

import asyncio
import contextvars
import json

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    Handoff,
    Runner,
    RunState,
    function_tool,
    handoff,
    input_guardrail,
)
from agents.mcp import MCPServer
from mcp.types import CallToolResult, Tool

from course_lib.patterns import sdk_internals as sdk
from course_lib.patterns import traced
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
ASK_TILL = call("till", input="Pay")


@pytest.fixture
def paid():
    return []


@pytest.fixture
def till(paid):
    @function_tool(needs_approval=True)
    async def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    return Agent(name="Till", tools=[pay])


@pytest.fixture
def front(till):
    return Agent(name="Front", tools=[till.as_tool("till", "Ask the till.")])


async def paused(agent, context=None):
    result = await Runner.run(agent, "Pay", context=context)
    return result.to_state().to_json(context_serializer=lambda _: {})


async def approved(agent, run):
    state = await RunState.from_json(agent, run, context_override={}, context_deserializer=dict)
    state.approve(state.get_interruptions()[0])
    return await Runner.run(agent, state)


def test_a_handoff_keeps_its_target_in_agent_ref(till):
    assert sdk.handoff_target(handoff(till)) is sdk.handoff_target(till) is till
    by_hand = Handoff("go", "Go.", {}, on_invoke_handoff=None, agent_name="Unseen")
    assert sdk.handoff_target(by_hand) is by_hand


def test_an_agent_used_as_a_tool_is_kept_in_agent_instance(front, till):
    assert sdk.agent_of_tool(front.tools[0]) is till
    assert sdk.agent_of_tool(till.tools[0]) is None


async def test_a_message_with_no_id_of_its_own_gets_the_fake_id():
    with scripted("Hello."):
        result = await Runner.run(Agent(name="Helper"), "Hi")
    assert result.new_items[0].raw_item.id == sdk.FAKE_RESPONSES_ID


@pytest.mark.parametrize("names", [["pay"], ["till", "pay"]])
async def test_run_state_json_holds_the_waiting_call_its_callers_and_its_schema(front, till, names):
    with scripted(*[ASK_TILL, call("pay", amount=5)][-len(names) :]):
        run = await paused(front if "till" in names else till)
    assert json.loads(sdk.waiting_call(run)["arguments"]) == {"amount": 5}
    assert [each["name"] for each in sdk.waiting_function_calls(run)] == names
    assert sdk.waiting_tool_schema(run) == till.tools[0].params_json_schema


async def test_run_state_json_can_be_cleared_of_every_run_context(front):
    with scripted(ASK_TILL, call("pay", amount=5)):
        run = await paused(front, {"token": "open sesame"})
    assert "open sesame" in json.dumps(run)
    assert "open sesame" not in json.dumps(sdk.without_contexts(run))


@pytest.mark.parametrize("is_inner", [False, True])
async def test_run_state_json_resumes_with_edited_arguments(front, till, paid, is_inner):
    agent = front if is_inner else till
    with scripted(*[ASK_TILL] * is_inner, call("pay", amount=5), then="Done."):
        await approved(agent, sdk.edit_waiting_call(await paused(agent), '{"amount": 7}'))
    assert paid == [7]


async def test_run_state_json_resumes_without_its_usage(till):
    with scripted(call("pay", amount=5), "Done."):
        result = await approved(till, sdk.ready_to_resume(await paused(till)))
    assert result.context_wrapper.usage.requests == 1


async def test_run_state_json_resumes_an_inner_run_for_one_of_its_calls(front, paid):
    with scripted(ASK_TILL, [call("pay", amount=5), call("pay", amount=6)]):
        result = await approved(front, sdk.ready_to_resume(await paused(front)))
    assert (paid, [json.loads(each.arguments) for each in result.interruptions]) == ([5], [{"amount": 6}])


async def test_a_handled_tool_error_is_reported_to_the_current_span_of_scope():
    @function_tool
    async def fail() -> str:
        raise KeyError("down")

    async def invoke(context, arguments, original=fail.on_invoke_tool):
        with sdk.handled_tool_errors() as errors:
            result = await original(context, arguments)
        caught.extend(errors)
        return result

    caught, fail.on_invoke_tool = [], invoke
    with scripted(call("fail"), "Sorry."), traced() as spans:
        await Runner.run(Agent(name="Helper", tools=[fail]), "Hi")
    assert [type(error) for error in caught] == [KeyError]
    assert [span.name for span in spans if span.error] == ["fail"]


async def test_a_run_takes_its_tools_from_a_patched_get_all_tools(till):
    async def no_tools(original, *args, **options):
        return []

    with scripted(then="Hello.") as script:
        elsewhere = contextvars.copy_context()
        with sdk.patch_in_task(till, "get_all_tools", no_tools):
            await Runner.run(till, "Hi")
            await asyncio.create_task(Runner.run(till, "Hi"), context=elsewhere)
        await Runner.run(till, "Hi")
    assert [bool(request.get("tools")) for request in script.requests] == [False, True, True]
    assert "get_all_tools" not in vars(till)


async def test_a_run_reads_a_patched_run_in_parallel():
    @input_guardrail
    async def slow(context, agent, items):
        await asyncio.sleep(0.05)  # Long enough for a request beside it to leave.
        return GuardrailFunctionOutput(len(script.requests), False)

    with scripted("Hello.") as script, sdk.patch_in_task(slow, "run_in_parallel", False):
        result = await Runner.run(Agent(name="Helper", input_guardrails=[slow]), "Hi")
    assert result.input_guardrail_results[0].output.output_info == 0
    assert slow.run_in_parallel is True


async def test_an_mcp_tool_goes_through_a_patched_call_tool():
    class Server(MCPServer):
        name = "till"
        connect = cleanup = list_prompts = get_prompt = None

        async def list_tools(self, *_):
            return [Tool(name="pay", input_schema={"type": "object"})]

        async def call_tool(self, *_, **__):
            return CallToolResult(content=[], is_error=True)

    async def note(original, *args, **options):
        answers.append(await original(*args, **options))
        return answers[-1]

    server, answers = Server(), []
    with scripted(call("pay"), "Sorry."), sdk.patch_in_task(server, "call_tool", note):
        await Runner.run(Agent(name="Till", mcp_servers=[server]), "Pay")
    assert [answer.is_error for answer in answers] == [True]
