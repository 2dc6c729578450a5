# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["08", "12"]
#     demonstrate:
#       - "Before you run the first retry loop, ask how many bicycles will be booked."
#       - "Put today's prices of a model that the class uses into PRICES, and price a month of its traffic."
#       - "Vote on how many times more expensive the thinking will be, then unfold it in X-ray and read it aloud."
#     misconceptions:
#       - "A failed run did nothing, so it can be run again. Its tools may already have acted."
#       - "You pay for the words that you see. You pay for all that is read, on every request, and for thinking too."
#       - "A prompt cache keeps answers. It keeps the reading of a request's beginning; the reply is always new."
#       - "The Responses API gives a model memory. At most, the provider keeps the history, and the model reads it again."
#     discussion:
#       - "What should a customer see when the spending cap is reached, and who should be woken?"
#       - "When is no answer better than one from a weaker fallback model?"
#       - "Who may read your traces, and for how long should they be kept?"
# ---

# %% [markdown]
# # 19 · In production
#
# *How do you keep an agent answering, at a price that you chose, when nobody is watching it?*
#
# **You will learn to**
#
# - retry a failed request without repeating a tool, and switch to a second model;
# - turn tokens into money, limit the spending, and arrange a prompt so that it is cached;
# - measure what a reasoning model's thinking gains, and what it costs;
# - read the same run on Chat Completions and on the Responses API;
# - add spans of your own to a trace, and export it through OpenTelemetry.
#
# About 45 minutes, and 15 more for the optional sections on traces and on what this course has not run.

# %%
from agents import Agent, ModelSettings, RunConfig, Runner, function_tool

from course_lib import MODEL, check, client, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.show import bar_chart, table
from course_lib.testing import call, capture

setup()

# %% [markdown]
# ## Booked twice
#
# A bicycle rental shop has put an agent on its web site. As in lesson 12, a function builds the agent around its data.


# %%
def make_desk(bookings):
    @function_tool
    def book_bicycle(day: str) -> str:
        """Book one bicycle for a day of the week."""
        bookings.append(day)
        return f"One bicycle is booked for {day}."

    return Agent(name="Desk", instructions="You work at a bicycle hire shop. Reply briefly.", tools=[book_bicycle])


ORDER = "Please book me a bicycle for Friday."

# %% [markdown]
# Sooner or later its provider will be overloaded, and answer with status 503, for which the `openai` package raises an
# `InternalServerError`. We cannot make a real provider fail when we like, so until the section on money
# **the model is scripted**. This one books a bicycle, fails once when it is shown the result, and then recovers.

# %%
import httpx2
import openai

status_503 = httpx2.Response(503, request=httpx2.Request("POST", "http://provider.invalid"))
OVERLOADED = openai.InternalServerError("The service is overloaded.", response=status_503, body=None)


def as_usual(request):
    has_result = request["messages"][-1]["role"] == "tool"
    return "You are booked for Friday." if has_result else call("book_bicycle", day="Friday")


def one_bad_moment():
    return scripted(as_usual, OVERLOADED, then=as_usual)


# %% [markdown]
# The obvious solution is to try again. How many bicycles will our customer, Ada, get?

# %%
bookings = []
with one_bad_moment():
    for _ in range(3):
        try:
            rerun = await Runner.run(make_desk(bookings), ORDER)
            break
        except openai.InternalServerError:
            continue
rerun.final_output, bookings

# %% tags=["claim"]
assert bookings == ["Friday", "Friday"]

# %% [markdown]
# She gets two, and the reply gives no sign of it. A run is several requests with tools in between, and a failure undoes
# none of them. Starting again repeated the tool.
#
# ## Retry the request, not the run
#
# A request by itself only produces text, so it is safe to repeat. The retry loop belongs around the request, and lesson
# 08 showed how to put code there: a `Model` of our own, which asks the real one. It waits before each retry, so that it
# does not add load to a service that is already struggling. Waiting longer after each failure is called **backoff**.
# Doubling the wait, as we do here, is **exponential backoff**.

# %%
import asyncio

from agents import Model, OpenAIChatCompletionsModel

CHAT = OpenAIChatCompletionsModel(MODEL, client())


class Patient(Model):
    async def get_response(self, *args, **kwargs):
        for seconds in (0.1, 0.2):
            try:
                return await CHAT.get_response(*args, **kwargs)
            except openai.InternalServerError:
                await asyncio.sleep(seconds)
        return await CHAT.get_response(*args, **kwargs)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError("This small version cannot stream.")


# %% [markdown]
# The SDK has the same loop as a setting. Its `policy` is a function that says whether a failure deserves another try.
# The SDK also varies each wait by a small random amount, called **jitter**, so that a thousand clients do not all retry
# at the same moment. A `RunConfig` puts a model or a setting on every agent of a run; let us try both.

# %%
from agents import ModelRetrySettings, retry_policies

retry = ModelRetrySettings(max_retries=2, backoff={"initial_delay": 0.1}, policy=retry_policies.http_status([503]))


async def order_with(config):
    booked = []
    with one_bad_moment() as script:
        await Runner.run(make_desk(booked), ORDER, run_config=config)
    return {"booked": booked, "messages in each request": [len(sent["messages"]) for sent in script.requests]}


ways = {"by hand": RunConfig(model=Patient()), "the SDK": RunConfig(model_settings=ModelSettings(retry=retry))}
table([{"retried": name} | await order_with(config) for name, config in ways.items()])

# %% tags=["claim"]
for config in ways.values():
    assert await order_with(config) == {"booked": ["Friday"], "messages in each request": [2, 4, 4]}

# %% [markdown]
# One bicycle. Only the request that failed was sent again, with the tool's result already in it.
#
# Check how many layers of your program retry, because their tries multiply. An `AsyncOpenAI` client retries twice
# unless you give it `max_retries=0`. `setup()` has been retrying busy providers for you too, and rewording their
# errors; the errors here are those that you will meet with a client of your own.
#
# ### Exercise 1: which failures are temporary?
#
# Some failures go away if you wait. With others, waiting only delays the error. Change `worth_retrying(error)`, which
# would be used as `policy=lambda context: worth_retrying(context.error)`, to follow this table.
#
# | The error | Retry? |
# |---|---|
# | An `openai.APIConnectionError`, which includes a time-out | Yes |
# | An `openai.APIStatusError` whose `status_code` is 500 or more | Yes |
# | One whose `status_code` is 429, a rate limit | Yes, unless its `code` is `"insufficient_quota"`: the credit has run out |
# | Anything else, such as a wrong key, or a bug of yours | No |


# %% exercise="worth_retrying"
def worth_retrying(error):
    # BEGIN SOLUTION
    if not isinstance(error, openai.APIStatusError):
        return isinstance(error, openai.APIConnectionError)
    return error.status_code >= 500 or (error.status_code == 429 and error.code != "insufficient_quota")
    # STARTER
    # return True
    # END SOLUTION


# %% [markdown]
# ## A second model
#
# Retries help for a few seconds, but an outage, when a service is down, can last an hour. For that you need a
# **fallback**: another model, preferably from another provider. It is the same kind of wrapper. Here the script refuses
# every request to the model called `usual`.

# %%
OUTAGES = (openai.APIConnectionError, openai.InternalServerError)


class Fallback(Model):
    def __init__(self, first, second):
        self.first, self.second = first, second

    async def get_response(self, *args, **kwargs):
        try:
            return await self.first.get_response(*args, **kwargs)
        except OUTAGES:
            return await self.second.get_response(*args, **kwargs)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError("This small version cannot stream.")


# %%
either = Fallback(OpenAIChatCompletionsModel("usual", client()), OpenAIChatCompletionsModel("spare", client()))

with scripted(then=lambda request: OVERLOADED if request["model"] == "usual" else as_usual(request)) as outage:
    rescued = await Runner.run(make_desk([]), ORDER, run_config=RunConfig(model=either))
rescued.final_output, [request["model"] for request in outage.requests]

# %% tags=["claim"]
assert [request["model"] for request in outage.requests] == ["usual", "spare", "usual", "spare"]

# %% [markdown]
# The spare model can be used halfway through a run, since each request carries the whole history. But it is a different
# model, so run your evaluation on it before the day that you need it.
#
# ## Tokens into money
#
# Providers give prices in dollars for a million tokens, and writing costs several times as much as reading.
# **These prices are made-up examples**, in the usual proportions; look up your own. The token counts are real from here
# on. This is the built-in model, recorded.

# %%
PRICES = {"input": 2.00, "cached": 0.20, "output": 8.00}


def dollars(usage):
    return (usage.input_tokens * PRICES["input"] + usage.output_tokens * PRICES["output"]) / 1_000_000


with recorded():
    booking = await Runner.run(make_desk([]), ORDER)
usages = {f"request {number}": each.usage for number, each in enumerate(booking.raw_responses, start=1)}
usages["the run"] = booking.context_wrapper.usage
table(
    {"": name, "read": u.input_tokens, "written": u.output_tokens, "dollars": dollars(u)} for name, u in usages.items()
)

# %% tags=["claim"]
assert [(u.input_tokens, u.output_tokens) for u in usages.values()] == [(956, 7), (668, 18), (1624, 25)]

# %% [markdown]
# That is a third of a cent, for an order of one sentence. Nearly all of it paid for reading. A model that is offered a
# tool must also read its description, and how to call it; and the second request reads everything again. So an agent's
# bill grows with its instructions, its tools and its history, however little it says. A thousand orders a day would
# come to about 100 dollars a month.
#
# (Here the first request counts more tokens than the second. As in lesson 05, the built-in model's server reports its
# longest prompt, including the solved examples. With most models, the second request is the larger.)
#
# ## A spending cap
#
# Now suppose that somebody's broken script sends that order in a loop, all night. `max_turns` limits one run, and each
# of these runs is short. We need a meter that keeps counting across runs, and a spending limit, or cap.
#
# `RunHooks` is a class whose methods the Runner calls as things happen: before and after each request to a model (an
# "LLM"), each tool and each agent. Unlike lesson 08's callbacks, hooks are not meant to change anything. But one can
# count, and it can raise, which ends the run.

# %%
from agents import RunHooks


class OverBudget(Exception):
    pass


class Cap(RunHooks):
    def __init__(self, limit):
        self.limit, self.spent = limit, 0

    async def on_llm_start(self, context, agent, instructions, items):
        if self.spent >= self.limit:
            raise OverBudget(f"The limit of ${self.limit} has been reached.")

    async def on_llm_end(self, context, agent, response):
        self.spent += dollars(response.usage)


# %% [markdown]
# We allow a cent and a half, and send the order eight times. Watch where the bars stop.

# %%
from contextlib import suppress

cap, capped_bookings, spent_after = Cap(limit=0.015), [], {}
for number in range(1, 9):
    with recorded(), suppress(OverBudget):
        await Runner.run(make_desk(capped_bookings), ORDER, hooks=cap)
    spent_after[f"after order {number}"] = cap.spent * 100
bar_chart(spent_after, "Cents spent so far", limit=cap.limit * 100)

# %% tags=["claim"]
assert cap.limit < cap.spent < cap.limit + max(dollars(each.usage) for each in booking.raw_responses)
assert spent_after["after order 4"] < 1.5 < spent_after["after order 5"] == spent_after["after order 8"]
assert len(capped_bookings) == 5 and cap.spent < 5 * dollars(usages["the run"])

# %% [markdown]
# They stop just past the line. A request's cost is known only when it is over, so the requests that are already running
# can take the total over the cap. And like any failure, it can stop a run after a tool has acted: the fifth order
# booked its bicycle, and never got its reply. This meter also forgets at every restart. Keep a real one in your
# database, and set a limit with your provider as well.
#
# ### Exercise 2: a cap for each customer
#
# With one cap for everybody, the broken script blocks Ada too. Write `CustomerCap(limit, price)`, a `RunHooks` that
# many runs will share, some at the same time. `price` is a function like `dollars`, and `context.context` is the
# customer's name, as in `Runner.run(desk, ORDER, context="ada", hooks=caps)`.
#
# Keep each customer's total in a dictionary, `self.spent`. Once a total has reached `limit`, raise `OverBudget` before
# that customer's next request is sent. A reply that has been paid for must not be thrown away.


# %% exercise="cap_each_customer"
class CustomerCap(RunHooks):
    # BEGIN SOLUTION
    def __init__(self, limit, price):
        self.limit, self.price, self.spent = limit, price, {}

    async def on_llm_start(self, context, agent, instructions, items):
        if self.spent.get(context.context, 0) >= self.limit:
            raise OverBudget(f"{context.context} has reached the limit.")

    async def on_llm_end(self, context, agent, response):
        self.spent[context.context] = self.spent.get(context.context, 0) + self.price(response.usage)

    # END SOLUTION


# %% [markdown]
# ## Reading it only once
#
# Most of a request is the same as the one before. A server can keep its work on the tokens that it has read, and
# continue from the first one that differs. That is **prompt caching**: it lowers the **latency**, which is the wait for
# the reply, and providers charge far less for the cached part. It works only on a **prefix**, an identical beginning,
# because the work on each token depends on all that came before it.
#
# Our desk needs the shop's terms and conditions, and the time of day. Does their order matter? We can tell without a
# model.

# %%
from os.path import commonprefix

TERMS = (
    "You work at a bicycle hire shop. Reply in one sentence. The shop opens at 8:00 and closes at 19:00, every day but "
    "Monday. Every bicycle comes with a lock, lights and a repair kit. A customer must show a passport or an identity "
    "card, and leave a deposit of 50 euros, which is returned with the bicycle. Children under twelve must wear a helmet. "
    "A booking may be cancelled free of charge until the evening before. Bicycles may be taken on trains and ferries, "
    "but must not be ridden on the beach or left outside overnight."
)
layouts = {"time first": "It is {time}.\n" + TERMS, "time last": TERMS + "\nIt is {time}."}
TIMES = ["9:41", "10:05"]

{name: len(commonprefix([layout.format(time=time) for time in TIMES])) for name, layout in layouts.items()}

# %% tags=["claim"]
assert len(commonprefix([layouts["time first"].format(time=time) for time in TIMES])) == 6

# %% [markdown]
# With the time first, two requests share six characters. To see how much a server caches, we need one that reports it,
# and the built-in one does not. So the course comes with a cassette, as in lesson 12, of a second real model:
# **SmolLM3-3B**, run by llama.cpp's server. We play a copy. A request that is not on it goes to your own model, and
# X-ray says who answered. (`/no_think` is explained in the next section.)

# %%
import shutil
import tempfile
from importlib.resources import files

from course_lib.testing import cassette

TAPE = files("course_lib") / "cassettes" / "SmolLM3-3B.jsonl"


def smollm3():
    return cassette(shutil.copy(TAPE, tempfile.mkdtemp()))


# %%
second_requests = {}
with smollm3():
    for name, layout in layouts.items():
        for time in TIMES:
            clerk = Agent(name="Desk", instructions=layout.format(time=time) + " /no_think", model=CHAT)
            second_requests[name] = (await Runner.run(clerk, "How much is the deposit?")).context_wrapper.usage
table(
    {
        "the second request": name,
        "read": usage.input_tokens,
        "of which cached": usage.input_tokens_details.cached_tokens,
    }
    for name, usage in second_requests.items()
)

# %% tags=["claim"]
assert [usage.input_tokens for usage in second_requests.values()] == [184, 184]
assert [usage.input_tokens_details.cached_tokens for usage in second_requests.values()] == [42, 162]

# %% [markdown]
# Both layouts have the same words, in a different order. With the time last, the server found 162 of the 184 tokens
# already read. With the time first it found 42, nearly all of them in a header that it puts before every prompt of this
# model.
#
# So put what never changes first, and what always changes last. Trimming the start of a history, as in lesson 02,
# breaks the prefix too.
#
# Providers add rules of their own: a minimum length, often about a thousand tokens; a lifetime, which may be minutes;
# sometimes a marker to send, or a charge for storing. Trust `cached_tokens`, not your hopes.
#
# ### Exercise 3: a prefix that lasts
#
# Rewrite `instructions_for(rules, customer, time)` to keep all of its facts, and to share as long a prefix as it can:
# any two requests should share the rules, and two for the same customer should share the name too. Note that `rules` is
# a set, whose order can differ from one of your servers to the next.


# %% exercise="lasting_prefix"
def instructions_for(rules, customer, time):
    # BEGIN SOLUTION
    return "\n".join([*sorted(rules), f"You are serving {customer}.", f"It is {time}."])
    # STARTER
    # return "\n".join([f"It is {time}.", f"You are serving {customer}.", *rules])
    # END SOLUTION


# %% [markdown]
# ## Paying for thought
#
# A **reasoning model** is trained to write out its intermediate steps, its **thinking**, before it replies. The user
# does not see it, but it is written a token at a time like anything else, and charged as output. SmolLM3 is such a
# model, and `/think` or `/no_think` in its instructions switches it on or off. (A hosted model usually takes a setting
# instead, such as `ModelSettings(reasoning={"effort": "low"})`.)
#
# We give it the shop's price list, and twelve rentals whose prices code can calculate. Told only `/think`, this small
# model skipped its thinking on most of them, so we also tell it to begin with `<think>`, the tag that opens a thought.

# %%
import math

TARIFF = (
    "A bicycle costs 7 euros for the first hour, and 4 euros for each further hour or part of an hour. "
    "Reply with the total alone."
)


def price(bicycles: int, minutes: int) -> int:
    """Calculate the cost, in euros, of renting some bicycles for a number of minutes."""
    return bicycles * (7 + 4 * (math.ceil(minutes / 60) - 1))


RENTALS = [
    (f"What do {bicycles} bicycles cost for {minutes} minutes?", price(bicycles, minutes))
    for bicycles in (2, 3, 4)
    for minutes in (45, 100, 180, 250)
]
THINK, ANSWER = "/think Begin with <think>.", "/no_think"


def quoter(switch, max_tokens=2000):
    settings = ModelSettings(temperature=0.6, top_p=0.95, max_tokens=max_tokens)  # Sampled as its makers advise.
    return Agent(name="Quotes", instructions=f"{TARIFF} {switch}", model=CHAT, model_settings=settings)


# %%
with smollm3():
    quote = await Runner.run(quoter(THINK), RENTALS[2][0])
xray()

# %% tags=["claim"]
from course_lib.testing import exchanges

thought, reply = (exchanges()[-1].message[part] for part in ("reasoning_content", "content"))
assert quote.final_output.endswith("30 euros") and RENTALS[2][1] == 30 and len(thought) > 5 * len(reply)
assert quote.context_wrapper.usage.output_tokens == 494 and "double-check" in thought

# %% [markdown]
# Thirty euros is right. Unfold the thinking in X-ray: the model finds the answer, checks it, wonders whether the two
# bicycles are out at the same time, and finds the answer again. That is more than five times as long as the reply, and
# we pay for both: 494 tokens, where we had asked for a number.
#
# Was it worth it? We ask the model about all twelve rentals, with and without thinking, and take the last number in a
# reply as its total, ignoring any number of minutes. A reply that never comes counts as wrong, and is still paid for.

# %%
import re

from agents import ModelBehaviorError

from course_lib.evals import Score
from course_lib.show import interval_chart


async def marked(agent, question, total):
    try:
        run = await Runner.run(agent, question)
    except ModelBehaviorError as error:
        return False, error.run_data.context_wrapper.usage
    numbers = re.findall(r"\d+(?:\.\d+)?", re.sub(r"\d+ minutes", "", run.final_output))
    return bool(numbers) and float(numbers[-1]) == total, run.context_wrapper.usage


marks = {}
with smollm3():
    for way, switch in {"without thinking": ANSWER, "thinking": THINK}.items():
        marks[way] = await asyncio.gather(*(marked(quoter(switch), *each) for each in RENTALS))
scores = {way: Score(sum(right for right, _ in each), len(each)) for way, each in marks.items()}
interval_chart(scores, "Right totals, with 95% intervals")

# %%
per_thousand = {way: 1000 * sum(dollars(usage) for _, usage in each) / len(each) for way, each in marks.items()}
bar_chart(per_thousand, "A thousand quotes, at the example prices", "dollars")

# %% tags=["claim"]
assert list(scores.values()) == [Score(2, 12), Score(3, 12)]
assert 5.5 < per_thousand["thinking"] / per_thousand["without thinking"] < 6.5
assert sum(usage.output_tokens == 2000 for _, usage in marks["thinking"]) == 6
for each in marks.values():
    assert all("180 minutes" in question for (question, _), (right, _) in zip(RENTALS, each, strict=True) if right)

# %% [markdown]
# Not for this task. Thinking cost six times as much, for one more right total, and the intervals overlap almost
# entirely. Six of the twelve thoughts were still repeating themselves when they reached our limit of 2,000 tokens. And
# either way, the only right totals were for exactly three hours: the model does not understand "or part of an hour",
# and more time did not help it.
#
# That is a result for one small model and one task. Large reasoning models gain a great deal on mathematics, code and
# long plans, so run this comparison on your own model and task. But first ask whether the task needs thought at all.
# Our `price` function calculates every total in one line. So let us give it to the built-in model as a tool. That model
# is about half the size of SmolLM3, and cannot think at all. To see what the tool adds, we also ask it without one.

# %%
small = Agent(name="Quotes", instructions=TARIFF, model_settings=ModelSettings(max_tokens=300))
with_tool = small.clone(instructions="Use price to quote for a rental. Reply briefly.", tools=[function_tool(price)])

with recorded():
    for way, agent in {"built-in model": small, "built-in model, with the tool": with_tool}.items():
        marks[way] = [await marked(agent, *each) for each in RENTALS]
table(
    {
        "way": way,
        "right totals": Score(sum(right for right, _ in each), len(each)),
        "tokens written": round(sum(usage.output_tokens for _, usage in each) / len(each)),
        "dollars for a thousand": round(1000 * sum(dollars(usage) for _, usage in each) / len(each), 2),
    }
    for way, each in marks.items()
)

# %% tags=["claim"]
assert [sum(right for right, _ in each) for each in marks.values()] == [2, 3, 0, 12]
costs = [sum(dollars(usage) for _, usage in each) for each in marks.values()]
assert costs[2] < costs[3] < costs[1] / 3

# %% [markdown]
# **The tool gets all twelve.** The same small model got none without it. Its only jobs were to pick two numbers out of
# the question, and to repeat the result. It reads more tokens than before, because of the tool's description and the
# second request, but it still costs less than a third as much as the thinking did.
#
# ### Exercise 4: charge each token once
#
# `cost_of(usage, prices)` tries to account for caching and thinking, and overcharges for both. The details are parts of
# the totals: `cached_tokens` are among the `input_tokens`, and `reasoning_tokens` among the `output_tokens`. Fix it so
# that each token is charged once, at its own price. `prices` is shaped like `PRICES`.


# %% exercise="cost_of_usage"
def cost_of(usage, prices):
    cached = usage.input_tokens_details.cached_tokens
    # BEGIN SOLUTION
    reading = (usage.input_tokens - cached) * prices["input"] + cached * prices["cached"]
    writing = usage.output_tokens * prices["output"]
    # STARTER
    # reading = usage.input_tokens * prices["input"] + cached * prices["cached"]
    # writing = (usage.output_tokens + usage.output_tokens_details.reasoning_tokens) * prices["output"]
    # END SOLUTION
    return (reading + writing) / 1_000_000


# %% [markdown]
# ## The same run on two APIs
#
# This course has used Chat Completions, which nearly every server understands. Without `setup()`, the SDK uses
# OpenAI's newer **Responses API**, so you should be able to read that too. The model object decides which. Here is
# Ada's order on each: two requests on Chat Completions, and then two on Responses.

# %%
from agents import OpenAIResponsesModel

RESPONSES = OpenAIResponsesModel(MODEL, client())

with recorded(), capture() as sent:
    for model in (CHAT, RESPONSES):
        await Runner.run(make_desk([]), ORDER, run_config=RunConfig(model=model))
xray()

# %% tags=["claim"]
assert ["messages" in each.request for each in sent] == [True, True, False, False]
assert sent[1].messages == sent[3].messages and sent[1].message == sent[3].message
assert all("translated" in each.changes[0] for each in sent[2:])

# %% [markdown]
# It is the same conversation, twice. The replies have to agree: as the row marked *changed* says, the course translated
# the Responses requests for the built-in model, and the same recordings answered. But the JSON is what the SDK really
# wrote and read. Let us put the last exchange of each run side by side.

# %%
import json

old, new = sent[1], sent[3]
parts = {
    "instructions": (old.request["messages"][0], {"instructions": new.request["instructions"]}),
    "the order": (old.request["messages"][1], new.request["input"][0]),
    "the call": (old.request["messages"][2], new.request["input"][1]),
    "its result": (old.request["messages"][3], new.request["input"][2]),
    "the reply": (old.response["choices"][0]["message"], new.response["output"][0]),
}
table({"": name, "Chat Completions": json.dumps(a), "Responses": json.dumps(b)} for name, (a, b) in parts.items())

# %% [markdown]
# Chat Completions has **messages**, and puts a call inside one. The Responses API has **items**: a call is an item, and
# so is its result, and so is a piece of thinking. You have seen them before, since `to_input_list()` and sessions use
# this form on either API.
#
# Choose Responses for what only it offers: a history kept by the provider (lesson 03), tools that the provider runs,
# and thinking that is carried from one tool call to the next. Each of those ties you to that provider, and your
# fallback will not have it.
#
# ### Challenge (optional): a circuit breaker
#
# During an outage, `Fallback` tries the failing model first on every request, and each try may end in a long time-out.
# A **circuit breaker** remembers the failures, and stops asking for a while. Write `Breaker(first, second, clock)`, a
# `Model` that does not have to stream. `clock()` gives the time in seconds; you would pass `time.monotonic`.
#
# - A request goes to `first`. If that raises one of `OUTAGES`, the same request goes to `second`.
# - After three such failures in a row, `first` is paused: until 30 seconds have passed since its latest failure
#   *ended*, requests go straight to `second`.
# - Then `first` is tried again. One more failure starts a new pause. Any success of `first` sets the count to zero.
# - Any other error from `first`, and any error from `second`, is raised, and changes neither the count nor the pause.


# %% exercise="circuit_breaker"
class Breaker(Model):
    # BEGIN SOLUTION
    def __init__(self, first, second, clock):
        self.first, self.second, self.clock = first, second, clock
        self.failures, self.failed_at = 0, None

    async def get_response(self, *args, **kwargs):
        if self.failures < 3 or self.clock() - self.failed_at >= 30:
            try:
                response = await self.first.get_response(*args, **kwargs)
            except OUTAGES:
                self.failures, self.failed_at = self.failures + 1, self.clock()
            else:
                self.failures = 0
                return response
        return await self.second.get_response(*args, **kwargs)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError("This small version cannot stream.")

    # END SOLUTION


# %% [markdown]
# ## Optional: traces that last after the run
#
# A week from now Ada will write to ask why she has two bicycles, and you will no longer have X-ray's view of that run.
# What remains is the trace. You met traces in lesson 12, where each run made one of its own. But a customer's order is
# more than a run: it has your own code around it, and perhaps several runs.
#
# `with trace(...)` gathers all that happens inside it into one trace, and `group_id` ties together the traces of one
# conversation. `custom_span` marks a step of your own, with any data that you would want to search for later.

# %%
from agents import custom_span, trace

from course_lib.patterns import traced
from course_lib.show import timeline


async def take_order(config=None):
    with trace("Take an order", group_id="conversation-7"):
        with custom_span("look up the customer", {"customer": 41}):
            pass  # Your database would be asked here.
        with recorded():
            run = await Runner.run(make_desk([]), ORDER, run_config=config)
        with custom_span("add to the bill", {"dollars": dollars(run.context_wrapper.usage)}):
            pass


with traced() as spans:
    await take_order()
timeline(spans)

# %% tags=["claim"]
assert [span.kind for span in spans] == ["custom", "agent", "model", "tool", "model", "custom"]

# %% [markdown]
# Those spans are still in this notebook's memory. **OpenTelemetry** is the open standard for sending them elsewhere, and
# most monitoring services accept it. It has three parts.
#
# ```mermaid
# flowchart LR
#     accDescr: The SDK's spans are translated, posted by an exporter to a collector, and go on to storage, search and alerts.
#     S["the SDK's spans"] --> I["instrumentation<br>translates them"] --> E["exporter<br>posts them"]
#     E -- HTTP --> C["collector<br>receives them"] --> V["storage, search, alerts"]
# ```
#
# A **collector** is a web server to which spans are posted. Ours is a very simple one that keeps them in a list, and it
# listens only on your own computer.

# %% tags=["needs-socket"]
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


@contextmanager
def collector(received):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            batch = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            for source in batch.resource_spans:
                received.extend(span for scope in source.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1/traces"
        finally:
            server.shutdown()


# %% [markdown]
# The other two parts come from libraries. The **instrumentation** is OpenInference's: a trace processor, like the one
# that you wrote in lesson 12, which takes the place of all others. It describes each span with a list of
# **attributes**, which are names and values. We ask it to add OpenTelemetry's standard names for them, which begin with
# `gen_ai.`, because more services understand those.
#
# It leaves out two things that we want to search for: the `group_id`, and the data of our own spans. So we add a second
# processor, which copies them to the OpenTelemetry span that the first has just opened.

# %% tags=["needs-socket"]
from agents import TracingProcessor, add_trace_processor, get_current_trace, remove_trace_processor
from opentelemetry.trace import get_current_span


class Labels(TracingProcessor):
    def on_span_start(self, span):
        if group := get_current_trace().group_id:
            get_current_span().set_attribute("gen_ai.conversation.id", group)
        if span.span_data.type == "custom":
            get_current_span().set_attributes(span.span_data.data)

    def ignore(self, *arguments):
        pass

    on_span_end = on_trace_start = on_trace_end = force_flush = shutdown = ignore


# %% [markdown]
# The **exporter** is OpenTelemetry's own, and posts spans in batches, in the background. A service would run the middle
# four lines once, as it starts, and call `shutdown()` as it stops, to send the last batch.

# %% tags=["needs-socket"]
import requests
from openinference.instrumentation import TraceConfig
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


@contextmanager
def exporting_to(address):
    direct = requests.Session()
    direct.trust_env = False  # Keeps any proxy out of a request to your own computer.

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(address, session=direct)))
    OpenAIAgentsInstrumentor().instrument(tracer_provider=provider, config=TraceConfig(enable_genai_semconv=True))
    add_trace_processor(labels := Labels())
    try:
        yield
    finally:
        provider.shutdown()
        remove_trace_processor(labels)
        OpenAIAgentsInstrumentor().uninstrument()


# %% [markdown]
# Each span arrives with its ids, its times and a list of attributes. We show a few that are the same on every run.


# %% tags=["needs-socket"]
async def exported(config=None):
    received = []
    with collector(received) as address, exporting_to(address):
        await take_order(config)
    return received


def summary(span, others):
    facts = {each.key: each.value.string_value or each.value.int_value for each in span.attributes}
    parent = next((other.name for other in others if other.span_id == span.parent_span_id), None)
    kind, tokens = facts.get("openinference.span.kind"), facts.get("gen_ai.usage.input_tokens")
    ours = {"conversation": facts.get("gen_ai.conversation.id"), "customer": facts.get("customer")}
    return {"span": span.name, "inside": parent, "kind": kind, "tokens read": tokens} | ours


received = await exported()
table((summary(span, received) for span in received), "What the collector received, in the order in which it ended")

# %% tags=["claim"]
assert len({span.trace_id for span in received}) == 1
assert {"Take an order", "look up the customer", "book_bicycle"} <= {span.name for span in received}
arrived = {row["span"]: row for row in (summary(span, received) for span in received)}
assert arrived["look up the customer"]["customer"] == 41 and arrived["generation"]["tokens read"]
assert all(row["conversation"] == "conversation-7" for row in arrived.values() if row["inside"])

# %% [markdown]
# The whole tree has arrived, as one trace, and you could find it by its conversation or its customer. ("Agent workflow"
# is the SDK's name for the run, and `CHAIN` is OpenInference's kind for a general step.) For a real collector, change
# the address. But first ask what else was sent. Is what Ada said in there?

# %% tags=["needs-socket"]
discreet = await exported(RunConfig(trace_include_sensitive_data=False))
{"by default": "Friday" in str(received), "without sensitive data": "Friday" in str(discreet)}

# %% tags=["claim"]
assert (
    ORDER in str(received)
    and "Friday" not in str(discreet)
    and "customer" in str(discreet)
    and len(discreet) == len(received)
)

# %% [markdown]
# By default, every word is. A store of traces is then a store of your customers' conversations, and needs the same
# care. `trace_include_sensitive_data=False` keeps the shape, the times and the tokens, and leaves out what was said. It
# does not touch the data that you put in your own spans.
#
# ## Optional: three things that this course has not run
#
# The SDK has more in it than a small local model can show. **Nothing in this section was run**; it comes from reading
# the SDK's source and documentation.
#
# **Hosted tools (not run).** `WebSearchTool`, `FileSearchTool`, `CodeInterpreterTool` and `HostedMCPTool` go in an
# agent's `tools`, but the provider runs them, in the middle of a Responses request. You write no function, and so a
# tool guardrail has nothing to guard. What they fetch is a stranger's text, which the model reads before you can. They
# may have fees that are not counted in tokens, which our cap would miss. And once a tool can act inside a request, that
# request is no longer safe to repeat.
#
# **Voice (not run).** There are two designs. A `VoicePipeline` turns speech into text, runs an ordinary agent, and
# turns the reply into speech. All that you have learned applies to the middle step, and the listener waits for three
# models in a row. A `RealtimeAgent` holds a connection open to one model that hears and speaks, so it can answer sooner
# and be interrupted; but that is another protocol, which X-ray and cassettes do not carry. Either way, "fifteen" will
# sometimes be heard as "fifty". Repeat the important details to the user before a tool acts on them.
#
# **Sandboxes (not run).** A `SandboxAgent` is given a workspace of files, and a shell in which to run commands that the
# model writes. Assume, as in lesson 13, that the model has been fooled: those are then a stranger's commands. Your only
# protection is the place where they run. The SDK has clients for Docker and for several hosted services, and a local
# one, `UnixLocalSandboxClient`, which on Linux does not restrict the commands at all. Give a sandbox no secrets, and no
# network that it does not need.
#
# ## When it goes wrong
#
# **A reasoning model says nothing, and you are charged.** Thinking counts against `max_tokens`. A limit that is more
# than enough for the reply can be used up before the reply begins.

# %%
try:
    with smollm3():
        await Runner.run(quoter(THINK, max_tokens=40), RENTALS[2][0])
except ModelBehaviorError as error:
    print(error)

# %% tags=["claim"]
assert exchanges()[-1].completion_tokens == 40 and not exchanges()[-1].message["content"]
blind = Cap(limit=1)
with smollm3(), suppress(ModelBehaviorError):
    await Runner.run(quoter(THINK, max_tokens=40), RENTALS[2][0], hooks=blind)
assert blind.spent == 0

# %% [markdown]
# Raise the limit, or ask for less thinking. Our `Cap` would miss those forty tokens, because `on_llm_end` is not called
# for a request that fails. They are in the error's `run_data`, where `marked` found them.
#
# **The meter counts too little.** A run's hooks do not follow it into an agent that is used as a tool: pass them on,
# with `as_tool(..., hooks=cap)`. And a reply that reports no usage looks free. Many servers report it for a stream only
# when asked, with `ModelSettings(include_usage=True)`. Compare your meter with the provider's bill.


# %% tags=["claim"]
class Counting(RunHooks):
    requests = 0

    async def on_llm_end(self, context, agent, response):
        self.requests += 1


for passed_on, heard in ((False, 2), (True, 3)):
    counting = Counting()
    inner = Agent(name="Inner").as_tool("inner", "Ask.", hooks=counting if passed_on else None)
    with scripted(call("inner", input="Hi"), then="Done."), capture(hide=True):
        await Runner.run(Agent(name="Outer", tools=[inner]), "Hi", hooks=counting)
    assert counting.requests == heard

# %% [markdown]
# **A server has the Responses API, and still refuses.** Many offer only the part that keeps nothing between requests.
# The built-in model is one.

# %% tags=["raises-exception"]
with recorded():
    await client().responses.create(model=MODEL, input="And Saturday?", previous_response_id="resp_1")

# %% [markdown]
# ## Recap
#
# - Retry the request, not the run, with **backoff**, and only for failures that are temporary. Keep a tested
#   **fallback**.
# - Cost is tokens times prices, on every request. `RunHooks` can measure it and limit it.
# - **Prompt caching** needs an identical **prefix**, so put the parts that change at the end.
# - **Thinking** is output that you pay for and do not show. Measure what you gain from it, and try a tool first.
# - The **Responses API** carries the same conversation, as items.
# - Traces can go wherever **OpenTelemetry** does, and by default they hold all that was said.
#
# In this lesson, a tool that did the arithmetic beat a model that thought about it. But you cannot write a tool for
# every question. Next the model writes its own: [20 · Code as action](20_code.ipynb).
