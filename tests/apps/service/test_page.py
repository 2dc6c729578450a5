"""The chat page in Chromium, against the command with its default database and a token."""

import socket
import threading
from contextvars import copy_context

import pytest
import uvicorn
from agents import Agent, function_tool
from playwright.sync_api import expect

from course_lib.apps.service import create_app
from course_lib.model.script import call, scripted
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.memory_store import MemoryStore

pytestmark = pytest.mark.browser

MARKUP = "<b>bold</b> & <img src=x> 天気"


def test_a_visit(serve, model, page):
    def say(text):
        expect(page.get_by_role("button", name="Send")).to_be_enabled()
        box.fill(text)
        box.press("Enter")

    expect.set_options(timeout=30_000)
    box, words, problem = page.get_by_label("Message"), page.locator(".words"), page.get_by_role("alert")
    fetched, errors = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", errors.append)
    with serve(token=True) as service:
        page.goto(service.url)
        say(MARKUP)
        expect(problem).to_contain_text("needs its token")
        expect(box).to_have_value(MARKUP)
        page.get_by_label("Token").fill(service.token)
        page.get_by_role("button", name="Unlock").click()
        say(MARKUP)
        expect(words).to_have_text([MARKUP, f"Heard: {MARKUP}"])

        say("hold")  # The first word shows while the model still holds the rest.
        expect(words.last).to_have_text("Heard:")
        model.held.get(timeout=60)[1].set()
        expect(words.last).to_have_text(f"Heard: {MARKUP} | hold")

        say("fail 500")
        expect(problem).to_contain_text("not kept")
        expect(box).to_have_value("fail 500")
        expect(words).to_have_count(4)

        say(f'call update_username {{"username": "{MARKUP}"}}')
        expect(page.locator(".calls")).to_contain_text(MARKUP)
        assert page.locator("b, img").count() == 0
        page.reload()
        expect(words).to_have_count(6)
        expect(page.locator("#state")).to_contain_text(MARKUP)
        assert page.locator("b, img").count() == 0

        say("call transfer_to_farewell {}")
        say('call end_session {"reason": "done"}')
        expect(box).to_be_disabled()
        page.get_by_role("button", name="New conversation").click()
        expect(words).to_have_count(0)
        page.get_by_role("button", name="Hello, my name is Frank").click()
        expect(words.last).to_have_text("Heard: Hello, my name is Frank")

        page.get_by_role("link", name="API").click()
        expect(page.get_by_text("Stream A Reply")).to_be_visible()
    assert (service.folder / "conversations.db").exists() and not errors
    assert all(url.startswith((service.url, "data:")) for url in fetched)


def test_a_pending_call_waits_for_the_confirm_button(page):
    paid = []

    @function_tool(needs_approval=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    clerk = Agent(name="Clerk", tools=[pay])
    app = create_app(lambda store, id: AgentConversation(clerk, store=store, id=id), MemoryStore())
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, scripted(call("pay", amount=5), "Done."):
        thread = threading.Thread(target=copy_context().run, args=(server.run, [listener]))
        page_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            page.goto(page_url)
            page.get_by_label("Message").fill("Pay 5")
            page.get_by_role("button", name="Send").click()
            expect(page.locator("#call")).to_have_text("pay(amount: 5)", timeout=30_000)
            assert paid == []
            page.get_by_role("button", name="Confirm").click()
            expect(page.locator(".words")).to_have_text(["Pay 5", "Done."], timeout=30_000)
            assert paid == [5]
        finally:
            server.should_exit = True
            thread.join()
