"""Every place where a browser differs. Each is changed just after its module is imported, and only if it is."""

import sys
from collections.abc import Callable
from dataclasses import replace
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import own_model

Change = Callable[[Any], None]
SEAMS: dict[str, Change] = {}


def after_import(name: str) -> Callable[[Change], Change]:
    return lambda change: SEAMS.setdefault(name, change)


class _Watcher:
    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if name not in SEAMS or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def run_and_change(module: ModuleType) -> None:
            run(module)
            SEAMS[name](module)

        loader.exec_module = run_and_change
        return spec


def install() -> None:
    from . import plain_regex

    sys.meta_path.insert(0, _Watcher())
    sys.modules["regex"] = plain_regex
    for name in SEAMS.keys() & sys.modules.keys():
        SEAMS[name](sys.modules[name])


@after_import("course_lib.exercises.worker")
def _checks_without_threads(module: Any) -> None:
    from .worker import Worker

    module.Worker = Worker


@after_import("course_lib.exercises.progress_file")
def _progress_in_the_browsers_storage(module: Any) -> None:
    from .kept_progress import kept

    module.update = kept(module.update)


@after_import("course_lib.apps.open_meteo.stand_in")
def _stand_in_without_a_socket(module: Any) -> None:
    from .loopback import Server

    module.Server = Server


@after_import("anyio.to_thread")
def _plain_functions_without_threads(module: Any) -> None:
    """FastAPI would run a plain `def` on a thread."""

    async def run_sync(function: Callable[..., Any], *args: Any, **_: Any) -> Any:
        return function(*args)

    module.run_sync = run_sync


@after_import("asyncio")
def _one_event_loop(module: Any) -> None:
    """Pyodide lets `asyncio.run` work inside a running loop. Lesson 03 shows that a notebook does not."""

    def run(main: object, **_: object) -> None:
        raise RuntimeError("asyncio.run() cannot be called from a running event loop")

    module.run = run


@after_import("pyodide_kernel.comm")
def _none_reaches_widgets(module: Any) -> None:
    """Pyodide passes None on as undefined, which JSON drops. A button that was hidden would never come back."""
    from pyodide.ffi import jsnull

    def with_nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: with_nulls(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [*map(with_nulls, value)]
        return jsnull if value is None else value

    usual = module.Comm.publish_msg
    module.Comm.publish_msg = lambda comm, kind, data=None, **rest: usual(comm, kind, with_nulls(data or {}), **rest)


@after_import("course_wire.providers.client")
def _requests_by_fetch(module: Any) -> None:
    """The browser sees to certificates. It cannot tell connecting from waiting for a slow model's first word."""
    module._certificates = lambda *_: True
    module.CONNECT_SECONDS = None


@after_import("course_model.engine_check")
def _no_engine(module: Any) -> None:
    module.engine_problem = lambda: own_model.WORDS["no_model"]


@after_import("course_model.embeddings")
def _no_embedding_model(module: Any) -> None:
    def answer(request: object) -> None:
        raise module.ModelError(own_model.WORDS["no_embeddings"])

    module.answer = answer


@after_import("course_lib.display.download")
def _no_download(module: Any) -> None:
    module.download_button = lambda: module.card("Your own words", own_model.WORDS["no_download"], "info")


@after_import("course_wire.providers.advice")
def _advice_about_the_form(module: Any) -> None:
    module.ADVICE.update(own_model.WORDS["advice"])


@after_import("course_wire.settings")
def _problems_with_the_form(module: Any) -> None:
    usual = module.load_settings

    def load_settings(*args: Any, **options: Any) -> Any:
        settings = usual(*args, **options)
        return replace(settings, problems=tuple(map(own_model.in_the_forms_words, settings.problems)))

    module.load_settings = load_settings


@after_import("course_wire.connection.connect")
def _who_answers(module: Any) -> None:
    usual = module.describe
    module.describe = lambda settings: usual(settings) if settings.base_url else own_model.recordings_only()
