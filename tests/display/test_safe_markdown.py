import html
import re
from urllib.parse import unquote

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from course_lib.display.safe_markdown import direction_of, draft_html, plain_html, to_html

TABLE = "| Type | Why |\n|---|---|\n"


def shown(page):
    """The text of some HTML, with the addresses that its links lead to."""
    return html.unescape(re.sub(r'<a [^>]*href="([^"]*)">|<[^>]*>', r" \1 ", page))


def inside(tag, page):
    return re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", page, re.S)


def directions(page):
    return re.findall(r'<(\w+)[^>]* dir="(\w+)"', page)


@pytest.mark.parametrize(
    "text",
    [
        *("2*3*4 = 24", "2**3 and 4**2", "(1+2)*(3+4)*5", "a*b*c", "__init__.py", r"\\server\share"),
        *("[1]: https://example.com", "<!-- hidden -->", "<think>hm</think>", "Write &nbsp; or <br> there"),
        *(r"\(x^2\)", r"\[ a *b* \{c\} \]", r"So \(x", r"$\{a\}_*, b_*$", "$$a *b* c$$", "$5 and $6"),
    ],
)
def test_what_only_looks_like_markdown_is_shown_as_written(text):
    assert to_html(text) == f"<p>{html.escape(text, quote=False)}</p>\n"


@pytest.mark.parametrize(("opening", "closing"), [("\\[", "\\]"), ("$$", "$$")])
def test_the_lines_of_a_formula_are_no_list_and_no_heading(opening, closing):
    text = f"So:\n{opening}\na \\\\\n- b\n=\nc\n{closing}\nDone."
    assert shown(to_html(text)).split() == text.split()


def test_emphasis_and_code_around_numbers_still_work():
    assert to_html("**24** `2*3`") == "<p><strong>24</strong> <code>2*3</code></p>\n"


@pytest.mark.parametrize("text", ["<img src=x>", "![a](https://example.com/a.png)", "[a](javascript:alert(1))"])
def test_nothing_is_fetched_or_run(text):
    assert "<img" not in to_html(text) and 'href="javascript' not in to_html(text)


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("これは**「重要」**な点です。**注意：**ここを読んでください。", ["「重要」", "注意："]),
        ("他说**“你好”**就走了，**重点。**Python", ["“你好”", "重点。"]),
        ("**스크립트(script)**는 **50%**입니다", ["스크립트(script)", "50%"]),
        ('ו**"שלום"** לך', ['"שלום"']),
        ("**$5** and **$6**, **5$** and **6$**, **$HOME** and **$PATH**", ["$5", "$6", "5$", "6$", "$HOME", "$PATH"]),
        ("長さ ** 幅 ** 高さ", []),
    ],
)
def test_bold_needs_no_spaces_in_a_script_that_has_none(text, bold):
    assert inside("strong", to_html(text)) == bold


def test_italics_strikes_and_line_breaks_work_in_japanese():
    page = to_html("これは*「斜体」*と~~「取消」~~です\n次の行")
    assert page == "<p>これは<em>「斜体」</em>と<s>「取消」</s>です<br>\n次の行</p>\n"


def test_a_cell_can_hold_a_bar_in_code_and_a_line_break():
    page = to_html(f"{TABLE}| `str | None` | one<br>two<BR />`<br>` |")
    assert inside("td", page) == ["<code>str | None</code>", "one<br>\ntwo<br>\n<code>&lt;br&gt;</code>"]


@pytest.mark.parametrize(
    "block", [f"{TABLE}| a | b | ✓ |", "\n".join(f"{'  ' * depth}- level{depth}" for depth in range(10))]
)
def test_only_the_block_that_does_not_fit_becomes_plain_text(block):
    page = to_html(f"**Before**\n\n{block}\n\n**After**")
    assert page == f"<p><strong>Before</strong></p>\n{plain_html(block)}<p><strong>After</strong></p>\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[the site](https://a.b/ "its title")', "the site (its title)"),
        ("[](https://a.b/)", "https://a.b/"),
        ("```python main.py\nx\n```", "python main.py x"),
    ],
)
def test_what_markdown_keeps_out_of_sight_is_shown(text, words):
    assert re.sub("<[^>]*>", "", to_html(text)).split() == words.split()


def test_a_list_keeps_its_numbers():
    assert re.findall(r'(?:start|value)="(\d+)"', to_html("1990. a\n1991. b\n2005. c")) == ["1990", "2005"]
    assert "value" not in to_html("1. a\n1. b")


MARKS = ["\n", "\n\n", " ", "    ", "|", TABLE, "- ", "1. ", "> ", "> " * 30, "# ", "\n===", "*", "**", "_", "~~", "`"]
MARKS += ["```", "[", "]", "]: ", "![", "](https://a.b/", ' "', '")', ")", "<", ">", "<!--", "-->", "&", ";", "<br>"]
MARKS += ["\\", "\\(", "\\[", "\\]", "$", "$$", "\t", "\r\n"]


@seed(4)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKS) | st.sampled_from(["word", "מילה", "単語"]), max_size=30))
@example([TABLE, "word", "|", "word", "|", "word"])
@example(["> " * 100, "word", "\n\n", "word"])
@example(["*a " * 2000, "word", " a*" * 2000])
def test_no_word_is_lost(pieces):
    text = "".join(pieces)
    for page in (to_html(text), draft_html(text), plain_html(text)):
        words = unquote(shown(page))
        assert all(words.count(word) >= text.count(word) for word in ("word", "מילה", "単語"))


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("Python היא שפת תכנות פופולרית.", "rtl"),
        ("JavaScript هي لغة", "rtl"),
        ("שלום means peace", "ltr"),
        ("שלוםは平和という意味です", "ltr"),
        ("הרץ `pip install my new package` https://a.b/c", "rtl"),
        ("12 + 3", "auto"),
    ],
)
def test_a_text_runs_the_way_of_most_of_its_words(text, direction):
    assert direction_of(text) == direction


def test_each_block_has_its_own_direction_and_code_runs_left_to_right():
    text = "# API של המערכת\n\nAn English line.\n\n- Python היא שפה\n- שנייה `f()`\n- In English.\n\n> SQL هي لغة\n\n"
    text += "| ID | שם מלא |\n|---|---|\n\n```\n# הערה\n```\n\n42"
    assert directions(to_html(text)) == [
        *[("h1", "rtl"), ("p", "ltr"), ("ul", "rtl"), ("code", "ltr"), ("span", "ltr")],
        *[("blockquote", "rtl"), ("p", "rtl"), ("table", "rtl"), ("span", "ltr"), ("pre", "ltr"), ("p", "rtl")],
    ]


def test_each_line_of_plain_text_has_its_own_direction():
    whole, *lines = directions(plain_html("Python היא שפה טובה\nprint(x)"))
    assert (whole, lines) == (("div", "rtl"), [("div", "rtl"), ("div", "ltr")])


@pytest.mark.parametrize(
    ("draft", "whole"),
    [
        ("It is **very co", "It is **very co**"),
        ("It is **cold*", "It is **cold**"),
        ("これは**「重", "これは**「重**"),
        ("これは**", "これは"),
        ("これは**重要**", "これは**重要**"),
        ("Run `pip ins", "Run `pip ins`"),
        ("```\nx = 2 ** 3\n``", "```\nx = 2 ** 3"),
        ("Take:\n-", "Take:"),
        ("2**3 is", "2**3 is"),
        ("2 ** 3 is", "2 ** 3 is"),
        ("Try:\n```py\nx = 2 ** 3", "Try:\n```py\nx = 2 ** 3"),
    ],
)
def test_a_draft_shows_its_open_marks_as_style(draft, whole):
    assert draft_html(draft) == to_html(whole)
