"""What an experiment shows once it needs a live model: what that will take, and then how far it has got."""

from collections.abc import Sequence

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..display.cards import card
from ..display.panel import Panel
from ..display.view import count
from .evaluation import Case, messages_needed


class ExperimentProgress:
    """A notice and a bar, for `chosen` of `total` cases in so many `arms`. Outside a notebook, lines of text."""

    def __init__(self, arms: int, chosen: Sequence[Case], total: int) -> None:
        messages = arms * messages_needed(chosen)
        body = (
            f"That is {count(messages, 'message')}, so about {2 * messages:,} to {3 * messages:,} model calls if a "
            "message takes two or three. Interrupt the kernel to stop."
        )
        if len(chosen) < total:
            body += f" Pass `sample=None` to run all {total} cases."
        _show(card(f"Running live: {len(chosen)} of {count(total, 'case')}, in {count(arms, 'arm')}.", body, "info"))
        self.bar = widgets.IntProgress(max=arms * len(chosen))
        self.label = widgets.Label(f"0 of {self.bar.max}")
        if get_ipython():
            still = card("Progress", "Run this cell to start the experiment again and see its bar.", "neutral")
            _show(Panel(widgets.HBox([self.bar, self.label]), still))

    def advance_to(self, done: int) -> None:
        self.bar.value, self.label.value = done, f"{done} of {self.bar.max}"
        self.bar.bar_style = "success" if done == self.bar.max else ""
        if not get_ipython():
            print(self.label.value, flush=True)

    def stop(self, error: Exception) -> None:
        self.bar.bar_style = "danger"
        _show(card(f"Stopped after {self.label.value} turns. The results hold only those.", str(error), "error"))


def _show(thing: object) -> None:
    (display if get_ipython() else print)(thing)
