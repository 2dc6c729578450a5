"""Lesson 10's experiment: one agent with fourteen tools against the router and its workers.

Both have the same tools, descriptions, examples and checking code, and both must call a tool. Only the design differs.
"""

import re
from ast import literal_eval
from collections.abc import Callable, Mapping
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

from agents import ModelSettings, RunContextWrapper, function_tool

from course_wire.history import split_turns, text_of

from ...evals.case_files import load_cases
from ...evals.cases import MARKS as STANDARD
from ...evals.cases import Case, MarkRule
from ...evals.names import name_key
from ...evals.outcomes import Outcome
from ...patterns.callbacks.chain import attach
from ...patterns.callbacks.model_wrapper import Request
from ...patterns.conversation import AgentConversation
from ...patterns.protocol import Call, Conversation, OnText, Pending, Turn
from ...patterns.routing.router import last_call
from .intents import EXAMPLES, MEANINGS, SORTING, WORKERS
from .messages import UserMessage
from .sample import sample_ledger
from .tools import build_tools
from .validation import looks_like_a_call
from .workers import ASK, INSTRUCTIONS, MUST_CALL, build_worker, conversation, show_tools

TODAY = date(2026, 3, 18)
"""The date on which the lessons stop the ledger's clock."""
CASES = load_cases(Path(__file__).with_name("cases.json"))
"""The labelled messages of lesson 10's experiment."""
# The built-in model can repeat itself for ever, so it gets room for two calls. Others may need far more, to think.
GUIDED = ModelSettings(extra_body={"builtin_max_tokens": 100})
UNGUIDED = ModelSettings(extra_body={"builtin_max_tokens": 100, "tool_mode": "unguided"})
"""Model settings under which the built-in model calls tools with no help from its adapter."""
TOOLS = {tool for tools in WORKERS.values() for tool in tools}


@function_tool(strict_mode=False)
def do_nothing() -> str:
    """Answer greetings, thanks, and any subject other than the user's ledger."""
    return ASK


def flat_instructions(for_nothing: str | None = None) -> str:
    """The workers' instructions, and what the router is told, put in terms of tools.

    The experiment's agent has a tool for small talk, which `for_nothing` names, and the examples of follow-ups too.
    """
    examples: dict[str | None, list[str]] = {}
    for text, earlier, _, tool, rewritten in EXAMPLES if for_nothing else SORTING:
        examples.setdefault(tool or for_nothing, []).append(f'"{text}" after "{earlier}"' if rewritten else f'"{text}"')
    lines = [f"If the user {MEANINGS[intent]}, use {' or '.join(tools)}." for intent, tools in WORKERS.items()]
    lines += [f"For {MEANINGS['unclear']}, use {for_nothing}."] if for_nothing else []
    lines += [f"Use {tool} for messages like {', '.join(texts)}." for tool, texts in examples.items() if tool]
    if idle := examples.get(None):
        lines += [f"Call no tool for {MEANINGS['unclear']}, like {', '.join(idle)}: ask what the user wants."]
    return "\n".join([INSTRUCTIONS, *lines])


def flat(settings: ModelSettings = GUIDED) -> AgentConversation:
    """The flat design, as a conversation: one agent with every tool, and the whole history."""
    ledger, said = sample_ledger(TODAY), [UserMessage("")]

    def note_user_messages(context: RunContextWrapper[Any], request: Request) -> None:
        *_, before, now = [[{}], *split_turns(request.input)]
        said[0] = UserMessage(text_of(now[0]), text_of(before[0]), earlier_call=last_call(before))
        if settings != UNGUIDED:  # Unguided, it answers more follow-ups rightly without them.
            request.input = _with_replies(request.input)

    tools = build_tools(ledger) | {do_nothing.name: do_nothing}
    agent = build_worker("Ledger", ledger, tools, lambda: said[0], MUST_CALL.resolve(settings))
    agent.instructions = flat_instructions(do_nothing.name)
    attach(agent, before_model=[show_tools, note_user_messages])
    return AgentConversation(agent, window=None)  # No case outgrows the window.


def _with_replies(items: list[Any]) -> list[Any]:
    """The history with the reply that the user saw after each result. Our runs stop there, but a model expects one."""
    filled = []
    for item, following in pairwise(items):
        filled.append(item)
        if item.get("type") == "function_call_output" and following.get("role") == "user":
            reply = literal_eval(item["output"])["reply"] if item["output"].startswith("{") else item["output"]
            filled.append({"role": "assistant", "content": reply})
    return filled + items[-1:]


def routed(settings: ModelSettings | None = None) -> Conversation:
    """The routed design, as a conversation. It has no help that the flat agent lacks."""
    return conversation(sample_ledger(TODAY), settings=settings, plain=True)


class _Confirming:
    """A conversation whose user confirms a waiting card before they write again. A correction needs an entry."""

    def __init__(self, inner: Conversation) -> None:
        self.inner = inner
        self.card: Pending | None = None

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        while self.card:
            self.card = (await self.inner.resolve(self.card.id, True)).pending
        turn = await self.inner.send(text, on_text)
        self.card = turn.pending
        return turn

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        turn = await self.inner.resolve(pending_id, approve, edits)
        self.card = turn.pending
        return turn

    async def reset(self) -> None:
        self.card = None
        await self.inner.reset()


def finished() -> Conversation:
    """The finished app, set up as an arm of the experiment: routed, guided and repaired."""
    return _Confirming(conversation(sample_ledger(TODAY)))


ARMS: Mapping[str, Callable[[], Conversation]] = {
    "flat, unguided": lambda: _Confirming(flat(UNGUIDED)),
    "routed, unguided": lambda: _Confirming(routed(UNGUIDED)),
    "flat, guided": lambda: _Confirming(flat()),
    "routed, guided": lambda: _Confirming(routed()),
}
"""The four designs of lesson 10's experiment, by name: flat or routed, and unguided or guided."""


def _right_arguments(wanted: Mapping[str, Any], turn: Turn) -> bool:
    """Judges a write by its card, and a read by what it looked up: "last month" and "February" are one period."""
    results = [step.result for step in turn.steps if step.kind == "tool" and isinstance(step.result, dict)]
    seen = [turn.pending.arguments] if turn.pending else results
    return STANDARD["arguments"](wanted, Turn("", "", tuple(Call("", values) for values in seen)))


MARKS: Mapping[str, MarkRule] = {
    "tool": lambda name, turn: STANDARD["tool"](name, turn) or not name and STANDARD["tool"](do_nothing.name, turn),
    "arguments": _right_arguments,
}
"""The experiment's own marks, to pass as `marks=`. The flat agent's `do_nothing` counts as no call."""


def failure(outcome: Outcome) -> str | None:
    """What the model itself did wrong, before any code tidied its reply. It needs the turn's exchanges."""
    if outcome.turn is None:
        return "the turn failed"
    wanted, message = outcome.case.expect["tool"], outcome.observed[-1].message
    if outcome.turn.intent == "unclear":
        return "no call" if wanted else None
    text = message.get("content") or ""
    names = [call["function"]["name"] for call in message.get("tool_calls") or []]
    if names == [do_nothing.name]:
        return "no call" if wanted else None
    written = names or re.findall(r'"name": "(\w+)"', text)
    if not written and "<tool_response>" in text:
        return "invented a result"
    if len(written) > len(set(written)):
        return "repeated a call"
    if written and not names or wanted and not names and looks_like_a_call(text) and "[]" not in text:
        return "call written as text"
    if not names:
        return "no call" if wanted else None
    if not set(names) <= {*TOOLS, do_nothing.name}:
        return "invented a tool"
    if list(map(name_key, names)) != [name_key(wanted)]:
        return "wrong tool" if wanted else "needless call"
    return None if outcome.right else "wrong arguments"


def intent_of(case: Case) -> str:
    """The first intent whose worker has the tool that the case expects."""
    return next((intent for intent, tools in WORKERS.items() if case.expect["tool"] in tools), "unclear")


def saved_by_insurance(outcome: Outcome) -> bool:
    """Whether the router chose another intent, and that worker still called the right tool."""
    turn = outcome.turn
    return bool(turn and turn.calls and turn.intent != intent_of(outcome.case) and outcome.marks["tool"])
