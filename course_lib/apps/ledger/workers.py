"""The finished app: the router, and for each message a new worker with two tools."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    FunctionToolResult,
    ModelResponse,
    ModelSettings,
    RunContextWrapper,
    ToolsToFinalOutputResult,
)

from ...patterns.callbacks.chain import attach
from ...patterns.callbacks.model_wrapper import Request
from ...patterns.routing.router import Message, Route, RoutedConversation
from ...patterns.runs.card_outcomes import was_not_run
from ...patterns.storage.state import Store
from .database import Ledger
from .intents import ROUTER, WORKERS
from .messages import UserMessage
from .repairs import HINTS, fitting_tools, reroute
from .sample import sample_ledger
from .tools import as_shown, build_tools
from .validation import Captions, validate_edits, validate_response

INSTRUCTIONS = "You keep a household ledger in yen. Copy amounts and dates as the user wrote them."
"""What every worker is told."""
# The router has ruled out small talk already, and the user is shown one card at a time.
MUST_CALL = ModelSettings(tool_choice="required", parallel_tool_calls=False)
CANCELLED = "Cancelled. That was not saved."
ASK = (
    "I am not sure what you would like. I can total or find your spending, tell you your balance, record or correct "
    "an expense or income, and keep budgets, shops and subscriptions. Which would you like?"
)


def conversation(
    ledger: Ledger | None = None,
    store: Store | None = None,
    id: str = "default",
    settings: ModelSettings | None = None,
    *,
    plain: bool = False,
) -> RoutedConversation:
    """A conversation about `ledger`, or about a new sample one. `settings` are laid over each worker's own.

    A `plain` one is lesson 10's first routed design: it has none of the repairs in repairs.py.
    """
    book = sample_ledger() if ledger is None else ledger
    tools = build_tools(book)
    captions: Captions = {}

    def worker(route: Route, message: Message) -> Agent[Any]:
        said = UserMessage(message.text, message.earlier or "", route.standalone or "", message.earlier_call)
        names = WORKERS[route.intent] if plain else fitting_tools(WORKERS[route.intent], message.text, book)
        own_tools = {name: tools[name] for name in names}
        agent = build_worker(route.intent, book, own_tools, lambda: said, MUST_CALL.resolve(settings), captions)
        if route.intent in HINTS and not plain:
            agent.instructions = f"{INSTRUCTIONS} {HINTS[route.intent]}"
        return agent

    edited, checked = partial(validate_edits, tools, book), None if plain else partial(reroute, book)
    return RoutedConversation(ROUTER, worker, ASK, edited, store, id, captions.get, book.undo, reroute=checked)


def build_worker(
    name: str,
    ledger: Ledger,
    tools: Mapping[str, FunctionTool],
    heard: Callable[[], UserMessage],
    settings: ModelSettings,
    captions: Captions | None = None,
) -> Agent[Any]:
    """An agent whose calls are checked against what `heard()` returns, and whose tools have the last word.

    Under each call's id, `captions` gets the user's words for its values.
    """
    all_captions: Captions = {} if captions is None else captions
    shown = {key: as_shown(tool) for key, tool in tools.items()}

    def check_call(context: RunContextWrapper[Any], response: ModelResponse) -> ModelResponse | str | None:
        return validate_response(response, shown, heard(), ledger, all_captions)

    agent: Agent[Any] = Agent(
        name=name,
        instructions=INSTRUCTIONS,
        tools=list(tools.values()),
        model_settings=settings,
        tool_use_behavior=reply_from_tool,
    )
    return attach(agent, before_model=show_tools, after_model=check_call)


def show_tools(context: RunContextWrapper[Any], request: Request) -> None:
    """A before-model callback, which shows the model each tool as `as_shown` makes it."""
    request.tools = [as_shown(tool) if isinstance(tool, FunctionTool) else tool for tool in request.tools]


def reply_from_tool(context: RunContextWrapper[Any], results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
    """An agent's `tool_use_behavior`: end the run with the tools' own words, so that no model can misquote a sum."""
    outputs = [CANCELLED if was_not_run(result.output) else result.output for result in results]
    replies = [output["reply"] if isinstance(output, dict) else str(output) for output in outputs]
    return ToolsToFinalOutputResult(True, "\n\n".join(replies))
