import json

import pytest
from agents import Agent

from course_lib.patterns.protocol import ConversationError
from course_lib.patterns.routing.router import RoutedConversation, Router
from course_wire.connection.script_block import scripted
from course_wire.history import text_of

pytestmark = pytest.mark.anyio
TIDES = '{"intent": "tides"}'


@pytest.fixture
def chat():
    return RoutedConversation(Router({"tides": "asks about tides"}), lambda route, _: Agent(route.intent), ask="Eh?")


async def test_the_worker_sees_only_the_standalone_message_and_the_router_stays_out_of_the_history(chat):
    rewritten = json.dumps({"intent": "tides", "standalone": "Tide at Hull?"})
    with scripted(TIDES, "At six.", rewritten, "At two.") as script:
        await chat.send("Tide at Dover?")
        turn = await chat.send("and Hull?")
    _, first, router, second = script.requests
    assert first["messages"] == [{"role": "user", "content": "Tide at Dover?"}]
    assert second["messages"] == [{"role": "user", "content": "Tide at Hull?"}]
    assert not router.get("tools") and "Tide at Dover?" in router["messages"][-1]["content"]
    assert (turn.intent, turn.standalone, turn.steps[0].kind) == ("tides", "Tide at Hull?", "route")
    history = (await chat.state()).history
    assert list(map(text_of, history)) == ["Tide at Dover?", "At six.", "and Hull?", "At two."]


@pytest.mark.parametrize("output", ["tides", "", "{}", '{"intent": "moon"}', '{"intent": "ti', '{"intent": "unclear"}'])
async def test_invalid_output_is_unclear_and_reaches_no_worker(chat, output):
    with scripted(output):
        turn = await chat.send("Hello")
    assert (turn.intent, turn.reply, turn.calls) == ("unclear", "Eh?", ())


async def test_requests_do_not_grow(chat):
    with scripted(*[TIDES, "At six."] * 30) as script:
        for _ in range(30):
            await chat.send("Tide at Dover?")
    assert script.requests[-2:] == script.requests[2:4]


@pytest.mark.parametrize("text", [" ", "tide " * 2000])
async def test_an_empty_or_huge_message_is_refused_before_any_request(chat, text, monkeypatch):
    with scripted(), pytest.raises(ConversationError):
        monkeypatch.setattr("course_lib.patterns.routing.router.window_in_use", lambda: 4096)
        await chat.send(text)


async def test_a_model_with_no_known_window_gets_a_long_message_whole(chat, monkeypatch):
    with scripted(TIDES, "At six.") as script:
        monkeypatch.setattr("course_lib.patterns.routing.router.window_in_use", lambda: None)
        await chat.send("tide " * 2000)
    assert script.requests[-1]["messages"] == [{"role": "user", "content": "tide " * 2000}]


async def test_a_failed_turn_and_a_reset_leave_nothing_behind(chat):
    with scripted(TIDES, OSError("down")), pytest.raises(Exception, match="down|Connection"):
        await chat.send("Tide at Dover?")
    assert (await chat.state()).history == []
    with scripted(TIDES, "At six.", TIDES, "At two.") as script:
        await chat.send("Tide at Dover?")
        await chat.reset()
        await chat.send("Tide at Hull?")
    assert "Dover" not in str(script.requests[2:])
