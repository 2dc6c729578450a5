"""Conversations: a team of agents, or a function of your own, behind the protocol that every front end talks to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Any

from agents import Agent, RunConfig, RunErrorHandlers

from course_wire.window import RESERVE

from .approvals import answers
from .protocol import ConversationError, OnText, Turn
from .runs.model_input import Window
from .runs.options import REFUSAL, Options
from .runs.turn import run_turn
from .storage.memory_store import MemoryStore
from .storage.state import State, Store, delete_row, empty_row
from .team import check_team, members


class AgentConversation:
    """A conversation with `agent` and its team, kept as one row of `store` under `id`.

    A turn loads the row, runs on that copy and saves once, so a turn that fails changes nothing, and another object
    with the same store and id carries on where this one stopped. `variables` is a dataclass or a pydantic model
    whose fields all have defaults; each turn's run context is one of those.

    `context` is never stored. Alone, it is the run context; with `variables`, it is a dict that fills some of their
    fields. With `show_variables=False`, tools have the variables and users do not see them. `run_config`, `max_turns`
    and `error_handlers` go to the SDK's Runner.

    The root's guardrails check every message and every reply, whoever answers, and when any guardrail trips the reply
    is `refusal`. An MCP server that is not connected is connected for the turn.

    The oldest turns are left out of a request that would not fit the model's window, and the `Turn` says so. That
    window is the built-in model's, Ollama's or `COURSE_WINDOW`, or else unknown until the provider refuses a request.
    `window` sets a number of tokens instead, and None sends everything. For example:

        conversation = AgentConversation(agent, store=MemoryStore(), id="ada")
        turn = await conversation.send("Hello")
        assert turn.agent == agent.name
    """

    def __init__(
        self,
        agent: Agent[Any],
        variables: type[Any] | None = None,
        store: Store | None = None,
        id: str = "default",
        window: Window = "model",
        *,
        context: Any = None,
        run_config: RunConfig | None = None,
        max_turns: int | None = 10,
        error_handlers: RunErrorHandlers[Any] | None = None,
        refusal: str = REFUSAL,
        show_variables: bool = True,
    ) -> None:
        if variables is not None and not isinstance(variables, type):
            raise TypeError(f"Pass the class itself, variables={type(variables).__name__}: each turn makes its own.")
        if window not in (None, "model") and int(window) <= RESERVE:
            raise ValueError(f"A window of {window} tokens leaves no room for a history. Pass more than {RESERVE}.")
        check_team(agent, variables, context)
        self.agent, self.id = agent, id
        self.store = MemoryStore() if store is None else store
        self.options = Options(
            variables, window, None, context, run_config, max_turns, error_handlers, refusal, agent, show_variables
        )
        self._latest = self._with_defaults(State())

    @property
    def history(self) -> list[Any]:
        """The history as this object last saw it. `await state()` asks the store."""
        return self._latest.history

    async def state(self) -> State:
        """A copy of the row: `history`, `variables`, `active` (a name), `ended`, `pending` and `transcript`."""
        self._latest = self._with_defaults(await self.store.load(self.id) or State())
        return self._latest

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        """Whoever spoke last answers; or the root, if that agent has since left the team."""
        state = await self.state()
        active = next((agent for agent in members(self.agent) if agent.name == state.active), self.agent)
        after, turn = await run_turn(state, active, text, self.options, on_text)
        self._latest = state if turn.refused else await self.store.save(self.id, after)
        return turn

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        team = members(self.agent)
        self._latest, turn = await answers.resolve(self.store, self.id, team, self.options, pending_id, approve, edits)
        return turn

    async def reset(self) -> None:
        """Start again, with an empty row."""
        self._latest = await empty_row(self.store, self.id)

    async def delete(self) -> None:
        """Remove the row. In a store that has no `delete(id)` method, it is emptied."""
        await delete_row(self.store, self.id)
        self._latest = State()

    def _with_defaults(self, state: State) -> State:
        variables = self.options.stored(state.variables) | self.options.values(self.options.context(state))
        return replace(state, active=state.active or self.agent.name, variables=variables)


@dataclass(frozen=True)
class FunctionConversation:
    """Wraps `reply(text) -> str`, plain or async. Any memory is the function's own, so `reset` cannot clear it."""

    reply: Callable[[str], Any]

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        reply = self.reply(text)
        reply = await reply if isawaitable(reply) else reply
        if not isinstance(reply, str):
            raise ConversationError(
                f"The reply function returned {type(reply).__name__}, not text. Return `result.final_output`."
            )
        return Turn("Assistant", reply)

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        raise ConversationError("Nothing is waiting for an answer.")

    async def reset(self) -> None:
        return None
