"""The speed benchmark's counting and verdicts, with stand-ins for the model. Nothing here depends on a clock."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from course_lib.patterns.turns import Call, ConversationError, Pending, Turn
from course_wire import request_log
from course_wire.exchanges.exchange import Exchange
from course_wire.recordings import lesson_recordings


@pytest.fixture
def bench(benchmark_module):
    return benchmark_module("turn_speed")


@pytest.fixture
def player(benchmark_module):
    return benchmark_module("timed_turns")


def results(first, second, peak=2e9, calls=("get_weather",), failed=False):
    turns = [{"text": "Hi", "seconds": seconds, "calls": calls, "failed": failed} for seconds in (first, second)]
    return {"turns": turns, "start": 1, "model": "a.gguf", "read": 9, "written": 3, "uncounted": 0, "peak": peak}


def test_each_app_has_twenty_turns_and_none_is_recorded(bench):
    apps = tomllib.loads(Path(bench.__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    assert {app: sum(map(len, conversations)) for app, conversations in apps.items()} == {"weather": 20, "ledger": 20}
    recorded = {
        str(said["content"])
        for each in lesson_recordings.loaded().values()
        for said in each.request.get("messages", [])[-1:]
    }
    assert not recorded & {messages[0] for conversations in apps.values() for messages in conversations}
    assert bench.first_turns([["a", "b"], ["c", "d"], ["e"]], 3) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("checkout", "passed", "shown"),
    [
        (results(30, 50), True, "0.40 times, target 0.4: met"),
        (results(30, 60), False, "0.45 times, target 0.4: MISSED"),
        (results(35, 5), False, "0.35 times, target 0.3: MISSED"),
        (results(1, 1, peak=2.2e9), False, "1.10 times, target 1.0: MISSED"),
        (results(1, 1, calls=()), False, "gave no forecast"),
        (results(1, 1, failed=True), False, "'Hi' failed"),
        (results(1, 1) | {"uncounted": 1}, False, "no count"),
    ],
)
def test_the_verdict(bench, checkout, passed, shown):
    text, met = bench.report("weather", {"release": results(100, 100), "checkout": checkout})
    assert met == passed and shown in text


def test_one_side_alone_has_no_ratios(bench):
    text, met = bench.report("ledger", {"checkout": results(100, 20)})
    assert met and "120.0" in text and "times" not in text and "forecast" not in text


def test_a_missing_model_or_release_is_explained(bench, tmp_path):
    with pytest.raises(SystemExit, match="--release-model"):
        bench.main(["--side", "release"])
    with pytest.raises(SystemExit, match="git"):
        bench.main(["--side", "release", "--release", "no-such-ref", "--release-model", __file__])


@pytest.mark.anyio
async def test_tokens_are_counted_from_each_completions_last_event(player, tmp_path):
    events = [{"content": "a", "tokens_predicted": 1}, {"tokens_predicted": 2, "timings": {"prompt_n": 7}}]

    async def stream(engine, path, body):
        for event in events:
            yield event

    counted = player.counting(stream, tmp_path / "counts")
    for _ in range(2):
        assert [event async for event in counted(None, "/completion", {})] == events
    abandoned = counted(None, "/completion", {})
    await anext(abandoned)
    await abandoned.aclose()
    totals = player.totals(tmp_path / "counts")
    assert totals.pop("peak") > 1e6 and totals == {"read": 14, "written": 4, "uncounted": 1}


@pytest.mark.anyio
async def test_a_card_is_confirmed_a_failure_is_noted_and_a_recording_is_refused(player):
    async def send(text, on_text):
        if text == "fail":
            raise ConversationError("No.")
        request_log.observe(Exchange({}, None, text, "a model"))
        return Turn("Ledger", "", (Call("add", {}),), pending=Pending("card", "add", {}))

    async def resolve(pending_id, approve):
        return Turn("Ledger", f"{pending_id} {approve}")

    chat = SimpleNamespace(send=send, resolve=resolve)
    turn = await player.take_turn(chat, "live")
    assert (turn["calls"], turn["reply"], turn["failed"]) == (["add"], "card True", False)
    assert (await player.take_turn(chat, "fail"))["failed"]
    with pytest.raises(SystemExit, match="A recording answered"):
        await player.take_turn(chat, "recorded")
