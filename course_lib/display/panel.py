"""A widget, with a static view to show in its place where no kernel runs."""

from dataclasses import dataclass
from typing import Any

from .view import View, render

WIDGET = "application/vnd.jupyter.widget-view+json"


@dataclass(frozen=True, repr=False)
class Panel:
    """Two outputs, whose styles show the `widget` while its kernel lives, and otherwise the `fallback`."""

    widget: Any
    fallback: View

    def __repr__(self) -> str:
        return repr(self.fallback)

    def _ipython_display_(self) -> None:
        import ipywidgets as widgets  # The slim distribution has neither of these.
        from IPython.display import display

        live = widgets.VBox([self.widget, widgets.HTML(render("live.html"))]).add_class("wu-live")
        static = View(self.fallback.text, render("still.html", still=self.fallback))
        display({WIDGET: live._repr_mimebundle_()[WIDGET]}, static._repr_mimebundle_(), raw=True)  # type: ignore[no-untyped-call]
