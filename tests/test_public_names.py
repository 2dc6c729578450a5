"""The library's public surface: small, listed, documented, and all that the lessons and docs use."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
from agents import Agent, Runner

from course_kit.authoring.reference import LESSON_PATHS, PUBLIC_PATHS, public_names, reference
from course_kit.authoring.sources import read_lesson
from course_kit.notebooks.cell_code import compiled
from course_lib import scripted
from course_lib.exercises.catalogue import lesson_paths

ROOT = Path(__file__).parents[1]
# A name that is added here is promised for ever.
PUBLIC = {
    "course_lib": """
        MODEL CourseError chat check client connect hint progress recorded scripted setup solution xray
    """,
    "course_lib.show": """
        bar_chart comparison_card confusion_table cost_table download_button interval_chart line_chart mermaid
        miss_table score_table sequence table team timeline tradeoff_chart turn_view
    """,
    "course_lib.testing": """
        Exchange call capture cassette exchanges night_shift scripted
    """,
    "course_lib.evals": """
        Case Comparison Outcome Score compare evaluate experiment load_cases load_results misses regressions
        save_results score tool_calls
    """,
    "course_lib.patterns": """
        UNCLEAR AgentConversation Conversation ConversationEnded ConversationError KeywordIndex MemoryStore Message
        Outline Passage Route RoutedConversation Router SqlStore Step StructureError TaskStep TeamError Template
        TemplateError Turn add_text attach calls_of check_message check_team guard_message last_turns members
        read_passages reference_problems response_text restructure run_turn saying split_turns stop_when_ended text_of
        to_xml traced within
    """,
    "course_lib.apps.weather": """
        CASES INSTRUCTIONS SURVEY Variables build_team conversation get_weather invite_to_survey update_username
    """,
    "course_lib.apps.ledger": """
        ARMS CASES CATEGORIES INSTRUCTIONS MARKS ROUTER TODAY UNGUIDED WORKERS WRITING Ledger LedgerError Unclear
        build_tools build_worker conversation failure flat flat_instructions intent_of read_amount read_day read_period
        reply_from_tool reports routed sample_ledger saved_by_insurance
    """,
    "course_lib.apps.open_meteo": """
        LIVE Place Service StandIn WeatherError find_places make_server report weather_over_mcp weather_tool
    """,
    "course_lib.apps.service": """
        BODY_LIMIT Refusal create_app
    """,
    "course_lib.apps.handbook": """
        FOLDER QUESTIONS Question
    """,
    "course_lib.asgi": """
        explain
    """,
    "course_lib.exercises": """
        NotAttempted Wrong attempted exercise expect run_check
    """,
}
EXAMPLES = sorted(set(re.findall(r"(?s)For example:\n\n```python\n(.*?)```", reference())))
IMPORT = re.compile(r"from (course_lib[\w.]*) import (\([^)]*\)|[\w, ]+)|import (course_lib[\w.]*)")


def test_the_public_names_are_these():
    assert len(LESSON_PATHS) <= 11
    assert {path: import_module(path).__all__ for path in PUBLIC_PATHS} == {
        path: names.split() for path, names in PUBLIC.items()
    }


@pytest.mark.parametrize("path", PUBLIC_PATHS)
def test_every_public_name_imports_and_has_a_docstring(path):
    described = public_names(path)
    assert [name for name in PUBLIC[path].split() if not described[name].docstring] == []
    modules = [name for name in described if inspect.ismodule(getattr(import_module(path), name))]
    assert modules == [name for name in described if described[name].is_module]  # None is hidden by its file.


@pytest.mark.parametrize("file", [*lesson_paths(), *sorted(ROOT.glob("docs/*.md"))], ids=lambda file: file.name)
def test_lessons_and_docs_import_only_public_names(file):
    allowed = LESSON_PATHS if file.suffix == ".py" else PUBLIC_PATHS
    for path, names, whole in IMPORT.findall(file.read_text(encoding="utf-8")):
        assert (path or whole) in allowed
        assert set(re.findall(r"(\w+)(?: as \w+)?", names)) <= set(PUBLIC[path or whole].split())


@pytest.mark.parametrize("path", lesson_paths(), ids=lambda path: path.stem)
def test_a_lessons_first_cell_offers_the_exercise_helpers(path):
    first = next(cell for cell in read_lesson(path).cells if cell.kind == "code")
    offered = {node.name for node in ast.walk(ast.parse(first.solved)) if isinstance(node, ast.alias)}
    assert offered >= {"check", "hint", "solution", "progress"}


@pytest.mark.anyio
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[:30])
async def test_the_examples_run(example):
    names = {name: getattr(import_module(path), name) for path in PUBLIC for name in PUBLIC[path].split()}
    names |= {"Agent": Agent, "Runner": Runner, "agent": Agent(name="Helper")}
    with scripted(then="Hello."):
        running = eval(compiled(example), names)
        if inspect.iscoroutine(running):
            await running


def test_the_reference_shows_how_each_name_is_used():
    page = reference()
    assert len(EXAMPLES) >= 10
    for usage in ("with scripted(*replies, then=None)", "await experiment(arms, cases, *, sample=8", "Score(right,"):
        assert f"```python\n{usage}" in page
