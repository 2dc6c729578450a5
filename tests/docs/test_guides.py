"""The handouts and the teaching guide stay true of the course."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from course_lib.courses.current import standard_course
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

DOCS = Path(__file__).parents[2] / "docs"
COURSE = standard_course()


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.anyio
async def test_the_cheat_sheet_runs(capsys):
    [source] = re.findall(r"(?s)```python\n(.*?)```", page("cheat-sheet"))
    replies = ["Hello.", "Ada.", "Hello.", '{"response": true}', call("transfer_to_clerk")]
    names = {"__name__": "__main__"}
    with scripted(*replies, call("move_to", city="Oslo"), "Done.", "Once upon a time.") as script:
        await eval(compile(source, "cheat-sheet.md", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    assert "My name is Ada." in str(script.requests[1]) and names["sure"] is True
    assert "city is Oslo" in script.requests[-2]["messages"][0]["content"]
    assert names["variables"].city == "Oslo"
    assert (names["result"].final_output, names["result"].last_agent.name) == ("Done. Anything else?", "Clerk")
    assert capsys.readouterr().out == "Once upon a time."


@pytest.fixture
def bookshop(tmp_path, model):
    """Types lines at the capstone's last program, and gives what it prints. The stand-in obeys `call` lines."""
    ending = COURSE.lesson("15").source.read_text(encoding="utf-8").partition("### With the SDK alone")[2]
    source = re.search(r"(?s)```python\n(.*?)```", re.sub(r"(?m)^# ?", "", ending))[1]
    assert "course_" not in source
    # The stand-in cannot hand off and then call a tool, so the program begins at Orders. It prints what was stored.
    source = source.replace("Runner.run(reception", "Runner.run(orders")
    source += "print([order['status'] for order in ORDERS.values()])"
    source += "\nprint(asyncio.run(SQLiteSession('ada', 'chats.db').get_items()))"
    env = os.environ | {"MODEL_URL": f"http://127.0.0.1:{model.server_port}/v1", "MODEL_KEY": "a", "MODEL_NAME": "b"}

    def run(*lines):
        typed = "".join(f"{line}\n" for line in [*lines, ""])
        return subprocess.check_output([sys.executable, "-c", source], input=typed, cwd=tmp_path, env=env, text=True)

    return run


def test_the_capstones_program_keeps_the_brief_on_the_sdk_alone(bookshop):
    cancel = 'call cancel_order {{"number": {}}}'.format
    said = bookshop('call find_order {"number": 1003}', cancel(1003), cancel(1001), cancel('"1002"'), "n")
    assert said.count("(y/n)") == 1 and "['shipped', 'waiting', 'waiting']" in said
    assert said.count("There is no such order.") == 2 and "Moby" not in said and "Mill Lane" not in said
    said = bookshop(cancel(1002), "y")
    assert "['shipped', 'cancelled', 'waiting']" in said and "Order 1002, Frankenstein, is cancelled." in said
    assert "Order 1001, Middlemarch, is shipped." in said  # From the first run's history.


def test_each_glossary_term_is_set_in_bold_by_its_lesson():
    rows = re.findall(r"(?m)^\| (.+?) \| .+ \| \[\d\d\]\(\.\./notebooks/(\w+)\.ipynb\) \|$", page("glossary"))
    assert len(rows) == page("glossary").count("\n| ") - 1
    assert rows == sorted(rows, key=lambda row: row[0].lower())
    sources = {it.name: it.source.read_text(encoding="utf-8").replace("\n# ", " ").lower() for it in COURSE.lessons}
    assert [term for term, lesson in rows if not re.search(rf"\*\*(95% )?{term.lower()}\*\*", sources[lesson])] == []


def test_the_plans_call_lessons_by_their_titles():
    titles = [lesson.title for lesson in COURSE.lessons]
    named = re.findall(r"\d\d · [^|,]+?(?=,| \|)", page("teaching"))
    assert named and [name for name in named if not any(title.startswith(name) for title in titles)] == []


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    pages = [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]
    links = [
        (path.name, path.parent / target if target else path, anchor)
        for path in pages
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", path.read_text(encoding="utf-8"))
    ]
    assert len(links) > len(pages)
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []
