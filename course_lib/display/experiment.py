"""Run an evaluation from a notebook: whole when it is recorded, and sparingly, with notice, when it is live."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..errors import CourseError
from ..model import connect, replay, script, wire
from ..model.advice import ProviderError
from ..patterns.evaluation import FAILURES, MARKS, Case, Mark, Outcome, check_cases, evaluate, messages_needed, spread
from ..patterns.turns import Conversation
from .cards import card
from .panel import Panel
from .view import View, count

Arms = Mapping[str, Callable[[], Conversation]]


async def experiment(
    arms: Arms,
    cases: Sequence[Case],
    *,
    sample: int | None = 8,
    marks: Mapping[str, Mark] | None = None,
    failures: tuple[type[Exception], ...] = FAILURES,
) -> dict[str, list[Outcome]]:
    """Put the cases to each arm, a function that makes a new conversation. Returns the outcomes by the arm's name.

    If any request needs a live model, only `sample` cases are run (`None` for all), after a word on what that takes.
    Each outcome's `observed` holds its turn's exchanges. If the provider fails midway, the finished cases are returned.
    """
    if not isinstance(arms, Mapping) or not arms or not all(map(callable, arms.values())):
        raise CourseError('Name each arm, and give a function that makes its conversation: {"plain": conversation}.')
    check_cases(cases, {**MARKS, **(marks or {})})
    chosen = list(cases) if sample is None else spread(cases, sample)
    options: dict[str, Any] = {"marks": marks, "failures": failures, "observe": wire.capture}
    if await _is_free(arms, cases, options):
        return {name: await evaluate(arm, cases, **options) for name, arm in arms.items()}

    _show(_notice(len(arms), chosen, len(cases)))
    bar = widgets.IntProgress(max=len(arms) * len(chosen))
    label = widgets.Label(f"0 of {bar.max}")
    if get_ipython():
        _show(Panel(widgets.HBox([bar, label]), card("Progress", "A running notebook shows a bar here.", "neutral")))
    results: dict[str, list[Outcome]] = {}

    def advance(outcome: Outcome) -> None:
        results.setdefault(name, []).append(outcome)
        bar.value += 1
        label.value = f"{bar.value} of {bar.max}"
        if not get_ipython():
            print(label.value, flush=True)

    try:
        for name in arms:
            await evaluate(arms[name], chosen, progress=advance, **options)
    except ProviderError as error:
        bar.bar_style = "danger"
        if not results:
            raise
        _show(card(f"Stopped after {label.value} turns. The results hold only those.", str(error), "error"))
    else:
        bar.bar_style = "success"
    return results


def _notice(arms: int, chosen: Sequence[Case], total: int) -> View:
    messages = arms * messages_needed(chosen)
    body = (
        f"That is {count(messages, 'message')}, so about {2 * messages:,} to {3 * messages:,} model calls if a message "
        "takes two or three. Interrupt the kernel to stop."
    )
    if len(chosen) < total:
        body += f" Pass `sample=None` to run all {total} cases."
    return card(f"Running live: {len(chosen)} of {count(total, 'case')}, in {count(arms, 'arm')}.", body, "info")


def _show(thing: object) -> None:
    (display if get_ipython() else print)(thing)


class _Unrecorded(Exception):
    pass


class _Rehearsal(script.Script):
    """Answers from the recordings alone, and notes when it cannot."""

    missed = False

    def answer(self, request: wire.Json) -> wire.Json:
        recording = replay.find(replay.key_of(request))
        if recording is None:
            self.missed = True
            raise _Unrecorded
        if "error" in recording.response:
            raise ProviderError(recording.response["error"])
        return recording.response


async def _is_free(arms: Arms, cases: Sequence[Case], options: Mapping[str, Any]) -> bool:
    """Whether no live model is needed. Only a run can tell if the recordings cover it, so this makes a hidden one."""
    settings = connect.current()
    if script.active.get() or settings is None or os.environ.get("COURSE_MODE") in ("replay", "record", "fresh"):
        return True
    if not wire.wants_recordings() and (settings.provider != "builtin" or settings.gguf):
        return False
    rehearsal = _Rehearsal([])
    token = script.active.set(rehearsal)
    try:
        with wire.capture(hide=True):
            for arm in arms.values():
                await evaluate(arm, cases, **options)
    except Exception:
        if not rehearsal.missed:
            raise
    finally:
        script.active.reset(token)
    return not rehearsal.missed
