"""A widget together with what stands in for it where no kernel runs."""

from dataclasses import dataclass
from typing import Any

from .view import View


@dataclass(frozen=True, repr=False)
class Panel:
    """A widget's own text form is long and changes from run to run, so `still` takes its place."""

    widget: Any
    still: View

    def __repr__(self) -> str:
        return repr(self.still)

    def _repr_mimebundle_(self, **options: object) -> dict[str, Any]:
        return {**self.widget._repr_mimebundle_(**options), **self.still._repr_mimebundle_()}
