"""Corrections and removals. The router and the worker are scripted, so what is tested is the reading of the message."""

import json
from datetime import date

import pytest

from course_lib.apps.ledger import Ledger, LedgerError, conversation, sample_ledger
from course_lib.patterns.protocol import ConversationError
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio
TODAY = date(2026, 3, 18)
LUNCH = call("add_expense", item="Lunch", amount=800, category="food")
SAVED = {"date": "2026-03-17", "item": "Lunch", "category": "food", "amount": 800}
CORRECT, REMOVE, SPENDING = call("correct_entry"), call("remove_entry"), call("get_spending")


@pytest.fixture
def ledger():
    return sample_ledger(TODAY)


@pytest.fixture
def chat(ledger):
    return conversation(ledger)


async def say(chat, text, reply, intent="change"):
    with scripted(json.dumps({"intent": intent}), reply):
        return await chat.send(text)


async def save_lunch(chat, edits=None):
    card = (await say(chat, "Lunch yesterday, 800 yen", LUNCH, "add_expense")).pending
    await chat.resolve(card.id, True, edits)


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("900 instead", {"amount": 900}),
        ("No, it was 950", {"amount": 950}),  # An older lunch cost 950.
        ("it was 900, not 800", {"amount": 900}),
        ("not 800 but 900", {"amount": 900}),
        ("change it from 800 to 1.2k", {"amount": 1200}),
        ("sorry, that was on Monday", {"date": "2026-03-16"}),
        ("it was 900, today", {"amount": 900, "date": "2026-03-18"}),
        ("file it under fun", {"category": "fun"}),
        ("rename it to Brunch", {"item": "Brunch"}),
        ("call it Dinner with Sam please", {"item": "Dinner with Sam"}),
        ("it was dinner, not lunch", {"item": "dinner"}),
        ("make it 900 for the lunch", {"amount": 900}),
        ("Non, c'était neuf cents yens", {"amount": 900}),
        ("さっきのを900円に修正して", {"amount": 900}),
        ("תתקן את הסכום ל-900", {"amount": 900}),
    ],
)
async def test_a_correction_changes_the_entry_just_saved_and_nothing_else(ledger, chat, text, changed):
    before = ledger.entries("expenses")
    await save_lunch(chat)
    card = (await say(chat, text, CORRECT)).pending
    assert card.arguments == {"entry": "expense: 2026-03-17, Lunch, food, ¥800"} | SAVED | changed
    assert ledger.expenses()[0] == SAVED
    await chat.resolve(card.id, True)
    newest, *rest = ledger.entries("expenses")
    assert newest == {"id": newest["id"]} | SAVED | changed and rest == before


@pytest.mark.parametrize(
    ("text", "entry", "changed"),
    [
        ("Fix the taxi to 2,000", "expense: 2026-03-12, Taxi, transport, ¥2,300", {"amount": 2000}),
        ("Change the taxi from 1700 to 2300", "expense: 2026-02-12, Taxi, transport, ¥1,700", {"amount": 2300}),
        ("The gym on 10 February was fun, not health", "expense: 2026-02-10, Gym, health, ¥6,600", {"category": "fun"}),
        ("My salary was 215000", "income: 2026-03-01, Salary, ¥210,000", {"amount": 215000}),
        ("Change the gym subscription to 7000", "subscription: Gym, ¥6,600", {"amount": 7000}),
    ],
)
async def test_old_values_say_which_entry_is_meant(chat, text, entry, changed):
    card = (await say(chat, text, CORRECT)).pending
    assert card.arguments["entry"] == entry and changed.items() <= card.arguments.items()
    assert (await chat.resolve(card.id, True)).reply.startswith("Corrected the ")


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("delete the last expense", "expense: 2026-03-16, Groceries at Maple Market, food, ¥5,890"),
        ("Remove the coffee from 4 March", "expense: 2026-03-04, Coffee at Corner Cafe, food, ¥480"),
        ("delete the book", "expense: 2026-02-24, Books, fun, ¥1,980"),
        ("scrap the 1,860 from March", "expense: 2026-03-08, Medicine at Hill Pharmacy, health, ¥1,860"),
        ("cancel my gym subscription", "subscription: Gym, ¥6,600"),
        ("delete the fun budget", "budget: fun, ¥8,000"),
        ("remove the shop Corner Cafe", "shop: Corner Cafe, food"),
        ("Supprime la dernière dépense", "expense: 2026-03-16, Groceries at Maple Market, food, ¥5,890"),
    ],
)
async def test_a_removal_waits_for_a_yes_and_can_be_undone(ledger, chat, text, entry):
    card = (await say(chat, text, REMOVE)).pending
    assert card.arguments == {"entry": entry}
    found = ledger.find(entry)
    done = await chat.resolve(card.id, True)
    with pytest.raises(LedgerError):
        ledger.find(entry)
    await chat.undo(done.undo_id)
    assert ledger.find(entry) == found


@pytest.mark.parametrize(
    ("text", "reply"),
    [("delete the yacht", REMOVE), ("delete that", REMOVE), ("delete the taxi of 3 March", REMOVE)]
    + [("don't delete the taxi", REMOVE), ("delete the taxi and the gym", REMOVE), ("make it 900", CORRECT)]
    + [("do not delete the taxi", REMOVE), (f"{'delete ' * 50}the taxi", REMOVE), ("rename the taxi to ", CORRECT)]
    + [("fix the taxi", CORRECT), ("the taxi was not 900", CORRECT), ("the taxi was $20", CORRECT)]
    + [("the taxi was tomorrow", CORRECT), ("move my salary to food", CORRECT), ("the taxi was 2300", CORRECT)],
)
async def test_a_doubt_brings_a_question(chat, text, reply):
    turn = await say(chat, text, reply)
    assert turn.pending is None and "?" in turn.reply


async def test_an_empty_ledger_has_nothing_to_remove():
    turn = await say(conversation(Ledger(today=TODAY)), "delete the last expense", REMOVE)
    assert turn.pending is None and "no such entry" in turn.reply


async def test_a_bare_amount_after_a_saved_entry_is_a_correction_even_if_sorted_as_a_purchase(ledger, chat):
    await save_lunch(chat, {"amount": 850})
    card = (await say(chat, "900 instead", CORRECT, "add_expense")).pending
    assert card.arguments["entry"].endswith("Lunch, food, ¥850")
    await chat.resolve(card.id, True)
    assert (await say(chat, "no, 950", CORRECT)).pending.arguments["entry"].endswith("Lunch, food, ¥900")


async def test_another_amount_is_another_purchase(chat):
    await save_lunch(chat)
    assert (await say(chat, "and another 800", LUNCH, "add_expense")).pending.name == "add_expense"


async def test_a_card_that_was_never_confirmed_is_offered_again_and_no_other_entry_is_touched(ledger, chat):
    before = len(ledger.expenses())
    await say(chat, "Lunch yesterday, 800 yen", LUNCH, "add_expense")
    card = (await say(chat, "no, 900", LUNCH)).pending
    assert (card.name, card.arguments) == ("add_expense", SAVED | {"amount": 900})
    assert (await say(chat, "delete that", REMOVE)).pending is None and len(ledger.expenses()) == before


async def test_an_entry_that_was_undone_is_not_mistaken_for_the_one_before(chat):
    await save_lunch(chat)
    await chat.undo()
    assert (await say(chat, "delete that", REMOVE)).pending is None


async def test_a_new_value_after_a_question_asks_it_again(chat):
    await say(chat, "What did transport cost in January?", SPENDING, "spending")
    assert (await say(chat, "No, I meant February", SPENDING)).reply.endswith("on transport (February 2026).")
    assert (await say(chat, "delete the one from 12 March", REMOVE)).pending.name == "remove_entry"


async def test_a_chain_of_follow_ups_keeps_its_subject_and_its_place(chat):
    await say(chat, "what did transport cost me last month", SPENDING, "spending")
    for text, ending in [
        ("what about the one before that?", "transport (January 2026)."),
        ("and the month before?", "transport (December 2025)."),
        ("and food?", "food (December 2025)."),
        ("the following month", "food (January 2026)."),
    ]:
        assert (await say(chat, text, SPENDING, "spending")).reply.endswith(ending)


@pytest.mark.parametrize("text", ["right, and fun", "now just fun", "only for fun this time", "fun?"])
@pytest.mark.parametrize("intent", ["spending", "set_budget"])
async def test_a_bare_subject_keeps_the_question_and_its_period_however_it_is_sorted(chat, text, intent):
    await say(chat, "What did transport cost in January?", SPENDING, "spending")
    assert (await say(chat, text, SPENDING, intent)).reply.endswith("on fun (January 2026).")


async def test_a_whole_request_takes_nothing_from_the_question_before(chat):
    await say(chat, "What did transport cost on Monday?", SPENDING, "spending")
    assert (await say(chat, "How much did I spend?", SPENDING, "spending")).reply.endswith("¥125,360 (March 2026).")
    await say(chat, "What did transport cost on Monday?", SPENDING, "spending")
    assert (await say(chat, "and lunch 800", LUNCH, "add_expense")).pending.arguments["date"] == "2026-03-18"


@pytest.mark.parametrize(("text", "tools"), [("cut the fun budget to 900", 1), ("Am I over my 8000 for fun?", 2)])
async def test_a_stated_amount_is_never_answered_with_a_list(chat, text, tools):
    with scripted('{"intent": "set_budget"}', call("set_budget", category="fun", amount="900")) as script:
        await chat.send(text)
    assert len(script.requests[1]["tools"]) == tools


async def test_edits_on_the_card_are_checked(ledger, chat):
    await save_lunch(chat)
    card = (await say(chat, "900 instead", CORRECT)).pending
    for edits in [{"entry": "expense: x"}, {"amount": "lots"}, {"category": "total"}, {"item": ""}, {"date": "May"}]:
        with pytest.raises(ConversationError):
            await chat.resolve(card.id, True, edits)
    await chat.resolve(card.id, True, {"amount": "1k", "category": "Fun"})
    assert ledger.expenses()[0] == SAVED | {"amount": 1000, "category": "fun"}


async def test_an_entry_that_changed_while_the_card_waited_is_left_alone(ledger, chat):
    await save_lunch(chat)
    card = (await say(chat, "delete that", REMOVE)).pending
    row = ledger.entries("expenses")[0]
    ledger.change("expenses", row, row | {"amount": 5})
    assert (await chat.resolve(card.id, True)).reply.startswith("Nothing was changed")
    assert ledger.expenses()[0]["amount"] == 5
