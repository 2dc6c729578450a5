"""The chat page in Chromium: two tabs on one conversation, cards that go wrong, and signing in and out."""

import pytest
from agents import Agent, function_tool
from fastapi import Cookie, Depends, HTTPException
from fastapi.security import HTTPBearer
from playwright.sync_api import expect

from course_lib.apps import ledger, weather
from course_lib.patterns import AgentConversation
from course_lib.testing import call, scripted
from tests.apps.service.clients import DOWN
from tests.apps.service.pages import Chat

pytestmark = pytest.mark.browser
PAY = call("pay", amount=5)


def new_tab(chat, same_conversation=True):
    tab = chat.page.context.new_page()
    tab.goto(chat.page.url)
    if same_conversation:
        tab.evaluate("id => sessionStorage.conversation = id", chat.page.evaluate("sessionStorage.conversation"))
        tab.reload()
    return Chat(tab)


def clerk(paid):
    @function_tool(needs_approval=True)
    def pay(amount: int, gift: bool = False) -> str:
        paid.append((amount, gift))
        return "Paid."

    return lambda store, id: AgentConversation(Agent(name="Clerk", tools=[pay]), store=store, id=id)


def test_a_message_that_fails_comes_back_though_another_tab_has_sent_the_same_words(chat, visit):
    with scripted("Hello.", "One.", "Two.", DOWN, "Three."), visit(clerk([])):
        chat.say("Hi")
        expect(chat.kept).to_have_count(2)
        other = new_tab(chat)
        expect(other.kept).to_have_count(2)
        for text in ("yes", "more"):
            chat.say(text)
        expect(chat.kept).to_have_count(6)
        other.say("yes")
        expect(other.kept).to_have_count(6)
        expect(other.problem).to_contain_text("not kept")
        expect(other.box).to_have_value("yes")
        other.send.click()
        expect(other.kept).to_have_text(["Hi", "Hello.", "yes", "One.", "more", "Two.", "yes", "Three."])


@pytest.mark.parametrize("who_stops", ["the sender", "the other tab"])
def test_after_busy_and_stop_each_tab_has_only_its_own_words(chat, visit, writer, who_stops):
    writer.gate.set()
    with visit(writer):
        chat.say("Hi")
        expect(chat.kept).to_have_count(2)
        other = new_tab(chat)
        expect(other.kept).to_have_count(2)
        writer.gate.clear()
        chat.say("from A")
        expect(chat.running).to_have_text(["from A", "One two"])
        other.say("from B")
        expect(other.problem).to_contain_text("busy")
        expect(other.running).to_have_text(["from A", "One two"])
        (chat if who_stops == "the sender" else other).stop.click()
        for tab, words in ((chat, "from A"), (other, "from B")):
            expect(tab.send).to_be_enabled()
            expect(tab.box).to_have_value(words)
        expect(chat.problem).to_contain_text("not kept")
        writer.gate.set()
        for tab, count in ((chat, 4), (other, 6)):
            tab.send.click()
            expect(tab.kept).to_have_count(count)
        expect(other.page.locator(".user:not(.unkept)")).to_have_text(["Hi", "from A", "from B"])


@pytest.mark.parametrize(
    ("how", "line"), [("Cancel", "was cancelled"), ("Confirm", "was carried out"), ("yes", "not carried out")]
)
def test_confirm_on_a_card_that_another_tab_has_closed_is_refused_in_sight(chat, visit, how, line):
    paid = []
    with scripted(PAY, "Fine."), visit(clerk(paid)):
        chat.say("Pay")
        expect(chat.button("Confirm")).to_be_enabled()
        other = new_tab(chat)
        expect(other.button("Confirm")).to_be_enabled()
        chat.say(how) if how == "yes" else chat.button(how).click()
        expect(chat.kept.last).to_have_text("Fine.")
        other.button("Confirm").click()
        expect(other.button("Confirm")).to_be_hidden()
        expect(other.page.locator(".outcome")).to_contain_text(line)
        expect(other.problem).to_contain_text("no longer waiting")
        chat.page.reload()
        expect(chat.page.locator(".outcome")).to_contain_text(line)
    assert len(paid) == (how == "Confirm")


def test_a_cards_edits_survive_a_reload_and_do_not_pass_to_the_next_card(chat, visit, page):
    paid, asked = [], call("pay", amount=5, gift=False)
    with scripted(asked, asked), visit(clerk(paid)):
        chat.say("Pay")
        page.get_by_label("Amount").fill("70")
        page.get_by_label("Gift").select_option(label="true")
        page.reload()
        expect(page.get_by_label("Amount")).to_have_value("70")
        chat.button("Confirm").click()
        expect(page.locator(".outcome")).to_have_text("pay was carried out (amount: 70, gift: true).")
        expect(page.get_by_label("Amount")).to_have_value("5")
    assert paid == [(70, True)]


def test_cancel_works_while_the_model_is_down(chat, visit, page):
    with scripted(PAY, DOWN), visit(clerk([])):
        chat.say("Pay")
        chat.button("Cancel").click()
        expect(page.locator(".outcome")).to_contain_text("was cancelled")
        expect(chat.button("Confirm")).to_be_hidden()


DESK = """
import time
from dataclasses import dataclass
from pathlib import Path

from agents import Agent, RunContextWrapper, function_tool

@dataclass
class Desk:
    api_key: str = "not-for-the-browser"

@function_tool(needs_approval=True)
def pay(wrapper: RunContextWrapper[Desk]) -> str:
    Path("begun").write_text(wrapper.context.api_key)
    time.sleep(600)

agent = Agent(name="Desk", tools=[pay])
"""


def test_a_service_that_is_killed_during_a_confirmed_call_says_that_it_may_have_run(chat, serve, page, tmp_path):
    (tmp_path / "desk.py").write_text(DESK)
    with serve(target="desk:agent", folder=tmp_path) as service:
        page.goto(service.url)
        chat.say("call pay {}")
        chat.button("Confirm").click()
        while not (tmp_path / "begun").exists():
            page.wait_for_timeout(20)
    expect(chat.problem).to_contain_text("may have run")
    expect(chat.problem).not_to_contain_text("again")
    with serve(f"--port={service.url.rpartition(':')[2]}", target="desk:agent", folder=tmp_path):
        for _ in ("live", "after a reload"):
            expect(page.locator(".outcome")).to_contain_text("It may have run")
            expect(chat.button("Confirm")).to_be_hidden()
            page.reload()
        chat.say("Hi")
        expect(chat.kept.last).to_contain_text("Heard:")
        read = service.read(f"/conversations/{page.evaluate('sessionStorage.conversation')}")
    assert read["variables"] == {} and b"not-for-the-browser" not in (tmp_path / "conversations.db").read_bytes()


def by_token(given=Depends(HTTPBearer(auto_error=False))):  # noqa: B008
    if not given or given.credentials not in ("adas-token", "bens-token"):
        raise HTTPException(401, "Sign in with your token.", {"WWW-Authenticate": "Bearer"})
    return given.credentials[:3]


def sign_in(chat, token):
    chat.page.get_by_label("Token").fill(token)
    chat.button("Unlock").click()


def test_a_user_signs_in_finds_their_conversations_in_a_new_tab_and_signs_out(chat, visit, page):
    with scripted(then="Hello."), visit(clerk([]), user=by_token):
        sign_in(chat, "wrong")
        expect(chat.problem).to_contain_text("not accepted")
        sign_in(chat, "adas-token")
        expect(chat.problem).to_be_hidden()
        for text in ("<b>First</b>", "Second"):
            chat.button("New conversation").click()
            chat.say(text)
            expect(chat.kept).to_have_text([text, "Hello."])

        other = new_tab(chat, same_conversation=False)
        sign_in(other, "adas-token")
        titles = other.page.locator("#rows span")
        expect(titles).to_have_text(["Second", "<b>First</b>"])
        other.page.once("dialog", lambda question: question.accept())
        other.button("Delete Second").click()
        expect(titles).to_have_text(["<b>First</b>"])
        titles.click()
        expect(other.kept).to_have_text(["<b>First</b>", "Hello."])

        chat.say("Still there?")
        expect(chat.problem).to_contain_text("deleted")
        expect(chat.box).to_have_value("Still there?")
        other.button("Sign out").click()
        for tab in (chat, other):
            expect(tab.problem).to_have_text("You are signed out.")
            expect(tab.words).to_have_count(0)
            expect(tab.box).to_have_value("")
            assert "adas-token" not in tab.page.evaluate("JSON.stringify(sessionStorage)")
        sign_in(chat, "bens-token")
        chat.button("Conversations").click()
        expect(page.get_by_role("navigation")).to_be_visible()
        expect(page.locator("#rows li")).to_have_count(0)


def by_cookie(session: str = Cookie("")):
    return session


@pytest.mark.parametrize(("user", "words"), [(by_cookie, "You are signed out"), (lambda: "ada", "cannot sign you out")])
def test_signing_out_without_a_token_removes_the_cookie_or_says_that_it_cannot(chat, visit, page, user, words):
    page.context.add_cookies([{"name": "session", "value": "ada", "url": "http://127.0.0.1/", "httpOnly": True}])
    with visit(clerk([]), user=user):
        chat.button("Sign out").click()
        expect(chat.problem).to_contain_text(words)


def test_the_header_is_in_words_for_a_person(chat, visit, page):
    header = page.locator("#state")
    with scripted("Hi.", call("update_username", username="Ada"), "Hello."), visit(weather.conversation):
        chat.say("Hi")
        expect(header).to_have_text("Talking to Root")
        chat.say("I am Ada")
        expect(header).to_have_text("Talking to Root · Username: Ada")
    routed = '{"intent": "get_balance"}', call("get_balance")
    with scripted(*routed), visit(lambda store, id: ledger.conversation(None, store, id)):
        chat.say("What is my balance?")
        expect(chat.kept).to_have_count(2)
        expect(header).to_have_text("")
        expect(page.locator(".who")).to_have_count(0)
