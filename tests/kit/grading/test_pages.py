"""The class's page, on a phone. No kernel is started."""

import pytest

from tests.kit.grading.samples import BLANK, SOLVED

BROKEN_WORDS = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.mark.browser
def test_the_class_page_fits_a_phone_and_tells_two_of_one_name_apart(graded, page):
    roster = "Name,ID\nAda Lovelace,1001\nAda Lovelace,1002\nMaximiliana Featherstonehaugh,1003\n"
    files = {"1001/a.ipynb": SOLVED, "1002/a.ipynb": BLANK, "1002/02_history (1).ipynb": b"{"}
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content((graded(files, roster=roster).out / "class.html").read_text(encoding="utf-8"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.locator("td:has(a)").all_inner_texts()[:2] == ["Ada Lovelace (1001)", "Ada Lovelace (1002)"]
