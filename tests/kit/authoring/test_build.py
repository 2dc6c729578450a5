"""The build, on a small course made here. Only the tests that need a kernel start one."""

import json
import re
import shutil
from contextlib import nullcontext

import nbformat
import pytest

from course_kit.authoring import build as building
from course_kit.authoring import execution, lesson_notes, reference
from course_kit.authoring.build import build
from course_kit.authoring.lesson_notebooks import edition
from course_kit.authoring.sources import read_lesson
from course_lib.exercises import catalogue, core
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.recordings import lesson_recordings

TITLE = """# ---
# jupyter:
#   course: {minutes: 5, demonstrate: [Run it.], misconceptions: [It knows. No.], discussion: ["Why?"]}
# ---

# %% [markdown]
# # 00 · Sample
# **You will learn to**
# - ask.

"""
IMPORTS = "# %%\nfrom agents import Agent, Runner\nfrom course_lib import check\n\n"
EXERCISE = """# %% exercise="first_question"
async def ask(agent, question):
    # BEGIN SOLUTION
    return (await Runner.run(agent, question)).final_output
    # END SOLUTION

"""
REST = """# %% [markdown]
# ## Second section

# %%
import ipywidgets
total = 6 * 7
print(total)
ipywidgets.Label("a widget")

# %% tags=["claim"]
assert total == 42

# %% tags=["raises-exception"]
raise ValueError("on purpose")
"""
LESSON = TITLE + IMPORTS + EXERCISE + REST


def use(root, patch):
    """Make `root` the checkout, with lesson 00's checks alone and no recordings."""
    for folder in ("solutions/source", "checks", "recordings"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "checks" / "lesson_00.py").write_text(
        '@exercise("first_question")\ndef first_question(): ...', encoding="utf-8"
    )
    patch.setattr(building, "checkout", lambda: root)
    core.find_exercise("first_question")
    patch.setattr(catalogue, "CHECKS", root / "checks")
    patch.setattr(lesson_recordings, "FOLDER", root / "recordings")


def write(root, text, name="00_sample"):
    path = root / "solutions" / "source" / f"{name}.py"
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def root(tmp_path, monkeypatch):
    use(tmp_path, monkeypatch)
    return tmp_path


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with pytest.MonkeyPatch.context() as patch:
        use(folder, patch)
        write(folder, LESSON)
        broken = write(folder, "# %%\n# BEGIN SOLUTION", "01_half_written")
        build(["0"])
        broken.unlink()
        assert not (
            folder / lesson_notes.PAGE
        ).exists()  # One lesson's build must not replace the notes on all of them.
        write_atomically(
            folder / lesson_notes.PAGE, lesson_notes.notes([read_lesson(folder / "solutions/source/00_sample.py")])
        )
        write_atomically(folder / reference.PAGE, reference.reference())
    return folder


@pytest.fixture
def built(root, built_once):
    return shutil.copytree(built_once, root, dirs_exist_ok=True)


def test_both_editions_are_written(built):
    learner, solved = [(built / f / "00_sample.ipynb").read_text(encoding="utf-8") for f in ("notebooks", "solutions")]
    assert "your code here" in learner and "final_output" not in learner and "output_type" not in learner
    assert "final_output" in solved and "Passed" in solved and '"42\\n"' in solved
    for text in (learner, solved):
        nbformat.validate(json.loads(text))
        assert not re.search("SOLUTION|assert total|model_id|iopub|ipykernel_|Traceback", text)
    cells = json.loads(solved)["cells"]
    assert [cell["execution_count"] for cell in cells if cell["cell_type"] == "code"] == [1, 2, 3, 4, 5]
    assert [cell["metadata"]["slideshow"]["slide_type"] for cell in cells].count("slide") == 2
    assert not list(built.rglob(".course-progress*"))


def test_check_passes_when_fresh_and_fails_on_a_changed_source(built):
    build([], check=True)
    write(built, LESSON.replace(".final_output", ".final_output or ''"))
    with pytest.raises(CourseError, match="^solutions/00_sample.ipynb differs") as error:
        build([], check=True)
    assert "notebooks/" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notebooks/00_sample.ipynb", "{", "is not a readable notebook"),
        ("notebooks/00_sample.ipynb", None, "is missing"),
        ("docs/lesson-notes.md", None, "does not match"),
        ("docs/lesson-notes.md", "# Lesson notes", "does not match"),
        ("docs/reference.md", "# Reference", "does not match"),
        ("notebooks/07_old.ipynb", "{}", "belongs to no lesson"),
        ("recordings/07_old.jsonl", "", "belongs to no lesson"),
        ("checks/lesson_07.py", "", "belongs to no lesson"),
    ],
)
def test_check_finds_damaged_missing_and_orphan_files(built, name, text, message):
    (built / name).unlink() if text is None else (built / name).write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=f"{name} {message}"):
        build([], check=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    # END SOLUTION\n", "", "00_sample.py:15, cell 3: # BEGIN SOLUTION is never closed"),
        ("    # BEGIN SOLUTION\n", "", "cell 3: # END SOLUTION is out of place"),
        ("# BEGIN SOLUTION", "#begin solution", "cell 3: .* is not a marker"),
        ("    # END", "    # STARTER\n    pass\n    # END", "cell 3: .* must be commented out"),
        ("    # END", "    # STARTER\n    # return (\n    # END", "cell 3: line 2 of the starter is not valid"),
        ('"first_question"', '"unheard_of"', 'cell 3: exercise "unheard_of" has no check'),
        (' exercise="first_question"', "", "cell 3: this cell has a solution"),
        (EXERCISE, "", 'lesson_00.py: the check "first_question" has no exercise'),
        (EXERCISE, EXERCISE * 2, "cell 3: two exercises"),
        ("print(total)", "print(lambda: ask)", 'cell 5: this cell uses ask, which exercise "first_question" defines'),
        ('"claim"', '"claims"', 'cell 6: "claims" is not a tag'),
        ("minutes: 5", "minutes: soon", "00_sample.py, header: .* whole number of minutes"),
        ("discussion", "debate", '00_sample.py, header: "debate" is not a note'),
        ("[Run it.]", "Run it.", "00_sample.py, header: .* as in demonstrate"),
        ("# - ask.", "# Ask.", "00_sample.py, cell 1: .* need the aims"),
        ("Second section", "[Next](01_gone.ipynb)", "cell 4: the link to 01_gone.ipynb is broken"),
    ],
)
def test_a_mistake_names_its_place(root, old, new, message):
    write(root, LESSON.replace(old, new))
    with pytest.raises(CourseError, match=message):
        build([])


def test_a_starter_replaces_the_answer_and_ids_survive_an_insertion(root):
    text = LESSON.replace("    # END", "    # STARTER\n    # if agent:\n    #     return 1\n    # END")
    before = edition(read_lesson(write(root, text)), solved=False).cells
    assert before[2].source == "async def ask(agent, question):\n    if agent:\n        return 1"
    after = edition(read_lesson(write(root, text.replace(IMPORTS, IMPORTS * 2))), solved=False).cells
    assert {cell.id for cell in before} < {cell.id for cell in after}


def test_bad_arguments(root):
    write(root, LESSON)
    with pytest.raises(CourseError, match='no lesson "42". Choose from: 00_sample'):
        build(["42"])
    with pytest.raises(CourseError, match="cannot go with"):
        build([], check=True, record=True)


def test_a_run_reports_every_broken_rule_and_writes_nothing(root):
    cells = [
        EXERCISE.replace(".final_output", ""),
        '# %% tags=["claim"]\nassert 1 == 2\n',
        '# %% tags=["raises-exception"]\npass\n',
        "# %%\nimport sys; print('red', file=sys.stderr)\n",
        "# %%\nfrom course_lib import chat, setup\nsetup()\n",
        "# %%\ntry:\n    await Runner.run(Agent('A'), 'never recorded')\nexcept Exception:\n    pass\n",
        "# %%\nchat(Agent('A'), suggestions=['nor was this'])\n",
        "# %%\n1 / 0\n",
        "# %%\nraise KeyError('not reached')\n",
    ]
    write(root, TITLE + IMPORTS + "\n".join(cells))
    with pytest.raises(CourseError) as error:
        build([])
    for part in [
        "cell 3: the solution does not pass",
        "cell 4: a claim does not hold",
        "cell 5: the cell is tagged raises-exception",
        "cell 6: the cell wrote to standard error",
        "cell 8: a request has no recording.*never recorded",
        "cell 9: a request has no recording.*nor was this",
        "cell 10: the cell raised",
    ]:
        assert re.search(part, str(error.value)), str(error.value)
    assert "not reached" not in str(error.value)
    assert not list(root.rglob("*.ipynb"))


def test_a_failed_recording_still_shows_the_outputs(root, capsys):
    (root / "checks" / "lesson_00.py").unlink()
    write(root, TITLE + '# %%\n6 * 7\n\n# %% tags=["claim"]\nassert False\n')
    with pytest.raises(CourseError, match="a claim does not hold"):
        build([], record=True)
    assert "cell 2: 6 * 7\n    42" in capsys.readouterr().out


def test_fresh_lists_changes_and_only_a_full_build_drops_recordings(root, monkeypatch, capsys):
    def save(question, text):
        request, response = {"messages": [{"content": question}]}, {"choices": [{"message": {"content": text}}]}
        return lesson_recordings.save("00_sample", request, response, {}).key

    def execute(lesson, mode, log, report=None):
        if mode == "fresh":
            save("used", "after")
        log.write_text(json.dumps({"key": used, "outcome": "hit"}), encoding="utf-8")
        return edition(lesson, solved=True)

    used, unused = save("used", "before"), save("unused", "whatever")
    embedding = lesson_recordings.save("00_sample", {"input": ["a"]}, {"data": []}, {}).key
    monkeypatch.setattr(building, "execute", execute)
    write(root, LESSON)
    build(["00"], fresh=True)
    assert '"used"\n    was: before\n    now: after' in capsys.readouterr().out
    assert lesson_recordings.index().keys() == {used, unused, embedding}
    shutil.copy(root / "recordings" / "00_sample.jsonl", root / "recordings" / "01_copy.jsonl")
    build([])
    assert "| All | 5 | 1 |" in (root / lesson_notes.PAGE).read_text(encoding="utf-8")
    assert "no lesson uses them: 5." in capsys.readouterr().out
    assert lesson_recordings.index().keys() == {used}
    assert [path.name for path in (root / "recordings").iterdir()] == ["00_sample.jsonl"]


def test_checks_that_cannot_be_read_are_named(root):
    write(root, LESSON)
    (root / "checks" / "lesson_00.py").write_text("def (", encoding="utf-8")
    with pytest.raises(CourseError, match="lesson_00.py cannot be read"):
        build([])


@pytest.mark.parametrize("adapters", [(5, 5), (4, 5)])
def test_the_arms_of_an_experiment_share_one_adapter(root, monkeypatch, adapters):
    made = [
        lesson_recordings.save("00_sample", {"messages": [n]}, {}, {"adapter": it}) for n, it in enumerate(adapters)
    ]
    rows = [{"key": each.key, "outcome": "hit"} for each in made]
    logged = iter([[], rows])
    monkeypatch.setattr(execution, "read_log", lambda log: next(logged, rows))
    monkeypatch.setattr(execution, "kernel", lambda *_, **__: nullcontext(lambda source: []))
    lesson = read_lesson(write(root, TITLE + "# %%\nexperiment = list\nexperiment()\n"))
    with nullcontext() if adapters == (5, 5) else pytest.raises(CourseError, match="adapter 4; .* adapter 5"):
        execution.execute(lesson, "replay", root / "log")
