"""How long do the weather and ledger apps take on the built-in model, against a release, in one run?

    python benchmarks/turn_speed.py [--release REF] [--release-model FILE] [--side SIDE] [--app APP] [--turns N]

Each app's 20 turns, in turn_speed.toml, are played on the release and then on this checkout, each time on a server
that has just started. The release gets a temporary COURSE_HOME; this checkout uses yours, as `course model pull` left
it. Tokens are llama.cpp's own counts, so a prompt that it has kept is not read again. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from endpoint import Json, count

from course_model import weights
from course_model.errors import ModelError
from course_model.server import discovery, launcher

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "ac2ecae"
RELEASE_MODEL = "SmolLM2-1.7B-Instruct-31b70e2-Q8_0.gguf"
SIDES = ("release", "checkout")
TARGETS = {"Total time, s": 0.4, "First forecast, s": 0.3, "Peak resident memory, MB": 1.0}


@dataclass(frozen=True)
class Side:
    """A tree of the course's code, and the COURSE_HOME that it runs with."""

    tree: Path
    home: Path


def export_release(ref: str, model: Path, folder: Path) -> Side:
    side, archive = Side(folder / "release", folder / "release-home"), folder / "release.zip"
    if not model.is_file():
        raise SystemExit(f"The release's model is not at {model}. Give its path with --release-model.")
    if not shutil.which("git"):
        raise SystemExit("The release comes from git, which is not installed. Install it, or use --side checkout.")
    command = ["git", "-C", str(ROOT), "archive", "-0", "--output", str(archive), "--end-of-options", ref]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise SystemExit(f"git could not export {ref}: {done.stderr.strip()}\nThis needs a clone with its history.")
    shutil.unpack_archive(archive, side.tree)
    side.home.mkdir()
    asked = [sys.executable, "-c", "import timed_turns; print(timed_turns.part('launcher').weights.model_file())"]
    wanted = subprocess.check_output(asked, cwd=Path(__file__).parent, env=environment(side), encoding="utf-8")
    link = Path(wanted.strip())
    if link.name != model.name:
        print(f"{ref} expects {link.name}, and is given {model.name} in its place.")
    try:
        link.symlink_to(model.resolve())
    except OSError:  # Windows keeps links for administrators.
        shutil.copyfile(model, link)
    return side


def environment(side: Side) -> dict[str, str]:
    """This one's, with nothing in it that could choose another model."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("COURSE_")}
    path = os.pathsep.join(filter(None, [str(side.tree), kept.get("PYTHONPATH")]))
    return kept | {"PYTHONPATH": path, "COURSE_HOME": str(side.home), "PYTHONIOENCODING": "utf-8"}


def run(side: Side, app: str, conversations: list[list[str]]) -> Json:
    with TemporaryDirectory(prefix="course-turns-") as scratch:
        folder = Path(scratch)
        (folder / ".env").touch()  # The nearest one wins.
        job: Json = {"tree": str(side.tree), "app": app, "conversations": conversations}
        job |= {name: str(folder / name) for name in ("counts", "results")}
        (folder / "job").write_text(json.dumps(job), encoding="utf-8")
        command = [sys.executable, str(ROOT / "benchmarks" / "timed_turns.py"), "play", "job"]
        if subprocess.run(command, cwd=folder, env=environment(side)).returncode:
            raise SystemExit(f"The {app} turns could not be timed; the reason is above.")
        return dict(json.loads((folder / "results").read_bytes()))


def figures(app: str, results: Json) -> dict[str, float]:
    turns = results["turns"]
    return {
        "Total time, s": sum(turn["seconds"] for turn in turns),
        **({"First forecast, s": turns[0]["seconds"]} if app == "weather" else {}),
        "Peak resident memory, MB": results["peak"] / 1e6,
        "Tokens read": results["read"],
        "Tokens written": results["written"],
        "Server's start, s": results["start"],
    }


def doubts(app: str, results: Json) -> list[str]:
    """Whatever makes a side's figures look better than they are."""
    found = [f"the turn {turn['text']!r} failed" for turn in results["turns"] if turn["failed"]]
    if app == "weather" and "get_weather" not in results["turns"][0]["calls"]:
        found.append("the first turn gave no forecast")
    if results["uncounted"] or not results["read"]:
        found.append("some completions gave no count of their tokens")
    return found


def report(app: str, results: dict[str, Json]) -> tuple[str, bool]:
    """One app's table, with ratios if both sides ran, and whether all is well."""
    columns = [figures(app, each) for each in results.values()]
    lines, met = [f"{app:26}" + "".join(f"{side:>10}" for side in results)], True
    for name in columns[0]:
        line = f"{name:26}" + "".join(f"{each[name]:10,.{1 if name.endswith(', s') else 0}f}" for each in columns)
        if len(columns) == 2 and columns[0][name]:
            ratio = columns[1][name] / columns[0][name]
            line += f"{ratio:8.2f} times"
            if name in TARGETS:
                line += f", target {TARGETS[name]}: {'met' if ratio <= TARGETS[name] else 'MISSED'}"
                met &= ratio <= TARGETS[name]
        lines.append(line)
    lines += [f"The {side} ran {len(each['turns'])} turns on {each['model']}." for side, each in results.items()]
    warnings = [f"WARNING: on the {side}, {doubt}." for side, each in results.items() for doubt in doubts(app, each)]
    return "\n".join([*lines, *warnings]), met and not warnings


def first_turns(conversations: list[list[str]], turns: int | None) -> list[list[str]]:
    kept: list[list[str]] = []
    for messages in conversations:
        kept.append(messages if turns is None else messages[: turns - sum(map(len, kept))])
    return [messages for messages in kept if messages]


def main(argv: list[str] | None = None) -> int:
    apps = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", default=RELEASE, metavar="REF", help=f"a git ref; by default {RELEASE}")
    parser.add_argument("--release-model", type=Path, metavar="FILE", help="by default the Q8_0 file in COURSE_HOME")
    parser.add_argument("--side", choices=SIDES, help="time only this one")
    parser.add_argument("--app", choices=list(apps), help="time only this one")
    parser.add_argument("--turns", type=count, metavar="N", help="time only each app's first N turns")
    args = parser.parse_args(argv)
    if discovery.read():
        raise SystemExit("A model server is running, and each side needs a new one. Stop it: `course model stop`")
    with TemporaryDirectory(prefix="course-release-") as folder:
        sides = {}
        if args.side != "checkout":
            model = args.release_model or weights.home() / RELEASE_MODEL
            sides["release"] = export_release(args.release, model, Path(folder))
        if args.side != "release":
            launcher.choose_model(None)  # Better to learn now that it is missing than after the release's turns.
            sides["checkout"] = Side(ROOT, weights.home())
        passed = True
        for app in [args.app] if args.app else apps:
            results = {}
            for name, side in sides.items():
                print(f"{app}, on the {name}:", flush=True)
                results[name] = run(side, app, first_turns(apps[app], args.turns))
            text, met = report(app, results)
            print(f"\n{text}\n", flush=True)
            passed &= met
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ModelError as error:
        sys.exit(str(error))
