"""What users stored with the second release opens whole: a cassette, an evaluation's results, a stamped notebook."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from agents import Agent, Runner

from course_kit.learning import workspace
from course_kit.learning.updating.merge import MergeReport
from course_kit.learning.updating.update import update
from course_lib import MODEL, client, connect
from course_lib.courses.current import standard_course
from course_lib.evals import Score, load_results, save_results, score
from course_lib.testing import cassette

HERE = Path(__file__).parent


async def cassette_requests():
    """The requests of cassette-1, which are those of lessons 01 and 05: one from the SDK, and a tool call by hand."""
    greeting = await Runner.run(Agent(name="Assistant", instructions="Reply very concisely."), "Hello, my name is Ada.")
    numbers = {"a": {"type": "integer"}, "b": {"type": "integer"}}
    parameters = {"type": "object", "properties": numbers, "required": ["a", "b"]}
    multiply = {"name": "multiply", "description": "Multiply two numbers.", "parameters": parameters}
    messages = [
        {"role": "system", "content": "Use the tools for arithmetic. Reply in one short sentence."},
        {"role": "user", "content": "What is 4817 × 2963?"},
    ]

    async def ask():
        tools = [{"type": "function", "function": multiply}]
        response = await client().chat.completions.create(model=MODEL, messages=messages, tools=tools)
        return response.choices[0].message.model_dump(exclude_none=True)

    asked = await ask()
    messages += [asked, {"role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": "14272771"}]
    return greeting.final_output, asked["tool_calls"][0]["function"], (await ask())["content"]


@pytest.mark.anyio
async def test_a_cassette_replays_and_is_left_as_it_is(tmp_path, only_recordings):
    stored = HERE / "cassette-1" / "lessons.jsonl"
    only_recordings()  # Only the cassette can answer.
    connect()
    with cassette(copy := Path(shutil.copy(stored, tmp_path))):
        assert await cassette_requests() == (
            "Hello Ada.",
            {"name": "multiply", "arguments": '{"a": 4817, "b": 2963}'},
            "The result of multiplying 4817 by 2963 is 14272771.",
        )
    assert copy.read_bytes() == stored.read_bytes()


def test_an_evaluations_results(tmp_path):
    stored = HERE / "results-1" / "results.json"
    right, wrong = outcomes = load_results(stored)
    assert score(outcomes) == Score(1, 2) and (right.right, wrong.marks) == (True, {"agent": False})
    assert [(call.name, call.arguments) for call in right.turn.calls] == [("update_username", {"username": "Frank"})]
    save_results(outcomes, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(stored.read_bytes())


def test_a_stamped_notebook_becomes_todays_with_its_answer(tmp_path):
    def sources(path):
        return [cell.source for cell in nbformat.read(path, as_version=4).cells]

    course = standard_course()
    mine = Path(shutil.copy(HERE / "stamp-1" / "02_history.ipynb", tmp_path))
    (answer,) = [source for source in sources(mine) if source.startswith("async def chat_turn")]
    assert workspace.copy_lessons(course, tmp_path).changed == (mine.name,)
    assert update(course, tmp_path).lessons == {mine.name: MergeReport(answers=1)}
    todays = sources(course.lesson(mine.name).notebook)
    assert sources(mine) == [answer if source.startswith("async def chat_turn") else source for source in todays]
