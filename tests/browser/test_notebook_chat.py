"""The chat as a learner meets it: in JupyterLab, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

ECHO = """
import asyncio
from course_lib import chat

async def reply(text):
    if text == "wait":
        await asyncio.sleep(600)
    if text == "fail":
        raise ValueError("<i>broken</i>")
    return text

chat(reply, suggestions=["first", "second"])
"""
PRICES = """
from course_lib.display.cards import card

card("Prices", "$5 and $6")
"""
STREAMS = """
import asyncio
from course_lib.patterns.turns import Step, Turn

MARKDOWN = "**Bold** $5 and $6 [link](http://127.0.0.1:9/) ![x](http://127.0.0.1:9/x.png) <i>raw</i>"
MARKDOWN += "\\n\\n```\\na\\n  b\\n```\\n\\n| City |\\n|---|\\n| Tokyo |"

class Streams:
    async def send(self, text, on_text=None):
        if text == "one":
            return Turn("A", MARKDOWN, steps=(Step("tool", "A", "look"),), notes=("2 turns were left out.",))
        if text == "break":
            on_text("Half a reply")
            raise ConnectionError("The stream broke.")
        while text == "go on":
            on_text("word ")
            await asyncio.sleep(0.1)
        await asyncio.sleep(1 if text == "slow" else 0)
        return Turn("A", f"Heard {text}")

    async def reset(self):
        pass

chat(Streams(), suggestions=["one", "two"])
"""
SELECT_FOUR_LETTERS = """row => {
    const text = document.createTreeWalker(row.querySelector(".wu-md"), NodeFilter.SHOW_TEXT).nextNode();
    getSelection().setBaseAndExtent(text, 0, text, 4);
    document.dispatchEvent(new Event("selectionchange"));  // The browser's own could come after the next redraw.
}"""
DIRECTION = "element => getComputedStyle(element).direction"


def test_a_chat_in_daily_use(lab):
    lab.write("scratch", PRICES, ECHO, STREAMS)
    lab.open("scratch")
    lab.run_all()
    typing_stopping_languages_and_escaping(lab.page.locator(".wu-chat").first)
    double_clicks_markdown_and_streams(lab.page.locator(".wu-chat").nth(1))
    assert lab.errors() == []
    expect(lab.page.locator(".wu-card").first).to_contain_text("$5 and $6")  # Not typeset as a formula.


def typing_stopping_languages_and_escaping(chat):
    box, replies = chat.locator("textarea"), chat.locator(".wu-reply .wu-text")
    send = chat.get_by_role("button", name="Send")

    def say(text):
        expect(send).to_be_visible()
        box.press_sequentially(text)
        box.press("Enter")

    expect(chat.locator(".wu-suggestion")).to_have_text("Try: first")
    for text, direction in [("שלום, מה שלומך?", "rtl"), ("東京の天気は？", "ltr"), ("Où est l'hôtel ?", "ltr")]:
        say(text)
        expect(replies.last).to_have_text(text)
        expect(send).to_be_visible()
        assert replies.last.evaluate(DIRECTION) == direction
    expect(chat.locator(".wu-suggestion")).to_be_hidden()

    markup = "<img src=x> <b>bold</b> $5 and $6"
    box.fill(markup)
    send.click()
    expect(replies.last).to_have_text(markup)
    say("fail")
    expect(chat.locator(".wu-error")).to_have_text("ValueError: <i>broken</i>")
    expect(chat.locator(".wu-log").locator("img, b, i, mjx-container")).to_have_count(0)
    expect(box).to_have_value("fail")

    box.clear()
    say("wait")
    expect(chat.locator(".widget-label:visible")).to_have_text(re.compile(r"Waiting for the reply… [1-9]\d* s"))
    chat.get_by_role("button", name="Stop").click()
    expect(chat.locator(".wu-notice")).to_have_text("Stopped.")

    chat.get_by_role("button", name="New conversation").click()
    expect(replies).to_have_count(0)
    expect(chat.locator(".wu-suggestion")).to_be_visible()


def double_clicks_markdown_and_streams(chat):
    box, send, questions = chat.locator("textarea"), chat.get_by_role("button", name="Send"), chat.locator(".wu-user")

    def send_by_double_click(text):
        box.fill(text)
        send.dblclick(delay=60)

    chat.locator(".wu-suggestion").dblclick(delay=60)
    expect(chat.locator(".wu-suggestion")).to_have_text("Try: two")
    reply = chat.locator(".wu-reply").first
    for tag, text in {"strong": "Bold", "td": "Tokyo", "[role=note]": "Note: 2 turns were left out."}.items():
        expect(reply.locator(tag)).to_have_text(text)
    assert reply.locator("pre").inner_text().rstrip() == "a\n  b"
    expect(reply.get_by_role("link", name="link")).to_have_attribute("target", "_blank")
    expect(reply).to_contain_text("$5 and $6")
    expect(reply.locator("img, i, mjx-container")).to_have_count(0)

    reply.locator("summary").click()
    send_by_double_click("slow")
    expect(chat.locator(".wu-reply").last).to_contain_text("Heard slow")
    expect(questions).to_have_text(["one", "slow"])

    box.fill("go on")
    send.click()
    streaming = chat.locator(".wu-reply", has_text="word")
    expect(streaming).to_be_visible()
    for row, selected in ((1, "Bold"), (5, "word")):
        chat.locator(".wu-log > *").nth(row).evaluate(SELECT_FOUR_LETTERS)
        expect(streaming).to_contain_text(f"{streaming.inner_text()} word word word")
        assert chat.evaluate("getSelection().toString()") == selected
    chat.get_by_role("button", name="Stop").dblclick(delay=60)
    unkept = chat.locator(".wu-unkept")
    expect(unkept).to_have_text([re.compile("^go on.*not kept"), re.compile("^word word.*not kept", re.S)])
    expect(box).to_have_value("go on")

    send_by_double_click("break")
    expect(chat.locator(".wu-error")).to_contain_text("The stream broke.")
    expect(unkept.last).to_contain_text("Half a reply")
    expect(send).to_be_enabled()
    expect(questions).to_have_count(4)
    expect(reply.locator(".wu-step-tool")).to_be_visible()
