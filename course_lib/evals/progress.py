"""The notice and progress bar that an experiment shows once it needs a live model."""

from collections.abc import Sequence

from course_wire.platform import notebook_shell

from ..display.cards import card
from ..display.view import count
from .cases import Case
from .evaluation import messages_needed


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
        self.done, self.total = 0, arms * len(chosen)
        _show(card(f"Running live: {len(chosen)} of {count(total, 'case')}, in {count(arms, 'arm')}.", body, "info"))
        if notebook_shell():
            import ipywidgets as widgets

            from ..display.panel import Panel

            self.bar, self.label = widgets.IntProgress(max=self.total), widgets.Label(f"0 of {self.total}")
            still = card("Progress", "Run this cell to start the experiment again and see its bar.", "neutral")
            _show(Panel(widgets.HBox([self.bar, self.label]), still))

    def advance_to(self, done: int) -> None:
        self.done = done
        if notebook_shell():
            self.bar.value, self.label.value = done, f"{done} of {self.total}"
            self.bar.bar_style = "success" if done == self.total else ""
        else:
            print(f"{done} of {self.total}", flush=True)

    def stop(self, error: Exception) -> None:
        if notebook_shell():
            self.bar.bar_style = "danger"
        title = f"Stopped after {self.done} of {self.total} turns. The results hold only those."
        _show(card(title, str(error), "error"))


def _show(thing: object) -> None:
    if not notebook_shell():
        return print(thing)
    from IPython.display import display

    display(thing)  # type: ignore[no-untyped-call]
