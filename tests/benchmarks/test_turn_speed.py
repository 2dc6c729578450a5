"""The speed benchmark's counting and verdicts, with stand-ins for the model. Nothing here depends on a clock."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from course_lib.patterns.protocol import Call, ConversationError, Pending, Turn
from course_wire import request_log
from course_wire.exchanges.exchange import Exchange
from course_wire.recordings import lesson_recordings


@pytest.fixture
def bench(benchmark_module):
    return benchmark_module("turn_speed")


def results(first, second, calls=("get_weather",), failed=False):
    turns = [{"text": "Hi", "seconds": seconds, "calls": calls, "failed": failed} for seconds in (first, second)]
    return {
        "turns": turns,
        "start": 1,
        "model": "a.gguf",
        "read": 9,
        "written": 3,
        "uncounted": 0,
        "steps": {},
        "peak": 2e9,
    }


def test_each_app_has_twenty_turns_and_none_is_recorded(bench):
    apps = tomllib.loads(Path(bench.__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    assert {app: sum(map(len, conversations)) for app, conversations in apps.items()} == {"weather": 20, "ledger": 20}
    recorded = {
        str(said["content"]) for each in lesson_recordings.loaded() for said in each.request.get("messages", [])[-1:]
    }
    assert not recorded & {messages[0] for conversations in apps.values() for messages in conversations}
    assert bench.first_turns([["a", "b"], ["c", "d"], ["e"]], 3) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("app", "measured", "passed", "shown"),
    [
        ("weather", results(30, 50), True, "30.0"),
        ("ledger", results(100, 20, calls=()), True, "120.0"),
        ("weather", results(1, 1, calls=()), False, "gave no forecast"),
        ("weather", results(1, 1, failed=True), False, "'Hi' failed"),
        ("weather", results(1, 1) | {"uncounted": 1}, False, "no count"),
    ],
)
def test_the_verdict(bench, app, measured, passed, shown):
    text, is_sound = bench.report(app, measured)
    assert is_sound == passed and shown in text


@pytest.mark.anyio
async def test_tokens_are_counted_from_each_completions_last_event(benchmark_module, tmp_path):
    server = benchmark_module("counting_server")
    events = [{"content": "a", "tokens_predicted": 1}, {"tokens_predicted": 2, "timings": {"prompt_n": 7}}]

    async def stream(engine, path, body):
        for event in events:
            yield event

    counted = server.counting(stream, tmp_path / "counts")
    for _ in range(2):
        assert [event async for event in counted(None, "/completion", {})] == events
    abandoned = counted(None, "/completion", {})
    await anext(abandoned)
    await abandoned.aclose()
    totals = server.totals(tmp_path / "counts")
    assert totals.pop("steps")["reply"]["read"] == 14
    assert totals.pop("peak") > 1e6 and totals == {"read": 14, "written": 4, "uncounted": 1}


@pytest.mark.anyio
async def test_a_card_is_confirmed_a_failure_is_noted_and_a_recording_is_refused(bench):
    async def send(text, on_text):
        if text == "fail":
            raise ConversationError("No.")
        request_log.observe(Exchange({}, None, text, "a model"))
        return Turn("Ledger", "", (Call("add", {}),), pending=Pending("card", "add", {}))

    async def resolve(pending_id, approve):
        return Turn("Ledger", f"{pending_id} {approve}")

    chat = SimpleNamespace(send=send, resolve=resolve)
    turn = await bench.take_turn(chat, "live")
    assert (turn["calls"], turn["reply"], turn["failed"]) == (["add"], "card True", False)
    assert (await bench.take_turn(chat, "fail"))["failed"]
    with pytest.raises(SystemExit, match="A recording answered"):
        await bench.take_turn(chat, "recorded")
