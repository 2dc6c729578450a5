"""The doctor's report: which model will answer, why, and what is in the way. It uses no network unless asked to."""

import platform
import sys
from pathlib import Path
from typing import Any

from course_model import engine_check, weights
from course_wire.installation import command, is_slim
from course_wire.secrets import keys
from course_wire.settings import load_settings
from course_wire.settings.mode import read_mode

from .. import workspace
from .imports import import_problems


def examine(ping: bool = False) -> dict[str, Any]:
    """The report that --json prints. Keys may be added to it, but none is removed or changed within a version."""
    settings = load_settings()
    problems = [*import_problems(Path.cwd(), workspace.default_folder()), *settings.problems]
    notes = [*settings.notes, *([] if is_slim() else _kernel_notes())]
    if settings.base_url is None and not settings.replay and (problem := engine_check.engine_problem()):
        notes.append(problem)
    probes: dict[str, bool] = {}
    window = settings.window_in_use
    if ping and not settings.problems:
        from .ping import run_trials  # It imports the SDK, which may be the very thing that is broken.

        for found in run_trials(settings):
            probes[found.name] = found.problem is None
            problems += [found.problem] if found.problem else []
            notes += [note for note in found.notes if note not in notes]
            window = found.window or window
    if window and settings.window and window < settings.window:
        notes.append(f"COURSE_WINDOW is {settings.window:,}, but the model has {window:,} tokens, so that is used.")
    if settings.replay:
        notes.append(f"COURSE_MODE=replay is set in {read_mode().source}, so only recordings and cassettes answer.")
    return {
        "version": 1,
        "provider": settings.provider,
        "model": settings.model,
        "base_url": settings.base_url,
        "key_source": settings.key_source,
        "key_tail": keys.tail_of(settings.api_key),
        "env_file": str(settings.env_path) if settings.env_path else None,
        "python": f"{platform.python_version()} at {sys.executable}",
        "model_downloaded": weights.is_downloaded(),
        "api": settings.api,
        "window": window,
        "answered": probes.get("reply"),
        "probes": probes,
        "notes": notes,
        "problems": problems,
    }


def describe(report: dict[str, Any]) -> str:
    """The report, for a person."""
    ending = f"ends in {report['key_tail']}" if report["key_tail"] else "set"
    absent = f"not downloaded. Lessons run without it; for your own prompts: {command('model pull')}"
    absent = absent if engine_check.is_installed() else "its engine is not installed. Lessons run without it"
    absent = "not downloaded. The whole course fetches it, with: course model pull" if is_slim() else absent
    asks_ollama = report["provider"] == "ollama" and report["answered"] is None
    unknown = "Ollama's own (--ping asks for it)" if asks_ollama else "not known (COURSE_WINDOW can give it)"
    rows = {
        "Python": report["python"],
        "Settings file": report["env_file"] or "none (the course needs none)",
        "Provider": report["provider"],
        "Model": report["model"],
        "Address": report["base_url"] or "this computer",
        "API": "Responses" if report["api"] == "responses" else "Chat Completions",
        "Window": f"{report['window']:,} tokens" if report["window"] else unknown,
        "Key": f"{ending}, from {report['key_source']}" if report["key_source"] else "none",
        "Built-in model": "downloaded" if report["model_downloaded"] else absent,
        "Test request": {None: "not sent (--ping sends a few)", True: "answered", False: "failed"}[report["answered"]],
    }
    if report["answered"]:
        rows |= {f"  {name}": "works" if works else "failed" for name, works in report["probes"].items()}
    lines = [f"{name:<16}{value}" for name, value in rows.items()] + [""]
    lines += [f"Note: {note}" for note in report["notes"]]
    lines += [f"Problem: {problem}" for problem in report["problems"]] or ["No problems found."]
    return "\n".join(lines)


def _kernel_notes() -> list[str]:
    """A note if the user's own kernel called python3, which the lessons ask for, is not the course's Python."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_core.paths import jupyter_data_dir

    users = KernelSpecManager(kernel_dirs=[str(Path(jupyter_data_dir(), "kernels"))], ensure_native_kernel=False)
    try:
        program = Path(users.get_kernel_spec("python3").argv[0])
    except (LookupError, OSError, ValueError):
        return []
    if not program.is_absolute() or program.parent == Path(sys.executable).parent:
        return []
    return [
        f"Your own Jupyter kernel called python3 runs {program}, not the course's Python. If a lesson's first cell "
        f'says "No module named", open the lessons with: {command("lab")}'
    ]
