"""The chat page in Chromium, against the command with its default database and a token."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

MARKUP = "<b>bold</b> & <img src=x> 天気"


@pytest.fixture(scope="module")
def service(serve):
    with serve(token=True) as service:
        yield service


def test_a_visit(chat, service, model, page):
    box, words, problem, say = chat.box, chat.words, chat.problem, chat.say
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(service.url)
    expect(problem).to_contain_text("needs its token")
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
    expect(page.locator(".calls")).to_contain_text(MARKUP)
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
    assert (service.folder / "conversations.db").exists()
    assert all(url.startswith((service.url, "data:")) for url in fetched)


def test_a_hung_model_gets_a_timer_and_stop_frees_the_conversation(chat, service, model, page):
    page.goto(service.url)
    page.get_by_label("Token").fill(service.token)
    chat.button("Unlock").click()
    expect(chat.problem).to_be_hidden()
    chat.say("hold")
    _, gate = model.held.get(timeout=60)
    expect(chat.running).to_have_text(["hold", "Heard:"])
    expect(page.get_by_role("timer")).not_to_have_text("0 s")
    chat.stop.click()
    expect(chat.unkept).to_have_text(["hold", "Heard:"])
    expect(page.locator(".unkept .note")).to_contain_text("not kept")
    expect(chat.box).to_have_value("hold")
    chat.say("next")
    expect(chat.kept).to_have_text(["next", "Heard: next"])
    gate.set()
    page.reload()
    expect(chat.words).to_have_text(["hold", "Heard:", "next", "Heard: next"])
    expect(chat.unkept).to_have_count(2)
