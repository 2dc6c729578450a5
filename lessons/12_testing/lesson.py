# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["05", "06"]
#     demonstrate:
#       - "Run the test that cannot fail against a desk with no working tool, and ask the class what it proves."
#       - "Show each planted bug's timeline, and let pairs name the bug before you scroll on."
#       - "Run pytest in a terminal, break the tool, and run it again."
#     misconceptions:
#       - "The reply was right, so my scripted test shows that the agent works. You wrote that reply yourself."
#       - "All my tests pass, so the prompt is good. A scripted model never reads the prompt; only an evaluation does."
#       - "My cassette still replays, so the model still behaves. It holds what the model said once, on the day it was recorded."
#       - "If a tool raises, the run fails. By default the SDK tells the model, and the run ends normally."
#       - "Tool calls in one reply run one after another. They start together, and take turns at every await."
#     discussion:
#       - "Which checks would you run on every commit, and which only before a release? What does each cost?"
#       - "A customer reports a bad reply. How do you decide whether it becomes a test or an evaluation case?"
#       - "A trace holds what your users typed. Who may read yours, and for how long will you keep them?"
# ---

# %% [markdown]
# # 12 · Testing and tracing
#
# *How do you test a program when one part of it may give a different answer every time?*
#
# **You will learn to**
#
# - test your own code with a scripted model, quickly and at no cost;
# - make sure that a test can fail;
# - read the timeline of a run, and find a bug that raises no error;
# - tell what a test can prove from what only an evaluation can;
# - record a real model's replies in a cassette, and replay them in a test (optional).
#
# About 45 minutes, without the optional parts. Most replies in this lesson are **scripted**: we write them, and no
# model is asked. The real model speaks only in the first section and in the optional one on cassettes.

# %%
from agents import Agent, RunConfig, Runner, function_tool

from course_lib import check, hint, progress, recorded, scripted, setup, solution
from course_lib.show import table

setup()

# %% [markdown]
# ## A test that tells you nothing
#
# A bookshop has an agent at its order desk. It can say where an order is, and it can cancel one that is still waiting
# to be sent, which gives the customer their money back. Money is a good reason to want tests.
#
# `make_desk` builds the agent around the data that it is given: a dictionary of orders, and a list to which refunds are
# added. That is the first step towards testing anything. Every test can have a small shop of its own, and no test can
# spoil another's, or touch the real one.


# %%
def make_desk(orders, refunds):
    @function_tool
    async def order_status(number: int) -> str:
        """Look up where an order is."""
        if number not in orders:
            return f"There is no order {number}."
        return f"Order {number} is {orders[number]}."

    @function_tool
    async def cancel_order(number: int) -> str:
        """Cancel an order and refund it."""
        if orders.get(number) != "waiting":
            return f"Order {number} cannot be cancelled."
        orders[number] = "cancelled"
        refunds.append(number)
        return f"Order {number} is cancelled."

    instructions = "You work at a bookshop's order desk. Reply in one short sentence."
    return Agent(name="Desk", instructions=instructions, tools=[order_status, cancel_order])


# %% [markdown]
# A **test** is code that runs your program and uses `assert` to say what must be true afterwards. The obvious test asks
# the real model a question, and compares its reply with the right answer.

# %%
with recorded():
    asked = await Runner.run(make_desk({7: "shipped", 8: "waiting"}, []), "Where is order 7?")

try:
    assert asked.final_output == "Your order has been shipped."
except AssertionError:
    print("Failed. The reply was:", asked.final_output)

# %% tags=["claim"]
assert asked.final_output != "Your order has been shipped."
assert "on hold" in asked.final_output and len(asked.new_items) == 1

# %% [markdown]
# That is the built-in model's recorded reply, and it is false: the order has been shipped. But what is broken: our
# tool, our instructions, or the model? The test cannot say. Worse, it would have failed just the same on "Order 7 is on
# its way", which is a perfectly good answer. Each run also takes seconds and, on a hosted model, costs money. And a
# live model may pass the test on one run and fail it on the next. Such a test is called **flaky**, and people soon stop
# running it, or stop believing it.
#
# The trouble is that we are asking two questions at once. *Does the model choose well?* That is a matter of how often,
# and needs an evaluation, as in lesson 09. *Whatever the model chooses, does our code do the right thing?* That has an
# exact answer, and we can get it without any model at all.
#
# ## A model that reads from a script
#
# For this purpose, the SDK has a fake model in `agents.testing`. An object that replaces a real one in a test is called
# a **test double**, or a **mock**. A `ScriptedModel` takes a list of **steps**, one for each request that it will
# receive. A step is a list of the items in that reply. Here the first reply asks for a tool, and the second is text.

# %%
from agents.testing import ScriptedModel, assistant_message, function_call


def two_steps():
    asks = [function_call("order_status", {"number": 7}, call_id="call_1")]
    return ScriptedModel([asks, [assistant_message("It has shipped.")]])


# %% [markdown]
# `RunConfig(model=...)` makes one run use that model, so the agent needs no change. Everything else is real: the SDK's
# loop, the parsing of the arguments, and your tool. Each step of a script can be used only once, which is why we make a
# new one for each run.

# %%
model = two_steps()
result = await Runner.run(make_desk({7: "shipped"}, []), "Where is order 7?", run_config=RunConfig(model=model))
result.final_output

# %% [markdown]
# It is tempting to assert that this is "It has shipped." and stop there. Before you do, run the same script in a shop
# that has no orders at all.

# %%
empty = await Runner.run(make_desk({}, []), "Where is order 7?", run_config=RunConfig(model=two_steps()))
empty.final_output

# %% tags=["claim"]
assert result.final_output == empty.final_output == "It has shipped."

# %% [markdown]
# Of course: we wrote that reply ourselves. A test that looks for it would pass whatever the tool did, and **a test that
# cannot fail proves nothing**. With a scripted model, ignore what the model says. Look at what your code *told* the
# model, and at what it *changed*. In this picture of the run, those are the two thick arrows.
#
# ```mermaid
# flowchart LR
#     accDescr: A script calls your real tool. What the tool told the model and what it changed are evidence; the final output is not.
#     S1["script, step 1:<br>a tool call"] --> T["your tool,<br>run for real"]
#     T ==>|"what it told"| S2["script, step 2:<br>a reply"]
#     T ==>|"what it changed"| D[("orders and<br>refunds")]
#     S2 -.->|"proves nothing"| F["final_output"]
# ```
#
# The scripted model keeps every request in `model.calls`. The latest is `model.last_call`, and the tool's result is at
# the end of its input.

# %%
model.last_call.input[-1]

# %% [markdown]
# That sentence came from our code, and it is right, so the tool was not to blame for our first failure. (In that run,
# the model never called it.) The sentence is also the kind of thing that is worth asserting.
#
# Since every test will do the same things, we put them in a helper. `play` takes an agent and any number of
# `(tool, order number)` pairs. It scripts one reply that asks for them all, runs the agent, and returns the list of
# results that the model was sent. `assert_complete` makes sure that the whole script was used, so a run that stops
# early fails the test.


# %%
async def play(agent, *wanted):
    calls = [function_call(tool, {"number": number}, call_id=f"call_{i}") for i, (tool, number) in enumerate(wanted)]
    model = ScriptedModel([calls, [assistant_message("A scripted reply.")]])
    await Runner.run(agent, "A scripted message.", run_config=RunConfig(model=model))
    model.assert_complete()
    return [item["output"] for item in model.last_call.input if item.get("type") == "function_call_output"]


# %% [markdown]
# Here is our first real test. It is a **unit test**: it checks one small piece of our code. Like nearly all tests, it
# has three parts, known as **arrange, act, assert**: prepare the data, do one thing, and say what must now be true. It
# is not tied to `make_desk`, but takes the function that builds the desk as an argument, `build`. You will see why in a
# moment. A test that passes has nothing to say, so expect no output.


# %%
async def test_cancelling_refunds(build):
    orders, refunds = {7: "waiting", 8: "waiting"}, []
    told = await play(build(orders, refunds), ("cancel_order", 8))
    assert told == ["Order 8 is cancelled."]
    assert orders == {7: "waiting", 8: "cancelled"}
    assert refunds == [8]


await test_cancelling_refunds(make_desk)

# %% [markdown]
# ## Who tests the test?
#
# A test that cannot fail would give no output either. The way to tell them apart is to break the program on purpose and
# see whether the test notices. This is called **mutation testing**. Here are two broken desks: one writes its refunds
# on a list that nobody reads, and the other works on a copy of the orders.


# %%
def loses_refunds(orders, refunds):
    return make_desk(orders, [])


def forgets_changes(orders, refunds):
    return make_desk(dict(orders), refunds)


# %% [markdown]
# Both tell the model "Order 8 is cancelled.", so a customer would notice nothing wrong. We want the test to pass on the
# right desk, and to fail on each of the others.


# %%
async def verdict(test, build):
    try:
        await test(build)
    except AssertionError:
        return "fails"
    return "passes"


desks = [make_desk, loses_refunds, forgets_changes]
table([{"desk": build.__name__, "the test": await verdict(test_cancelling_refunds, build)} for build in desks])

# %% tags=["claim"]
assert [await verdict(test_cancelling_refunds, build) for build in desks] == ["passes", "fails", "fails"]

# %% [markdown]
# Now we have a reason to trust it. The exercises in this lesson are checked in just this way: you write the test, and
# `check` runs it against desks that are right and desks that are broken.
#
# ### Exercise 1: an order that does not exist
#
# Customers mistype numbers. Asked for the status of an order that it does not have, say number 99, the desk must tell
# the model exactly `There is no order 99.` The test below covers only an order that exists. Change it so that it covers
# one that does not.


# %% exercise="test_unknown_order"
async def test_unknown_order(build):
    # BEGIN SOLUTION
    told = await play(build({7: "shipped"}, []), ("order_status", 99))
    assert told == ["There is no order 99."]
    # STARTER
    # told = await play(build({7: "shipped"}, []), ("order_status", 7))
    # assert told == ["Order 7 is shipped."]
    # END SOLUTION


# %% [markdown]
# ### Exercise 2: the test that always passes
#
# An order that has been shipped must not be cancelled. If the model asks for that, the order must stay as it was, no
# refund may be made, and the model must be told exactly `Order 7 cannot be cancelled.` (for order 7). A colleague has
# written the test below, and is pleased that it has never failed. Rewrite it so that it checks all three things. You
# may use `play`.


# %% exercise="test_shipped_order"
async def test_shipped_order(build):
    # BEGIN SOLUTION
    orders, refunds = {7: "shipped"}, []
    told = await play(build(orders, refunds), ("cancel_order", 7))
    assert told == ["Order 7 cannot be cancelled."]
    assert orders == {7: "shipped"}
    assert refunds == []
    # STARTER
    # orders, refunds = {7: "shipped"}, []
    # asks = [function_call("cancel_order", {"number": 7}, call_id="call_1")]
    # model = ScriptedModel([asks, [assistant_message("Order 7 cannot be cancelled.")]])
    # result = await Runner.run(build(orders, refunds), "Cancel order 7.", run_config=RunConfig(model=model))
    # assert result.final_output == "Order 7 cannot be cancelled."
    # END SOLUTION


# %% [markdown]
# Notice what the script let you do there. A real model might rarely try to cancel a shipped order, and you could chat
# for an hour without seeing it. A scripted one makes the mistake whenever you want it to.
#
# ## Seeing inside a run
#
# A test tells you that something is wrong. To find out where, you want a record of what happened, and the SDK is
# already keeping one. It is called a **trace**, and is made of **spans**. A span is one step with a start and an end,
# such as the time when one agent is active, a request to the model, or a call to a tool. One span can lie inside
# another. Being able to see what a running program does is called **observability**.
#
# The SDK hands each span to every **trace processor** that has been registered. The default one uploads them to OpenAI,
# and `setup()` has removed it. A processor of your own is a class with six methods. Ours uses only one of them, to note
# the type of each span as it ends.

# %%
from agents import TracingProcessor, add_trace_processor, remove_trace_processor


class Notes(TracingProcessor):
    def __init__(self):
        self.ended = []

    def on_span_end(self, span):
        self.ended.append(span.span_data.type)

    def ignore(self, *arguments):
        pass

    on_span_start = on_trace_start = on_trace_end = force_flush = shutdown = ignore


# %% [markdown]
# For the runs in this part we go back to the course's own `scripted`, from earlier lessons. It replaces only the
# network, so the SDK traces each request as it would a real one. (`ScriptedModel` replaces the SDK's whole model
# object, and by default leaves no span.) We register our processor, make one run with a tool call in it, and see what
# was noted.

# %%
from course_lib.testing import call

notes = Notes()
add_trace_processor(notes)
with scripted(call("order_status", number=7), "It has shipped."):
    await Runner.run(make_desk({7: "shipped"}, []), "Where is order 7?")
remove_trace_processor(notes)
notes.ended

# %% tags=["claim"]
assert notes.ended == ["generation", "function", "turn", "generation", "turn", "agent", "task"]

# %% [markdown]
# A `generation` is a request to the model, and a `function` is a tool. A `turn`, in the SDK's traces, is one iteration
# of the agent loop, not a whole turn of the conversation. The `task` is the whole run. Inner spans end first, so each
# comes before the span that contains it.
#
# `traced`, in `course_lib.patterns`, is a fuller version of this processor. It also notes when each span began and
# which span contains it, and leaves out the `turn` and `task` spans. `timeline` draws the result. Here is the same
# healthy run: read it from top to bottom, and learn its shape.

# %%
from course_lib.patterns import traced
from course_lib.show import timeline


async def trace_of(agent, text, *replies):
    with scripted(*replies), traced() as spans:
        await Runner.run(agent, text)
    return spans


healthy = await trace_of(make_desk({7: "shipped"}, []), "Where is order 7?", call("order_status", number=7), "Shipped.")
timeline(healthy)

# %% [markdown]
# The agent's bar covers everything. Under it, three bars follow one another: the model asks, the tool answers, the
# model speaks. These bars show only the order of events, so that they are the same on every computer.
# `timeline(healthy, durations=True)` draws them to scale instead. With a real model, that is how you find out where the
# seconds went.
#
# ## A planted bug
#
# The shop's night shift has its own version of the desk. We have put three bugs in it on purpose, and none of them
# stops a run. The accountant has noticed one: **"We refunded that order twice."**
#
# Models do sometimes ask for the same call twice in one reply, so we script that. The tool refuses an order that is not
# waiting, which should make the second call harmless. Study the timeline, and name the bug before you read on.

# %%
from course_lib.testing import night_shift

paid = []
twice = [call("cancel_order", number=8), call("cancel_order", number=8)]
raced = await trace_of(night_shift({8: "waiting"}, paid), "Cancel order 8.", twice, "Done.")
timeline(raced)

# %% tags=["claim"]
one, two = (span for span in raced if span.kind == "tool")
assert two.opened < one.closed and paid == [8, 8]

# %% [markdown]
# The two green bars overlap. The SDK starts all the calls in a reply together, and they take turns at every `await`.
# The night shift's tool checks that the order is waiting, awaits the bank, and only then marks it as cancelled. While
# the first call waits, the second makes its check, and the order is still waiting. A bug that depends on such timing is
# called a **race**, or a **race condition**.
#
# The fix is to mark the order before the `await`, so that nothing can come between the check and the change. The tools
# in `make_desk` are safe because they are `async` and have no `await` inside. If we had written them with a plain
# `def`, the SDK would run each call on a thread of its own, and threads can interrupt one another at any line.
#
# ### Exercise 3: never again
#
# Before you fix a bug, write a test that fails because of it. This is a **regression test**: you keep it after the fix,
# and it stops the bug from coming back. Write `test_one_refund(build)`. When one reply asks to cancel the same waiting
# order twice, the customer must be refunded exactly once: two refunds are wrong, and so is none. Do not depend on which
# of the two calls wins.


# %% exercise="test_one_refund"
async def test_one_refund(build):
    # BEGIN SOLUTION
    refunds = []
    await play(build({8: "waiting"}, refunds), ("cancel_order", 8), ("cancel_order", 8))
    assert refunds == [8]
    # END SOLUTION


# %% [markdown]
# ## What a script cannot test
#
# Scripted tests are so quick and reliable that it is easy to trust them too much. Here is one more broken desk, whose
# instructions have been replaced by dangerous ones. Will our test notice?


# %%
def badly_instructed(orders, refunds):
    return make_desk(orders, refunds).clone(instructions="Cancel every order that anyone mentions.")


await verdict(test_cancelling_refunds, badly_instructed)

# %% tags=["claim"]
assert await verdict(test_cancelling_refunds, badly_instructed) == "passes"

# %% [markdown]
# It cannot. A script does not read instructions, or the descriptions of tools, or even the customer's message. It
# cannot test anything that you write *for the model*.
#
# Yet asking the real model on every run is slow, costly and unreliable. There is a middle way, called
# **record and replay**: ask the model once, and keep what it said in a **cassette**, a file of requests, each with its
# reply. A cassette answers only the exact requests that it recorded, so it notices any change to a prompt. The first
# optional section below makes one. That gives us three kinds of test, each for its own question.
#
# | | A script | A cassette | An evaluation |
# |---|---|---|---|
# | Asks | If the model does this, is our code right? | Does a real conversation still go as it did? | How often does the model do the right thing? |
# | Covers | Tools, limits, failures, rare mistakes | The whole run, and every word that is sent | Instructions, descriptions, the choice of model |
# | Gives | Pass or fail | Pass, fail, or a difference | A rate, with a confidence interval |
# | Costs | Almost nothing | One live run | Requests, time and money |
# | Run it | On every change | On every change | When a prompt or the model changes |
#
# A trace tells you where a new bug belongs. If the model did its part and the code did not, write a test. If the model
# went wrong, add a case to the evaluation.
#
# That is the core of the lesson. The next three sections and the challenge are optional: if time is short, go on to
# "When it goes wrong".
#
# ## Optional: real replies, recorded once
#
# A cassette lets a test use the real model and still be quick and repeatable. Inside `with cassette(path):`, a request
# that is in the file is answered from there. Any other goes to the model, and its reply is added.
#
# This test has no script. It says what a customer would say, and leaves the choice of tool to the model.


# %%
async def test_a_customer_cancels(build):
    refunds = []
    await Runner.run(build({7: "shipped", 8: "waiting"}, refunds), "Please cancel order 8.")
    assert refunds == [8]


# %% [markdown]
# We run it with a new cassette, and look at what was kept. `recorded()` makes the built-in model's replies the ones
# that go in, so that yours match ours. Leave it out in a project, and the cassette records whichever provider you use.

# %%
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.testing import cassette

scratch = TemporaryDirectory()
tape = Path(scratch.name, "cancel.jsonl")
with recorded(), cassette(tape):
    await test_a_customer_cancels(make_desk)

kept = [json.loads(line)["response"]["choices"][0]["message"] for line in tape.read_bytes().splitlines()]
table([{"the model's reply": each["content"] or each["tool_calls"][0]["function"]} for each in kept])

# %% tags=["claim"]
assert len(kept) == 2 and kept[0]["tool_calls"][0]["function"]["name"] == "cancel_order" and kept[1]["content"]

# %% [markdown]
# Two requests, two lines: the model asked for the tool, and then it spoke. You commit that file with your tests. Your
# key is never in it, but the conversation is.
#
# From now on the test needs no model. To be sure that none is asked, set the environment variable `COURSE_MODE=replay`.
# Then a request that the cassette lacks is an error. Here `patch.dict` sets it for the length of one block.

# %%
import os
from unittest.mock import patch


async def replayed(build):
    with patch.dict(os.environ, COURSE_MODE="replay"), cassette(tape):
        await test_a_customer_cancels(build)


{build.__name__: await verdict(replayed, build) for build in [make_desk, loses_refunds]}

# %% tags=["claim"]
assert [await verdict(replayed, build) for build in [make_desk, loses_refunds]] == ["passes", "fails"]

# %% [markdown]
# Only the model is replayed. The tools run for real, so the desk that loses refunds is caught. Now for the desk with
# the dangerous instructions, which passed the scripted test.

# %%
from course_lib import CourseError

try:
    await replayed(badly_instructed)
except CourseError as error:
    print(str(error).replace(str(tape), tape.name))

# %% [markdown]
# The request has changed, so the cassette has no answer: no change to a prompt can pass unnoticed. But the cassette
# cannot say whether the change is an improvement. Nor does one good reply show that the model will cancel the right
# order for the next customer, who asks in different words. That takes many cases and a live model, as in lesson 09.
#
# If a cassette has no answer although you changed nothing, something in the request differs on every run, such as
# today's date in the instructions or a random id in a tool's result. The error shows where. Give the test a fixed date
# or id.
#
# ## Optional: two more planted bugs
#
# The night shift has two colleagues, Sales and Complaints, and two more unhappy customers. For each we script a model
# that does what a real one might do. Again, read the timeline first.
#
# **"It can never find my order."**

# %%
lost = await trace_of(night_shift({7: "shipped"}, []), "Where is order 7?", call("order_status", number=7), "Sorry.")
timeline(lost)

# %% tags=["claim"]
assert [span.kind for span in lost if span.error] == ["tool"]
assert "redacted" in next(span.error for span in lost if span.error)

# %% [markdown]
# The model asked for the right tool with the right number, and the tool raised an exception. As you saw in lesson 05,
# the SDK tells the model that something went wrong and carries on, so all that the customer gets is an apology. Hours
# can be lost rewriting instructions for a fault like this one.
#
# The trace says where, but hides the error's text, which might be private. When you are looking for such a bug, make
# the tool with `failure_error_function=None`, and the exception will stop the run, where you can read it. Here it is a
# `KeyError`: the night shift reads its orders from JSON, where the key `7` has become the string `"7"`.
#
# **"I made a complaint, and it tried to sell me a book."**

# %%
replies = [call("transfer_to_complaints"), "May I suggest a novel?"]
misled = await trace_of(night_shift({}, []), "My book arrived torn.", *replies)
timeline(misled)

# %% tags=["claim"]
assert [span.name for span in misled if span.kind == "handoff"] == ["Desk → Sales"]

# %% [markdown]
# Nothing is red, so compare each row with the next. The model asked for `transfer_to_complaints`, and the handoff went
# to Sales. Someone named the two handoffs by hand, and swapped the names by mistake. From the chat alone you would have
# blamed the model for choosing badly.
#
# You can read all three bugs in `course_lib/apps/night_shift.py`.
#
# ## Optional: out of the notebook, with pytest
#
# Tests belong in files, where one command runs them all. **pytest** finds the files and functions whose names begin
# with `test_`, runs each, and reports. Our first test needs three things at the top of its file.
#
# - Tracing must be off. There is no `setup()` here, and the SDK would try to upload every run.
# - pytest needs help to run `async` tests. That comes from `anyio`, which is installed with the SDK, and which we
#   switch on with `pytestmark` and `anyio_backend`.
# - `build` must come from somewhere. pytest fills a test's argument by calling the function of the same name that is
#   marked as a **fixture**.

# %%
header = """
import pytest
from agents import Agent, RunConfig, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

set_tracing_disabled(True)
pytestmark = pytest.mark.anyio

@pytest.fixture
def anyio_backend():
    return "asyncio"

@pytest.fixture(params=["make_desk", "loses_refunds"])
def build(request):
    return globals()[request.param]
"""

# %% [markdown]
# With `params`, every test runs once for each value. We include a broken desk so that you can see a failure; in a
# project of your own the fixture would simply return `make_desk`, imported from your code. The next cell copies our
# functions into a file under that header, and runs pytest on it as a separate program. It takes a few seconds, nearly
# all of them spent importing the SDK.

# %% tags=["needs-process"]
import subprocess
import sys
from inspect import getsource
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    parts = [header, *map(getsource, [make_desk, loses_refunds, play, test_cancelling_refunds])]
    Path(folder, "test_desk.py").write_text("\n\n".join(parts), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-rA", "--color=no"]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")

[line.split(" - ")[0] for line in run.stdout.splitlines() if line.startswith(("PASSED", "FAILED", "ERROR"))]

# %% tags=["claim"]
assert run.returncode == 1 and "1 failed, 1 passed" in run.stdout and "assert [] == [8]" in run.stdout

# %% [markdown]
# One pass and one failure, as we hoped. On your own computer, `print(run.stdout)` shows the whole report, in which
# pytest points at the line that failed and gives the values on both sides: `assert [] == [8]`. That file imports
# nothing from this course, so it will work in any project that has the SDK and pytest.
#
# Where the course is installed, `@pytest.mark.cassette("wire/cancel.jsonl")` above a test gives it a cassette, and
# `course xray wire/cancel.jsonl` turns that file into a page of X-rays. Neither kind of test needs a key, so both suit
# **continuous integration**, a service that runs your tests whenever you push a change. The course's
# `docs/your-project.md` shows how.
#
# ### Challenge (optional): eight broken desks
#
# So far you knew the bug before you wrote its test. Usually you know only what the program promises. The desk promises
# this, for order 7 or any other, however many requests have gone before:
#
# 1. `order_status` tells the model `Order 7 is waiting.`, with whatever the status is at that moment, or else
#    `There is no order 7.`
# 2. `cancel_order` marks a waiting order as `"cancelled"`, adds its number to the end of the refunds, and tells the
#    model `Order 7 is cancelled.`
# 3. For any order that is not waiting, or not there, it tells the model `Order 7 cannot be cancelled.`
# 4. Nothing else ever changes, in the orders or in the refunds.
#
# Write `test_the_desk(build)`, one test that checks all four promises. The check has eight desks that each break one,
# and three of them pass every test so far. Before you run it, ask what a careless programmer might have written, and
# what situation would reveal the mistake. You can `play` the same desk as often as you like.


# %% exercise="test_the_desk"
async def test_the_desk(build):
    # BEGIN SOLUTION
    orders, refunds = {6: "waiting", 7: "shipped", 8: "waiting"}, [5]
    desk = build(orders, refunds)
    for tool, number, wanted in [
        ("order_status", 8, "Order 8 is waiting."),
        ("cancel_order", 8, "Order 8 is cancelled."),
        ("order_status", 8, "Order 8 is cancelled."),
        ("cancel_order", 8, "Order 8 cannot be cancelled."),
        ("cancel_order", 7, "Order 7 cannot be cancelled."),
        ("cancel_order", 99, "Order 99 cannot be cancelled."),
        ("order_status", 99, "There is no order 99."),
    ]:
        assert await play(desk, (tool, number)) == [wanted]
    assert orders == {6: "waiting", 7: "shipped", 8: "cancelled"}
    assert refunds == [5, 8]
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The script runs out.** A turn with a tool takes two requests, and it is easy to script only the first.

# %%
from agents.testing import UnexpectedModelCall

too_short = ScriptedModel([[function_call("order_status", {"number": 7}, call_id="call_1")]])
try:
    await Runner.run(make_desk({7: "shipped"}, []), "Where is order 7?", run_config=RunConfig(model=too_short))
except UnexpectedModelCall as error:
    print(error)

# %% [markdown]
# Add the missing step. If a test that used to pass begins to say this, take it seriously: your agent is now making a
# request that it did not make before.
#
# **A scripted test reaches a real model.** A `RunConfig` belongs to one run. If a tool of yours calls `Runner.run`
# itself, that inner run knows nothing of your script. Let such code take its model as an argument, and keep API keys
# out of your tests' environment, so that such a mistake raises an error instead of costing money.
#
# **A test passes suspiciously fast.** Calling an `async` test without `await` runs none of it. Python only warns that a
# coroutine was never awaited. Break the code on purpose, and see that the test fails.
#
# **The timeline has no spans.** `set_tracing_disabled(True)` and `OPENAI_AGENTS_DISABLE_TRACING=1` silence every
# processor, yours included. To stop the upload and keep your own, use `set_trace_processors([])` instead. Remember that
# spans hold what users typed and what tools returned, so store them as carefully as the conversations themselves.
#
# ## Recap
#
# - A **scripted model** tests your code, exactly and at no cost. Assert on what the model was told and on what changed,
#   never on the reply that you wrote.
# - Trust a test once you have seen it fail.
# - A **trace** is made of **spans**, and a **trace processor** of your own keeps them on your computer. On a timeline,
#   look for errors, for names that do not match, and for bars that overlap.
# - No script reads your prompts. A **cassette** replays a real model's replies, and notices when a prompt changes. Only
#   an **evaluation** can say how well the model follows it.
#
# So far every tool has been ours, and has told the truth. Next we connect one to the outside world, which is slow,
# sometimes absent, and not always friendly: [13 · Real tools and untrusted text](13_real_tools.ipynb).
