"""A router that only sorts, and a fresh worker for each message. Lesson 10 builds this by hand.

No request grows with the conversation: the router reads one earlier message, and a worker reads none.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from agents import Agent, MaxTurnsExceeded, ModelBehaviorError, ModelRefusalError, RunConfig, RunErrorHandlers, Runner
from pydantic import BaseModel, create_model

from course_wire.connection.connect import window_in_use
from course_wire.exchanges.usage import count_run, metered
from course_wire.history import split_turns, text_of
from course_wire.text import replace_lone_surrogates
from course_wire.window import estimate_tokens

from ..approvals import answers
from ..protocol import Call, ConversationBusy, ConversationError, OnText, Step, Turn
from ..runs import card_outcomes
from ..runs.guardrails import TRIPWIRE_ERRORS, blocking_input
from ..runs.options import REFUSAL, Options
from ..runs.steps import Observer, arguments_of
from ..runs.turn import check_message, guard_message, refusal_turn, run_turn
from ..storage.memory_store import MemoryStore
from ..storage.state import State, Store, delete_row, empty_row
from ..team import members

UNCLEAR = "unclear"
"""The intent of a message that fits no other."""


@dataclass(frozen=True)
class Route:
    """A router's decision: the `intent`, and in `standalone` the message rewritten to need no history, or None."""

    intent: str
    standalone: str | None = None


# These are `unclear` too, but because the router failed. They are told apart by identity.
_REFUSED, _INVALID = Route(UNCLEAR), Route(UNCLEAR)
_CUT_OFF = "The router's model was cut off, or did not keep to the schema in response_format, so it chose nothing."
_FAULTS = {id(_REFUSED): "The router's model, or its provider's filter, refused this message.", id(_INVALID): _CUT_OFF}


@dataclass(frozen=True)
class Message:
    """What a `Router` reads: the user's `text`, and the request before it, if there was one.

    `earlier_intent` and `earlier_call` say what came of that request. They are for your code, and no model sees them.
    """

    text: str
    earlier: str | None = None
    earlier_intent: str | None = field(default=None, repr=False)
    earlier_call: Step | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"Earlier: {self.earlier}\nMessage: {self.text}" if self.earlier else f"Message: {self.text}"


@dataclass(frozen=True)
class Router:
    """Sorts a message into an intent, with one request and no tools.

    `intents` maps each name to when it applies, and `unclear` is always one of them. Each of the `examples` is a
    `Message` and its `Route`. For example:

        router = Router({"orders": "asks about an order", "policy": "asks about returns"})
        route = await router.route(Message("Where is my book?"))
    """

    intents: Mapping[str, str]
    examples: Sequence[tuple[Message, Route]] = ()
    _fields: ClassVar[Mapping[str, Any]] = {"standalone": (str | None, None)}
    _rule = "If the message needs the earlier one to make sense, rewrite it as standalone. If not, standalone is null."

    @cached_property
    def agent(self) -> Agent[Any]:
        intents = {**self.intents, UNCLEAR: self.intents.get(UNCLEAR, "anything else")}
        names: Any = Literal.__getitem__(tuple(intents))
        schema: type[BaseModel] = create_model("Route", intent=(names, ...), **self._fields)
        meanings = [f"{name}: {meaning}" for name, meaning in intents.items()]
        instructions = ["Say which intent the message has. Do not answer it.", *meanings, self._rule]
        return Agent(name="Router", instructions="\n".join(instructions).strip(), output_type=schema)

    async def route(self, message: Message, run_config: RunConfig | None = None) -> Route:
        """One request, with the examples as earlier turns. Output that does not fit the schema means `unclear`."""
        items: list[Any] = []
        for example, route in self.examples:
            reply = json.dumps(self._example_reply(example, route), ensure_ascii=False)
            items += [{"role": "user", "content": str(example)}, {"role": "assistant", "content": reply}]
        items.append({"role": "user", "content": replace_lone_surrogates(str(message))})
        observer = Observer()
        try:
            with blocking_input(self.agent, run_config):
                result = await Runner.run(self.agent, items, max_turns=1, run_config=run_config, hooks=observer)
        except (MaxTurnsExceeded, ModelBehaviorError, ModelRefusalError) as error:
            return _REFUSED if isinstance(error, ModelRefusalError) else _INVALID
        finally:
            count_run(observer.usage)
        if not isinstance(result.final_output, BaseModel):
            return _INVALID
        filled = result.final_output.model_dump()
        standalone = (filled["standalone"] or self._rewritten(message, filled)).strip()
        return Route(filled["intent"], standalone if standalone and not _is_too_long(standalone) else None)

    def _example_reply(self, example: Message, route: Route) -> dict[str, Any]:
        return vars(route)

    def _rewritten(self, message: Message, filled: Mapping[str, Any]) -> str:
        return ""


class RoutedConversation:
    """A conversation whose messages go to `router`, and then to the agent that `worker(route, message)` makes.

    An unclear message gets the words `ask`, and no worker. `review` sees an edited call before it is approved, and
    returns the arguments to use, or raises `ConversationError` to leave it waiting. `captions` is given a waiting
    call's id, and returns the words to show beside its values. `undo` takes a write back, and says what it did.
    `reroute` may overrule the router. The rest is as for `AgentConversation`. The input guardrails in `run_config` see
    a message before the router does.
    """

    def __init__(
        self,
        router: Router,
        worker: Callable[[Route, Message], Agent[Any]],
        ask: str = "I am not sure what you would like. Could you put it another way?",
        review: Callable[[Call], Mapping[str, Any]] = lambda call: call.arguments,
        store: Store | None = None,
        id: str = "default",
        captions: Callable[[str], Mapping[str, str] | None] | None = None,
        undo: Callable[[Any], str] | None = None,
        *,
        reroute: Callable[[Route, Message], Route] | None = None,
        context: Any = None,
        run_config: RunConfig | None = None,
        max_turns: int | None = 10,
        error_handlers: RunErrorHandlers[Any] | None = None,
        refusal: str = REFUSAL,
    ) -> None:
        self.router, self.worker, self.ask, self.review, self.id = router, worker, ask, review, id
        self.store = MemoryStore() if store is None else store
        self.options = Options(None, "model", captions, context, run_config, max_turns, error_handlers, refusal)
        self._undo, self._reroute = undo, reroute

    async def state(self) -> State:
        """A copy of the row. Its history has the user's own words and the workers' turns, and never the router's."""
        return await self.store.load(self.id) or State()

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        state = await self.state()
        check_message(state, text)
        if _is_too_long(text):
            raise ConversationError("That message is too long to fit the model's window. Send one short request.")
        with metered() as meter:
            turn = await guard_message(state, self.router.agent, text, self.options)
            turn = turn or await self._answer(state, text, on_text)
        return replace(turn, usage=meter.total())

    async def _answer(self, state: State, text: str, on_text: OnText | None) -> Turn:
        message, config = self._in_context(state, text), self.options.run_config
        unguarded = replace(config, input_guardrails=None, output_guardrails=None) if config else None
        try:
            route = await self.router.route(message, unguarded)
        except TRIPWIRE_ERRORS:  # A guardrail of the router's own agent.
            return refusal_turn(state, self.router.agent, self.options)
        route = self._reroute(route, message) if self._reroute else route
        if route.intent == UNCLEAR:
            after, turn = self._ask_again(state, text, _FAULTS.get(id(route)))
        else:
            worker, alone = self.worker(route, message), route.standalone or text
            after, turn = await run_turn(state, worker, text, self.options, on_text, alone, guarded=True)
        if not turn.refused:
            asked = next(line for line in reversed(after.transcript) if line["role"] == "user")
            asked |= {"intent": route.intent, "standalone": route.standalone or ""}
            await self.store.save(self.id, after)
        step = Step("route", self.router.agent.name, route.intent, {"standalone": route.standalone})
        return replace(turn, intent=route.intent, standalone=route.standalone, steps=(step, *turn.steps))

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        """Make the last message's worker again, and let it carry on. The router is not asked."""
        state = await self.state()
        card = answers.waiting_in(state, pending_id).pending
        if approve and edits:
            edits = self.review(Call(card.name, {**card.arguments, **edits}))
        entry = next(entry for entry in reversed(state.transcript) if "intent" in entry)
        route = Route(entry["intent"], entry["standalone"] or None)
        team = members(self.worker(route, Message(entry["text"])))
        _, turn = await answers.resolve(self.store, self.id, team, self.options, pending_id, approve, edits)
        return replace(turn, intent=route.intent, standalone=route.standalone)

    async def undo(self, undo_id: Any = None) -> Turn:
        """Take back the last write. With a turn's `undo_id`, only if that is still the last. No model is asked."""
        if self._undo is None:
            raise ConversationError("Nothing can be undone in this conversation.")
        state = await self.state()
        turn = Turn(state.active or self.router.agent.name, self._undo(undo_id))
        said = {"role": "assistant", "agent": turn.agent, "text": turn.reply}
        with suppress(ConversationBusy):  # It is undone, whether or not the transcript can say so.
            await self.store.save(self.id, replace(state, transcript=[*state.transcript, said]))
        return turn

    async def reset(self) -> None:
        await empty_row(self.store, self.id)

    async def delete(self) -> None:
        await delete_row(self.store, self.id)

    def _in_context(self, state: State, text: str) -> Message:
        """The message, with the last request that was not unclear."""
        requests = [entry for entry in state.transcript if entry.get("intent", UNCLEAR) != UNCLEAR]
        if not requests:
            return Message(text)
        last = requests[-1]
        turns = [turn for turn in split_turns(state.history) if text_of(turn[0]) == last["text"]]
        return Message(text, last["standalone"] or last["text"], last["intent"], last_call(turns[-1] if turns else []))

    def _ask_again(self, state: State, text: str, fault: str | None) -> tuple[State, Turn]:
        name = self.router.agent.name
        history = [{"role": "user", "content": text}, {"role": "assistant", "content": self.ask}]
        said = [{"role": "user", "text": text}, {"role": "assistant", "agent": name, "text": self.ask}]
        said[1] |= {"note": fault} if fault else {}
        state, notes = card_outcomes.lapsed(state)
        after = replace(state, history=state.history + history, transcript=state.transcript + said)
        steps = (Step("message", name, result=self.ask),)
        return after, Turn(name, self.ask, steps=steps, notes=(*notes, fault) if fault else notes)


def last_call(turn: Sequence[Mapping[str, Any]]) -> Step | None:
    """The last tool call in a turn's history. Its `result` is the text that the model would be given."""
    results = {item["call_id"]: item["output"] for item in turn if item.get("type") == "function_call_output"}
    for item in reversed(turn):
        if item.get("type") == "function_call":
            result = results.get(item["call_id"], card_outcomes.NOT_RUN)
            return Step("tool", "", item["name"], arguments_of(item["arguments"]), result)
    return None


def _is_too_long(message: str) -> bool:
    """Whether a message takes over a fifth of the window. A router reads two messages, and its examples."""
    tokens = window_in_use()
    return tokens is not None and estimate_tokens(message) > tokens // 5
