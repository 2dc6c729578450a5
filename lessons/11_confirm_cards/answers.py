def locking(*names):
    return f"""
unlocked = shop_tools
def shop_tools(shops):
    tools = unlocked(shops)
    for tool in tools:
        tool.needs_approval = tool.name in {names}
    return tools
"""


PURE_READ = """
def shop_tools(shops):
    def add_shop(name: str):
        shops.append(name)

    def showing(name, pick):
        return function_tool(lambda: ", ".join(pick(shops)), name_override=name)

    return [showing("list_shops", list), showing("tidy_shops", set), function_tool(add_shop, needs_approval=True)]
"""

ANSWER_CARD = """
async def answer_card(agent, cards, ticket, approve):
    if ticket not in cards:
        return "Too late."
    paused = cards[ticket]
    {before}
    result = await resume(agent, paused, approve)
    {after}
    return result.final_output
"""

BY_DAY = """
def by_day(expenses):
    days = {days}
    values = {{day: {pick}(each["amount"] for each in expenses if each["date"] == day) for day in days}}
    chart = {{"chart": {{"title": "Days", "unit": "yen", "values": values}}}}
    return {{"total": sum(values.values())}} | (chart if {draw} else {{}})
"""
SORTED = 'sorted({each["date"] for each in expenses})'
BY_ITEM = '[each["date"] for each in sorted(expenses, key=lambda each: each["item"])]'

RUN_ASKING = """
async def run_asking(agent, text, decide):
    result = await Runner.run(agent, text)
    for _ in range({rounds}):
        if result.interruptions:
            state = result.to_state()
            for each in result.interruptions:
                (state.approve if decide(each.name, {arguments}) {also} else state.reject)(each)
            result = await Runner.run(agent, state)
    return result.final_output
"""
PARSED = "json.loads(each.arguments)"

KEPT = """
def keep_card(cards, user, paused):
    for old in [ticket for ticket, card in cards.items() if card[0] == user]:
        del cards[old]
    cards[ticket := str(uuid4())] = (user, paused.to_state().to_string())
    return ticket

async def answer_kept(agent, cards, user, ticket, approve):
    owner, text = cards.get(ticket, (None, None))
    if owner != user:
        return "That card is no longer waiting."
    del cards[ticket]
    state = await RunState.from_string(agent, text)
    for each in state.get_interruptions():
        (state.approve if approve else state.reject)(each)
    result = await Runner.run(agent, state)
    return result.final_output
"""
UNCLAIMED = KEPT.replace("    del cards[ticket]\n", "")

ANSWERS = {
    "lock_the_writes": {
        "right": [locking("add_shop", "tidy_shops"), PURE_READ],
        "wrong": [
            (PURE_READ.replace(", set)", ", list)"), "each shop once"),
            (locking("add_shop"), "called tidy_shops"),
            (locking("add_shop", "tidy_shops", "list_shops"), "only reads"),
        ],
    },
    "answer_once": {
        "right": [ANSWER_CARD.format(before="del cards[ticket]", after="")],
        "wrong": [
            (ANSWER_CARD.format(before="", after="cards.pop(ticket, None)"), "double click"),
            (ANSWER_CARD.format(before="if approve: del cards[ticket]", after=""), "Cancel and then Confirm"),
            (ANSWER_CARD.format(before="cards.clear()", after=""), "removed another"),
            (ANSWER_CARD.format(before="paused = cards[1]; del cards[ticket]", after=""), "Use the ticket"),
            (ANSWER_CARD.format(before="del cards[ticket]", after="if not approve: cards.clear()"), "Cancelling one"),
            (
                ANSWER_CARD.format(before="if approve: del cards[ticket]", after="cards.pop(ticket, None)"),
                "while Cancel was at its `await`",
            ),
        ],
    },
    "chart_by_day": {
        "right": [BY_DAY.format(days=SORTED, pick="sum", draw="values")],
        "wrong": [
            (BY_DAY.format(days=SORTED, pick="max", draw="values"), "share a date"),
            (BY_DAY.format(days='[each["date"] for each in expenses]', pick="sum", draw="values"), "earliest first"),
            (BY_DAY.format(days=SORTED, pick="sum", draw="True"), "with no chart"),
            (BY_DAY.format(days=BY_ITEM, pick="sum", draw="values"), "earliest first"),
            (BY_DAY.format(days=SORTED, pick="(lambda amounts: sum(set(amounts)))", draw="values"), "share a date"),
        ],
    },
    "ask_each_call": {
        "right": [RUN_ASKING.format(rounds=10, arguments=PARSED, also="")],
        "wrong": [
            (RUN_ASKING.format(rounds=1, arguments=PARSED, also=""), "pause again"),
            (RUN_ASKING.format(rounds=2, arguments=PARSED, also=""), "pause again"),
            (
                RUN_ASKING.format(rounds=10, arguments=PARSED, also="").replace("agent, text)", "agent, 'Lunch')"),
                "`text`",
            ),
            (RUN_ASKING.format(rounds=10, arguments="each.arguments", also=""), "json.loads"),
            (RUN_ASKING.format(rounds=10, arguments=PARSED, also="or True"), "9000 ran"),
        ],
    },
    "cards_for_many": {
        "right": [KEPT],
        "wrong": [
            (KEPT.replace(".to_state().to_string()", ""), "as text"),
            (KEPT.replace("str(uuid4())", "next(tickets)"), "Use uuid4"),
            (KEPT.replace(" if card[0] == user", ""), "Ben's card was lost"),
            (KEPT.replace("card[0] == user", "False"), "a stale card"),
            (KEPT.replace("owner != user", "not owner"), "Ben confirmed Ada's card"),
            (UNCLAIMED.replace("cards.get", "cards.pop"), "Test the ticket before you claim"),
            (UNCLAIMED.replace("    return result", "    cards.pop(ticket, None)\n    return result"), "double click"),
            (KEPT.replace("del cards[ticket]", "if approve: del cards[ticket]"), "Cancel and then Confirm"),
        ],
    },
}
