"""What a conversation sends to the model for one run, and what it has to tell the user about that."""

import json
from dataclasses import dataclass, field
from inspect import isawaitable
from typing import Any, Literal

from agents import FunctionTool, ModelBehaviorError, ModelRefusalError
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData

from course_wire.history import split_turns
from course_wire.text import replace_lone_surrogates
from course_wire.window import TrimReport, newest_turns, notice, room_in, trim_report

from ..protocol import ConversationError
from ..team import handoffs_of

Window = int | Literal["model"] | None


class Refused(ConversationError, ModelRefusalError):
    """The model, or its provider's filter, refused to answer."""


class Unfinished(ConversationError, ModelBehaviorError):
    """The model gave no usable reply, for a reason that is known."""


@dataclass
class InputTrimmer:
    """A `call_model_input_filter` that fits each request into the window, even after a tool's long result."""

    window: Window
    inner: CallModelInputFilter | None = None  # The caller's own filter.
    reports: list[TrimReport] = field(default_factory=list)

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        given = self.inner(data) if self.inner else data.model_data
        given = await given if isawaitable(given) else given
        instructions, items = given.instructions, given.input
        kept = items
        if isinstance(self.window, int):
            tools = [tool for tool in data.agent.tools if isinstance(tool, FunctionTool)]
            fixed: list[Any] = [{"content": instructions}]
            fixed += [{"name": t.name, "description": t.description, "parameters": t.params_json_schema} for t in tools]
            fixed += [{"name": name, "description": to.handoff_description} for name, to in handoffs_of(data.agent)]
            kept = newest_turns(items, room_in(self.window, fixed))
        self.reports.append(TrimReport(self.window is not None, list(items[: len(items) - len(kept)])))
        trim_report.set(self.reports[-1])
        # One half of a character, in a message or a tool's result, would stop this request and every later one.
        if (text := json.dumps([instructions, kept], ensure_ascii=False, default=str)) != replace_lone_surrogates(text):
            instructions, kept = json.loads(replace_lone_surrogates(text))
        return ModelInputData(input=kept, instructions=instructions)

    @property
    def left_out(self) -> int:
        """The most turns that any request went without."""
        return max((len(split_turns(each.left_out)) for each in self.reports), default=0)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = dict.fromkeys(note for each in self.reports for note in each.notes)
        return (notice(self.left_out), *notes) if self.left_out else tuple(notes)

    def user_error(self, error: ModelBehaviorError | ModelRefusalError, may_quote: bool) -> Exception:
        """The SDK's error, as one that is also fit to show to the user, where its cause is known."""
        notes = self.reports[-1].notes if self.reports else []
        shown = Refused(error.refusal) if isinstance(error, ModelRefusalError) else Unfinished(error.message)
        if isinstance(error, ModelRefusalError):
            notes = notes or [f"The model refused: {error.refusal}" if may_quote else "The model refused to answer."]
        shown.args, shown.run_data = ("\n".join([*notes, "Your message was not kept."]),), error.run_data
        return shown if notes else error
