import asyncio
from dataclasses import dataclass, replace

import pytest
from agents import Agent, AgentHooks, RunConfig, Runner, StopAtTools, UserError, function_tool

from course_lib.patterns import add_text, attach, calls_of, response_text
from course_lib.patterns.callbacks.dispatch import watch
from course_lib.patterns.protocol import Call, Step
from course_model.api import completions
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio


@dataclass
class Variables:
    name: str = ""


@function_tool
def look_up(city: str) -> str:
    return f"sun in {city}"


@pytest.fixture(params=["whole", "streamed"])
def run(request):
    async def run(agent, text="Hi", **options):
        if request.param == "whole":
            return await Runner.run(agent, text, **options)
        result = Runner.run_streamed(agent, text, **options)
        raw = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
        run.pieces = [event.delta for event in raw if event.type == "response.output_text.delta"]
        return result

    run.pieces = None
    return run


def helper(**callbacks):
    return attach(Agent(name="Helper", instructions="Help.", tools=[look_up]), **callbacks)


async def test_none_carries_on_in_order_and_changes_no_request(run):
    order, steps = [], []
    names = [f"{side}_{what}" for side in ("before", "after") for what in ("agent", "model", "tool")]
    agent = helper(**{name: lambda *_, name=name: order.append(name) for name in names})
    with scripted(call("look_up", city="Oslo"), "Sunny.") as script, watch(steps.append):
        result = await run(agent)
    with scripted(call("look_up", city="Oslo"), "Sunny.") as plain:
        await run(Agent(name="Helper", instructions="Help.", tools=[look_up]))
    assert " ".join(order) == (
        "before_agent before_model after_model before_tool after_tool before_model after_model after_agent"
    )
    assert (result.final_output, steps) == ("Sunny.", [])
    assert [sent["messages"] for sent in script.requests] == [sent["messages"] for sent in plain.requests]


@pytest.mark.parametrize("when", ["before_agent", "before_model"])
async def test_a_value_before_skips_the_model(run, when):
    with scripted() as script:
        result = await run(helper(**{when: lambda *_: "Closed."}))
    assert (result.final_output, script.requests) == ("Closed.", [])
    assert result.context_wrapper.usage.requests == 0
    assert run.pieces in (None, ["Closed."])


@pytest.mark.parametrize("when", ["after_agent", "after_model"])
async def test_a_value_after_replaces_the_reply_everywhere(run, when):
    async def hide(context, _):
        return "Hidden."

    steps = []
    with scripted("The secret"), watch(steps.append):
        result = await run(helper(**{when: hide}))
    assert result.final_output == "Hidden."
    assert "secret" not in str(result.to_input_list())
    assert run.pieces in (None, ["Hidden."])
    assert steps == [Step("callback", "Helper", "hide", {"when": when}, "Hidden.")]


async def test_the_first_value_ends_a_chain_even_a_falsy_one(run):
    with scripted(call("look_up", city="Oslo"), "Done") as script:
        await run(helper(before_tool=[lambda *_: None, lambda *_: 0, lambda *_: 1 / 0]))
    assert script.requests[1]["messages"][-1]["content"] == "0"


async def test_a_stand_in_is_still_redacted(run):
    agent = helper(before_tool=lambda *_: "pin 1234", after_tool=lambda context, call, result: result[:3])
    with scripted(call("look_up", city="Oslo"), "Done") as script:
        await run(agent)
    assert script.requests[1]["messages"][-1]["content"] == "pin"


async def test_edits_reach_the_step_but_not_the_history(run):
    def mask(context, request):
        request.input[0]["content"] = "masked"

    steps = []
    agent = helper(before_model=mask, before_tool=lambda context, call: call.arguments.update(city="Rome"))
    with scripted(call("look_up", city="Oslo"), "Done") as script, watch(steps.append):
        result = await run(agent, "private")
    assert "private" not in str(script.requests)
    assert script.requests[1]["messages"][-1]["content"] == "sun in Rome"
    assert result.to_input_list()[0]["content"] == "private"
    assert [step.arguments["when"] for step in steps] == ["before_model", "before_tool", "before_model"]


@pytest.mark.parametrize(("said", "expected"), [(["Bye."], "Bye.\n\nSurvey?"), ([], "Survey?")])
async def test_added_text_comes_before_the_calls(run, said, expected):
    def invite(context, response):
        return add_text(response, "Survey?") if Call("look_up", {"city": "Oslo"}) in calls_of(response) else None

    with scripted([*said, call("look_up", city="Oslo")], "Done") as script:
        await run(helper(after_model=invite))
    _, _, asked, answered = script.requests[1]["messages"]
    assert (asked["content"], asked["tool_calls"][0]["id"]) == (expected, answered["tool_call_id"])


async def test_one_agent_of_a_cycle_has_them_on_every_visit(run):
    root, seen = Agent(name="Root", tools=[look_up]), []
    other = Agent(name="Other", tools=[look_up], handoffs=[root])
    root.handoffs = [other]
    attach(other, before_agent=lambda context: seen.append("start"), before_tool=lambda *_: seen.append("tool"))
    there, back, look = call("transfer_to_other"), call("transfer_to_root"), call("look_up", city="Oslo")
    with scripted(look, there, look, back, there, "Done"):
        result = await run(root)
    assert seen == ["start", "tool", "start"]
    assert result.last_agent is other


async def test_conversations_at_once_keep_their_own_context_and_listener(run):
    async def pause(context, *_):
        await asyncio.sleep(0)

    agent = helper(before_model=pause, after_model=lambda context, reply: response_text(reply) + context.context.name)

    async def talk(name):
        steps = []
        with watch(steps.append):
            result = await run(agent, context=Variables(name))
        return result.final_output, [step.result for step in steps]

    with scripted(then="Hi "):
        results = await asyncio.gather(*map(talk, "ABCDE"))
    assert results == [(f"Hi {name}", [f"Hi {name}"]) for name in "ABCDE"]


async def test_attaching_again_replaces_and_a_clone_leaves_the_original(run):
    agent = helper(after_tool=lambda context, call, result: result + "!", after_agent=lambda context, text: text + "1")
    twin = attach(agent.clone(), after_agent=lambda context, text: text + "2")
    for one, expected in [(agent, "Done1"), (twin, "Done2")]:
        with scripted(call("look_up", city="Oslo"), "Done") as script:
            assert (await run(one)).final_output == expected
        assert script.requests[1]["messages"][-1]["content"] == "sun in Oslo!"


@pytest.mark.parametrize("rule", ["stop_on_first_tool", StopAtTools(stop_at_tool_names=["look_up"])])
async def test_after_agent_sees_an_answer_that_a_tool_gave(run, rule):
    agent = Agent(name="Helper", tools=[look_up], tool_use_behavior=rule)
    with scripted(call("look_up", city="Oslo")):
        result = await run(attach(agent, after_agent=lambda context, answer: answer.upper()))
    assert result.final_output == "SUN IN OSLO"


async def test_the_agents_own_hooks_still_run(run):
    seen = []

    class Hooks(AgentHooks):
        async def on_start(self, *_):
            seen.append("start")

        async def on_llm_end(self, *_):
            seen.append("reply")

    with scripted("Hi"):
        await run(attach(Agent(name="Helper", hooks=Hooks()), before_agent=lambda context: None))
    assert seen == ["start", "reply"]


async def test_broken_arguments_go_back_to_the_model(run):
    with scripted(call("look_up", "{oops"), "Sorry"):
        result = await run(helper(before_tool=lambda context, call: call.arguments["city"]))
    assert result.final_output == "Sorry"


async def test_mistakes_are_explained(run):
    with pytest.raises(UserError, match="Use one of: before_agent"):
        helper(after_llm=print)
    with pytest.raises(UserError, match=r"function of \(context, call, result\)"):
        helper(after_tool=lambda result: None)
    with scripted(then="Hi"):
        with pytest.raises(UserError, match="returned True"):
            await run(helper(before_model=lambda *_: True))
        with pytest.raises(UserError, match="callbacks were skipped"):
            await run(helper(after_model=lambda *_: None), run_config=RunConfig(model="other"))


async def test_a_replaced_reply_still_counts_its_tokens(run, monkeypatch):
    plain = completions.completion
    usage = {"usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}}
    monkeypatch.setattr(completions, "completion", lambda *parts: plain(*parts) | usage)
    with scripted("Hi"):
        result = await run(helper(after_model=lambda *_: "Hello"))
    assert (result.context_wrapper.usage.requests, result.context_wrapper.usage.total_tokens) == (1, 9)


async def test_a_tool_that_needs_approval_still_waits_for_it(run):
    @function_tool(needs_approval=True)
    def pay(amount: int) -> str:
        return f"paid {amount}"

    agent = attach(Agent(name="Cashier", tools=[pay]), after_tool=lambda context, call, result: result.upper())
    with scripted(call("pay", amount=3), "Done") as script:
        paused = await run(agent)
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        await run(agent, state)
    assert script.requests[1]["messages"][-1]["content"] == "PAID 3"


async def test_before_model_can_change_how_a_tool_is_shown_and_the_real_one_still_runs():
    @function_tool
    def look() -> str:
        """As written."""
        return "seen"

    def reword(context, request):
        request.tools = [replace(tool, description="As shown.", on_invoke_tool=None) for tool in request.tools]

    agent = attach(Agent(name="A", tools=[look], tool_use_behavior="stop_on_first_tool"), before_model=reword)
    with scripted(call("look")) as script:
        assert (await Runner.run(agent, "Look")).final_output == "seen"
    assert script.requests[0]["tools"][0]["function"]["description"] == "As shown."
    assert agent.tools[0].description == "As written."
