"""The chat page in Chromium, when replies are slow, stopped or broken, and the page is reloaded."""

import shutil
import threading
from pathlib import Path
from typing import Literal

import httpx2
import openai
import pytest
from agents import Agent, GuardrailFunctionOutput, function_tool, input_guardrail
from playwright.sync_api import expect

from course_lib.apps import weather
from course_lib.apps.service import BODY_LIMIT, create_app
from course_lib.patterns import AgentConversation, MemoryStore, SqlStore
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call
from tests.apps.service.clients import REQUEST
from tests.apps.service.pages import Writer, opened

pytestmark = pytest.mark.browser

MARKDOWN = """It is **cold**, says [the office](https://example.com/a).

```python
print("<b>")
```

| City | °C |
|---|--:|
| Oslo | 3 |

![map](http://127.0.0.1:9/map.png) <img src=x onerror="alert(1)"> [run](javascript:alert(1))
"""


def test_a_reply_is_safe_markdown_and_the_users_words_are_text(chat, visit, writer, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    writer.reply = MARKDOWN
    writer.gate.set()
    with visit(writer) as site:
        chat.say("**mine** <i>too</i>")
        for _ in ("live", "after a reload"):
            reply = page.locator(".assistant:not(.running)")
            expect(reply.locator("strong")).to_have_text("cold")
            expect(reply.locator("pre code")).to_have_text('print("<b>")')
            expect(reply.get_by_role("cell", name="3")).to_have_css("text-align", "right")
            expect(reply.get_by_role("link")).to_have_text(["the office", "map"])
            expect(reply).to_contain_text('<img src=x onerror="alert(1)">')
            expect(chat.kept.first).to_have_text("**mine** <i>too</i>")
            assert page.locator("b, i, img, .user strong").count() == 0
            page.reload()
    assert all(url.startswith((site.url, "data:")) for url in fetched)


def test_half_written_markdown_shows_as_style(chat, visit, writer):
    """tests/display/test_safe_markdown.py has each kind of open mark."""
    writer.first = "It is **very co"
    with visit(writer):
        chat.say("Hi")
        expect(chat.running.last.locator("strong")).to_have_text("very co")


def test_a_draft_too_long_to_render_is_shown_whole_as_text(chat, visit, writer):
    writer.first = writer.reply = "word " * (BODY_LIMIT // 4) + "**end**"
    with visit(writer):
        chat.say("Hi")
        expect(chat.running.last).to_contain_text("word **end**")
        writer.gate.set()
        expect(chat.kept.locator("strong")).to_have_text("end")


def test_stop_before_any_word_puts_the_message_before_the_next_draft(chat, visit, writer):
    writer.first = ""
    with visit(writer):
        chat.say("first")
        expect(chat.stop).to_be_visible()
        chat.box.fill("second")
        chat.box.press("Enter")
        chat.stop.click()
        expect(chat.box).to_have_value("first\nsecond")
        expect(chat.problem).to_contain_text("not kept")
        expect(chat.words).to_have_count(0)
    assert "second" not in writer.asked


@pytest.mark.parametrize("what_breaks", ["the model", "the service"])
def test_a_broken_stream_keeps_its_words_and_the_message(chat, visit, writer, what_breaks):
    writer.failure = openai.APIError("Gone", REQUEST, body=None)
    with visit(writer) as site:
        chat.say("Count")
        expect(chat.running).to_have_text(["Count", "One two"])
        writer.gate.set() if what_breaks == "the model" else site.stop()
        expect(chat.unkept).to_have_text(["Count", "One two"])
        expect(chat.page.locator(".unkept .note")).to_contain_text("not kept")
        expect(chat.box).to_have_value("Count")
        expect(chat.send).to_be_enabled()


def test_a_reload_shows_the_running_turn_and_then_its_reply(chat, visit, writer, page):
    with visit(writer):
        chat.say("Count")
        expect(chat.running).to_have_text(["Count", "One two"])
        chat.box.fill("a draft")
        for _ in range(2):
            page.reload()
            expect(chat.stop).to_be_enabled()
            expect(chat.running).to_have_text(["Count", "One two"])
            expect(page.get_by_role("timer")).to_be_visible()
            expect(chat.send).to_be_disabled()
            expect(chat.box).to_have_value("a draft")
        writer.gate.set()
        expect(chat.kept).to_have_text(["Count", "One two three."])
        expect(chat.words).to_have_count(2)
        expect(chat.stop).to_be_hidden()
        expect(chat.box).to_have_value("a draft")
    assert writer.asked == ["Count"]


@pytest.mark.parametrize("ending", ["Stop", "a failure"])
def test_a_turn_that_ends_badly_after_a_reload_gives_the_message_back(chat, visit, writer, page, ending):
    writer.failure = openai.APIError("Gone", REQUEST, body=None)
    with visit(writer):
        chat.say("Count")
        expect(chat.running).to_have_text(["Count", "One two"])
        page.reload()
        expect(chat.stop).to_be_enabled()
        chat.stop.click() if ending == "Stop" else writer.gate.set()
        expect(chat.unkept).to_have_text(["Count", "One two"])
        expect(chat.box).to_have_value("Count")
        expect(chat.problem).to_be_visible()


def test_a_turn_on_another_worker_is_shown_as_running_and_saved_once(chat, visit, writer, page):
    store, other = MemoryStore(), Writer(reply="From the other.")
    with visit(writer, store) as site:
        chat.say("Count")
        expect(chat.running).to_have_text(["Count", "One two"])
        site.app = create_app(other, store)
        page.reload()
        expect(chat.running).to_have_text(["Count", "One two"])
        expect(chat.send).to_be_disabled()
        writer.gate.set()
        for _ in ("live", "after a reload"):
            expect(chat.kept).to_have_text(["Count", "One two three."])
            expect(chat.box).to_have_value("")
            page.reload()
    assert other.asked == []


def test_a_message_that_was_saved_unseen_is_not_sent_again(chat, visit, writer, page):
    def lose_the_answer(route):
        tries.append(route.fetch().text())
        route.abort()

    def read_only_after_the_second_try(route):
        route.fallback() if len(tries) > 1 else route.abort()

    tries = []
    writer.gate.set()
    with visit(writer):
        page.route("**/stream", lose_the_answer)
        page.route("**/conversations/*", read_only_after_the_second_try)
        chat.say("Count")
        expect(chat.problem).to_contain_text("connection")
        chat.send.click()
        expect(chat.kept).to_have_text(["Count", "One two three."])
        expect(chat.box).to_have_value("")
        page.unroute_all(behavior="ignoreErrors")
    assert writer.asked == ["Count"]


@pytest.mark.parametrize(("earlier", "is_sent"), [([], True), (["Hello"], True), (["Hello"], False)])
def test_text_written_while_the_service_is_down_survives_a_reload(chat, visit, writer, page, earlier, is_sent):
    text = "Two\nlines, 天気"
    writer.gate.set()
    with visit(writer) as site:
        for each in earlier:
            chat.say(each)
            expect(chat.kept).to_have_count(2)
        expect(chat.send).to_be_enabled()
        site.stop()
        chat.box.fill(text)
        if is_sent:
            chat.send.click()
            expect(chat.problem).to_contain_text("connection")
        with pytest.raises(Exception, match="ERR_CONNECTION_REFUSED"):
            page.reload()
        page.wait_for_url("chrome-error://**")
        site.start()
        page.goto(site.url)
        expect(chat.box).to_have_value(text)
        chat.send.click()
        expect(chat.kept).to_have_count(2 * len(earlier) + 2)
        page.reload()
        expect(chat.kept).to_have_count(2 * len(earlier) + 2)
        expect(chat.box).to_have_value("")
    assert writer.asked == [*earlier, text]


@pytest.mark.parametrize("target", ["Send", "First"])
@pytest.mark.parametrize("is_quick", [True, False])
def test_a_double_click_sends_one_message_and_does_not_stop_it(chat, visit, writer, page, target, is_quick):
    if is_quick:
        writer.gate.set()
    page.clock.install()
    with visit(writer, suggestions=["First", "Second"]):
        expect(chat.send).to_be_enabled()
        chat.box.fill("First" if target == "Send" else "")
        place = chat.button(target).bounding_box()
        page.mouse.move(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)  # So that the clicks are close on any machine.
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            expect(chat.kept if is_quick else chat.running).to_have_count(2)
        page.clock.resume()
        writer.gate.set()
        expect(chat.button("Second")).to_be_enabled()
        expect(chat.words).to_have_text(["First", "One two three."])
    assert writer.asked == ["First"]


def test_a_double_click_does_not_send_again_a_message_that_failed_at_once(chat, visit, writer, page):
    writer.failure = openai.APIError("Gone", REQUEST, body=None)
    writer.gate.set()
    with visit(writer):
        chat.box.fill("Count")
        chat.send.click()
        expect(chat.problem).to_contain_text("not kept")
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        writer.failure = None
        chat.say("Next")
        expect(chat.kept).to_have_text(["Next", "One two three."])
    assert writer.asked == ["Count", "Next"]


@pytest.mark.parametrize("reply", ["Half a rep", ""])
def test_notes_show_beside_the_reply(chat, visit, writer, page, reply):
    writer.reply, writer.notes = reply, ("2 earlier turns were left out.", "The reply was <cut> off.")
    writer.gate.set()
    with visit(writer):
        chat.say("Hi")
        for _ in ("live", "after a reload"):
            expect(page.locator(".assistant .note")).to_have_text(" ".join(writer.notes))
            expect(chat.kept).to_have_text(["Hi", reply] if reply else ["Hi"])
            page.reload()


def test_a_used_up_quota_gets_advice_that_can_help(chat, visit):
    response = httpx2.Response(429, request=REQUEST)
    quota = openai.RateLimitError("sk-secret", response=response, body={"code": "insufficient_quota"})
    with scripted(quota), visit(weather.conversation):
        chat.say("Hi")
        expect(chat.problem).to_contain_text("billing")
        expect(chat.problem).not_to_contain_text("again")
        expect(chat.box).to_have_value("Hi")


def test_tool_lines_stay_after_a_reload_even_those_stored_by_an_earlier_release(chat, visit, page, tmp_path):
    stored = shutil.copy(Path(__file__).parents[2] / "release/0.1.0/conversations.db", tmp_path)
    lines = ['update_username(username: "Frank")', 'transfer_to_weather() → get_weather(city: "London")']
    replies = call("transfer_to_weather"), call("get_weather", city="London"), "Cloudy."
    with scripted(*replies), visit(weather.conversation, SqlStore(f"sqlite:///{stored}")):
        page.evaluate("sessionStorage.conversation = '0123456789abcdef'.repeat(2)")
        page.reload()
        chat.say("London?")
        for _ in ("live", "after a reload"):
            expect(page.locator(".calls")).to_have_text(lines)
            expect(page.locator("article").nth(1)).to_contain_text(lines[0])
            expect(page.locator("article").last).to_contain_text(lines[1])
            page.reload()


def test_half_a_character_breaks_nothing(chat, visit, writer):
    writer.first, writer.reply = "Half \ud83d", "Half \ud83d **done**"
    with visit(writer):
        expect(chat.send).to_be_enabled()
        chat.box.evaluate(r"box => box.value = 'Mine \ud83d'")
        chat.send.click()
        expect(chat.running.locator("p")).to_contain_text("Half")
        writer.gate.set()
        expect(chat.kept.locator("strong")).to_have_text("done")
    assert writer.asked == ["Mine \ufffd"]


def clerk(gate):
    """A factory whose payments wait for approval and then for the gate, and the payments begun and made."""
    begun, paid = threading.Event(), threading.Semaphore(0)

    @function_tool(needs_approval=True)
    async def pay(amount: int) -> str:
        begun.set()
        await opened(gate)
        paid.release()
        return "Paid."

    return lambda store, id: AgentConversation(Agent(name="Clerk", tools=[pay]), store=store, id=id), begun, paid


@pytest.mark.parametrize(("answer", "payments"), [("Confirm", 1), ("Cancel", 0)])
def test_a_pending_call_waits_for_its_button(chat, visit, writer, page, answer, payments):
    factory, begun, _ = clerk(writer.gate)
    writer.gate.set()
    with scripted(call("pay", amount=5), "Done."), visit(factory):
        chat.say("Pay 5")
        expect(page.get_by_role("region", name="Pay").get_by_label("Amount")).to_have_value("5")
        assert not begun.is_set()
        chat.button(answer).dblclick()
        expect(chat.words).to_have_text(["Pay 5", "Done."])
        expect(page.locator(".calls")).to_have_text(["pay(amount: 5)"] * payments)
        expect(chat.problem).to_be_hidden()
    assert begun.is_set() == bool(payments)


def test_stop_neither_loses_nor_repeats_a_confirmed_call(chat, visit, writer, page):
    factory, begun, paid = clerk(writer.gate)
    with scripted(call("pay", amount=5), "Done."), visit(factory):
        chat.say("Pay 5")
        chat.button("Confirm").click()
        expect(chat.stop).to_be_visible()
        assert begun.wait(30)
        page.reload()
        chat.stop.click()
        expect(chat.problem).to_contain_text("may have run")
        expect(chat.send).to_be_enabled()
        expect(chat.button("Confirm")).to_be_hidden()
        writer.gate.set()
        assert paid.acquire(timeout=30) and not paid.acquire(blocking=False)


def test_a_card_can_be_edited_and_keeps_an_edit_that_does_not_fit(chat, visit, page):
    sent, long = [], 2**63 + 1

    @function_tool(needs_approval=True)
    def send_parcel(order: int, grams: int, to: str, speed: Literal["slow", "fast"], gift: bool, note: str | None):
        sent.append((order, grams, to, speed, gift, note))

    def factory(store, id):
        return AgentConversation(Agent(name="Clerk", tools=[send_parcel]), store=store, id=id)

    asked = call("send_parcel", order=long, grams=5, to="<b>Zoë</b>\u202e", speed="slow", gift=False, note="a\r\nb")
    with scripted(asked, "Sent."), visit(factory):
        chat.say("Send it")
        card = page.get_by_role("region", name="Send parcel")
        expect(card.get_by_label("Order")).to_have_value(str(long))
        expect(card.get_by_label("To", exact=True)).to_have_value("<b>Zoë</b>\\u202e")
        card.get_by_label("Grams").fill("lots")
        card.get_by_label("To", exact=True).fill("123")
        card.get_by_label("Speed").select_option(label="fast")
        chat.button("Confirm").click()
        expect(chat.problem).to_contain_text("does not fit (grams:")
        expect(card.get_by_label("Grams")).to_have_value("lots")
        card.get_by_label("Grams").fill("70")
        chat.button("Confirm").click()
        expect(chat.words).to_have_text(["Send it", "Sent."])
    assert sent == [(long, 70, "123", "fast", False, "a\r\nb")]


def test_a_refusal_is_no_fault_and_a_conversation_can_be_deleted(chat, visit, page):
    @input_guardrail
    def no_pins(context, agent, items):
        return GuardrailFunctionOutput(None, "PIN" in items[-1]["content"])

    def factory(store, id):
        return AgentConversation(Agent(name="Clerk", input_guardrails=[no_pins]), store=store, id=id)

    with scripted("Hello."), visit(factory) as site:
        chat.say("My PIN is 1234")
        expect(chat.unkept).to_have_text(["My PIN is 1234", "Sorry, I can't help with that."])
        expect(page.locator(".note")).to_contain_text("not kept")
        expect(chat.problem).to_be_hidden()
        expect(chat.box).to_have_value("")
        chat.say("Hi")
        expect(chat.kept).to_have_text(["Hi", "Hello."])

        address = f"{site.url}conversations/{page.evaluate('sessionStorage.conversation')}"
        page.once("dialog", lambda question: question.accept())
        chat.button("Delete").click()
        expect(chat.problem).to_contain_text("deleted")
        expect(chat.words).to_have_count(0)
        assert page.request.get(address).status == 404
