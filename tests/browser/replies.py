"""Replies that are hard to show, and what any page must make of them: the notebook's chat, and the service's."""

from playwright.sync_api import expect

HEBREW = "Python היא שפת תכנות פופולרית."
DEEP_LIST = "\n".join(f"{'  ' * depth}- level{depth}" for depth in range(10))
HARD = f"""{HEBREW}

- Django היא ספרייה
- מריצים `main()` פעם אחת

> SQL هي لغة قواعد البيانات.

```python
# הערה בעברית
```

これは**「重要」**な点です。**注意：**ここを読んでください。

| Type | Why |
|---|---|
| `str | None` | one<br>two |

The square is \\(x^2\\).

{DEEP_LIST}"""
LONG = "\n\n".join(f"Paragraph {number}." for number in range(60))


def expect_the_hard_reply(reply):
    for block in (reply.locator("p").first, reply.locator("ul"), reply.locator("blockquote")):
        expect(block).to_have_css("direction", "rtl")
    for block in (reply.locator("pre"), reply.locator("li code"), reply.locator("table"), reply.locator("p").last):
        expect(block).to_have_css("direction", "ltr")
    expect(reply.locator("strong")).to_have_text(["「重要」", "注意："])
    assert reply.locator("td").all_inner_texts() == ["str | None", "one\ntwo"]
    expect(reply.locator("p").last).to_have_text("The square is \\(x^2\\).")
    expect(reply.get_by_text("level9")).to_be_visible()
    expect(reply.get_by_text("level9")).to_have_css("direction", "ltr")


def settle(page):
    """Wait until the browser has told the page's scripts of any scrolling or resizing."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def press_enter_in_an_input_method(page, word):
    """Write `word` as an input method does: Enter accepts it."""
    browser = page.context.new_cdp_session(page)
    browser.send("Input.imeSetComposition", {"text": word, "selectionStart": len(word), "selectionEnd": len(word)})
    browser.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    browser.send("Input.insertText", {"text": word})
