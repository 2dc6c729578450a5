"""The names, arguments, commands, flags, routes and exercises of each release, as its surface.json lists them."""

import inspect
import json
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
import typer

from course_kit.cli import app
from course_lib import asgi
from course_lib.exercises.core import find

pytestmark = pytest.mark.parametrize(
    "surface",
    [
        pytest.param(json.loads(path.read_bytes()), id=path.parent.name)
        for path in sorted(Path(__file__).parent.glob("*/surface.json"))
    ],
)
STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def imported(place):
    module, _, path = place.partition(":")
    name, *attributes = path.split(".")
    return reduce(getattr, attributes, getattr(__import__(module, fromlist=[name]), name))


def test_every_name_imports_and_keeps_its_arguments_in_order(surface):
    for place, arguments in surface["names"].items():
        value = imported(place)
        if arguments is None:
            continue
        promised = arguments.split()
        now = [each for each in inspect.signature(value).parameters.values() if not each.name.startswith("_")]
        assert [STARS.get(each.kind, "") + each.name for each in now[: len(promised)]] == promised, place
        assert all(each.default is not each.empty or each.kind in STARS for each in now[len(promised) :]), place


def test_every_command_keeps_its_arguments_and_flags(surface):
    for name, promised in surface["commands"].items():
        command = reduce(lambda group, word: group.commands[word], name.split(), typer.main.get_command(app))
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert flags >= set(promised["flags"]), name
        assert sum(each.param_type_name == "argument" for each in command.params) >= promised["arguments"], name


def test_the_command_still_runs_as_course_lib_cli(surface):
    said = subprocess.check_output([sys.executable, "-m", "course_lib.cli", "--help"], encoding="utf-8")
    assert all(name.split()[0] in said for name in surface["commands"])


def test_every_route_is_served(surface, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = asgi.weather().openapi()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} >= set(surface["routes"])


def test_every_exercise_asks_for_the_same_names(surface):
    assert {name: list(find(name).defines) for name in surface["exercises"]} == surface["exercises"]
