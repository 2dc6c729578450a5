"""What a turn leaves beside its words: charts, and a write that can be undone. Each belongs to a transcript's line."""

import re
import secrets
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from ...display.turns import chart_data, chart_view
from ...patterns.protocol import Turn
from ...patterns.storage.state import State, Undoable

# The page's security policy allows no inline styles. A chart's own text is escaped, so it cannot match.
_INLINE_STYLE = re.compile(r'<style>.*?</style>| style="[^"]*"', re.DOTALL)


def with_attachments(state: State, turn: Turn) -> State:
    """The state with the turn's charts and its `undo_id`, under the last line of the transcript."""
    if (line := len(state.transcript) - 1) < 0:
        return state
    charts = [{"line": line, "chart": _as_json(chart)} for chart in chart_data(turn)]
    undoable = None if turn.undo_id is None else Undoable(secrets.token_hex(8), line, _as_json(turn.undo_id))
    return replace(state, charts=[*state.charts, *charts], undoable=undoable or state.undoable)


def drawn_charts(state: State) -> list[dict[str, Any]]:
    views = [(each["line"], chart_view(each["chart"])) for each in state.charts]
    return [{"line": line, "text": str(view), "html": _INLINE_STYLE.sub("", view.rich)} for line, view in views]


def _as_json(value: object) -> Any:
    return to_jsonable_python(value, fallback=str)
