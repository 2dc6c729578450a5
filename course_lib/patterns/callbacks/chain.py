"""Six callbacks that can change what one agent does, where the SDK's hooks can only observe it.

    before_agent(context)          -> text              after_agent(context, answer)       -> text
    before_model(context, request) -> text or response  after_model(context, response)     -> text or response
    before_tool(context, call)     -> result            after_tool(context, call, result)  -> result

`None` carries on. A value from a before-callback skips the step and stands in for its result. A value from an
after-callback replaces the result, whether real or a stand-in. In a list of callbacks, the first value ends the chain.
A callback may be `def` or `async def`; `context.context` holds the run's variables.
"""

import inspect
from collections.abc import Sequence
from typing import Any

from agents import Agent, FunctionTool, UserError

from .dispatch import Callback, Chains
from .model_wrapper import CallbackHooks, CallbackModel
from .tool_wrapper import CallbackToolUse, with_callbacks

ARGUMENTS = {
    "before_agent": ("context",),
    "after_agent": ("context", "answer"),
    "before_model": ("context", "request"),
    "after_model": ("context", "response"),
    "before_tool": ("context", "call"),
    "after_tool": ("context", "call", "result"),
}


def attach(agent: Agent[Any], **callbacks: Callback | Sequence[Callback]) -> Agent[Any]:
    """Give `agent` callbacks that can change what it does, and return it.

    They are `before_agent(context)`, `after_agent(context, answer)`, `before_model(context, request)`,
    `after_model(context, response)`, `before_tool(context, call)` and `after_tool(context, call, result)`. Give each a
    function, or a list of them. One that returns None carries on; any other value stands in for the step's result.

    The agent is changed in place, so every handoff to it still leads to it. Attaching again replaces the callbacks that
    you name and keeps the rest. Set its model, hooks and tools first: tool callbacks cover the function tools that it
    has now. `after_agent` runs when the agent gives the run's final answer, so not when it hands off. For example:

        attach(agent, after_agent=lambda context, answer: answer + " Anything else?")
    """
    chains: Chains = {when: _checked(when, given) for when, given in callbacks.items()}
    hooks, model = agent.hooks, agent.model
    if isinstance(hooks, CallbackHooks):
        chains, hooks = {**hooks.chains, **chains}, hooks.inner
    agent.hooks = CallbackHooks(chains, hooks)
    agent.model = CallbackModel(model.inner if isinstance(model, CallbackModel) else model, agent.hooks)
    if "before_tool" in chains or "after_tool" in chains:
        agent.tools = [with_callbacks(it, chains, agent) if isinstance(it, FunctionTool) else it for it in agent.tools]
    if "after_agent" in chains and (rule := agent.tool_use_behavior) != "run_llm_again":
        inner = rule.inner if isinstance(rule, CallbackToolUse) else rule
        agent.tool_use_behavior = CallbackToolUse(inner, chains, agent.name)
    return agent


def _checked(when: str, given: Any) -> list[Callback]:
    if when not in ARGUMENTS:
        raise UserError(f"There is no callback called {when!r}. Use one of: {', '.join(ARGUMENTS)}.")
    chain = list(given) if isinstance(given, list | tuple) else [given]
    for callback in chain:
        try:
            inspect.signature(callback).bind(*ARGUMENTS[when])
        except TypeError:
            name = getattr(callback, "__name__", repr(callback))
            raise UserError(f"{when} needs a function of ({', '.join(ARGUMENTS[when])}); {name} is not one.") from None
    return chain
