"""start.py's decisions. Its steps are noted instead of run; benchmarks/install.py runs them for real."""

import ast
import importlib.util
import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


@pytest.fixture
def start(tmp_path):
    for name in ("start.py", "requirements.txt", "pyproject.toml"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.steps, module.failing = [], "nothing fails"

    def run(*args, env=None):
        module.steps.append(" ".join(args[1:]))
        return module.failing not in module.steps[-1]

    module.run, module.venv_works, module.uv_environment = run, module.VENV.exists, dict
    return module


def test_an_old_python_can_read_it_and_is_told_what_to_do(start):
    ast.parse((ROOT / "start.py").read_text(encoding="utf-8"), feature_version=(3, 5))
    start.OLDEST = (99, 0)
    with pytest.raises(SystemExit, match="install Python 3.13"):
        start.prepare()
    assert not start.VENV.exists()


def test_it_installs_once_and_again_when_the_lock_changes(start, tmp_path):
    start.prepare()
    start.prepare()
    assert len(start.steps) == 3
    with (tmp_path / "requirements.txt").open("ab") as lock:
        lock.write(b"six==1.17.0\n")
    start.prepare()
    assert len(start.steps) == 5


@pytest.mark.parametrize(("step", "remedy"), [("-m venv", "-m venv"), ("-r requirements", "--reinstall-package")])
def test_an_unfinished_run_is_repaired(start, step, remedy):
    start.failing = step
    with pytest.raises(SystemExit, match="run start.py again"):
        start.prepare()
    start.steps, start.failing = [], "nothing fails"
    start.prepare()
    assert remedy in " ".join(start.steps)
    assert start.STATE.read_text(encoding="utf-8") == start.fingerprint()


def test_pip_takes_over_when_uv_fails(start):
    start.failing = "-m uv"
    start.prepare()
    assert re.fullmatch("-m pip install .* -r requirements.txt", start.steps[-1])


def test_a_folder_that_is_no_environment_is_not_deleted(start):
    start.VENV.mkdir()
    (start.VENV / "notes.txt").touch()
    with pytest.raises(SystemExit, match="left alone"):
        start.create_venv()
    assert (start.VENV / "notes.txt").exists()


def test_arguments(start):
    assert start.command([])[-1] == "lab"
    assert start.command(["test", "-q"])[3:] == ["-n", "auto", "--dist", "loadfile", "-q"]
    assert "auto" not in start.command(["test", "-n0"])
    assert start.command(["test", "-p", "no:xdist"])[3:] == ["-p", "no:xdist"]


def test_the_lock_fits_pyproject_and_names_no_index():
    lock = (ROOT / "requirements.txt").read_text(encoding="utf-8")
    assert "://" not in lock and "\n-e .\n" in lock
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        pins = re.findall(rf"^{wanted.name}==(\S+)", lock, re.MULTILINE)
        assert pins and all(pin in wanted.specifier for pin in pins), f"{wanted}: run .ci/lock"


def test_a_folder_of_wheels_takes_the_place_of_the_index(start):
    start.prepare()
    assert "--no-index" not in " ".join(start.steps)
    start.WHEELS.mkdir()
    start.steps, start.failing = [], "-r requirements"
    with pytest.raises(SystemExit, match="Wheels fit only"):
        start.install(repair=True)
    assert len(start.steps) == 3  # uv itself, the packages by uv, and the packages by pip.
    assert all("--no-index --find-links wheels" in step for step in start.steps)
    assert "--force-reinstall" not in start.steps[1]


def test_wheels_get_their_name_only_when_whole_and_are_never_replaced(start, tmp_path):
    (tmp_path / "wheels.partial").mkdir()
    start.failing = "pip wheel"
    with pytest.raises(SystemExit, match="could not be saved"):
        start.main(["wheels"])
    assert not start.WHEELS.exists()
    start.failing = "nothing fails"
    assert start.main(["wheels"]) == 0 and start.WHEELS.is_dir()
    with pytest.raises(SystemExit, match="left alone"):
        start.main(["wheels"])


def test_compiled_modules_are_kept_whatever_the_shell_says(start, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    seen = []
    start.prepare, start.save_wheels = lambda: None, lambda: seen.append(dict(start.os.environ))
    start.main(["wheels"])
    assert "PYTHONDONTWRITEBYTECODE" not in seen[0]
