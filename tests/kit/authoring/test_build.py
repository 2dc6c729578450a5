"""The build, on a small course made here. Only the tests that need a kernel start one."""

import json
import re
import shutil
from contextlib import nullcontext

import nbformat
import pytest

from course_kit.authoring import build as building
from course_kit.authoring import execution, recording
from course_kit.authoring.build import build, ensure_built
from course_kit.authoring.lesson_notebooks import edition
from course_kit.authoring.sources import read_lesson
from course_lib.courses.current import standard_course
from course_lib.courses.reading import read_course
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.recordings import lesson_recordings

TITLE = """# ---
# jupyter:
#   course: {minutes: 5, demonstrate: [Run it.], misconceptions: [It knows. No.], discussion: ["Why?"]}
# ---

# %% [markdown]
# # Sample
# **You will learn to**
# - ask.

"""
IMPORTS = "# %%\nfrom agents import Agent, Runner\nfrom course_lib import check, setup\nsetup()\n"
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
CHECKS = """from agents import Agent
from course_lib import scripted
from course_lib.exercises import attempted, exercise, expect

@exercise("first_question", defines="ask", hints=["My own hint."])
async def first_question(ask):
    with scripted("Hello"):
        expect(attempted(await ask(Agent("A"), "Hi")) == "Hello", "That is not the reply.")
"""
TOML = 'title = "Samples"\n[[lessons]]\nuse = "lessons/sample"\n'


def write(root, text=LESSON, toml=TOML, **others):
    """A course of one lesson, whose exercise has the name of a standard one. `others` are more of its files."""
    for name, content in ({"lesson": text, "checks": CHECKS} | others).items():
        write_atomically(root / "lessons" / "sample" / f"{name}.py", content)
    write_atomically(root / "course.toml", toml)
    return read_course(root)


@pytest.fixture
def root(tmp_path):
    return tmp_path


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    build(write(folder := tmp_path_factory.mktemp("built")))
    return folder


@pytest.fixture
def built(root, built_once):
    return shutil.copytree(built_once, root, dirs_exist_ok=True)


def test_both_editions_are_written(built):
    learner, solved = [(built / f / "sample.ipynb").read_text(encoding="utf-8") for f in ("notebooks", "solutions")]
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
    build(read_course(built), check=True)
    with pytest.raises(CourseError, match="^solutions/sample.ipynb differs") as error:
        build(write(built, LESSON.replace(".final_output", ".final_output or ''")), check=True)
    assert "notebooks/" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notebooks/sample.ipynb", "{", "is not a readable notebook"),
        ("notebooks/sample.ipynb", None, "is missing"),
        ("docs/lesson-notes.md", None, "does not match"),
        ("docs/lesson-notes.md", "# Lesson notes", "does not match"),
        ("notebooks/07_old.ipynb", "{}", "belongs to no lesson"),
    ],
)
def test_check_finds_damaged_missing_and_orphan_files(built, name, text, message):
    (built / name).unlink() if text is None else (built / name).write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=f"{name} {message}"):
        build(read_course(built), check=True)


QUESTION = '# %% [markdown] question="why"\n# Why?\n# BEGIN SOLUTION\n# Because.\n# END SOLUTION\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    # END SOLUTION\n", "", "17: # BEGIN SOLUTION is never closed"),
        ("    # BEGIN SOLUTION\n", "", "18: # END SOLUTION is out of place"),
        ("# BEGIN SOLUTION", "#begin solution", "17: .* is not a marker"),
        ("    # END", "    # STARTER\n    pass\n    # END", "20: .* must be commented out"),
        ("    # END", "    # STARTER\n    # return (((\n    # END", "20: the starter is not valid"),
        ("6 * 7", "6 * * 7", "26: the code is not valid"),
        ('"first_question"', '"unheard_of"', '15: exercise "unheard_of" has no check'),
        (' exercise="first_question"', "", "15: this cell has a solution"),
        (EXERCISE, EXERCISE * 2, "15: two exercises"),
        ("print(total)", "print(lambda: ask)", '27: this cell uses ask, which exercise "first_question" defines'),
        ('"claim"', '"claims"', '30: "claims" is not a tag'),
        ("# # Sample", "# Sample", "6: a lesson opens with"),
        ("minutes: 5", "minutes: soon", "3: give a whole number of minutes"),
        ("minutes: 5", "minutes: [5", "3: this is not a jupytext"),
        ("minutes: 5", 'builds_on: ["55"]', '3: There is no lesson "55"'),
        ("discussion", "debate", '3: "debate" is not a note'),
        ("[Run it.]", "Run it.", "3: .* as in demonstrate"),
        ("Second section", "[Next](01_gone.ipynb)", "22: the link to 01_gone.ipynb is broken"),
        ("Second section", "![A map](map.png)", "22: map.png is not a PNG file"),
        (REST, QUESTION.replace(' question="why"', ""), "21: this is a question"),
        (REST, "# %% [markdown]\n# <!-- BEGIN SOLUTION -->\n# Because.", "21: this is a question"),
        (REST, QUESTION.replace("BEGIN", "DÉBUT").replace("END", "FIN"), "23: this is not a marker"),
        (REST, QUESTION.replace("# %% [", "#%%["), "21: a cell begins"),
        ("# ---\n# jupyter", "# Mine.\n# ---\n# jupyter", "1: above the first"),
        ("# jupyter:\n#   course", "# course", "1: above the first"),
        (REST, QUESTION.replace("question=", "qestion="), '21: after "# %%" may come only'),
        (REST, QUESTION.replace('"why"', '"why" points="two"'), "21: points must be a number"),
        (REST, QUESTION.replace("# END SOLUTION\n", ""), "23: a model answer goes at the end"),
        (REST, f"{QUESTION}\n{QUESTION}", '27: another question or exercise is called "why"'),
    ],
)
def test_a_mistake_in_a_lesson_names_its_line(root, old, new, message):
    with pytest.raises(CourseError, match=f"lessons/sample/lesson.py:{message}"):
        build(write(root, LESSON.replace(old, new)))
    assert not list(root.rglob("*.ipynb"))


HIDDEN = 'from course_lib.exercises import expect, hidden_case\n@hidden_case("first_question")\ndef more(ask):\n    {}'


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"text": LESSON.encode() + b"# \xe9"}, "lesson.py:35: this line is not UTF-8"),
        ({"text": LESSON.replace(EXERCISE, "")}, 'checks.py:5: the check "first_question" has no exercise'),
        ({"checks": "\ndef ("}, "checks.py:2: the checks cannot be read"),
        ({"checks": CHECKS.replace("hints=", "points=TWO, hints=")}, "checks.py:5: .* as a literal"),
        ({"checks": CHECKS.replace("import scripted", "import unheard_of")}, "checks.py:2: .* ImportError"),
        ({"hidden": HIDDEN.format("pass").replace("first_", "frist_")}, 'hidden.py:2: sample has no exercise "frist_'),
        ({"checks": CHECKS + HIDDEN.format("pass")}, "checks.py:10: learners get this file"),
        ({"hidden_cases": HIDDEN.format("pass")}, "hidden_cases.py:1: grading would not read"),
        ({"hidden": CHECKS}, "hidden.py:5: .* not with @exercise"),
        ({"toml": f"{TOML}points = {{ asks = 2 }}"}, 'course.toml:4: sample has no exercise "asks"'),
        ({"toml": f'{TOML}[guides]\nHelp = ["lesson-notes"]'}, "course.toml:5: .* never published"),
        ({"toml": f'{TOML}[guides]\nHelp = ["syllabus"]'}, "course.toml:5: there is no docs/syllabus.md"),
        ({"toml": 'title = "Empty"'}, "course.toml:1: the course has no lesson"),
        (
            {"text": LESSON.replace("setup()", ""), "toml": f'{TOML}[[lessons]]\nuse = "00"'},
            "lesson.py:15: 00_start_here has an exercise .* Call setup",
        ),
    ],
)
def test_a_mistake_in_another_file_names_its_line(root, files, message):
    with pytest.raises(CourseError, match=message):
        build(write(root, **files))


def test_hidden_cases_in_a_misnamed_folder_are_not_passed_over(built):
    write_atomically(built / "lessons" / "02" / "hidden.py", HIDDEN.format("pass"))
    with pytest.raises(CourseError, match="these cases belong to no lesson"):
        ensure_built(read_course(built), [])


def test_the_build_tests_the_checks(root):
    answers = {
        "right": ["async def ask(agent, question): return 'Goodbye'"],
        "wrong": [("async def ask(agent, question): return 'Goodbye'", "other words")],
    }
    lesson = TITLE + IMPORTS + EXERCISE.replace("    # END", "    # STARTER\n    # return 'Hello'\n    # END")
    hidden = HIDDEN.format('expect("Runner" not in ask.__code__.co_names, "It uses the runner.")')
    with pytest.raises(CourseError) as error:
        build(write(root, lesson, hidden=hidden, answers=f"ANSWERS = { ({'first_question': answers}) }"))
    for part in [
        'lesson.py:15: the starter of "first_question" passes',
        "hidden.py:2: the solution .* fails a hidden case: more: It uses the runner",
        "answers.py:1: this right answer does not pass",
        'answers.py:1: the message lacks "other words"',
    ]:
        assert re.search(part, str(error.value)), str(error.value)


def test_the_guides_hidden_case_fits_and_one_that_our_solution_fails_is_only_a_warning(root, capsys):
    guide = (standard_course().folder / "docs" / "grading.md").read_text(encoding="utf-8")
    cases = re.search(r"(?s)## Hidden cases.*?```python\n(.*?)```", guide)[1]
    cases += '@hidden_case("write_a_past")\ndef harder(story):\n    expect(False, "No.")'
    write_atomically(root / "lessons" / "02_history" / "hidden.py", cases)
    build(write(root, toml='title = "Borrowed"\n[[lessons]]\nuse = "02"'))
    assert re.findall(r'Warning: .* solution of "(\w+)" fails', capsys.readouterr().out) == ["write_a_past"]


def test_borrowed_lessons_get_warnings_and_lose_their_links_to_others(root, capsys):
    def toml(*numbers):
        return 'title = "Borrowed"\n' + "".join(f'[[lessons]]\nuse = "{number}"\n' for number in numbers)

    build(write(root, toml=toml("03", "02", "05")))
    assert re.findall(r"(?m)course.toml:(.*)$", capsys.readouterr().out) == [
        "2: 03_sessions builds on 02_history, which comes later.",
        "4: 02_history builds on 01_no_memory, which is missing.",
        "6: 05_tools builds on 04_functions, which is missing.",
    ]
    texts = "".join(path.read_text(encoding="utf-8") for path in root.rglob("*.ipynb"))
    assert set(re.findall(r"\]\((\w+)\.ipynb", texts)) == {"03_sessions"} and "04 · An agent is a function" in texts
    shutil.copy(root / "notebooks" / "05_tools.ipynb", root / "notebooks" / "my copy.ipynb")
    build(write(root, toml=toml("02")))
    assert sorted(path.stem for path in root.glob("notebooks/*")) == ["02_history", "my copy"]


def test_a_command_first_builds_what_a_new_edition_has_outdated(root):
    course = write(root, toml='title = "Borrowed"\n[[lessons]]\nuse = "00"')
    notebook = course.lesson("00").notebook
    ensure_built(course, course.lessons)
    today = notebook.read_bytes()
    notebook.write_bytes(today.replace(b"capital of Japan", b"capital of Peru"))
    ensure_built(course, course.lessons)
    assert notebook.read_bytes() == today


def test_a_starter_replaces_the_answer_and_ids_survive_an_insertion(root):
    def cells(text):
        return edition(read_lesson(write(root, text).lessons[0]), solved=False).cells

    text = LESSON.replace("    # END", "    # STARTER\n    # if agent:\n    #     return 1\n    # END")
    before = cells(text)
    assert before[2].source == "async def ask(agent, question):\n    if agent:\n        return 1"
    assert {cell.id for cell in before} < {cell.id for cell in cells(text.replace(IMPORTS, IMPORTS * 2))}
    assert cells(text.replace("\n", "\r\n").encode("utf-16")) == before


@pytest.mark.parametrize(
    ("written", "built"),
    [
        ("setup()  # First (always).", 'setup(lesson="sample")  # First (always).'),
        ('setup(api="chat")', 'setup(api="chat", lesson="sample")'),
    ],
)
def test_an_own_lesson_names_itself_to_setup(root, written, built):
    source = read_lesson(write(root, LESSON.replace("setup()", written)).lessons[0])
    assert source.cells[1].starter.endswith(built)


def test_a_figure_travels_in_the_notebook(root):
    lesson = write(root, LESSON.replace("Second section", "![A map](art/map.png)")).lessons[0]
    write_atomically(lesson.folder / "art" / "map.png", b"\x89PNG")
    cell = edition(read_lesson(lesson), solved=False).cells[4]
    assert cell.source.endswith("](attachment:map.png)") and cell.attachments == {"map.png": {"image/png": "iVBORw=="}}


def test_bad_arguments(root):
    with pytest.raises(CourseError, match='no lesson "42". Choose from: sample'):
        build(write(root), ["42"])
    with pytest.raises(CourseError, match="cannot go with"):
        build(write(root), check=True, record=True)


def test_a_run_reports_every_broken_rule_and_writes_nothing(root):
    cells = [
        EXERCISE.replace(".final_output", ""),
        '# %% tags=["claim"]\nassert 1 == 2\n',
        '# %% tags=["raises-exception"]\npass\n',
        "# %%\nimport sys; print('red', file=sys.stderr)\n",
        "# %%\ntry:\n    await Runner.run(Agent('A'), 'never recorded')\nexcept Exception:\n    pass\n",
        "# %%\nfrom course_lib import chat\nchat(Agent('A'), suggestions=['nor was this'])\n",
        "# %%\n1 / 0\n",
        "# %%\nraise KeyError('not reached')\n",
    ]
    with pytest.raises(CourseError) as error:
        build(write(root, TITLE + IMPORTS + "\n".join(cells), f'{TOML}[[lessons]]\nuse = "01"'))
    for part in [
        "py:15: the solution does not pass",
        "py:22: a claim does not hold",
        "py:25: the cell is tagged raises-exception",
        "py:28: the cell wrote to standard error",
        "py:31: a request has no recording.*never recorded",
        "py:37: a request has no recording.*nor was this",
        "py:41: the cell raised",
    ]:
        assert re.search(part, str(error.value)), str(error.value)
    assert "not reached" not in str(error.value)
    assert not list(root.rglob("*.ipynb"))


def test_a_failed_recording_still_shows_the_outputs(root, capsys):
    with pytest.raises(CourseError, match="a claim does not hold"):
        build(write(root, TITLE + '# %%\n6 * 7\n\n# %% tags=["claim"]\nassert False\n', checks=""), record=True)
    assert "lesson.py:11: 6 * 7\n    42" in capsys.readouterr().out


def test_fresh_lists_changes_and_only_a_full_build_drops_recordings(root, monkeypatch, capsys):
    course = write(root, TITLE, checks="")
    path = course.lessons[0].recordings

    def save(question, text):
        request, response = {"messages": [{"content": question}]}, {"choices": [{"message": {"content": text}}]}
        return lesson_recordings.save(path, request, response, {}).key

    def execute(source, mode, log, **_):
        if mode == "fresh":
            save("used", "after")
        rows = [json.dumps({"key": key, "outcome": "hit"}) for key in (used, borrowed.key)]
        log.write_text("\n".join(rows), encoding="utf-8")
        return edition(source, solved=True)

    used, unused = save("used", "before"), save("unused", "whatever")
    borrowed = lesson_recordings.read_file(standard_course().lesson("00").recordings)[0]
    monkeypatch.setattr(building, "execute", execute)
    monkeypatch.setattr(recording, "execute", execute)
    build(course, ["sample"], fresh=True)
    assert '"used"\n    was: before\n    now: after' in capsys.readouterr().out
    assert [each.key for each in lesson_recordings.read_file(path)] == [used, unused, borrowed.key]
    assert not (root / "docs").exists()  # One lesson's build must not replace the notes on all of them.
    build(course)
    assert "| All | 5 | 0 |" in (root / "docs" / "lesson-notes.md").read_text(encoding="utf-8")
    assert "no lesson uses them: 1." in capsys.readouterr().out
    assert lesson_recordings.read_file(path)[1:] == [borrowed]


@pytest.mark.parametrize("adapters", [(5, 5), (4, 5)])
def test_the_arms_of_an_experiment_share_one_adapter(root, monkeypatch, adapters):
    (lesson,) = write(root, TITLE + "# %%\nsetup()\nexperiment()\n").lessons
    made = [
        lesson_recordings.save(lesson.recordings, {"messages": [n]}, {}, {"adapter": it})
        for n, it in enumerate(adapters)
    ]
    rows = [{"key": each.key, "outcome": "hit"} for each in made]
    logged = iter([[], rows])
    monkeypatch.setattr(execution, "read_log", lambda log: next(logged, rows))
    monkeypatch.setattr(execution, "kernel", lambda *_, **__: nullcontext(lambda source: []))
    with nullcontext() if adapters == (5, 5) else pytest.raises(CourseError, match="adapter 4; .* adapter 5"):
        execution.execute(read_lesson(lesson), "replay", root / "log")
