import io
import json
import sys
from typing import Literal

import pytest
from agents import Agent, function_tool

from course_kit.authoring.suggestions import play_suggestions
from course_kit.project.chat import terminal
from course_lib.display import confirm
from course_lib.display.chat import chat
from course_lib.display.confirm import ConfirmCard
from course_lib.display.transcript import Entry
from course_lib.display.turns import charts_in, turn_view
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.protocol import ConversationError, Pending, Step, Turn
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call
from tests.display.boxes import log_of, opened, press

BOOK = call("book", seats=2, room="small", note=None)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(confirm, "EDIT_DELAY", 0)


@pytest.fixture
def booked():
    return []


@pytest.fixture
def desk(booked):
    @function_tool(needs_approval=True)
    async def book(seats: int, room: Literal["small", "large"], note: str | None) -> dict:
        booked.append((seats, room, note))
        return {"chart": {"title": "Seats", "unit": "", "values": {room: seats}}}

    return AgentConversation(Agent(name="Desk", tools=[book]))


async def with_a_card(conversation):
    box = await opened(conversation)
    with scripted(BOOK):
        await box.send("Book")
    box.draw()
    return box


def edited(value, text):
    card = ConfirmCard(Pending("id", "tool", {"field": value, "other": "a\x1b\r\nb"}), print)
    card.controls["field"].value = text
    return card.edits()


@pytest.mark.parametrize(
    ("value", "text", "wanted"),
    [
        (1, "１,２００", 1200),
        (1.5, "2", 2),
        (1.5, "-0.25", -0.25),
        ("a", "007", "007"),
        (True, False, False),
        ([1], "[2]", [2]),
    ],
)
def test_an_edit_keeps_its_type_and_untouched_fields_are_no_edits(value, text, wanted):
    edits = edited(value, text)
    assert edits == {"field": wanted} and type(edits["field"]) is type(wanted)


@pytest.mark.parametrize(("value", "text"), [(1, "1.5"), (1, "1,2"), (1, ""), (1, "true"), (1.0, "NaN"), ([1], "{}")])
def test_text_of_another_type_is_refused(value, text):
    with pytest.raises(ConversationError, match="Field must be"):
        edited(value, text)


@pytest.mark.anyio
async def test_a_refused_edit_leaves_the_card_open_and_a_double_click_books_once(desk, booked):
    box = await with_a_card(desk)
    card = box.card
    assert "(no reply)" not in log_of(box) and card.controls["room"].options == (
        ("small", "small"),
        ("large", "large"),
    )
    card.controls["seats"].value = "lots"
    await press(box, card.confirm)
    assert (booked, box.form.children, card.confirm.disabled) == ([], (card.widget,), False)
    assert "lots" in card.reason.value and card.controls["seats"].value == "lots"

    for name, value in {"seats": "12", "room": "large", "note": "12"}.items():
        card.controls[name].value = value
    with scripted("Booked."):
        await press(box, card.confirm, card.confirm)
        await press(box, card.confirm)
    assert (booked, box.form.children) == ([(12, "large", "12")], ())
    assert all(part in log_of(box) for part in ("Confirmed", "large", "Booked.", "<svg"))
    assert "wu-error" not in log_of(box)


@pytest.mark.anyio
async def test_cancel_ignores_a_bad_edit_and_books_nothing(desk, booked):
    box = await with_a_card(desk)
    box.card.controls["seats"].value = "lots"
    with scripted("Very well."):
        await press(box, box.card.cancel)
    assert (booked, box.card) == ([], None) and "Cancelled" in log_of(box)


@pytest.mark.anyio
async def test_a_new_message_replaces_the_card_but_a_failed_one_does_not(desk, booked):
    box = await with_a_card(desk)
    old = box.card
    with scripted(KeyError("down")), pytest.raises(KeyError):
        await box.send("Hello?")
    assert box.card is old
    with scripted(BOOK):
        await box.send("Yes, I confirm")
    await press(box, old.confirm)
    assert booked == [] and box.card not in (old, None) and "Replaced by a new message" in log_of(box)
    await box.reset()
    assert box.card is None


@pytest.mark.anyio
async def test_a_rerun_cell_shows_the_same_card_and_only_one_of_them_books(desk, booked):
    first = await with_a_card(desk)
    second = await opened(desk)
    with scripted("Booked."):
        await press(second, second.card.confirm)
        await press(first, first.card.confirm)
    assert (len(booked), first.card) == (1, None) and "no longer waiting" in log_of(first)


@pytest.mark.anyio
async def test_a_reply_lost_after_the_call_closes_the_card_and_says_so(desk, booked):
    box = await with_a_card(desk)
    with scripted(KeyError("down")):
        await press(box, box.card.confirm)
    assert (len(booked), box.card) == (1, None) and "was carried out" in log_of(box)


@pytest.mark.anyio
async def test_the_build_never_confirms(desk, booked):
    chat(desk, ["Book", "Book again"])
    with scripted(then=BOOK) as script:
        await play_suggestions()
    assert script.requests[-1]["messages"][-1]["content"] == "Book again"
    assert (booked, (await desk.state()).pending) == ([], None)


def with_chart(chart):
    return Turn("A", "Here.", steps=(Step("route", "Router", "look"), Step("tool", "A", "read", {}, {"chart": chart})))


@pytest.mark.parametrize("chart", [None, "pie", {}, {"values": {}}, {"values": [1]}])
def test_what_is_not_a_chart_is_not_drawn(chart):
    assert charts_in(with_chart(chart)) == []


def test_figures_that_bars_cannot_show_become_a_table():
    (view,) = charts_in(with_chart({"title": "Left", "values": {"food": -300, "fun": 20}}))
    assert "<table" in view.rich and "-300" in view.text


def test_still_forms_hold_the_figures_and_escape_everything():
    attack = "<img src=x>"
    pending = Pending("secret-id", attack, {attack: attack, "seats": 2})
    steps = with_chart({"title": attack, "unit": attack, "values": {attack: 1200}}).steps
    turn = Turn(attack, attack, steps=steps, intent=attack, pending=pending)
    view = turn_view(turn)
    assert "1,200" in view.text and "Seats" in view.text and "secret-id" not in view.text + view.rich
    log = Entry("reply", turn.reply, turn).html + Entry("answered", "Confirmed", pending=pending).html
    assert "routes to" in log and "asks for" in log
    assert "<img" not in view.rich + log


@pytest.mark.parametrize(
    ("answer", "count"),
    [("y\n", 1), (" YES \n", 1), ("y\ny\n", 1), ("n\n", 0), ("\n", 0), ("yes, but 3\n", 0), ("", 0)],
)
def test_in_a_terminal_only_yes_confirms(desk, booked, monkeypatch, capsys, answer, count):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"Book\n{answer}"))
    with scripted(BOOK, then="Done."):
        terminal.run(desk)
    out, err = capsys.readouterr()
    assert len(booked) == count and ("small  ████" in out) == bool(count)
    assert "Seats  2" in err and "Confirm? [y/N]" in err


def test_with_json_the_card_stays_pending_and_a_yes_is_only_a_message(desk, booked, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Book\ny\n"))
    with scripted(BOOK, "Pardon?"):
        terminal.run(desk, as_json=True)
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(first["pending"]) == ["id", "name", "arguments"]
    assert (booked, first["pending"]["arguments"]["seats"], second["reply"]) == ([], 2, "Pardon?")
