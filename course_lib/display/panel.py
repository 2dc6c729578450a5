"""A widget together with what stands in for it where no kernel runs."""

from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from .view import View, render

WIDGET = "application/vnd.jupyter.widget-view+json"


@dataclass(frozen=True, repr=False)
class Panel:
    """Two outputs, the widget and then `still`. Their styles show the widget while its kernel lives, else `still`."""

    widget: Any
    still: View

    def __repr__(self) -> str:
        return repr(self.still)

    def _ipython_display_(self) -> None:
        live = widgets.VBox([self.widget, widgets.HTML(render("live.html"))]).add_class("wu-live")
        still = View(self.still.text, render("still.html", still=self.still))
        display({WIDGET: live._repr_mimebundle_()[WIDGET]}, still._repr_mimebundle_(), raw=True)  # type: ignore[no-untyped-call]
