"""Which notebooks are run, how often, and beside what. No kernel is started."""

import threading
import time
from dataclasses import replace

import pytest

from course_kit.grading.marker import runs
from course_kit.grading.marker.marks import ExerciseResult, NotebookResult, Verdict
from tests.kit.grading.samples import SOLVED, edited, table

SLOW = edited(SOLVED, "keep_history", "slow = True")
FILES = {"ada_1_11_a.ipynb": SLOW} | {f"s{n}_{n}_{n}0_a.ipynb": SOLVED for n in range(2, 7)}
CANVAS = "Student,ID,SIS Login ID,Section\n    Points Possible,,,\nAda,1,ada,A\n"
CANVAS += "".join(f"S{n},{n},s{n},A\n" for n in range(2, 7))


@pytest.fixture
def slow_runs(graded, monkeypatch):
    """Makes the slow notebook run out of time so many `times`. Gives how many others ran beside it, for each run."""

    def arrange(times, busy=False):
        mark, running, beside = runs.mark, set(), []

        def timed(cells, assignment, limits):
            running.add(threading.get_ident())
            is_slow = any(cell.source == "slow = True" for cell in cells)
            time.sleep(0.01 if is_slow else 0.05)
            if is_slow:
                beside.append(len(running) - 1)
            running.remove(threading.get_ident())
            marked = mark(cells, assignment, limits)
            return replace(NotebookResult(), cut_short=True) if is_slow and len(beside) <= times else marked

        monkeypatch.setattr(runs, "mark", timed)
        monkeypatch.setattr(runs, "is_busy", lambda: busy)
        return beside

    return arrange


def imported(result):
    return {row["ID"]: row["Lesson 02"] for row in table(result.out / "canvas-import.csv")}


def test_a_mark_that_was_cut_short_is_retried_alone_before_it_is_used(graded, slow_runs):
    beside = slow_runs(times=1)
    result = graded(FILES, "--jobs", "3", roster=CANVAS)
    assert beside[1:] == [0] and imported(result)["1"] == "3"
    assert "Run again alone, because time ran out: 1 notebook." in result.said and not result.book["Ada"]["note"]


def test_a_notebook_that_is_too_slow_on_a_quiet_computer_keeps_its_low_mark(graded, slow_runs):
    beside = slow_runs(times=2)
    result = graded(FILES, roster=CANVAS)
    assert len(beside) == 2 and imported(result)["1"] == "0" and "Time ran out for Ada, even alone" in result.said


def test_a_mark_cut_short_while_other_programs_are_busy_is_not_imported(graded, slow_runs):
    slow_runs(times=2, busy=True)
    result = graded(FILES, roster=CANVAS)
    assert "1" not in imported(result) and "Ada (time ran out while this computer was busy" in result.said


@pytest.mark.parametrize(("used", "busy"), [([100, 100], True), ([100, 5], False), ([55, 55], False)])
def test_a_computer_is_busy_when_less_than_half_a_core_is_free(monkeypatch, used, busy):
    monkeypatch.setattr(runs, "_own_cores", lambda: {0, 1})
    monkeypatch.setattr(runs.psutil, "cpu_percent", lambda **options: used)
    assert runs.is_busy() is busy


def test_a_groups_notebook_is_run_for_the_group_and_not_for_each_member(graded, slow_runs):
    beside, roster = slow_runs(times=1), "Name,Group\nAda,Team 1\nBob,Team 1\nCy,Team 2\n"
    files = {"Team 1/a.ipynb": SLOW, "Team 2/a.ipynb": SOLVED}
    assert "would run 2 notebooks" in graded(files, "--dry-run", roster=roster).said
    assert graded(files, roster=roster).totals == {"Ada": 3, "Bob": 3, "Cy": 3} and len(beside) == 2


@pytest.mark.parametrize("mark", ["", "2"])
@pytest.mark.parametrize("file", ["ada_1_link.html", "ada_1_11_work.rar", "ada_1_11_work.zip"])
def test_work_that_could_not_be_graded_gets_no_mark_and_is_listed(graded, file, mark):
    roster = f"Student,ID,SIS Login ID,Section,Lesson 02 (7)\nPoints Possible,,,,3\nAda,1,ada,A,{mark}\nBob,2,bob,A,\n"
    result = graded({file: b"", "bob_2_22_a.ipynb": SOLVED}, roster=roster)
    assert [row["ID"] for row in table(result.out / "canvas-import.csv")] == ["2"]
    assert "nothing could be graded: Ada." in result.said and "no new mark for Ada (nothing that" in result.said


def test_a_fault_in_a_check_puts_no_low_mark_in_the_import(graded, monkeypatch):
    broken = ExerciseResult(Verdict.crashed, "NameError: isclose\nMore.", "broken_check")
    monkeypatch.setattr(runs, "mark", lambda *arguments: NotebookResult({"keep_history": broken}))
    result = graded(FILES, roster=CANVAS)
    assert "The check of keep_history has a fault: NameError: isclose." in result.said
    assert not (result.out / "canvas-import.csv").exists()
