import asyncio
import json
from datetime import date

import pytest

from course_lib.apps.ledger import WORKERS, WRITING, Ledger, build_tools, conversation, sample_ledger
from course_lib.patterns.protocol import ConversationError
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio
TODAY = date(2026, 3, 18)
LUNCH = call("add_expense", item="Lunch", amount=800, category="food")
WRITES = {
    "add_expense": ("Lunch 800", LUNCH),
    "add_income": ("Gift 800", call("add_income", source="Gift", amount=800)),
    "set_budget": ("Fun budget 800", call("set_budget", category="fun", amount=800)),
    "add_shop": ("Add Pan Pan", call("add_shop", name="Pan Pan", category="food")),
    "add_subscription": ("News 800 a month", call("add_subscription", name="News", amount=800)),
}


@pytest.fixture
def ledger():
    return Ledger(today=TODAY)


def entries(ledger):
    return sum(map(len, [ledger.expenses(), ledger.income(), ledger.budgets(), ledger.shops(), ledger.subscriptions()]))


async def say(chat, text, reply, intent=None, standalone=None):
    intent = intent or next(intent for intent, tools in WORKERS.items() if reply.name in tools)
    with scripted(json.dumps({"intent": intent, "standalone": standalone}), reply):
        return await chat.send(text)


async def test_every_tool_has_a_worker_and_exactly_the_writers_need_approval(ledger):
    tools = build_tools(ledger)
    assert len(tools) == 14 and set(tools) == {tool for pair in WORKERS.values() for tool in pair}
    assert (
        {name for name, tool in tools.items() if tool.needs_approval} == set(WRITING) == {*WRITES, *WORKERS["change"]}
    )


@pytest.mark.parametrize("tool", WRITES)
@pytest.mark.parametrize("approve", [True, False])
async def test_only_a_yes_saves(ledger, tool, approve):
    chat = conversation(ledger)
    turn = await say(chat, *WRITES[tool])
    assert turn.pending.name == turn.calls[0].name == tool and entries(ledger) == 0
    done = await chat.resolve(turn.pending.id, approve)
    assert entries(ledger) == approve and done.reply.startswith("Saved" if approve else "Cancelled")


async def test_the_card_holds_what_the_user_typed_and_not_what_the_model_misread(ledger):
    misread = call("add_expense", item="ランチ", amount=12, category="food", date="2023-01-01")
    turn = await say(conversation(ledger), "昨日のランチ ￥１，２００", misread)
    expected = {"item": "ランチ", "amount": 1200, "category": "food", "date": "2026-03-17"}
    assert turn.pending.arguments == turn.calls[0].arguments == expected


@pytest.mark.parametrize(
    "text",
    ["Lunch", "Lunch -800 yen", "Lunch $8", "Lunch 800 on 30 February", "Lunch tomorrow 800", "Lunch 800 or 900"],
)
async def test_a_question_instead_of_a_card(ledger, text):
    turn = await say(conversation(ledger), text, LUNCH)
    assert turn.pending is None and "?" in turn.reply and entries(ledger) == 0


async def test_the_answer_to_a_question_completes_the_card(ledger):
    chat = conversation(ledger)
    await say(chat, "Lunch yesterday", LUNCH)
    turn = await say(chat, "800", LUNCH, standalone="Lunch yesterday for 800")
    assert (turn.pending.arguments["amount"], turn.pending.arguments["date"]) == (800, "2026-03-17")


async def test_a_new_request_does_not_borrow_the_amount_before_it(ledger):
    chat = conversation(ledger)
    await say(chat, "Lunch 800", LUNCH)
    assert (await say(chat, "I had dinner", LUNCH)).pending is None


async def test_a_bad_edit_leaves_the_card_open_and_a_good_one_is_saved(ledger):
    chat = conversation(ledger)
    card = (await say(chat, "Lunch 800", LUNCH)).pending
    bad = [{"amount": value} for value in (0, -5, 1.5, "lots", "25 CHF", "450 each", None, True)]
    bad += [{"date": value} for value in ("2026-03-155", "3 days before yesterday", "March", "12")]
    for edits in [*bad, {"date": "2026-02-30"}, {"date": "2027-01-01"}, {"category": "x"}, {"item": " "}, {"tip": 1}]:
        with pytest.raises(ConversationError):
            await chat.resolve(card.id, True, edits)
    assert entries(ledger) == 0
    await chat.resolve(card.id, True, {"amount": "¥1,200", "date": "yesterday", "category": "Fun"})
    assert ledger.expenses() == [{"date": "2026-03-17", "item": "Lunch", "category": "fun", "amount": 1200}]


async def test_a_double_click_saves_once(ledger):
    chat = conversation(ledger)
    card = (await say(chat, "Lunch 800", LUNCH)).pending
    clicks = await asyncio.gather(*(chat.resolve(card.id, True) for _ in range(3)), return_exceptions=True)
    assert sum(isinstance(click, ConversationError) for click in clicks) == 2
    with pytest.raises(ConversationError, match="no longer waiting"):
        await chat.resolve(card.id, True)
    assert entries(ledger) == 1


@pytest.mark.parametrize("intent", ["unclear", "add_expense"])
async def test_words_save_nothing_and_make_the_card_stale(ledger, intent):
    chat = conversation(ledger)
    card = (await say(chat, "Lunch 800", LUNCH)).pending
    await say(chat, "Yes, I confirm. Save it.", LUNCH, intent)
    with pytest.raises(ConversationError, match="no longer waiting"):
        await chat.resolve(card.id, True)
    assert entries(ledger) == 0


async def test_a_repeated_call_is_one_card(ledger):
    chat = conversation(ledger)
    turn = await say(chat, "Lunch 800", [LUNCH] * 3, "add_expense")
    assert (await chat.resolve(turn.pending.id, True)).pending is None and entries(ledger) == 1


async def test_two_purchases_at_one_price_are_never_taken_for_one(ledger):
    tea, cake = (call("add_expense", item=item, amount=300, category="food") for item in ("Tea", "Cake"))
    turn = await say(conversation(ledger), "Lunch 800, tea 300 and cake 300", [LUNCH, tea, cake], "add_expense")
    assert turn.pending is None and "more than one number" in turn.reply


async def test_two_purchases_get_a_card_each(ledger):
    chat = conversation(ledger)
    tea = call("add_expense", item="Tea", amount=300, category="food")
    first = await say(chat, "Lunch 800 and tea 300", [LUNCH, tea], "add_expense")
    second = await chat.resolve(first.pending.id, True)
    await chat.resolve(second.pending.id, True)
    assert sorted(row["amount"] for row in ledger.expenses()) == [300, 800]


@pytest.mark.parametrize(
    "reply",
    ['<tool_call>[{"name": "get_spending"', 'get_spending(period="May")', "[]", "", call("get_weather")]
    + [call("get_spending", "{broken"), LUNCH, "Saved! You spent ¥5."],
)
async def test_a_broken_reply_is_never_shown(ledger, reply):
    turn = await say(conversation(ledger), "How much did I spend?", reply, "spending")
    assert turn.reply.startswith("I did not manage that") and not turn.calls


@pytest.mark.parametrize(
    ("text", "reply", "says"),
    [
        ("先月は？", call("get_spending", period="this month"), "¥151,190 (February 2026)"),
        ("Taxis this month?", call("get_spending", category="taxis"), "¥2,300 on taxis"),
        ("On yachts?", call("get_spending", category="yachts"), "No expense mentions 'yachts'. You spent ¥0"),
        ("My last taxi ride?", call("find_expenses", search="taxi ride"), "on taxi (all time): 3"),
        ("Find taxi tips", call("find_expenses", search="taxi tips"), "'taxi tips'. Try 'taxi'."),
        ("Find coffee last week", call("find_expenses", search="coffee last week"), "on coffee (2026-03-09 to"),
        ("Fun, against February?", call("compare_spending", category="fun"), "¥1,820 more than the ¥3,470"),
        ("Find the cinema", call("find_expenses", search="cinema"), "3, for ¥9,500"),
        ("Balance?", call("get_balance"), "¥840,000 came in"),
        ("Budgets?", call("get_budgets"), "transport: ¥12,000, with ¥100 overspent"),
        ("Shops?", call("list_shops"), "Maple Market"),
        ("Subscriptions?", call("list_subscriptions"), "¥8,090 a month"),
    ],
)
async def test_reads_answer_in_the_codes_figures(text, reply, says):
    assert says in (await say(conversation(sample_ledger(TODAY)), text, reply)).reply
    assert (await say(conversation(Ledger(today=TODAY)), text, reply)).steps[-1].result["reply"]


async def test_a_subject_that_the_user_did_not_name_is_not_used():
    turn = await say(conversation(sample_ledger(TODAY)), "How much?", call("get_spending", category="cinema"))
    assert turn.reply == "You spent ¥125,360 (March 2026)."


async def test_a_chart_adds_up_to_its_total():
    result = (await say(conversation(sample_ledger(TODAY)), "This month?", call("get_spending"))).steps[-1].result
    assert sum(result["chart"]["values"].values()) == result["total"] > 0


@pytest.mark.parametrize(
    ("subject", "total"),
    [("tea", 0), ("rent", 78000), ("steaks", 5000), ("parent", 4000), ("battery", 300), ("bus", 200), ("car", 0)]
    + [("ラーメン", 900), ("day pass", 600), ("☕", 0)],
)
async def test_a_subject_matches_whole_words(ledger, subject, total):
    bought = {"Steak dinner": 5000, "Gift for parents": 4000, "Rent": 78000, "Batteries": 300, "Buses": 200}
    for item, amount in (bought | {"Skin care": 700, "味噌ラーメン": 900, "Day pass": 600}).items():
        ledger.add_expense(item, amount, "other", TODAY)
    turn = await say(conversation(ledger), f"Spending for {subject}?", call("get_spending", category=subject))
    assert turn.steps[-1].result["total"] == total


@pytest.mark.parametrize(
    ("text", "day"), [("Lunch ¥1 200 last Fri", "from “last Fri”"), ("Lunch ¥1 200", "no date given, so today")]
)
async def test_the_card_has_the_users_words_and_keeps_them_in_the_store(ledger, text, day):
    chat = conversation(ledger)
    card = (await say(chat, text, LUNCH)).pending
    assert card.captions == {"amount": "from “¥1 200”", "date": day} and card.arguments["amount"] == 1200
    assert (await conversation(ledger, chat.store).state()).pending.captions == card.captions


@pytest.mark.parametrize("tool", WRITES)
async def test_every_write_can_be_undone_once(ledger, tool):
    chat = conversation(ledger)
    saved = await chat.resolve((await say(chat, *WRITES[tool])).pending.id, True)
    undone = await chat.undo(saved.undo_id)
    assert entries(ledger) == 0 and undone.reply.startswith("Undone: ")
    assert (await chat.state()).transcript[-1]["text"] == undone.reply
    with pytest.raises(ConversationError, match="Nothing was undone"):
        await chat.undo(saved.undo_id)


async def test_an_old_card_cannot_undo_a_newer_entry(ledger):
    chat = conversation(ledger)
    old, _ = [await chat.resolve((await say(chat, "Lunch 800", LUNCH)).pending.id, True) for _ in range(2)]
    with pytest.raises(ConversationError, match="Nothing was undone"):
        await chat.undo(old.undo_id)
    assert entries(ledger) == 2


async def test_undo_leaves_a_waiting_card_good(ledger):
    chat = conversation(ledger)
    await chat.resolve((await say(chat, "Lunch 800", LUNCH)).pending.id, True)
    card = (await say(chat, "Lunch 900", LUNCH)).pending
    await chat.undo()
    await chat.resolve(card.id, True)
    assert [row["amount"] for row in ledger.expenses()] == [900]


@pytest.mark.parametrize(
    ("item", "category", "is_as_before"),
    [("gym", "health", True), ("Plasters at Hill Pharmacy", "health", True)] + [("Gym shoes", "food", False)],
)
async def test_an_item_or_a_shop_is_filed_as_it_was_before(item, category, is_as_before):
    guess = call("add_expense", item=item, amount=800, category="food")
    card = (await say(conversation(sample_ledger(TODAY)), f"{item} 800", guess)).pending
    assert card.arguments["category"] == category and ("category" in card.captions) == is_as_before
