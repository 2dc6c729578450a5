from course_kit.authoring.lesson_notes import notes
from course_kit.authoring.sources import read_lesson
from course_lib.courses.course import Lesson
from course_lib.courses.current import standard_course

SOURCE = """# ---
# jupyter:
#   course:
#     minutes: 20
#     demonstrate: ["Find <role> and `<task>`."]
#     misconceptions: ["Runner.run remembers. It does not. Ever."]
#     discussion: ["Why?"]
# ---

# %% [markdown]
# # 16 · Pirates
#
# *Can it say arr?*
#
# **You will learn to**
#
# - write an aim that takes
#   two lines;
# - stop.
#
# About 20 minutes.
#
# - Not an aim.

# %% [markdown]
# ### Exercise 1: a pirate
# ```python
# # not a heading
# ```

# %% exercise="make_pirate"
# BEGIN SOLUTION
secret = 1
# END SOLUTION
"""


def test_the_notes_say_what_the_source_says(tmp_path):
    (tmp_path / "lesson.py").write_text(SOURCE, encoding="utf-8")
    page = notes([read_lesson(Lesson("16_pirates", tmp_path, tmp_path))] * 2)
    for part in [
        "| [16 · Pirates](../solutions/16_pirates.ipynb) | 20 | 1 |\n| All | 40 | 2 |",
        "## 16 · Pirates\n\n*Can it say arr?* About 20 minutes.",
        "- write an aim that takes two lines;\n- stop.\n\n",
        "- Exercise 1: a pirate (`make_pirate`)",
        "- Find &lt;role> and `<task>`.",
        "- “Runner.run remembers.” It does not. Ever.",
        "**Discuss**\n\n- Why?",
    ]:
        assert part in page
    assert "secret" not in page and "Not an aim" not in page


def test_a_challenge_is_listed_and_not_counted():
    page = notes([read_lesson(standard_course().lesson("02"))])
    assert "| All | 45 | 3 |" in page and "- Challenge (optional): say what was left out (`mind_the_gap`)" in page
