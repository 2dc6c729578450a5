"""Which step the model is on, shown in a terminal while the user waits, and rubbed out afterwards."""

import shutil
import sys
from collections.abc import Awaitable
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from course_lib.display.printable import printable
from course_lib.patterns.protocol import Turn
from course_wire.hooks import on_step, set_context_var


@dataclass
class StepLine:
    """A status text after the reply so far. It never wraps, so that backspaces are enough to remove it."""

    wanted: bool
    _reply: str = ""  # What is already on the cursor's line.
    _width: int = 0

    async def during(self, turn: Awaitable[Turn]) -> Turn:
        """Show the steps of this turn, if standard error is a terminal."""
        if not (self.wanted and sys.stderr.isatty()):
            return await turn
        try:
            with set_context_var(on_step, self._show):
                return await turn
        finally:
            self._erase()

    def before_text(self, piece: str) -> None:
        """Call this before printing a piece of the reply."""
        self._erase()
        self._reply = (self._reply + piece).rpartition("\n")[2]

    def _show(self, words: str) -> None:
        self._erase()
        columns, used = shutil.get_terminal_size().columns, cell_len(self._reply.expandtabs())
        room = columns - 1 - (used % columns or min(used, columns))
        text = f"{' ' * bool(used)}{' '.join(printable(words).split())}..."
        self._width = max(min(cell_len(text), room), 0)
        print(set_cell_size(text, self._width), end="", file=sys.stderr, flush=True)

    def _erase(self) -> None:
        back = "\b" * self._width
        print(f"{back}{' ' * self._width}{back}", end="", file=sys.stderr, flush=True)
        self._width = 0
