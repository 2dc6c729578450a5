"""A released notebook, solved, still runs from top to bottom with no model."""

from pathlib import Path

import nbformat
import pytest

from course_kit.authoring.execution import PLAY_SUGGESTIONS
from course_kit.authoring.kernel import kernel, outcome_of, output_text
from course_kit.authoring.mistakes import calls_chat
from course_wire.recordings.wire_log import read_log

NOTEBOOKS = sorted(Path(__file__).parent.glob("*/solved/*.ipynb"))


def test_the_first_release_has_all_its_lessons():
    assert sum(path.parts[-3] == "0.1.0" for path in NOTEBOOKS) == 16


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_it_runs_with_no_miss_and_passes_its_checks(path, tmp_path):
    log = tmp_path / "wire.jsonl"
    with kernel({"COURSE_MODE": "replay", "COURSE_WIRE_LOG": str(log), "COURSE_HOME": str(tmp_path)}) as run:
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type != "code":
                continue
            outputs = run(cell.source) + (run(PLAY_SUGGESTIONS) if calls_chat(cell.source) else [])
            said = f"{cell.source}\n{output_text(outputs)}"
            assert [row["last"] for row in read_log(log) if row["outcome"] == "miss"] == [], said
            raised = [each.ename for each in outputs if each.output_type == "error"]
            assert bool(raised) == ("raises-exception" in cell.metadata.get("tags", [])), said
            assert not {"ImportError", "ModuleNotFoundError", "NameError"} & set(raised), said
            assert not any(each.get("name") == "stderr" for each in outputs), said
            if "check" in cell.metadata.get("course", {}):
                assert outcome_of(outputs) == "passed", said
    assert read_log(log)
