import builtins
import linecache
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from agents import Agent, Runner
from agents.models import _openai_shared as sdk
from openai import AsyncOpenAI

from course_lib.courses.course import Course, Lesson
from course_lib.courses.current import using
from course_lib.exercises import core
from course_lib.exercises.core import attempted, exercise, expect, find_exercise
from course_lib.exercises.runner import PRINT_LIMIT, run_check
from course_wire import request_log
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.scripted_replies import call


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(core, "_REGISTRY", dict(core._REGISTRY))


def checked(body, *replies, then="hello", before="", **limits):
    """The result for an `answer(agent)` with this body, which ought to return "hello"."""

    @exercise("sample", defines="answer", hints=["a"], praise="Good.", **limits)
    async def sample(answer):
        with scripted(*replies, then=then):
            reply = attempted(await answer(Agent(name="A")))
        expect(reply == "hello", f"You returned {reply!r}.")

    source = "import asyncio; from agents import Runner, function_tool\nasync def answer(agent):\n"
    source += "".join(f"    {line}\n" for line in body.splitlines()) + before
    linecache.cache["<cell>"] = (len(source), None, source.splitlines(keepends=True), "<cell>")
    namespace = {}
    exec(compile(source, "<cell>", "exec"), namespace)
    return run_check("sample", namespace)


ASK = "return (await Runner.run(agent, 'hi')).final_output"


@pytest.mark.parametrize(
    ("body", "outcome", "part"),
    [
        (ASK, "passed", "Good."),
        ("return 'bye'", "wrong", "You returned 'bye'."),
        ("...", "not_attempted", "nothing back from answer"),
        ("x = 1\nreturn x / 0", "crashed", "in answer, on line 4 of its cell:\n    return x / 0"),
        ("return {}['k']", "crashed", "KeyError: 'k'"),
        ("raise SystemExit(1)", "crashed", "called exit()"),
        ("exit()", "crashed", "called exit()"),
        ("raise asyncio.CancelledError", "crashed", "CancelledError"),
        ("while True:\n  try: input()\n  except Exception: pass", "wrong", "nobody can type"),
    ],
)
def test_outcomes(body, outcome, part):
    before = builtins.input
    result = checked(body)
    assert (result.outcome, part in result.message) == (outcome, True), result
    assert builtins.input is before


@pytest.mark.parametrize(("before", "part"), [("del answer", "not defined"), ("answer = ...", "still `...`")])
def test_a_missing_name_is_not_attempted(before, part):
    result = checked(ASK, before=before)
    assert result.outcome == "not_attempted" and part in result.message


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True:\n  try: sum(range(100))\n  except Exception: pass",
        "while True: await asyncio.sleep(0)",
        "await asyncio.Event().wait()",
        "def spin():\n  while True: pass\nawait asyncio.to_thread(spin)",
    ],
)
def test_endless_code_is_stopped_and_leaves_no_thread(body):
    before = set(threading.enumerate())
    result = checked(body, seconds=0.2)
    assert result.outcome == "wrong" and "did not finish" in result.message
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_a_loop_that_swallows_everything_is_parked():
    counter = SimpleNamespace(turns=0)

    @exercise("stubborn", defines=(), hints=[], seconds=0.2)
    def stubborn():
        while True:
            with suppress(BaseException):
                while True:
                    counter.turns += 1

    assert run_check("stubborn", {}).outcome == "wrong"
    time.sleep(0.2)
    turns = counter.turns
    time.sleep(0.2)
    assert counter.turns == turns > 0


def test_a_check_that_never_ends_gives_the_sdk_its_own_client_back(monkeypatch):
    own = AsyncOpenAI(api_key="unused", base_url="http://127.0.0.1:9/v1")
    monkeypatch.setattr(sdk, "_default_openai_client", own)

    @exercise("stuck_in_a_script", defines=(), hints=[], seconds=0.2)
    def stuck_in_a_script():
        with scripted():
            while True:
                with suppress(BaseException):
                    while True:
                        time.sleep(0.001)

    assert run_check("stuck_in_a_script", {}).outcome == "wrong"
    assert sdk.get_default_openai_client() is own
    with scripted():
        assert sdk.get_default_openai_client() is not own
    assert sdk.get_default_openai_client() is own


def test_endless_requests_are_stopped_even_if_errors_are_caught():
    result = checked("while True:\n  try: await Runner.run(agent, 'hi')\n  except Exception: pass", requests=3)
    assert result.outcome == "wrong" and "kept sending requests" in result.message


def test_a_crash_in_a_tool_names_the_learners_line():
    tool = "@function_tool(failure_error_function=None)\ndef broken():\n    return 1 / 0"
    result = checked(f"agent.tools = [broken]\n{ASK}", call("broken"), before=tool)
    assert result.outcome == "crashed" and "return 1 / 0" in result.message


def test_printing_is_kept_and_capped(capsys):
    result = checked("while True: print('again')", seconds=0.2)
    assert result.printed.startswith("again\n") and len(result.printed) == PRINT_LIMIT
    assert capsys.readouterr().out == ""


def test_a_check_leaves_xray_and_the_callers_script_alone():
    before = list(request_log.LOG.exchanges)
    with scripted("mine") as mine, request_log.capture() as seen:
        assert checked(ASK).outcome == "passed"
    assert (mine.requests, seen, list(request_log.LOG.exchanges)) == ([], [], before)


def test_a_check_without_a_script_reaches_no_model():
    exercise("bare", defines="agent", hints=[])(lambda agent: Runner.run(agent, "hi"))
    result = run_check("bare", {"agent": Agent(name="A")})
    assert result.outcome == "wrong" and "more requests than I expected" in result.message


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(CourseError, match='Did you mean "first_question"'):
        find_exercise("first_qestion")
    with pytest.raises(CourseError, match="in quotes"):
        find_exercise(print)


def test_a_broken_file_harms_no_other_lesson(tmp_path):
    half, whole = lessons = tuple(Lesson(name, tmp_path / name, tmp_path) for name in ("half", "whole"))
    write_atomically(half.checks, '@exercise("half", defines=')
    checks = (
        'from course_lib.exercises import exercise\n@exercise(\n  "whole", defines="x", hints=[])\ndef whole(x): pass'
    )
    write_atomically(whole.checks, checks)
    with using(Course(tmp_path, "Two lessons", lessons)):
        assert run_check("whole", {"x": 1}).outcome == "passed"
