"""An instructor's lesson, recorded on the provider in `.env`."""

import pytest

from course_kit.authoring.build import build
from course_kit.authoring.kernel import kernel, output_text
from course_kit.bundle import bundle, unpack
from course_lib.courses import current
from course_wire.errors import CourseError
from course_wire.recordings import lesson_recordings

ASK = """\
from agents import Agent, Runner
agent = Agent(name="Assistant", instructions="Answer in one short sentence.")
(await Runner.run(agent, "What is the capital of Japan?")).final_output"""


def use(course, model, name):
    settings = (
        f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL={name}\nCOURSE_API_KEY={model.key}\n"
    )
    (course.folder / ".env").write_text(settings, encoding="utf-8")


def rename(lesson, old, new):
    for path in (lesson.source, lesson.checks, lesson.answers, lesson.hidden_cases):
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_it_names_its_model_and_takes_nothing_from_a_standard_lesson_with_its_request_and_exercise(
    taught, model, tmp_path, capsys
):
    lesson = taught.lesson("manners")
    rename(lesson, '"make_host",\n    defines', '"first_question",\n    defines')
    for form in ('exercise="{}"', 'hidden_case("{}")', '"{}": {{'):
        rename(lesson, form.format("make_host"), form.format("first_question"))
    use(taught, model, "stand-in")
    build(taught, record=True)
    assert "Recording manners on stand-in." in capsys.readouterr().out
    assert [each.provenance["model"] for each in lesson_recordings.read_file(lesson.recordings)] == ["stand-in"]
    assert "were recorded from `stand-in`" in lesson.notebook.read_text(encoding="utf-8")
    assert "SmolLM2" not in lesson.solved_notebook.read_text(encoding="utf-8")

    unpack(files := bundle(taught), tmp_path / "bundle")
    assert not any(model.key.encode() in data or b"127.0.0.1" in data for data in files.values())
    with kernel({"COURSE_MODE": "replay", current.VARIABLE: str(tmp_path / "bundle")}) as run:
        run("from course_lib import *")
        ours, theirs = (
            "\n".join(output_text(run(cell)) for cell in (setup, ASK, "xray()", 'hint("first_question")'))
            for setup in ("setup()", 'setup(lesson="manners")')
        )
    assert "Tokyo" in ours and "stand-in" not in ours and "manner" not in ours
    assert "recordings of stand-in" in theirs and "Heard: What is" in theirs and "An agent's manner" in theirs

    before = lesson.recordings.read_bytes()
    rename(lesson, "Japan", "Peru")
    use(taught, model, "another")
    with pytest.raises(CourseError, match="has no recording"):
        build(taught, ["manners"], fresh=True)
    assert "delete lessons/manners/recordings.jsonl" in capsys.readouterr().out
    assert lesson.recordings.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ('"What is the capital of Japan?"', '"{0}{1}"', "lesson.py:33: this holds"),
        ('"What is the capital of Japan?"', '"{0}" + "{1}"', "not recorded, since it holds"),
        ("\nxray()", '\n"{0}" + "{1}"', "output holds"),
    ],
)
def test_a_key_is_never_published(taught, model, old, new, place):
    lesson = taught.lesson("manners")
    rename(lesson, old, new.format(model.key[:5], model.key[5:]))
    use(taught, model, "stand-in")
    with pytest.raises(CourseError, match=f"{place} the value of COURSE_API_KEY") as error:
        build(taught, ["manners"], record=True)
    files = lesson.recordings, lesson.notebook, lesson.solved_notebook
    assert model.key not in "".join([str(error.value), *(path.read_text(encoding="utf-8") for path in files)])
