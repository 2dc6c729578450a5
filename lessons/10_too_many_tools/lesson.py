# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["04", "06", "08", "09"]
#     demonstrate:
#       - "Have the class guess how many tokens fourteen tools take, and then draw the chart."
#       - "Read the three failures aloud, and ask what each would have done to a real ledger."
#       - "Take a vote on which of the four arms will win before you show the intervals."
#     misconceptions:
#       - "A tool costs nothing until it is called. Every tool's description and schema is sent with every request."
#       - "If the request fits the window, the model can handle it. Fitting is not the same as choosing well."
#       - "A router is a handoff. It has no tools and never speaks: it fills in a form, and your code picks the worker."
#       - "A schema makes the router right. It makes the answer valid, and a valid intent can be the wrong one."
#     discussion:
#       - "The router is one more model call for every message. For which products would that be too expensive?"
#       - "A worker has no history. Which messages can it never get right, however well they are rewritten?"
#       - "What would you expect this experiment to show on a large hosted model, and what would you then build?"
# ---

# %% [markdown]
# # 10 · Too many tools
#
# *What happens when a small model has fourteen tools to choose from, and what can you do about it?*
#
# **You will learn to**
#
# - see where the tokens of a small window go;
# - recognise three ways in which a tool call goes wrong;
# - build a router with no tools, and workers with two each;
# - compare two designs fairly, and say what the better one costs.
#
# About 45 minutes, without the optional parts.

# %%
from typing import Literal

from agents import Agent, ModelBehaviorError, Runner
from pydantic import BaseModel

from course_lib import chat, check, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.show import table

setup()

# %% [markdown]
# ## A ledger with fourteen tools
#
# Our new project is a household ledger: a record of the money that came in and went out, in yen. It is a real SQLite
# database, which we fill with an invented household's last four months. So that your figures match ours, its clock is
# stopped at Wednesday 18 March 2026.
#
# Fourteen tools work on it. None is unusual: they are what you would get by asking someone what a ledger should do.

# %%
from course_lib.apps.ledger import TODAY, build_tools, sample_ledger

tools = build_tools(sample_ledger(TODAY))
table([{"tool": name, "description": tool.description} for name, tool in tools.items()])

# %% [markdown]
# The obvious design is one agent that has them all. We shall call it **flat**. It is our **baseline**, the design that
# a new one must beat.
#
# Until now the built-in model has had help with tools. The course's server, the program that runs the model, leads it
# through small steps (what is the user doing? which tool? which arguments?) and makes each answer fit a fixed form.
# That is the **guided** mode. Most small models are served **unguided**: they get one prompt that lists the tools, and
# must write the whole call by themselves. An agent's `model_settings` are options that go with each of its requests.
# Ours, `UNGUIDED`, ask for that mode, and stop the built-in model's reply at 100 tokens.
#
# We give the flat agent a fair chance. Its instructions say when to use each tool, with examples. Here is how they
# begin.

# %%
from course_lib.apps.ledger import UNGUIDED, flat_instructions

flat_agent = Agent(
    name="Ledger",
    instructions=flat_instructions(),
    tools=list(tools.values()),
    model_settings=UNGUIDED,
    tool_use_behavior="stop_on_first_tool",
)
print(*flat_agent.instructions.splitlines()[:4], "...", sep="\n")

# %% [markdown]
# ## Three ways to fail
#
# The next function sends one message and returns what the model wrote, before any code has parsed it. It runs inside
# `recorded()`, so you will see the built-in model's real replies even if you have connected another model. This model
# writes a call as JSON, after a `<tool_call>` tag.
#
# We chose the next three messages because they go wrong. Further down, we count how often that happens to ordinary
# ones.

# %%
from course_lib.testing import exchanges


async def first_reply(agent, text):
    with recorded():
        await Runner.run(agent, text)
    return exchanges(1)[0].prompts[-1]["output"]


# %% [markdown]
# **The wrong tool.** We ask about one shop, which is a job for `find_expenses`.

# %%
wrong = await first_reply(flat_agent, "Look up what I paid at Maple Market")
print(wrong)

# %% [markdown]
# The call is well formed and it would run, which makes this the hardest failure to notice. The user would be told this
# month's total for all food, and might think that it was the total for that shop.
#
# **The repeated call.** `get_budgets` takes no arguments, and one call returns every budget.

# %%
repeated = await first_reply(flat_agent, "Show my food, fun and transport budgets")
print(repeated)

# %% [markdown]
# The model calls it three times, with arguments that it has made up. With a tool that only reads, that just wastes
# time. With one that saves something, each repeat would be another entry in your accounts.
#
# **The call written as text.** A call is only text until the server manages to read it as JSON. Here is one shopping
# trip, with one price.

# %%
as_text = await first_reply(flat_agent, "Bought bread, milk, eggs and butter for 1400 yen")
print(as_text)

# %% [markdown]
# The model gives each item the whole price, and reaches the 100-token limit with its brackets still open. The server
# cannot read that as a call, so it passes it on as an ordinary reply. X-ray shows that no tool was called: this is what
# the user would have seen.

# %%
xray()

# %% tags=["claim"]
assert '"get_spending"' in wrong and '"food"' in wrong and "this month" in wrong
assert repeated.count('"name": "get_budgets"') == 3
assert as_text.count("1400") == 3 and exchanges(1)[0].message["content"] == as_text
assert not exchanges(1)[0].message.get("tool_calls")

# %% [markdown]
# ## Where 4,096 tokens go
#
# The built-in model's window is 4,096 tokens, which is about what a model on a phone has. Everything must fit in it:
# the instructions, the tools, the history and the reply. A tool is sent as its name, its description and the schema of
# its arguments, **in every request, whether or not it is used**.
#
# We can measure each part by sending the same message three times: with almost nothing, then with the tools, and then
# with the instructions too. Each response says how many tokens the model read, so we only need to subtract.

# %%
from course_lib.show import bar_chart


async def tokens_read(agent):
    with recorded():
        result = await Runner.run(agent, "balance please")
    return result.raw_responses[0].usage.input_tokens


bare = await tokens_read(flat_agent.clone(instructions="Be brief.", tools=[]))
equipped = await tokens_read(flat_agent.clone(instructions="Be brief."))
whole = await tokens_read(flat_agent)
parts = {
    "the message": bare,
    "fourteen tools, and how to call them": equipped - bare,
    "instructions and examples": whole - equipped,
    "left for history and reply": 4096 - whole,
}
bar_chart(parts, title="One request to the flat agent", unit="tokens", limit=4096)

# %% tags=["claim"]
assert 0.55 < whole / 4096 < 0.65 and equipped - bare > 4096 / 4

# %% [markdown]
# The four bars add up to the limit. Over half the window is used before the conversation starts, and the user's two
# words are a tiny part of what the model reads. Yet the request fits. The failures above did not come from a full
# window. They came from asking the model to do two things at once: find the one relevant tool among fourteen similar
# ones, and write a correct call.
#
# So let us give the model less to consider.
#
# ## A router that only sorts
#
# We split the job in two. First a **router** reads the message and says what kind of request it is, its **intent**.
# This is called **intent classification**. The router has no tools and never speaks to the user. Then a **worker**, an
# agent with only the two tools for that intent, makes the call.
#
# ```mermaid
# flowchart LR
#     accDescr: A router with no tools sends each message to one worker with two tools, or asks the user if it is unclear.
#     M([message]) --> R[Router: no tools]
#     R -- spending --> A[worker: get_spending, compare_spending]
#     R -- add_expense --> B[worker: add_expense, add_income]
#     R -- six more intents --> C[worker: two tools]
#     R -- unclear --> Q([ask the user])
# ```
#
# This differs from lesson 06's handoffs, which are tool calls themselves. The router only fills in a form, using the
# `output_type` that you met in lesson 04. `Literal` limits the intent to nine words, and one of them is `unclear`,
# because a model that must choose needs somewhere to put "Good morning".


# %%
class Route(BaseModel):
    intent: Literal[
        "spending",
        "find",
        "balance",
        "add_expense",
        "set_budget",
        "add_shop",
        "subscriptions",
        "change",
        "unclear",
    ]
    standalone: str | None = None


# %% [markdown]
# We shall come to `standalone` in a moment. The instructions are a line for each intent, which we borrow from the
# finished app.

# %%
from course_lib.apps.ledger import ROUTER

router = Agent(name="Router", instructions=ROUTER.agent.instructions, output_type=Route)
print(router.instructions)

# %% [markdown]
# A small model learns more from examples than from definitions. Showing it some is called **few-shot prompting**.
# Lesson 02 showed that whoever writes the history decides what happened, and we can use that: we write a history in
# which the router has already sorted some messages correctly. The flat agent has these examples too, in its
# instructions.

# %%
import json

examples = []
for message, answer in ROUTER.examples:
    examples.append({"role": "user", "content": str(message)})
    examples.append({"role": "assistant", "content": json.dumps(vars(answer), ensure_ascii=False)})
examples[:4]

# %% [markdown]
# Routing is now one request: the examples, and then the new message in the same form.


# %%
async def route(text, earlier=None):
    content = f"Earlier: {earlier}\nMessage: {text}" if earlier else f"Message: {text}"
    result = await Runner.run(router, [*examples, {"role": "user", "content": content}])
    return result.final_output


await route("What did food cost me last month?")

# %% [markdown]
# A worker will get no history, so "and last week?" would mean little to it. That is what `standalone` is for. The
# router sees the previous request. When the new message depends on it, the router rewrites the two as one. This is
# called **query rewriting**.

# %%
follow_up = await route("and last week?", earlier="What did food cost this week?")
follow_up

# %% [markdown]
# The rewritten message has the subject of the old one and the period of the new one. When `standalone` is `None`, as it
# was the first time, the worker simply gets the original. Not every rewrite goes so well, as an optional section
# at the end shows.
#
# Notice that we ran the router with no session. Its reply is only for our code, and must never enter the conversation's
# history, where a later model would mistake the JSON for something the assistant had said.
#
# ## Workers with two tools
#
# Which worker gets which tools is an ordinary dictionary. The model does not decide that.

# %%
from course_lib.apps.ledger import WORKERS

WORKERS

# %% [markdown]
# The first tool in each pair does that intent's main job. The second is a **spare tool**, kept as insurance in case the
# router makes a mistake. "What did coffee cost me?" could reasonably be sorted as `find` or as `spending`, so both
# workers have `get_spending`, and either can answer. For the last five intents, the second tool also saves the router a
# difficult choice. For example, it only has to notice that a message is about budgets, and the worker decides between
# setting and showing.
#
# Here is a worker for our follow-up. It is made for this one message, and thrown away afterwards. The router has
# already decided that this is not small talk, so we set `tool_choice="required"`, which says that the model must call a
# tool and may not answer in words. As in the finished app, the worker stops as soon as the tool has run.

# %%
from agents import ModelSettings

from course_lib.apps.ledger import INSTRUCTIONS, reply_from_tool

worker = Agent(
    name="Worker",
    instructions=INSTRUCTIONS,
    tools=[tools[name] for name in WORKERS.get(follow_up.intent, WORKERS["spending"])],
    model_settings=ModelSettings(tool_choice="required"),
    tool_use_behavior=reply_from_tool,
)
answered = await Runner.run(worker, follow_up.standalone or "and last week?")
answered.final_output

# %% tags=["claim"]
assert follow_up.intent == "spending" and "food" in follow_up.standalone and "last week" in follow_up.standalone
assert answered.final_output == "You spent ¥7,770 on food (2026-03-09 to 2026-03-15)."

# %% [markdown]
# That sentence was written by the tool. `reply_from_tool` ends the run with the `reply` in the tool's result, so the
# model gets no chance to copy a number wrongly. Code did the adding, too, and worked out which days "last week" is. See
# how little the worker had to read:

# %%
xray()

# %% [markdown]
# ### Exercise 1: a spare tool for a worker
#
# Suppose that your router keeps sorting "How much is left for food?" as `balance`, although it is a question about a
# budget. Change `insured` so that the `balance` worker could answer it. That worker must still be able to do its own
# job, and may have three tools at most.

# %% exercise="insure_a_worker"
insured = {
    # BEGIN SOLUTION
    "balance": ["get_balance", "get_budgets"],
    # STARTER
    # "balance": ["get_balance", "get_spending"],
    # END SOLUTION
    "set_budget": ["set_budget", "get_budgets"],
}

# %% [markdown]
# ### Exercise 2: a router that cannot break the app
#
# `route_safely(text)` should return a pair: the intent, and the request to give the worker. It has two faults. When the
# router's reply does not fit the schema, `Runner.run` raises `ModelBehaviorError`; the pair should then be
# `("unclear", text)`. And when `standalone` is missing or empty, the request should be the original `text`. Fix both.
# Do not catch any other error: a model that cannot be reached is not the user's fault.


# %% exercise="route_safely"
async def route_safely(text):
    # BEGIN SOLUTION
    try:
        result = await Runner.run(router, text)
    except ModelBehaviorError:
        return "unclear", text
    return result.final_output.intent, result.final_output.standalone or text
    # STARTER
    # result = await Runner.run(router, text)
    # return result.final_output.intent, result.final_output.standalone
    # END SOLUTION


# %% [markdown]
# ### Exercise 3: dispatch
#
# Write the other half. `dispatch(intent, request, tools)` is given an intent, the request as a string, and a dictionary
# of all fourteen tools by name. For `unclear` it returns a question of your own, such as "What would you like to do?",
# without calling the model. Otherwise it makes an agent with only the tools that `WORKERS[intent]` names, runs it on
# the request alone, and returns the `final_output`. The run must end once a tool has run: use `reply_from_tool` or
# `"stop_on_first_tool"`.


# %% exercise="dispatch"
async def dispatch(intent, request, tools):
    # BEGIN SOLUTION
    if intent == "unclear":
        return "What would you like to do with your ledger?"
    mine = [tools[name] for name in WORKERS[intent]]
    agent = Agent(name=intent, instructions=INSTRUCTIONS, tools=mine, tool_use_behavior=reply_from_tool)
    return (await Runner.run(agent, request)).final_output
    # END SOLUTION


# %% [markdown]
# ## A fair experiment
#
# Routing and dispatching are the whole pattern. `RoutedConversation`, in `course_lib/patterns/routing`, joins them and
# knows nothing about money. But one good answer proves little, and so did our three bad ones. So we measure, as in
# lesson 09.
#
# There are 60 cases, each a message with the tool and arguments that it should lead to. They are **model-labelled**: a
# larger model wrote them and their answers. They are worded as people talk, and are not easy. The examples, the tools'
# descriptions and the checking code were developed with other messages, except for one word, which we note below.
#
# Each case is tagged with its language, and some with their kind: a follow-up, a change to a saved entry, off-topic, or
# doubtful, such as a purchase with two prices. For the last two kinds, it is right to run no tool.

# %%
from collections import Counter

from course_lib.apps.ledger import ARMS, CASES, MARKS

Counter(tag for case in CASES for tag in case.tags)

# %% [markdown]
# It is easy to win against an opponent that you built yourself, so we give both designs the same help. A worker must
# call a tool, so it never has to decide whether to call one. So the flat agent must call one too, and for small talk it
# gets a fifteenth, `do_nothing`. In the table, only the last two rows really differ, and those differences are the
# design that we are testing.
#
# | | Flat | Routed |
# |---|---|---|
# | Model, server, tools and their descriptions | the same | the same |
# | What each intent means, and the examples | in its instructions | given to the router |
# | Code that checks a call and writes the reply | the same | the same |
# | Must it call a tool? | yes | yes |
# | Earlier turns | all of them | the previous request, for a short follow-up |
# | Off-topic messages | it calls `do_nothing` | the router says `unclear` |
#
# The checking code is an `after_model` callback from lesson 08. It tidies each call, and when it is not sure about one,
# it asks the user. That counts as a miss, except in the doubtful cases.
#
# Each design runs both unguided and guided, which makes the four `ARMS`. (The mode applies only to tool calls. The
# router's schema is enforced in both, but only guidance can force a call.) Decide which you expect to win, and then run
# the cell.

# %%
from course_lib.evals import experiment, score
from course_lib.show import comparison_card, confusion_table, cost_table, interval_chart, miss_table, score_table

with recorded():
    results = await experiment(ARMS, CASES, marks=MARKS)
by_arm = {arm: score(outcomes, "tool") for arm, outcomes in results.items()}
interval_chart(by_arm, "Right tool, with 95% intervals")

# %% [markdown]
# Guidance helps the routed design most, and in each mode that design is ahead. It is tempting to report the widest gap,
# from 31 right to 43, but those two arms differ in both design and mode. It is fairer to compare each design at its
# best: **43 of 60 for routed, and 33 for flat**. Both are the guided arms. They answered the same cases, so we can
# compare them case by case.

# %%
best = {"flat": results["flat, guided"], "routed": results["routed, guided"]}
comparison_card(best, "tool")

# %% [markdown]
# The designs disagreed on fourteen messages, and routing won twelve of them. Could that be luck? If the two designs
# were equally good, luck would give one of them a lead this large, or larger, in only about 1 experiment in 77. That is
# the p-value on the card, 0.013. It is below the usual limit of 0.05, so we have good evidence that routing picks the
# right tool more often. We are much less sure how large its advantage is. We measured 17 percentage points, but the
# interval says that the true figure could be anywhere from 5 to 28.
#
# The right tool is not yet the right answer. The next table adds the arguments, for the cases that have any: the
# amount, date and category of a new entry, or the period and subject of a question.

# %%
score_table(results)

# %% [markdown]
# On whole turns the score is 41 to 32, so routing is still ahead. We reported the right tool first because we chose
# that measure before the experiment. If you look at many measures and report only the best, luck alone can give you a
# good result. And even the winner gets only two turns in three completely right. The optional sections look at the
# rest. (Each score includes one turn that is no longer a fair test: after reading it, we taught the checking code the
# Hebrew word for "money".)
#
# ### The price
#
# What does the router cost? Look first at the model calls. The last column is the **latency**, the time that a turn
# takes. It gives the median: half of the turns were quicker, and half slower. The times were recorded on a two-core
# computer that had other work to do, so use them only for a rough comparison of the arms.

# %%
cost_table(results)

# %% tags=["claim"]
from course_lib.evals import compare

assert [score(outcomes, "tool").right for outcomes in results.values()] == [31, 36, 33, 43]
on_tool, on_turn = compare(*best.values(), "tool"), compare(*best.values())
assert (on_tool.only_first, on_tool.only_second, round(1 / on_tool.p_value)) == (2, 12, 77)
assert [score(outcomes).right for outcomes in best.values()] == [32, 41] and on_turn.p_value < 0.05
seconds = [float(line.split()[-1]) for line in cost_table(results).text.splitlines()[-4:]]
assert 1.4 < seconds[3] / seconds[2] < 1.6
assert all(len(outcome.observed) == (1 if outcome.turn.intent == "unclear" else 2) for outcome in best["routed"])
assert len(CASES) == 60

# %% [markdown]
# Routing costs **one more model call for each message**: two in place of one, except that an unclear message stops at
# the router. Nor does it save much reading on a short conversation, because the router has all those examples to read.
# In this recording the guided routed design took about 1.5 times as long as the guided flat agent, and with a hosted
# model each call is another trip across the network.
#
# The time does not depend only on the number of tokens. The built-in server remembers the start of a prompt, so the
# fourteen tools cost time only once. And a guided call is several short questions inside the server, which add to the
# time but not to the count of calls.
#
# In return, routing gives you two things: each call has one small decision to make, and the hundredth message costs no
# more than the second.
#
# That is the core of the lesson. The next three sections and the challenge are optional: if time is short, go on to
# "When it goes wrong".

# %% [markdown]
# ## Optional: what went wrong
#
# A score says how often a design fails, but not how. Nor does it show what the checking code did. That code drops a
# repeated call, hides a call written as text, and reads the values from the user's own words. Every word must be part
# of the item or subject, the amount or the date, or else a word that adds no information, such as "please". If one is
# left over, or the call has an argument that the tool does not know, no tool runs.
#
# `failure` names what the model itself did wrong in a turn, before any such tidying. The checking code can rescue a
# turn, so a column can add up to more than the arm's misses.

# %%
from course_lib.apps.ledger import failure, saved_by_insurance

counts = {arm: Counter(filter(None, map(failure, outcomes))) for arm, outcomes in results.items()}
kinds = sorted({kind for found in counts.values() for kind in found})
table([{"failure": kind} | {arm: found[kind] for arm, found in counts.items()} for kind in kinds])

# %% [markdown]
# Without guidance, the flat agent invents tools, such as `get_expenses`, a mix of two real names. Worse, once it has
# seen a tool's result in its history, it may skip the call and invent the next result, including the figures. Both are
# **hallucinations**. In both unguided arms the model sometimes wraps its arguments in `"properties"`, a word that it
# has copied from the tool's schema. The checking code refuses such a call, so no tool runs.
#
# Guidance stops all of those mistakes. Most of the remaining ones are wrong choices. The flat agent picks the wrong
# tool fifteen times, and twice it calls a ledger tool when asked about something else, such as a stain on a carpet.
#
# Now look at the router alone. In a **confusion matrix**, each row is the intent that a message should have had, and
# each column is the intent that it got. Right answers lie on the diagonal from top left to bottom right, and any other
# number tells you which two intents to explain better.

# %%
from course_lib.apps.ledger import intent_of

routed_arm = results["routed, guided"]
confusion_table((intent_of(outcome.case), outcome.turn.intent) for outcome in routed_arm)

# %% [markdown]
# Thirteen messages are off the diagonal. Four are the doubtful purchases in the last row, which did no harm: the
# checking code asked about each. How many of the thirteen did the worker's spare tool rescue?

# %%
misrouted = [outcome for outcome in routed_arm if outcome.turn.intent != intent_of(outcome.case)]
{"misrouted": len(misrouted), "saved": sum(map(saved_by_insurance, misrouted))}

# %% [markdown]
# It rescued two, both questions about spending that were sorted as `find`. A second tool helps only when the wrong
# worker has the right tool, and then picks it. Most of the router's mistakes sent the message to a worker that did not
# have it. So choose each second tool from your own confusion matrix, and not from a guess.
#
# An average can hide a group that gets poor results, so we split the score by the kind of message. The small groups
# have very wide intervals.

# %%
tags = ["English", "French", "Japanese", "Hebrew", "follow-up", "change", "off-topic"]
by_tag = {tag: score([o for o in routed_arm if tag in o.case.tags], "tool") for tag in tags}
interval_chart(by_tag, "Routed and guided: right tool")

# %% [markdown]
# Follow-ups are the weak point: only three of nine got the right tool. The flat agent, although it had the whole
# history to read, got only one right. Many of these messages are loosely worded, such as "go back one more month", and
# most of the misses end in a question to the user. As for French, Japanese and Hebrew, three or four cases are too few
# to say how well the model does.
#
# The finished app is this design with three repairs, which you can read in `course_lib/apps/ledger/repairs.py`. The
# main one uses something that the router cannot know. If the request before was saved, "900 instead" corrects that
# entry; if not, it is the same request with a new amount. Each repair fixed some messages that we had tried. Do they
# help with our 60 cases? `finished` opens that app, as one more arm.

# %%
from course_lib.apps.ledger import finished

with recorded():
    repaired = await experiment({"repaired": finished}, CASES, marks=MARKS)
comparison_card({"routed": routed_arm} | repaired, "tool")

# %% [markdown]
# Very little. They fix two cases and break one, so the score goes from 43 to 44, which could easily be luck. A repair
# always works on the messages that it was made for. That is why you need cases that it was *not* made for, to learn
# what it is worth.

# %% tags=["claim"]
gain = compare(routed_arm, repaired["repaired"], "tool")
assert (gain.only_first, gain.only_second, score(repaired["repaired"], "tool").right) == (1, 2, 44)
saved = [(intent_of(outcome.case), outcome.turn.intent) for outcome in misrouted if saved_by_insurance(outcome)]
assert len(misrouted) == 13 and saved == [("spending", "find")] * 2
assert sum(outcome.case.expect["tool"] in WORKERS.get(outcome.turn.intent, ()) for outcome in misrouted) < 6
assert [outcome.right for outcome in misrouted if "doubtful" in outcome.case.tags] == [True] * 4
flat_follow_ups, follow_ups = ([o for o in arm if "follow-up" in o.case.tags] for arm in best.values())
assert (len(follow_ups), score(follow_ups, "tool").right, score(flat_follow_ups, "tool").right) == (9, 3, 1)
assert sum(not outcome.turn.calls for outcome in follow_ups if not outcome.marks["tool"]) > 3
assert counts["flat, unguided"]["invented a result"] and counts["flat, guided"]["wrong tool"] == 15
strayed = [o.case.text for o in best["flat"] if "off-topic" in o.case.tags and failure(o) == "needless call"]
assert len(strayed) == 2 and "carpet" in strayed[0]
choices = {"wrong tool", "needless call", "no call", "wrong arguments"}
assert {*counts["flat, guided"], *counts["routed, guided"]} == choices
written = {arm: [str(outcome.observed[-1].message) for outcome in outcomes] for arm, outcomes in results.items()}
assert "get_expenses" in str(written["flat, unguided"])
assert all(sum("properties" in each for each in written[arm]) > 5 for arm in ("flat, unguided", "routed, unguided"))

# %% [markdown]
# ## Optional: a follow-up that goes wrong
#
# Our router rewrote "and last week?" well, but one of its examples is almost the same exchange. So try a follow-up
# that changes the subject.

# %%
with recorded():
    unaided = await route("and transport?", earlier="What did food cost this month?")
unaided

# %% [markdown]
# The recorded model only copied the earlier request. The worker would answer about food again, and never see the word
# "transport". For a small model, writing a sentence that keeps the meaning is much harder than sorting.
#
# The fix is this lesson's idea again: ask the model for less. When a message is only a fragment, the finished app's
# router asks the model not to write but to *point*: which words are new, and which earlier words do they replace? Code
# makes the change. Here is what the model wrote, and what the code made from it.

# %%
from course_lib.patterns import Message

with recorded():
    pointed = await ROUTER.route(Message("and transport?", earlier="What did food cost this month?"))
print(exchanges(1)[0].message["content"])
pointed

# %% tags=["claim"]
assert unaided.standalone == "What did food cost this month?"
assert pointed.standalone == "What did transport cost this month?"

# %% [markdown]
# ## Optional: try it
#
# Here is the finished app. Send the two suggestions, and open **Steps** under each reply to see which intent the router
# chose. In a terminal, the same app is `python3 start.py chat ledger` (on Windows, begin with `py`).

# %%
from course_lib.apps.ledger import conversation

suggestions = ["How much went on transport this month?", "and in February"]
chat(conversation(sample_ledger(TODAY)), suggestions=suggestions)

# %% [markdown]
# Our result is about one small model. A larger one may find fourteen tools easy, and then the router is a cost with no
# benefit. To find out, connect it and make one call in a new cell, without `recorded()`:
#
# ```python
# mine = await experiment(ARMS, CASES, marks=MARKS)
# score_table(mine)
# ```
#
# On a live model this runs eight of the cases, and says how many requests that takes; `sample=None` runs them all.
# Afterwards, `miss_table(mine)` lists every miss.
#
# Only the built-in server has two modes, so for any other model two arms are enough. You can bring your own messages,
# too:
#
# ```python
# from course_lib.apps.ledger import flat, routed
# from course_lib.evals import Case
#
# my_cases = [Case("Tea 300", {"tool": "add_expense"})]
# mine = await experiment({"flat": flat, "routed": routed}, my_cases, marks=MARKS)
# ```
#
# ### Challenge (optional): a follow-up to a follow-up
#
# A user asks "What did food cost this month?", then "and last month?", then says "Thanks", and then asks "and
# transport?". By now they mean last month's transport, but you can show the router only one earlier request. Which one
# should it be?
#
# Write `make_chat(work)`, which returns a function `async def send(text)` for one conversation. `send` sorts the
# message with this lesson's `route(text, earlier)`, and returns `await work(intent, request)`. The request is the
# router's rewriting if it gave one, and otherwise the user's own words.
#
# - Choose `earlier` so that a chain of follow-ups like this one keeps its meaning. In a new conversation there is none.
# - With no earlier request there is nothing to combine, so any rewriting is the router's invention. Ignore it.
# - If the intent is `unclear`, or the router's reply does not fit its schema, return a question and do not call `work`.
# - Do not catch any other error, from the router or from `work`.
# - A message that was unclear, or that failed, must have no effect on the next one.
#
# The check scripts the router's replies. The built-in model often rewrites such follow-ups wrongly, so judge your
# function by the check.


# %% exercise="chain_follow_ups"
def make_chat(work):
    # BEGIN SOLUTION
    earlier = None

    async def send(text):
        nonlocal earlier
        try:
            decided = await route(text, earlier)
        except ModelBehaviorError:
            decided = Route(intent="unclear")
        if decided.intent == "unclear":
            return "What would you like to do with your ledger?"
        request = decided.standalone if earlier and decided.standalone else text
        reply = await work(decided.intent, request)
        earlier = request  # As the worker got it, and only now that the work is done.
        return reply

    return send
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The router's reply does not fit its schema.** The built-in server enforces the schema, but not every server does.
# Here a script plays a router that answers with a sentence instead of JSON. The app treats that as `unclear`, and asks
# the user.

# %%
from course_lib.apps.ledger import conversation

with scripted("That sounds like spending to me."):
    puzzled = await conversation(sample_ledger(TODAY)).send("How much did I spend?")
puzzled.intent, puzzled.reply

# %% [markdown]
# **The model calls a tool that it was not given.** With a plain agent, the SDK raises an error. Again this is a script.
# If you see it from a worker, look for instructions that mention another worker's tools.

# %%
from course_lib.testing import call

try:
    with scripted(call("get_total")):
        await Runner.run(worker, "How much did I spend?")
except ModelBehaviorError as error:
    print(error)

# %% [markdown]
# **The router is confidently wrong.** No error is raised, and the worker does its best with the wrong tools. Log the
# intent of every turn, and add an example for each kind of miss. Then measure on *new* messages: an example copied from
# your cases raises the score without improving the app.
#
# ## Recap
#
# - Every tool is sent with every request, and a request that fits the window can still offer too many choices.
# - A small model may pick the **wrong tool**, **repeat a call**, or **write the call as text**.
# - A **router** has no tools, and fills in a schema. A fresh **worker** gets two tools and one message, so no request
#   grows as the conversation does.
# - A fair experiment gives both designs the same help, and reports the cost beside the score. With each design at its
#   best, routing chose the right tool in 43 of 60 cases, and the flat agent in 33. Luck alone would rarely produce such
#   a gap.
# - The price is one more model call for each message. **Give a small model less to decide**, and let code do the rest:
#   in a ledger, being right matters more than being quick.
#
# Even the best arm made mistakes, and seven of these tools write to your accounts. So nothing should be saved until you
# have seen it and said yes: [11 · Reads draw charts, writes need a yes](11_confirm_cards.ipynb).
