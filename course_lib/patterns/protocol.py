"""The one protocol that every front end talks to, and the data that it returns."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    from agents import Usage

OnText = Callable[[str], None]


class ConversationError(Exception):
    """A conversation refused a message. The text says why, and is fit to show to the user.

    When an edit to a card is refused, `field` may name the argument at fault.
    """

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field


class ConversationEnded(ConversationError):
    """The conversation is over; only `reset()` opens it again."""


class ConversationBusy(ConversationError):
    """Another turn of the same conversation got there first. Nothing of this one was stored."""


class ReplyLost(ConversationError):
    """A card was confirmed, but no reply followed. The text says what became of the call, and `__cause__` why."""


@dataclass(frozen=True)
class Call:
    """A tool call that the model asked for. A handoff is one too."""

    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """One thing that happened in a turn. `name` is the tool, the agent handed to, the callback or the intent."""

    kind: Literal["message", "tool", "handoff", "callback", "route"]
    agent: str
    name: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    result: Any = None


@dataclass(frozen=True)
class Pending:
    """A call that waits for the user's yes. Pass its `id` to `resolve`; it is good for one answer.

    `schema` is the JSON schema of the tool's arguments, from which a front end can build a form.
    """

    id: str
    name: str
    arguments: Mapping[str, Any]
    schema: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def captions(self) -> Mapping[str, str]:
        """By argument, where its value came from, to show beside it. They are kept in the schema."""
        return dict(self.schema.get("x-captions", {}))


@dataclass(frozen=True)
class Turn:
    """Everything that came of one message. `intent` and `standalone` are a router's, where there is one.

    `left_out` counts the earlier turns that the model was not sent. `notes` are sentences to show beside the reply:
    that turns were left out, that a card's call failed or lapsed, or that the reply was cut off, refused, filtered or
    empty. `output` is the run's final output, of the agent's `output_type`. `usage` counts all this turn's requests and
    tokens. `refused` says that a guardrail tripped, so that the message and its reply were not stored.
    """

    agent: str
    reply: str
    calls: tuple[Call, ...] = ()
    variables: Mapping[str, Any] = field(default_factory=dict)
    ended: bool = False
    steps: tuple[Step, ...] = ()
    intent: str | None = None
    standalone: str | None = None
    pending: Pending | None = None
    left_out: int = 0
    notes: tuple[str, ...] = ()
    output: Any = field(default=None, compare=False)
    usage: "Usage | None" = field(default=None, repr=False, compare=False)
    refused: bool = False

    @property
    def undo_id(self) -> Any:
        """The `undo` in the result of this turn's last tool, if any, to pass to the conversation's `undo`."""
        results = [step.result for step in self.steps if step.kind == "tool" and isinstance(step.result, Mapping)]
        return results[-1].get("undo") if results else None

    def to_json(self) -> dict[str, Any]:
        """The object that `course chat --json` prints and the web service returns."""
        data: dict[str, Any] = {
            "agent": self.agent,
            "reply": self.reply,
            "calls": [asdict(call) for call in self.calls],
            "variables": dict(self.variables),
            "ended": self.ended,
        }
        if self.refused:
            data["refused"] = True
        if self.notes:
            data |= {"left_out": self.left_out, "notes": list(self.notes)}
        if self.intent is not None:
            data |= {"intent": self.intent, "standalone": self.standalone}
        if self.intent is not None or self.pending:
            waiting = self.pending
            data["pending"] = waiting and {"id": waiting.id, "name": waiting.name, "arguments": dict(waiting.arguments)}
        return data


class Conversation(Protocol):
    """What every chat, service and evaluation talks to: anything with these three methods.

    A turn happens whole or not at all: after an error or a cancellation, the conversation is as it was. Only the
    answer to a card always lasts, with whatever its call did.
    """

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        """Answer one message. `on_text` receives pieces of the reply as they are written, where that is possible."""

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        """Answer a pending call, with `edits` laid over its arguments. A stale id raises `ConversationError`."""

    async def reset(self) -> None:
        """Start again."""
