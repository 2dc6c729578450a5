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


def chosen(start):
    return {line.split("==")[0] for line in start.CHOSEN.read_text(encoding="utf-8").splitlines()}


def test_a_learner_gets_no_linters_or_browser_tools_until_they_run_the_tests(start):
    tools = {"ruff", "mypy", "import-linter", "playwright", "hypothesis", "pytest-xdist"}
    start.prepare()
    assert not tools & chosen(start) and {"-e .", "jupyterlab", "pytest", "uv"} <= chosen(start)
    start.prepare(tools=True)
    assert tools <= chosen(start)
    start.steps = []
    start.prepare()
    start.prepare(tools=True)
    assert not start.steps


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


@pytest.mark.parametrize(("step", "remedy"), [("-m venv", "-m venv"), ("--no-deps -r", "--reinstall-package")])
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
    assert re.fullmatch("-m pip install .* -r .*requirements-here.txt", start.steps[-1])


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
        fits = any if wanted.marker else all  # With a marker, another of the pins may be for other systems.
        assert pins and fits(pin in wanted.specifier for pin in pins), f"{wanted}: run .ci/lock"


def test_a_folder_of_wheels_takes_the_place_of_the_index(start):
    start.prepare()
    assert "--no-index" not in " ".join(start.steps)
    start.WHEELS.mkdir()
    start.steps, start.failing = [], "--no-deps -r"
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
    start.prepare, start.save_wheels = lambda tools: None, lambda: seen.append(dict(start.os.environ))
    start.main(["wheels"])
    assert "PYTHONDONTWRITEBYTECODE" not in seen[0]


def index_without(start, *packages):
    """Answer as pip does, when the index has no wheel of these, and fail every installation that wants one."""

    def ask(*args):
        lacking = [arg for arg in args if arg.split("==")[0] in packages]
        return f"ERROR: No matching distribution found for {lacking[0]}" if lacking else "Would install it"

    def run(*args, env=None):
        start.steps.append(" ".join(args[1:]))
        wanted = (start.ROOT / args[-1]).read_text(encoding="utf-8").splitlines() if "-r" in args else args
        return "ERROR" not in ask(*wanted)

    start.ask, start.run = ask, run


@pytest.mark.parametrize("spares", [["xllamacpp"], ["xllamacpp", "playwright"]])
def test_it_goes_on_without_what_no_lesson_needs(start, capsys, spares):
    index_without(start, *spares)
    start.prepare(tools=True)
    assert start.STATE.read_text(encoding="utf-8") == start.fingerprint(tools=True)
    assert f"{' or '.join(spares)} for this computer" in capsys.readouterr().err
    whole, short = ((start.ROOT / name).read_text(encoding="utf-8") for name in ("requirements.txt", start.CHOSEN))
    assert {line.split("==")[0] for line in set(whole.splitlines()) - set(short.splitlines())} == set(spares)
    assert "--no-deps" in start.steps[-1]
    (start.ROOT / "wheels.partial").mkdir()
    assert start.save_wheels() == 0


def test_the_engine_is_tried_again_at_the_next_installation(start):
    index_without(start, "xllamacpp")
    start.prepare()
    index_without(start)
    start.install(repair=False)
    assert "xllamacpp" in chosen(start)


@pytest.mark.parametrize("package", ["numpy", "uv"])
def test_a_missing_wheel_is_named_and_the_internet_is_not_blamed(start, package):
    index_without(start, package, "xllamacpp")
    with pytest.raises(SystemExit, match=f"no wheel of {package} ") as raised:
        start.prepare()
    assert "internet" not in str(raised.value)


def test_a_network_that_is_down_does_not_cost_the_engine(start):
    index_without(start, "xllamacpp", "numpy", "packaging")
    with pytest.raises(SystemExit, match="internet connection"):
        start.prepare()
    assert "xllamacpp" in chosen(start)


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_engine"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1", True),
        ("win32", "AMD64", "10.0.22631", True),
        ("win32", "ARM64", "10.0.22631", False),
        *(
            ("darwin", machine, f"Darwin Kernel Version {kernel}.1.0: root:xnu/RELEASE", kernel >= 22)
            for machine in ("arm64", "x86_64")
            for kernel in (19, 20, 21, 22, 25)
        ),
    ],
)
def test_the_lock_asks_for_the_engine_where_it_has_a_wheel(system, machine, version, has_engine):
    """A dry run cannot show this for macOS: it has no kernel version."""
    (pin,) = re.findall(r"(?m)^xllamacpp==.*", (ROOT / "requirements.txt").read_text(encoding="utf-8"))
    environment = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    assert Requirement(pin).marker.evaluate(environment) == has_engine
