"""The stand-ins give valid replies, and do catch a cell that relies on one model's luck."""

import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel

from course_lib.courses.current import standard_course

bench = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "other_models.py")))


class Line(BaseModel):
    kind: Literal["in", "out"]
    amount: int | None


class Book(BaseModel):
    lines: list[Line]
    first: Line


@pytest.mark.parametrize("habit", bench.HABITS)
def test_a_reply_fits_its_response_format(habit):
    wanted = {"json_schema": {"schema": Book.model_json_schema()}}
    reply = bench.reply_to({"model": habit, "messages": [{"role": "user"}], "response_format": wanted})
    text = reply["choices"][0]["message"]["content"]
    assert Book.model_validate_json(text).model_dump() == json.loads(text)


@pytest.mark.server
def test_a_cell_that_counts_on_a_call_is_caught(tmp_path):
    ours = standard_course().lesson("00")
    lucky = """
# %%
from agents import function_tool
agent = Agent(name="A", tools=[function_tool(lambda: "found", name_override="look")])
(await Runner.run(agent, "Look it up")).new_items[1].output
"""
    lesson = replace(ours, folder=tmp_path)
    lesson.source.write_text(ours.source.read_text(encoding="utf-8") + lucky, encoding="utf-8")
    with bench.stand_in() as url:
        found = list(bench.crashes(lesson, bench.habits_at(url)))
    assert len(found) == 2
    assert "only-talks: IndexError" in found[0] and "last-tool: AttributeError" in found[1]
