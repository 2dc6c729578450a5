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
DIRECTION = "element => getComputedStyle(element).direction"


def test_lesson_01_runs_and_chats_by_a_suggestion(lab):
    lab.open("01")
    lab.run_all()
    expect(lab.page.locator(".wu-x .source").first).to_contain_text("recorded")
    assert lab.errors() == []

    chat = lab.page.locator(".wu-chat").first
    suggestion = chat.locator(".wu-suggestion")
    offered = suggestion.inner_text().removeprefix("Try: ")
    suggestion.click()
    expect(chat.locator(".wu-user")).to_have_text(offered)
    expect(chat.locator(".wu-reply small")).to_be_visible()  # A finished reply names its agent.
    expect(chat.locator(".wu-reply .wu-text")).not_to_have_text("(no reply)")
    expect(chat.locator(".wu-error")).to_have_count(0)


def test_typing_stopping_languages_and_escaping(lab):
    lab.write("scratch", PRICES, ECHO)
    lab.open("scratch")
    lab.run_all()
    chat = lab.page.locator(".wu-chat")
    box, replies = chat.locator("input"), chat.locator(".wu-reply .wu-text")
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
    assert lab.errors() == []
    expect(lab.page.locator(".wu-card")).to_contain_text("$5 and $6")  # Not typeset as a formula.
