import pytest

from course_lib.patterns.safe_markdown import to_html


@pytest.mark.parametrize("text", ["2*3*4 = 24", "2**3 and 4**2", "(1+2)*(3+4)*5", "[1]: https://example.com"])
def test_what_only_looks_like_markdown_is_shown_as_written(text):
    assert to_html(text) == f"<p>{text}</p>\n"


def test_emphasis_and_code_around_numbers_still_work():
    assert to_html("**24** `2*3`") == "<p><strong>24</strong> <code>2*3</code></p>\n"


@pytest.mark.parametrize("text", ["<img src=x>", "![a](https://example.com/a.png)", "[a](javascript:alert(1))"])
def test_nothing_is_fetched_or_run(text):
    assert "<img" not in to_html(text) and 'href="javascript' not in to_html(text)
