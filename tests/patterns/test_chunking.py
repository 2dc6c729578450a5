"""Tables, code and lists keep their meaning when `read_passages` cuts them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.patterns import read_passages
from course_lib.patterns.retrieval.chunking import chunks

ROWS = [f"| Part {number} | A thing for the boat, of size {number} | {number * 3} kr |" for number in range(60)]
HEADER = "| Name | What it is | Price |\n|:--|---|--:|"
TABLE = "\n".join([HEADER, *ROWS])


def texts(folder, text, name="notes.md", **options):
    (folder / name).write_bytes(text.encode())
    return [each.text for each in read_passages(folder, **options)]


def under(header, pieces):
    """The lines below the header, which every piece must have."""
    assert len(pieces) > 1 and all(header in each for each in pieces)
    return [line for each in pieces for line in each.partition(header)[2].strip("\n").split("\n")]


@pytest.mark.parametrize("name", ["notes.md", "notes.txt"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("before", ["", "# Prices\n", "Our prices:\n", "Our prices:\n\n", "- Prices\n\n"])
@pytest.mark.parametrize("after", ["", "\n\nAsk for more.", "\n---\nAsk for more."])
@pytest.mark.parametrize(
    "table",
    [TABLE, re.sub(r"(?m)^\| ?| ?\|$", "", TABLE), re.sub("(?m)^", "  ", TABLE), re.sub("(?m)^", "> ", TABLE)],
    ids=["plain", "no outer pipes", "indented", "quoted"],
)
def test_a_table_is_cut_between_rows_under_its_header(tmp_path, table, before, after, line_end, name):
    pieces = texts(tmp_path, (before + table + after).replace("\n", line_end), name)
    names, rule, *rows = table.split("\n")
    found = under(f"{names}\n{rule}", [each for each in pieces if "Part" in each])
    assert [line for line in found if "Part" in line] == rows
    assert max(map(len, pieces)) <= 1000 and "".join(pieces).count("Ask for more.") == bool(after)


def test_an_overlong_row_stays_whole_and_alone(tmp_path):
    rows = [ROWS[0], f"| Rope | {'very ' * 300}long | 9 kr |", ROWS[1]]
    assert texts(tmp_path, "\n".join([HEADER, *rows])) == [f"{HEADER}\n{row}" for row in rows]


def test_each_of_two_tables_keeps_its_own_header(tmp_path):
    other = TABLE.replace("Name", "Tool").replace("Part", "Saw")
    pieces = texts(tmp_path, f"{TABLE}\n\n{other}")
    assert all(("Part" in each, "Saw" in each) == ("Name" in each, "Tool" in each) for each in pieces)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("a.md", "| Name | Price |\n|---|", "| Part {0:02} | {0:02} kr |"),
        ("a.txt", "Name     Price\n-------  -----", "Part {0:02}  {0:02} kr"),
        ("a.rst", "=======  =====\nName     Price\n=======  =====", "Part {0:02}  {0:02} kr"),
        ("a.rst", "+---------+\n| Name    |\n+=========+", "| Part {0:02} |\n| more    |\n+---------+"),
        ("a.md", "<table>\n<tr><th>Name</th></tr>", "<tr>\n<td>Part {0:02}</td>\n</tr>"),
    ],
)
def test_tables_that_are_drawn_in_other_ways(tmp_path, name, header, row):
    rows = [row.format(number) for number in range(60)]
    pieces = texts(tmp_path, "\n".join([header, *rows]), name, size=200)
    assert "\n".join(under(header, pieces)) == "\n".join(rows)
    assert all(any(each in piece for piece in pieces) for each in rows)


@pytest.mark.parametrize("fence", ["```", "~~~~"])
@pytest.mark.parametrize("code", [TABLE, "\n".join(f"def f{n}():\n\treturn  {n}" for n in range(99))], ids=len)
def test_long_code_is_cut_between_lines_and_each_piece_is_fenced(tmp_path, fence, code):
    pieces = texts(tmp_path, f"{fence}text\n{code}\n{fence}")
    bodies = [re.fullmatch(f"(?s){fence}text\n(.*)\n{fence}", each)[1] for each in pieces]
    assert len(pieces) > 1 and "\n".join(bodies) == code and max(map(len, pieces)) <= 1000


@pytest.mark.parametrize("block", ["```\na = 1\n\n\nb = 2\n```", "- Mix it.\n\n  Then bake.", "    a = 1\n\n    b = 2"])
def test_a_block_that_fits_in_a_passage_is_not_cut(tmp_path, block):
    assert texts(tmp_path, f"Some words first.\n\n{block}", size=32) == ["Some words first.", block]


def test_a_list_is_cut_between_items(tmp_path):
    items = [f"{number}. Never open valve {number}\n   unless the pump is off." for number in range(1, 60)]
    pieces = texts(tmp_path, "\n".join(items))
    assert "\n".join(pieces) == "\n".join(items) and all(each.endswith("is off.") for each in pieces)


def test_the_parts_of_a_long_item_stay_under_its_first_line(tmp_path):
    parts = [f"  - food number {number}" for number in range(99)]
    assert under("- Never feed them:", texts(tmp_path, "\n".join(["- Never feed them:", *parts]))) == parts


STARTS = ["", "", "- ", "  - ", "1. ", "> ", "    ", "```", "|---|---|", "| a | ", "+---+", "[a]: ", "<table>", "<tr>"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(STARTS), st.integers(0, 4)), max_size=25), st.integers(30, 120))
def test_no_word_is_lost_or_put_out_of_order(lines, size):
    text = "\n".join(start + " ".join(f"w{n}x{m}" for m in range(words)) for n, (start, words) in enumerate(lines))
    found = re.findall(r"w\d+x\d", "\n".join(chunks(text, size)))
    assert list(dict.fromkeys(found)) == re.findall(r"w\d+x\d", text)
