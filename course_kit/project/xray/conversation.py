"""A conversation that reports the X-ray of each of its turns."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from course_lib.display.cards import card
from course_lib.display.view import View
from course_lib.display.xray import xray_of
from course_lib.patterns.protocol import OnText, Turn
from course_wire.request_log import capture


@dataclass(frozen=True)
class XRayConversation:
    """Wraps `conversation`, and calls `on_turn` with what began each turn and its X-ray, even if the turn fails."""

    conversation: Any
    on_turn: Callable[[str, View], None]

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        return await self._with_xray(text, self.conversation.send(text, on_text))

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        cause = "Confirm" if approve else "Cancel"
        return await self._with_xray(cause, self.conversation.resolve(pending_id, approve, edits))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.conversation, name)

    async def _with_xray(self, cause: str, turn: Awaitable[Turn]) -> Turn:
        with capture(hide=True) as sent:
            try:
                return await turn
            finally:
                nothing = card("This turn sent nothing to the model.", tone="neutral")
                self.on_turn(cause, xray_of(sent, abridge=False) if sent else nothing)
