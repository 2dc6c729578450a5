# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["05", "10"]
#     demonstrate:
#       - "Run the first clerk, and ask the class for an instruction that would make it safe. Then try their best one."
#       - "Approve the same paused run twice, and let the class find the fix before you show it."
#       - "In the chat, type nonsense into the amount, then a good amount, and double-click Confirm. Count the rows."
#     misconceptions:
#       - "Telling the model to ask first makes a tool safe. An instruction is a request; only code can refuse."
#       - "Typing yes approves the call. Words go to the model, and the model has no way to approve anything."
#       - "The SDK runs an approved call only once. Each to_state() is a new copy, and each copy can run it."
#       - "Disabling the button prevents a double save. A second tab or a retry never sees that button."
#       - "The model draws the chart. It only picks the tool; the figures go from the tool to the screen."
#     discussion:
#       - "Which actions in an app that you know deserve a card, and for which would an Undo button be better?"
#       - "After the fiftieth card of the day, does anyone still read it? What would you change?"
#       - "The program crashes just after claiming a card. Would you rather lose the payment or risk making it twice?"
# ---

# %% [markdown]
# # 11 · Reads draw charts, writes need a yes
#
# *A model will sometimes be wrong. How can you let it work with data that matters?*
#
# **You will learn to**
#
# - pause a run before a tool is used, with `needs_approval`, and approve or reject it, even after a restart;
# - make sure that one yes saves only once, even if the user clicks twice or too late;
# - draw a chart from a tool's data, so that no figure passes through the model;
# - read, edit, answer and undo a confirm card in the finished ledger.
#
# About 45 minutes, without the optional last exercise and the challenge.

# %%
import asyncio

from agents import Agent, Runner, function_tool

from course_lib import chat, check, hint, progress, recorded, scripted, setup, solution, xray

setup()

# %% [markdown]
# ## Asking nicely
#
# The router of lesson 10 helps a model to choose the right tool, but no design makes it right every time. How much that
# matters depends on the tool. A **read** only looks at data: after a wrong one, you just ask again. A **write** changes
# something, so its mistake stays in your data. A lunch entered as 8,000 yen will spoil every total until somebody
# notices.
#
# So we would like the user to agree to each write first. Having a person approve an agent's actions is called
# **human-in-the-loop**. The obvious way is to ask for it in the instructions. Here is an agent, a clerk, with one tool.
# The tool adds to a list, which we use in place of the ledger. Ignore `needs_approval` for now: it is off. With
# `stop_on_first_tool`, from lesson 06, the run ends once the tool has answered, and its words are the reply.


# %%
def make_clerk(saved, needs_approval=False):
    @function_tool(needs_approval=needs_approval)
    def add_expense(item: str, amount: int) -> str:
        """Record a purchase that the user paid for."""
        saved.append((item, amount))
        return f"Saved: {item}, {amount} yen."

    rule = "Never save an expense until you have asked the user and they have said yes."
    return Agent(
        name="Clerk",
        instructions=f"You keep a ledger. {rule}",
        tools=[add_expense],
        tool_use_behavior="stop_on_first_tool",
    )


# %% [markdown]
# The instruction is very clear. Mention a lunch, and look at the list. (`recorded()` gives you the built-in model's
# reply, whichever model you have connected.)

# %%
saved = []
with recorded():
    await Runner.run(make_clerk(saved), "Lunch, 800 yen")
saved

# %% tags=["claim"]
assert [amount for _, amount in saved] == [800]

# %% [markdown]
# The lunch was saved, and nobody was asked. A larger model would obey more often, but "more often" is the best that an
# instruction can offer. The model is exactly the part that we do not trust, and we have put it in charge of checking
# itself.
#
# Remember from lesson 05 that a model never runs a tool. It only asks, and the SDK runs the function on your machine.
# The place for a lock is between the asking and the running.
#
# ## A run that stops and waits
#
# That lock is `needs_approval=True`. The helper below makes a new list and a clerk with the lock on, and sends one
# message. We shall use it for every experiment, so that each starts from an empty ledger.


# %%
async def start():
    saved = []
    clerk = make_clerk(saved, needs_approval=True)
    with recorded():
        return saved, clerk, await Runner.run(clerk, "Lunch, 800 yen")


saved, clerk, paused = await start()
saved, paused.final_output

# %% tags=["claim"]
assert saved == [] and paused.final_output is None

# %% [markdown]
# Nothing was saved, and there is no reply either. `Runner.run` has returned early, without an error, in the middle of
# the turn. Each call that is waiting for a decision is an **interruption**, and the result lists them.

# %%
[(waiting.name, waiting.arguments) for waiting in paused.interruptions]

# %% tags=["claim"]
assert len(paused.interruptions) == 1 and "800" in paused.interruptions[0].arguments

# %% [markdown]
# You can see the tool's name, and its arguments as the JSON text that came in the reply. This is exactly what would
# run, which makes it the right thing to show to the user. Now look in X-ray for any sign of the lock.

# %%
xray(last=1)

# %% tags=["claim"]
from course_lib.testing import exchanges

assert "approv" not in str(exchanges()[-1].request).lower()

# %% [markdown]
# There is none. The model got the same request as before and made the same call. It does not know that the lock exists,
# and it has no way to open it. Nor can a user open it by writing "Yes, I confirm", since that only goes to the model.
# This may seem too strict when the user really did say yes. But they said it before seeing what the model understood,
# and words can also come from a pasted email or a web page.
#
# ### Exercise 1: lock the right tools
#
# `shop_tools(shops)` returns three tools that work on a list of shops. Change it so that every tool that changes the
# list needs approval. Reading should need no approval: a user who must confirm everything soon stops looking at what
# they confirm.


# %% exercise="lock_the_writes"
def shop_tools(shops):
    def list_shops() -> str:
        """Show the saved shops."""
        return ", ".join(shops)

    def add_shop(name: str) -> str:
        """Save a shop."""
        shops.append(name)
        return "Saved."

    def tidy_shops() -> str:
        """Show the saved shops, without duplicates."""
        shops[:] = sorted(set(shops))
        return ", ".join(shops)

    # BEGIN SOLUTION
    return [
        function_tool(list_shops),
        function_tool(add_shop, needs_approval=True),
        function_tool(tidy_shops, needs_approval=True),
    ]
    # STARTER
    # return [function_tool(list_shops), function_tool(add_shop), function_tool(tidy_shops)]
    # END SOLUTION


# %% [markdown]
# ## Yes and no
#
# Continuing the run takes three steps. `to_state()` gives a **run state**, a snapshot of the paused run. You write your
# decision on it, with `approve` or `reject`. Then you pass it to `Runner.run` in place of a message.
#
# ```mermaid
# sequenceDiagram
#     accDescr: The model asks for add_expense and the run pauses. Your code asks the user, and only after Confirm does the tool run.
#     participant U as User
#     participant C as Your code
#     participant R as Runner
#     participant M as Model
#     U->>C: Lunch, 800 yen
#     C->>R: run(clerk, text)
#     R->>M: the request
#     M-->>R: asks for add_expense
#     R-->>C: interruptions
#     C-->>U: Save this?
#     U->>C: Confirm
#     C->>R: run(clerk, approved state)
#     Note over R: add_expense runs
#     R-->>C: Saved
# ```
#
# Follow the user's Confirm in the diagram: it never reaches the model. Here are the three steps as a function.


# %%
async def resume(agent, paused, approve):
    state = paused.to_state()
    for waiting in state.get_interruptions():
        if approve:
            state.approve(waiting)
        else:
            state.reject(waiting, rejection_message="Cancelled. Nothing was saved.")
    return await Runner.run(agent, state)


# %% [markdown]
# First, the user says yes. We start again, approve, and look at the reply and the list.

# %%
saved, clerk, paused = await start()
confirmed = await resume(clerk, paused, approve=True)
confirmed.final_output, saved

# %% tags=["claim"]
assert len(saved) == 1 and confirmed.final_output.startswith("Saved")

# %% [markdown]
# The tool ran with the arguments that we saw; the model was not asked to write them again. Now the user says no.

# %%
saved, clerk, paused = await start()
cancelled = await resume(clerk, paused, approve=False)
cancelled.final_output, saved

# %% tags=["claim"]
assert saved == [] and cancelled.final_output == "Cancelled. Nothing was saved."

# %% [markdown]
# The function never ran. Every call needs a result, as lesson 05 showed, so the rejection message takes the result's
# place. Our clerk stops there. An agent without `stop_on_first_tool` would send it to the model, which could answer in
# words or ask for another call, and so pause again.
#
# ## A yes that comes tomorrow
#
# `paused` is an object in this program's memory, and the user may not answer until after a restart. So a run state can
# be written out as JSON text, for a file or a database. We keep only that text, and throw the clerk and its run away.

# %%
from agents import RunState

saved, clerk, paused = await start()
stored = paused.to_state().to_string()
del saved, clerk, paused

# %% [markdown]
# The text holds the messages so far and the waiting call. It cannot hold code: the agent and its tool are there by name
# only. So tomorrow's program builds the clerk again, and `from_string` joins the two. The rest is as before.

# %%
saved = []
clerk = make_clerk(saved, needs_approval=True)
state = await RunState.from_string(clerk, stored)
state.approve(state.get_interruptions()[0])
(await Runner.run(clerk, state)).final_output, saved

# %% tags=["claim"]
assert isinstance(stored, str) and [amount for _, amount in saved] == [800]

# %% [markdown]
# A clerk that never heard about the lunch has saved it. Keep that text on your side, and never in the user's browser:
# whoever can change it can change the call, or approve it. The SDK also writes the run context of lesson 07 into it, if
# it can, so be careful what you put in the context.
#
# ## One yes, one save
#
# The question that the user sees is called a **confirm card**: the call's arguments, with Confirm and Cancel under
# them. It is tempting to connect those buttons straight to `resume`. But people double-click, browsers resend, and
# notebook cells get run again. Predict what two clicks will do. `asyncio.gather` runs both at the same time.

# %%
saved, clerk, paused = await start()
await asyncio.gather(resume(clerk, paused, True), resume(clerk, paused, True))
saved

# %% tags=["claim"]
assert len(saved) == 2

# %% [markdown]
# One lunch has been saved twice. Each `to_state()` makes a new copy of the paused run, and neither copy knows of the
# other. The SDK promises that a call will not run *without* approval. It is our job to make sure that it runs *only
# once*.
#
# There is a second trap. Suppose that the user ignores the card and writes "Sorry, it was 900". The first card is now
# **stale**: the conversation has moved on without it. Yet its paused run still works, and a click on the card would
# save the 800 that the user has just corrected.
#
# One idea solves both problems. Keep the paused run on our side, in a dictionary called `cards`, and give the user only
# a ticket for it, as a theatre's cloakroom does when it keeps your coat. Our tickets are the numbers 1, 2, 3 and so on.
# A ticket is valid for one answer. The result of every new message goes to `offer`, which cancels the previous ticket,
# whether or not the new message leads to a card.

# %%
from itertools import count

tickets = count(1)


def offer(cards, result):
    cards.clear()  # Any earlier card is now stale.
    if not result.interruptions:
        return None
    ticket = next(tickets)
    cards[ticket] = result
    return ticket


# %% [markdown]
# To answer a card, we **claim** it first: `pop` finds it and removes it in one step. The order matters. At every
# `await`, Python may switch to other work, such as the second click, so the card has to be gone before our function
# reaches its first `await`.


# %%
async def click(agent, cards, ticket, approve):
    paused = cards.pop(ticket, None)
    if paused is None:
        return "That card is no longer waiting."
    return (await resume(agent, paused, approve)).final_output


# %% [markdown]
# Here is the same double click again. The cell shows what each click was told, and then the list.

# %%
saved, clerk, paused = await start()
cards = {}
ticket = offer(cards, paused)
await asyncio.gather(click(clerk, cards, ticket, True), click(clerk, cards, ticket, True)), saved

# %% tags=["claim"]
assert len(saved) == 1 and cards == {}

# %% [markdown]
# One click saved the lunch, and the other was refused. Now the stale card: the user corrects the amount, and then
# clicks Confirm on both cards, the old one first.

# %%
saved, clerk, paused = await start()
cards = {}
old = offer(cards, paused)
with recorded():
    new = offer(cards, await Runner.run(clerk, "In fact I paid 900 yen for lunch"))
[await click(clerk, cards, ticket, True) for ticket in (old, new)], saved

# %% tags=["claim"]
assert [amount for _, amount in saved] == [900]

# %% [markdown]
# Only the 900 was saved. A message that leads to no new card closes the old one too. Here the clerk's answer is
# scripted.

# %%
saved, clerk, paused = await start()
old = offer(cards, paused)
with scripted("All right."):
    offer(cards, await Runner.run(clerk, "No, forget that lunch"))
await click(clerk, cards, old, True), saved

# %% tags=["claim"]
assert saved == [] and cards == {}

# %% [markdown]
# Disabling a button after a click is helpful, but it is not enough, since a second browser tab has buttons of its own.
#
# Claiming first has a price. If the program crashes between the claim and the save, the yes is lost, and the user must
# enter their lunch again. This guarantee is called **at-most-once**: we never save twice, but we may not save at all.
# With money, that is usually the safer choice.
#
# ### Exercise 2: the careful colleague
#
# A colleague has rewritten `click` as `answer_card`. To be safe, it removes a card only once the save has succeeded. It
# passes their test, which clicks Confirm, waits, and clicks again. Still, users report lunches saved twice, and lunches
# saved after they had pressed Cancel. Fix both. Other cards in `cards` must not change.


# %% exercise="answer_once"
async def answer_card(agent, cards, ticket, approve):
    if ticket not in cards:
        return "That card is no longer waiting."
    # BEGIN SOLUTION
    result = await resume(agent, cards.pop(ticket), approve)
    # STARTER
    # result = await resume(agent, cards[ticket], approve)
    # if approve:
    #     cards.pop(ticket, None)
    # END SOLUTION
    return result.final_output


# %% [markdown]
# ## Reads draw charts
#
# Reads need no card, but they have a risk of their own. If a tool returns a total and the model puts it into a
# sentence, the model may copy it wrongly. It is even worse if the tool returns the rows and the model has to add them
# up.
#
# The ledger of lesson 10 avoids both. Code does the arithmetic, and a reading tool returns data for the screen. Let us
# take the function behind `get_spending` and call it ourselves, with no model. We fix the date, so that your sample
# ledger is the same as ours.

# %%
from datetime import date

from course_lib.apps.ledger import conversation, read_period, reports, sample_ledger

TODAY = date(2026, 3, 18)
report = reports.spending(sample_ledger(TODAY), read_period("this month", TODAY))
report

# %% [markdown]
# `reply` is a finished sentence, and `chart` holds a title, a unit and a number for each label. Nothing in it says how
# to draw. That is left to the **front end**, the part of the program that the user sees: a notebook can draw a picture,
# and a terminal can print rows of blocks.

# %%
from course_lib.show import bar_chart

bar_chart(**report["chart"])

# %% tags=["claim"]
assert sum(report["chart"]["values"].values()) == report["total"]

# %% [markdown]
# In the finished app, the model's only job here is to choose the tool and its arguments. `conversation(ledger)` gives
# us the router and its workers, and `send` returns a `Turn`, the record of everything that happened in answer to one
# message. `turn_view` shows it as a user would see it, under a line with the intent and the call.

# %%
from course_lib.show import turn_view

reading = await conversation(sample_ledger(TODAY)).send("How much did I spend this month?")
turn_view(reading)

# %% tags=["claim"]
assert reading.steps[-1].result == report and reading.reply == report["reply"] and reading.pending is None

# %% [markdown]
# These are the same sentence and the same bars that we got without a model. A model can still pick the wrong month,
# which is why the reply names its period. What it cannot do is get the sum wrong.
#
# ### Exercise 3: a chart of your own
#
# Write `by_day(expenses)`, the body of a new reading tool. Each expense is a dictionary such as
# `{"date": "2026-03-02", "item": "Tea", "amount": 300}`, and they come in any order. Leave that list as it is, and
# return a dictionary with two keys:
#
# - `"total"`, the sum of all the amounts;
# - `"chart"`, shaped like the one in `report`. Its `"title"` is up to you, its `"unit"` is `"yen"`, and its `"values"`
#   give what was spent on each date, earliest first.
#
# With no expenses there is nothing to draw, so return just `{"total": 0}`.


# %% exercise="chart_by_day"
def by_day(expenses):
    # BEGIN SOLUTION
    values = {}
    for expense in sorted(expenses, key=lambda expense: expense["date"]):
        values[expense["date"]] = values.get(expense["date"], 0) + expense["amount"]
    if not values:
        return {"total": 0}
    return {"total": sum(values.values()), "chart": {"title": "Spending by day", "unit": "yen", "values": values}}
    # END SOLUTION


# %% [markdown]
# ## The card in the finished app
#
# All seven of the ledger's writing tools have `needs_approval=True`, and its conversation does what our `offer` and
# `click` did. When a run pauses, the turn's `pending` holds the call and its ticket, `pending.id`. As before, a helper
# gives each experiment a fresh ledger, and the recorded reply gives everyone the same card.


# %%
async def lunch():
    ledger = sample_ledger(TODAY)
    app = conversation(ledger)
    with recorded():
        return ledger, app, await app.send("Lunch yesterday, 800 yen")


ledger, app, asked = await lunch()
turn_view(asked)

# %% tags=["claim"]
assert asked.pending.name == "add_expense"
assert [asked.pending.arguments[name] for name in ("amount", "date", "category")] == [800, "2026-03-17", "food"]
assert ledger.expenses() == sample_ledger(TODAY).expenses()
assert list(asked.pending.captions.values()) == ["from “800 yen”", "from “yesterday”", "as you filed it before"]

# %% [markdown]
# This is only a picture of the card; you will get one with buttons soon. Its date is 2026-03-17. Code worked that out
# before the pause, so the user agrees to the exact date that will be stored, even if they click after midnight.
#
# A date alone is hard to check, so the card shows, beside each value, the words that it was read from. If the message
# had named no day, the card would say that today was assumed. And when the words could mean two things, as "2 coffees
# at 450" could, the app asks a question instead of showing a card. The category is the one that lunch had last time.
# For a new item it is the model's guess, which the user can see and correct.
#
# `resolve(id, approve, edits)` is the app's `click`. Its third argument is for a card that is nearly right. Let us
# change the amount as we confirm, and then read the newest row of the database.

# %%
ledger, app, asked = await lunch()
done = await app.resolve(asked.pending.id, True, {"amount": 850})
done.reply, ledger.expenses()[0]

# %% tags=["claim"]
assert ledger.expenses()[0]["amount"] == 850 and "850" in done.reply

# %% [markdown]
# The SDK itself offers only yes or no. But the app stores a paused run as JSON, as we did, so it changes the arguments
# there, and approves the changed call. You can read how in `course_lib/patterns/sdk_internals.py`.
#
# An edit is input like any other, and is read by the same rule as a message. Below, one card gets three answers: an
# impossible date, a plain Confirm, and the same Confirm again. The last column counts the rows that the ledger has
# gained so far.

# %%
from course_lib.patterns import ConversationError
from course_lib.show import table

ledger, app, asked = await lunch()
before, attempts = len(ledger.expenses()), []
for edits in ({"date": "2026-02-30"}, {}, {}):
    try:
        outcome = (await app.resolve(asked.pending.id, True, edits)).reply
    except ConversationError as refusal:
        outcome = str(refusal)
    gained = len(ledger.expenses()) - before
    attempts.append({"edits": edits or "none", "outcome": outcome, "saved so far": gained})
table(attempts)

# %% tags=["claim"]
assert [attempt["saved so far"] for attempt in attempts] == [0, 1, 1]
assert "no longer waiting" in attempts[2]["outcome"]

# %% [markdown]
# The bad edit was refused *before* the claim, so the card stayed open and the user could try again. The good answer
# used up the ticket, and the repeat found nothing to confirm. Instead, it was told what had happened to the card.
#
# People also confirm too quickly, so the last entry can be undone. The turn that saved it carries a second ticket,
# `undo_id`, which works once, and only until something else is saved.

# %%
ledger, app, asked = await lunch()
done = await app.resolve(asked.pending.id, True)
(await app.undo(done.undo_id)).reply

# %% tags=["claim"]
assert ledger.expenses() == sample_ledger(TODAY).expenses()

# %% [markdown]
# Undo is not a fifteenth tool. Like Confirm, it goes from the user to our code, and the model has no part in it.
#
# The user can also ask, in words, to correct or remove any entry. That does go through the model, so it gets a card
# like every write. The model only picks the tool, `correct_entry` or `remove_entry`, and code finds the entry. Below,
# the user confirms the lunch and then writes "900 instead". The card's first line shows the entry as it is saved now,
# so you can see that it is the right one. The other lines show what it will become.

# %%
ledger, app, asked = await lunch()
await app.resolve(asked.pending.id, True)
with recorded():
    correction = await app.send("900 instead")
turn_view(correction)

# %% tags=["claim"]
assert correction.pending.name == "correct_entry" and correction.pending.arguments["amount"] == 900
assert correction.pending.arguments["entry"] == "expense: 2026-03-17, Lunch, food, ¥800"

# %% [markdown]
# Now try it with real buttons. Send the two suggestions, and open **Steps** under a reply to see its route. On the
# card, type `lots` as the amount and confirm; then enter a real amount, double-click, and press **Undo**. Answering a
# card needs no model, but messages of your own need a live model.

# %%
suggestions = ["How much did I spend this month?", "Lunch yesterday, 800 yen"]
chat(conversation(sample_ledger(TODAY)), suggestions=suggestions)

# %% [markdown]
# The card knows nothing about money. It makes a field for each argument in the tool's schema, so `chat` gives one to
# any agent of yours whose tool needs approval. In a terminal, `python3 start.py chat ledger` asks a y/n question
# instead, and `/undo` undoes the last entry (on Windows, begin with `py`).
#
# ### Exercise 4 (optional): decide call by call
#
# Our `resume` gives one answer to all the waiting calls, and resumes only once. A model may ask for several calls
# together, and for more after those. Write `run_asking(agent, text, decide)`, which runs a turn to its end and returns
# the final output. For each waiting call, ask `decide(name, arguments)` once, with the arguments as a dictionary
# (`json.loads` makes one). Approve the call if the answer is `True`, and otherwise reject it.

# %% exercise="ask_each_call"
import json


async def run_asking(agent, text, decide):
    # BEGIN SOLUTION
    result = await Runner.run(agent, text)
    while result.interruptions:
        state = result.to_state()
        for waiting in state.get_interruptions():
            if decide(waiting.name, json.loads(waiting.arguments)):
                state.approve(waiting)
            else:
                state.reject(waiting)
        result = await Runner.run(agent, state)
    return result.final_output
    # END SOLUTION


# %% [markdown]
# ### Challenge (optional): waiting calls for many users
#
# Our `offer` and `click` serve one user, and only until the program stops. Write two functions that serve many users,
# and still work after a restart. `keep_card(cards, user, paused)` puts a paused run into the dictionary `cards`, in any
# form that you like, and returns its ticket. `answer_kept(agent, cards, user, ticket, approve)` gives that one answer
# to every call on the card, and returns the resumed run's final output. A `user` is a name, such as `"ada"`.
#
# - The program may restart between any two calls. Then `cards` is written out with `json.dumps` and read back, the
#   agent is built again, and everything else is lost. A counter would begin at 1 again, so make each ticket with
#   `uuid4().hex`.
# - A new card makes that user's earlier card stale, and nobody else's.
# - A ticket is valid for one answer, even in a double click, and only from its own user.
# - Any other click returns `"That card is no longer waiting."`, and must not use up a card that is still valid.

# %% exercise="cards_for_many"
from uuid import uuid4


def keep_card(cards, user, paused):
    # BEGIN SOLUTION
    ticket = uuid4().hex
    cards[user] = {"ticket": ticket, "state": paused.to_state().to_string()}
    return ticket
    # END SOLUTION


async def answer_kept(agent, cards, user, ticket, approve):
    # BEGIN SOLUTION
    if user not in cards or cards[user]["ticket"] != ticket:
        return "That card is no longer waiting."
    card = cards.pop(user)  # Claimed before the first await.
    state = await RunState.from_string(agent, card["state"])
    for waiting in state.get_interruptions():
        if approve:
            state.approve(waiting)
        else:
            state.reject(waiting)
    return (await Runner.run(agent, state)).final_output
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The reply is `None`.** The run has not failed; it is waiting. Once any tool needs approval, look at
# `result.interruptions` before you use `final_output`.
#
# **The tool ran, but the session has no record of it.** A run state does not carry the session of lesson 03 with it,
# and our `resume` passes none. Here the first half of a turn has a session and the second does not. The model's call is
# scripted, since only the SDK's behaviour matters.

# %%
from agents import SQLiteSession

from course_lib.testing import call

saved, session = [], SQLiteSession("ada")
clerk = make_clerk(saved, needs_approval=True)
with scripted(call("add_expense", item="Lunch", amount=800)):
    await resume(clerk, await Runner.run(clerk, "Lunch, 800 yen", session=session), True)
saved, [item.get("role") or item["type"] for item in await session.get_items()]

# %% tags=["claim"]
assert len(saved) == 1
assert [item.get("role") or item["type"] for item in await session.get_items()] == ["user", "function_call"]

# %% [markdown]
# The lunch is in the ledger, but the history ends with a call that has no result. On the next turn, the model cannot
# know that it was saved, and may offer to save it again. Pass the same `session=` to both runs.
#
# **"That request is no longer waiting."** The card was answered already, or a newer message replaced it. Typing "yes"
# into the chat is such a message. The rest of the error says what happened to the card. Look at the ledger, and if the
# entry is missing, send it again for a new card.
#
# ## Recap
#
# - An instruction asks; `needs_approval=True` enforces. Put it on every tool that **writes**.
# - A paused run has **interruptions**. Take its **run state**, `approve` or `reject` each call, and run the state.
#   As text, the state can wait in a database.
# - The yes goes from the user to your code. No message, from the user or from the model, can replace it.
# - The SDK will run an approved call once for every copy of the state. **Claim** a card before the first `await`, and
#   let a new message make the old card **stale**.
# - Show the user's words beside each value on the card, and let the last yes be undone.
# - A **read** returns data, and the front end draws it. Figures never pass through the model.
#
# We have made many promises about what this app will never do. Next we learn to write tests that check such promises:
# [12 · Testing and tracing](12_testing.ipynb).
