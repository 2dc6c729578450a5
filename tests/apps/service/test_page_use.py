"""The chat page in Chromium: replies in any language, scrolling, typing and focus."""

import openai
import pytest
from agents import Agent, function_tool
from playwright.sync_api import expect

from course_lib.patterns import AgentConversation
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call
from tests.apps.service.clients import REQUEST
from tests.browser.replies import HARD, HEBREW, LONG, expect_the_hard_reply, press_enter_in_an_input_method, settle

pytestmark = pytest.mark.browser


def test_a_hard_reply_is_shown_rightly_while_it_is_written_and_after(chat, visit, writer, page):
    writer.first = writer.reply = HARD
    with visit(writer):
        chat.say(HEBREW)
        for words in (chat.running, chat.kept):
            expect(words).to_have_count(2)
            expect(words.first.get_by_text(HEBREW)).to_have_css("direction", "rtl")
            expect_the_hard_reply(words.last)
            writer.gate.set()


def test_new_messages_come_into_view_and_a_long_reply_opens_at_its_start(chat, visit, writer, page):
    writer.first = writer.reply = LONG
    with visit(writer):
        chat.say("long")
        expect(chat.running.locator("p").first).to_be_in_viewport()
        page.get_by_text("Paragraph 40.").evaluate("line => line.scrollIntoView()")
        settle(page)
        writer.gate.set()
        expect(chat.kept).to_have_count(2)
        expect(page.get_by_text("Paragraph 40.")).to_be_in_viewport()  # A reader is left where they are.

        chat.say("again")
        expect(chat.kept).to_have_count(4)
        expect(page.get_by_text("Paragraph 0.").last).to_be_in_viewport()
        writer.first = writer.reply = "Short."
        chat.say("next")
        expect(chat.kept).to_have_count(6)
        for newest in chat.kept.all()[-2:]:
            expect(newest).to_be_in_viewport()


def test_nothing_typed_is_lost_or_joined(chat, visit, writer, page):
    writer.failure, readings = openai.APIError("Gone", REQUEST, body=None), []
    with visit(writer):
        expect(chat.send).to_be_enabled()
        chat.box.press_sequentially("one")
        page.keyboard.press("Shift+Enter")
        press_enter_in_an_input_method(page, "東京")
        expect(chat.box).to_have_value("one\n東京")
        page.keyboard.type("\nhalf a ")
        writer.gate.set()
        expect(chat.box).to_have_value("one\n東京\nhalf a ")
        expect(chat.send).to_be_enabled()

        writer.failure = None  # After a failure, the page reads the conversation before it sends.
        page.route("**/conversations/*", lambda route: route.fallback() if readings else readings.append(route))
        with page.expect_request("**/conversations/*"):
            page.keyboard.type("word\nand so on")
        settle(page)
        readings[0].fallback()
        expect(chat.kept).to_have_count(2)
        expect(chat.box).to_have_value("and so on")
        page.unroute_all(behavior="ignoreErrors")
    assert writer.asked == ["one\n東京", "one\n東京\nhalf a word"]


def test_focus_goes_to_the_field_at_fault_or_to_the_box(chat, visit, page):
    @function_tool(needs_approval=True)
    def pay(to: str, amount: int) -> str:
        return "Paid."

    def factory(store, id):
        return AgentConversation(Agent(name="Clerk", tools=[pay]), store=store, id=id)

    with scripted(call("pay", to="Ada", amount=5), "Done."), visit(factory):
        chat.say("Pay 5")
        amount, confirm = page.get_by_label("Amount"), chat.button("Confirm")
        page.get_by_label("To", exact=True).fill("Ben")
        for typed, focused in [("lots", amount), ("7", chat.box)]:
            amount.fill(typed)
            expect(confirm).to_be_enabled()
            confirm.press("Enter")
            expect(focused).to_be_focused()
        expect(chat.words.last).to_have_text("Done.")
        expect(chat.box).to_be_focused()
