# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["02"]
#     demonstrate:
#       - "Run the one long request, and ask the class which part of the reply a program should print on the sign."
#       - "X-ray the three calls, and have someone point to what 'it' means in 'Improve it'."
#       - "Remove an edge from the declared graph and draw it again. Then ask how to draw the function."
#     misconceptions:
#       - "Several steps need a framework. A sequence is three lines, a branch is an if, and a retry is a for."
#       - "A reply that fits output_type is correct. The type fixes its shape; the model can still choose wrongly."
#       - "To retry is to send the request again. That suits a network fault; a bad answer needs a changed request."
#       - "A picture of a run shows the program. It shows one path; a declared graph shows all of them."
#     discussion:
#       - "Which of the three slogan steps really needs a model?"
#       - "What would make you move a working function to a declared graph?"
#       - "A step sends an email, and the program dies before the checkpoint is written. What happens next?"
# ---

# %% [markdown]
# # 04 · An agent is a function
#
# *When a job takes several steps, who decides what happens next?*
#
# **You will learn to**
#
# - write an agent's strategy as a plain `async` function, from input to output;
# - chain several calls that share one history;
# - branch on a model's decision with `output_type`, and retry a reply that fails a test;
# - compare a function with a declared graph, and add the two things that the function lacks.
#
# About 45 minutes, without the optional challenge.

# %%
from agents import Agent, Runner

from course_lib import check, hint, progress, recorded, scripted, setup, solution, xray

setup()

# %% [markdown]
# ## Three jobs in one request
#
# A bicycle shop wants a slogan for its sign. A professional writer would draft one, improve it, and make it bold, so
# let us ask for just that. Our program will put the reply on the sign, and nobody will read it first. (As before,
# `with recorded()` shows you the built-in model's reply, whichever model you have connected.)

# %%
assistant = Agent(name="Assistant", instructions="Reply very concisely.")

with recorded():
    all_at_once = await Runner.run(
        assistant, "Draft a slogan for a bicycle shop, then improve it, then format it in bold."
    )

print(all_at_once.final_output)

# %% tags=["claim"]
lines = all_at_once.final_output.splitlines()
assert [line.partition(":")[0] for line in lines if line] == ["Slogan", "Improved Slogan", "Formatted Slogan"]

# %% [markdown]
# The asterisks are right: that is how Markdown writes bold. But our sign now shows three slogans, each with a label
# such as "Improved Slogan". A larger model might give only the last, yet the weakness would remain. All three steps
# happened inside one reply, where our code could not see them, test them or take only the last one.
#
# We knew the steps before we began. There was no need to leave them to the model, because we have a programming
# language that is made for saying "do this, then that". In this lesson, **Python decides what happens next, and the
# model does one small job at a time.**
#
# ## The smallest strategy
#
# An agent's **strategy** is its plan for getting from input to output: which requests to make, in what order, and when
# to stop. We will write each strategy as an ordinary `async` function. The smallest makes one call.


# %%
async def answer(question):
    result = await Runner.run(assistant, question)
    return result.final_output


await answer("What is 12 × 9?")

# %% tags=["claim"]
from course_lib.testing import capture, exchanges

assert "108" in exchanges()[-1].message["content"]

# %% [markdown]
# The answer is 108. You have written functions like this since lesson 00, but now look at one from the outside. Text
# goes in and text comes out. The caller cannot tell whether it took one request or twenty, so we can change the inside
# as much as we like.
#
# That gives the word *agent* two meanings. The SDK's `Agent` is a collection of settings for talking to a model. The
# agent that your user meets is the whole function, which may use several `Agent` objects.
#
# ## Three calls, one history
#
# To ask for one step at a time, each step has to see the ones before it. Lesson 02 showed how: keep a history. Our
# helper `say` takes one turn and returns the reply. It also adds that turn to the list that it was given, so the caller
# has nothing to store. If the request fails, the list stays as it was.


# %%
async def say(history, text):
    result = await Runner.run(assistant, history + [{"role": "user", "content": text}])
    history[:] = result.to_input_list()  # Replace the contents of the caller's list.
    return result.final_output


# %% [markdown]
# Here are the three things to say. Now that each has its own request, we can be exact: "improve" says in what way, and
# "bold" says how to write it.

# %%
DRAFT = "Draft a slogan for a bicycle shop."
IMPROVE = "Improve it: make it shorter."
BOLD = "Format it in bold, in Markdown."

# %% [markdown]
# The strategy reads like the writer's list of steps. A sequence of calls in which each uses the previous reply is
# called **prompt chaining**. The history is a local variable, so each slogan starts with an empty history, and two
# customers' slogans can never get mixed up.


# %%
async def write_slogan(request):
    history = []
    await say(history, request)
    await say(history, IMPROVE)
    return await say(history, BOLD)


await write_slogan(DRAFT)

# %% [markdown]
# The caller gets the last step's reply and nothing else. We threw the first two replies away, or so it seems. Look for
# them in the X-ray, and see how the model knows what "it" means.

# %%
xray()

# %% tags=["claim"]
assert [len(each.request["messages"]) for each in exchanges()] == [2, 4, 6]
assert [len(each.message["content"].split()) for each in exchanges()] == [6, 3, 3]
assert exchanges()[-1].message["content"] == "**Ride with Us**"

# %% [markdown]
# The requests hold two, four and six messages. Each reply went into the history, where the next step found it. The
# built-in model drafted six words, cut them to three, and put those in bold. To the model this was a chat with a rather
# demanding user, but the user was our function.
#
# Steps are not free: we made three requests instead of one, each longer than the last. So for every step, ask whether
# it needs a model at all. Drafting does. Bold does not, and in a real program `f"**{slogan}**"` would do it at no cost
# and never get it wrong. Being able to mix the two kinds of step is the best reason to write strategies in Python.
#
# ### Exercise 1: one more step
#
# The owner is opening a second shop in Paris. `french_slogan(request)` is still a copy of `write_slogan`. Add a step
# that asks the model to translate the slogan into French, after it is improved and before it is made bold. Use any
# words that you like, as long as they include "French". All four steps must share one history.


# %% exercise="add_a_step"
async def french_slogan(request):
    history = []
    await say(history, request)
    await say(history, IMPROVE)
    # BEGIN SOLUTION
    await say(history, "Translate it into French.")
    # STARTER
    # # your step here
    # END SOLUTION
    return await say(history, BOLD)


# %% [markdown]
# ## A branch
#
# We now have two strategies, one for questions and one for slogans. Given a message, which should run? Python has `if`,
# but something has to read the message to know what the person wants, so we will ask the model. The difficulty is its
# answer. A sentence such as "This is not a slogan request" is easy for us to read, but hard for code:
# `"slogan" in reply` would be true, which is the opposite of what was meant.
#
# What we want is a value. We describe it with a class from **Pydantic**, the data-checking library that comes with the
# SDK. Such a class inherits from `BaseModel`, and has one line for each field. (To Pydantic, a "model" is a shape of
# data, and has nothing to do with language models.) `Literal` lists the only values that a field may take.

# %%
from typing import Literal

from pydantic import BaseModel


class Job(BaseModel):
    kind: Literal["slogan", "question"]


# %% [markdown]
# Give that class to an agent as its `output_type`, and its `final_output` is no longer a string. It is a `Job`. This is
# called **structured output**.

# %%
sorter = Agent(
    name="Sorter",
    instructions="Say whether the message is a question, or asks for a slogan. Do not answer it.",
    output_type=Job,
)

sorted_out = await Runner.run(sorter, DRAFT)
sorted_out.final_output

# %% [markdown]
# A model can only write text, so where did an object come from? Look at the X-ray's `format` line, and at the reply.

# %%
xray()

# %% tags=["claim"]
import json

assert sorted_out.final_output == Job(kind="slogan")
assert exchanges()[-1].request["response_format"]["type"] == "json_schema"
assert json.loads(exchanges()[-1].message["content"]) == {"kind": "slogan"}

# %% [markdown]
# The SDK turned our class into a **JSON schema**, a standard way to describe the shape of some data, and sent it with
# the request. The server let the model write only text that fits, a technique called **constrained decoding**. Then the
# SDK read that text into a `Job`. The shape is guaranteed and the judgement is not: the model can still pick the wrong
# kind, but it cannot invent a third.
#
# Now that we have a value, the branch is an ordinary `if`. Strategies are functions, so one can call another. We try
# this one on a message of each kind.


# %%
async def front_desk(text):
    job = (await Runner.run(sorter, text)).final_output
    if job.kind == "slogan":
        return await write_slogan(text)
    return await answer(text)


{text: await front_desk(text) for text in [DRAFT, "What is 12 × 9?"]}

# %% tags=["claim"]
assert len(exchanges()) == 6
assert exchanges()[3].message["content"] == "**Ride with Us**" and "108" in exchanges()[5].message["content"]

# %% [markdown]
# Each message reached the right strategy. Including the sorter's request, the slogan took four requests and the
# question took two. In both cases, the sorter's reply stayed out of the history: it was a note for our code, and not
# part of the conversation.
#
# ## A retry
#
# The sign has room for three words. We could ask for that and hope, but counting is something that Python does
# perfectly. Let us write the rule as a function that returns a complaint, or `None` when the slogan is short enough.


# %%
def too_long(slogan):
    words = len(slogan.split())
    return f"That has {words} words. Use at most 3." if words > 3 else None


too_long("Two wheels good, four wheels bad")

# %% [markdown]
# A retry is a `for` loop around a step, and a good one has two habits. It **changes the request**, by sending the
# complaint as the next message, since the same request is likely to bring the same reply. And it **gives up** after a
# few tries, by raising an error, since a model may never obey and every try costs something.


# %%
async def short_slogan(request, tries=3):
    history, message = [], request
    for _ in range(tries):
        slogan = await say(history, message)
        message = too_long(slogan)
        if message is None:
            return slogan
    raise ValueError(f"No slogan was short enough in {tries} tries.")


# %% [markdown]
# We know that the built-in model's first draft has six words, so let us use its recordings and watch the loop repeat.
# Look for our complaint in the second request.

# %%
with recorded():
    await short_slogan(DRAFT)

xray()

# %% tags=["claim"]
assert len(exchanges()) == 2
assert exchanges()[1].request["messages"][-1]["content"] == "That has 6 words. Use at most 3."
assert too_long(exchanges()[1].message["content"]) is None

# %% [markdown]
# The second try passed. Better still, we can now promise something that no instruction could: whichever model is
# behind it, `short_slogan` returns three words at most, or raises an error. It never returns four.
#
# ### Exercise 2: the retry that learns nothing
#
# `insist(request, complain, tries)` is meant to be the same loop for any rule. `complain(reply)` returns a complaint or
# `None`, as `too_long` does. The version below lacks both good habits. Fix it so that:
#
# - after a bad reply, the model is sent the complaint, in the same history as that reply;
# - the first good reply is returned at once;
# - when `tries` requests have all brought bad replies, it raises `ValueError`.


# %% exercise="retry_with_feedback"
async def insist(request, complain, tries):
    # BEGIN SOLUTION
    history, message = [], request
    for _ in range(tries):
        reply = await say(history, message)
        message = complain(reply)
        if message is None:
            return reply
    raise ValueError(f"No reply passed in {tries} tries.")
    # STARTER
    # for _ in range(tries):
    #     reply = await say([], request)
    #     if complain(reply) is None:
    #         break
    # return reply
    # END SOLUTION


# %% [markdown]
# ## The other way: declare a graph
#
# Many agent frameworks ask you to write a strategy as data instead. You declare a **graph**: its **nodes** are the
# steps, and its **edges** say which step may follow which, and when. The framework then follows the edges for you. A
# small example will show what you gain. This graph drafts a slogan, improves it until it fits the sign, and makes it
# bold. Each node has a name and a message to send. Each edge gives the node that it leaves, the condition for following
# it, and the node that it leads to.

# %%
nodes = {"draft": DRAFT, "improve": IMPROVE, "bold": BOLD}
edges = [
    ("draft", "too long", "improve"),
    ("draft", "fits", "bold"),
    ("improve", "too long", "improve"),
    ("improve", "fits", "bold"),
]

# %% [markdown]
# Nothing has run, and already we can draw it. `mermaid` turns lines of text into a diagram, and we need one line for
# each edge. Change the list and the picture changes with it.

# %%
from course_lib.show import mermaid, sequence

mermaid("flowchart LR\n" + "\n".join(f"{start} -->|{when}| {end}" for start, when, end in edges))

# %% [markdown]
# Data cannot run itself, so a graph needs an engine. Ours takes a **state**, which is everything that the job knows so
# far: the node that it has reached, and the history. It does that node's step, follows the edge that applies, and
# returns the next state. When no edge applies, the job is over.


# %%
async def advance(state):
    history = list(state["history"])
    verdict = "too long" if too_long(await say(history, nodes[state["at"]])) else "fits"
    ways_on = [end for start, when, end in edges if (start, when) == (state["at"], verdict)]
    return {"at": ways_on[0] if ways_on else None, "history": history}


# %% [markdown]
# Let us run the graph, for five steps at most, and keep every state that we pass through. Follow the table's first
# column on the picture above.

# %%
from course_lib.show import table

states = [{"at": "draft", "history": []}]
while states[-1]["at"] and len(states) <= 5:
    states.append(await advance(states[-1]))

table([{"next step": state["at"] or "(finished)", "items in the history": len(state["history"])} for state in states])

# %% tags=["claim"]
assert [state["at"] for state in states] == ["draft", "improve", "bold", None]
assert json.loads(json.dumps(states)) == states
with capture(hide=True) as by_function:
    await write_slogan(DRAFT)
assert [each.request for each in by_function] == [each.request for each in exchanges()]

# %% [markdown]
# The built-in model needed one round of improving, so the graph sent exactly the same three requests as `write_slogan`.
# It took more code, spread over three places, and our engine knows only one kind of step and one test. To add the
# sorter we would have to extend the engine, while the function needed only an `if`. That is why a function is the
# quicker way to try an idea: you already know the language, and your debugger works.
#
# But the graph gave us two things with no extra work. We drew it without running it. And each row of that table is
# plain data, which we could save today and hand to `advance` tomorrow. A function has neither: **nothing draws it, and
# nothing saves its state.** We can fix both.
#
# ## Drawing a function
#
# A function's plan is hidden in its code, but every run leaves a trail of requests, and we can draw that. `sequence()`
# takes the requests that X-ray would show and makes a **sequence diagram**: each participant has a vertical line, each
# message is an arrow, and time runs down the page. Here is a run of `front_desk`. Find the arrow on which its `if`
# depended.

# %%
await front_desk(DRAFT)
sequence()

# %% tags=["claim"]
assert len(exchanges()) == 4 and "slogan" in exchanges()[0].message["content"]

# %% [markdown]
# It is the model's first reply, the little piece of JSON. Everything below it is `write_slogan`. A record of one run,
# like this, is called a **trace**. It cannot go out of date as a hand-drawn diagram does, but it shows only the path
# that was taken: nothing here shows that `front_desk` also answers questions. A graph shows what *can* happen, and a
# trace shows what *did* happen. To see every branch, run an example of each.
#
# ## Saving a function's state
#
# The state of `write_slogan` is a local variable and the line that Python has reached. An exception destroys both. To
# see the cost we need a failure that we control, so this section uses no model. Inside `with scripted(...)`, requests
# get the replies that we list, in order, and an exception in the list is raised.
#
# Our experiment cuts the connection at the third step. Then it runs the strategy again, and counts the requests that
# the second attempt needs.


# %%
async def requests_after_a_crash(strategy):
    try:
        with scripted("A first draft", "A better one", ConnectionError("The network is down.")):
            await strategy(DRAFT)
    except ConnectionError:
        pass
    with scripted(then="A scripted reply") as second_attempt:  # `then` answers any number of requests.
        await strategy(DRAFT)
    return len(second_attempt.requests)


await requests_after_a_crash(write_slogan)

# %% tags=["claim"]
with capture(hide=True):
    assert await requests_after_a_crash(write_slogan) == 3

# %% [markdown]
# It needs all three, although two had already been answered and paid for. For a slogan that hardly matters. For a
# report of forty steps, it does.
#
# The solution is a **checkpoint**: a copy of the state, saved after each step. `say_once` is `say` with a file. If the
# file is missing, it takes the turn and saves the history. If the file is there, the step was done on an earlier
# attempt, so it loads the history instead.

# %%
import json

from course_lib.patterns import text_of


async def say_once(file, history, text):
    if not file.exists():
        await say(history, text)
        file.write_text(json.dumps(history), encoding="utf-8")
    history[:] = json.loads(file.read_text(encoding="utf-8"))
    return text_of(history[-1])


# %% [markdown]
# The strategy keeps its shape, and each step gains a name. We never save which line we had reached. The function simply
# starts again from the top, and hurries through the steps that it finds already done.


# %%
async def careful_slogan(request, folder):
    history = []
    await say_once(folder / "draft.json", history, request)
    await say_once(folder / "improve.json", history, IMPROVE)
    return await say_once(folder / "bold.json", history, BOLD)


# %% [markdown]
# Now repeat the experiment, with an empty temporary folder for the checkpoints. How many requests do you expect?

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    needed = await requests_after_a_crash(lambda request: careful_slogan(request, Path(folder)))

needed

# %% tags=["claim"]
assert needed == 1 and len(exchanges()[-1].request["messages"]) == 6
assert exchanges()[-1].request["messages"][4]["content"] == "A better one"

# %% [markdown]
# It needs one, for the step that failed. Since the state is on disk, that would be true even if Python itself had been
# restarted.
#
# Be careful about two things. Give each job a folder of its own, or the next customer will get the bicycle shop's
# slogan. And a program can die between doing a step and saving it, so a step may still run twice. That is harmless for
# a draft, and needs more thought for a payment.
#
# | | A function | A declared graph |
# |---|---|---|
# | Order, branches, retries | Lines, `if` and `for` | Edges, and an engine to follow them |
# | A picture | Of one run, from its trace | Of every path, before it runs |
# | Continuing after a crash | Add checkpoints | Save the state between nodes |
# | Best for | Finding out what works | A stable process that others must inspect |
#
# ### Exercise 3: a second opinion
#
# `too_long` could count words, but no Python function can tell whether a slogan is dull. For that we need another
# reader. Here is an agent whose output has two fields.


# %%
class Review(BaseModel):
    approved: bool
    advice: str


reviewer = Agent(name="Reviewer", instructions="Approve this slogan, or say how to improve it.", output_type=Review)

# %% [markdown]
# Write the strategy `reviewed_slogan(request)`:
#
# 1. Get a draft, by sending `request` with `say`.
# 2. Run `reviewer` on the text of the draft alone, without the history.
# 3. If the review is `approved`, return the draft.
# 4. Otherwise send the review's `advice` with `say`, in the same history as the draft, and return the reply. There is
#    no second review.


# %% exercise="second_opinion"
async def reviewed_slogan(request):
    # BEGIN SOLUTION
    history = []
    draft = await say(history, request)
    review = (await Runner.run(reviewer, draft)).final_output
    if review.approved:
        return draft
    return await say(history, review.advice)
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The reply does not fit the type.** Some servers ignore the schema, and any reply can be cut off half-way by a token
# limit. Here is a scripted model that answers the sorter with an ordinary sentence.

# %%
from agents import ModelBehaviorError

try:
    with scripted("That looks like a slogan to me."):
        await Runner.run(sorter, DRAFT)
except ModelBehaviorError as error:
    print(f"{type(error).__name__}: {error}")

# %% [markdown]
# The SDK raises an error rather than hand you something that is not a `Job`. Catch it where you can do something
# sensible, such as taking the safer branch. If it happens every time, check that your provider supports structured
# output.
#
# **The retry never succeeds.** This scripted model gives the same long slogan, whatever we tell it.

# %%
try:
    with scripted(then="The very finest bicycles in town"):
        await short_slogan(DRAFT)
except ValueError as error:
    print(error)

# %% [markdown]
# That is the limit doing its job. With `while True`, the loop would have run until the history was too long for the
# context window. Before you increase `tries`, read the X-ray: a model that has ignored a complaint twice needs a
# clearer one.
#
# **A step does not know what "it" is.** Look at its request. If the earlier steps are missing, it was given a new list
# instead of the shared one. If another customer's steps are there, the list was made outside the function, or as a
# default argument (`history=[]`), which Python creates only once.
#
# ### Challenge (optional): a panel that knows when to stop
#
# One reviewer can be wrong, so the shop asks several. Write `panel_approves(judges, slogan)`, where `judges` is a list
# of agents whose output is a `Review`. It returns `True` if more of them approve than do not, and otherwise `False`, so
# a tie means no.
#
# - Ask the judges one at a time, in order. Each is sent the slogan alone, and knows nothing of the others' views.
# - A judge whose reply does not fit `Review` abstains (it does not vote): it counts for neither side, and is not asked
#   again. Any other error, such as a network failure, is not an abstention, and must reach the caller.
# - Every request costs money. Stop as soon as the judges who are left could not change the result, however they voted.
#
# With three judges, for example, two approvals decide the result. Work out on paper what decides it with four judges.


# %% exercise="ask_the_panel"
async def panel_approves(judges, slogan):
    # BEGIN SOLUTION
    lead = 0  # Votes for, less votes against.
    for asked, judge in enumerate(judges):
        left = len(judges) - asked
        if lead - left > 0 or lead + left <= 0:  # The worst case is a yes, or the best case is a no.
            break
        try:
            review = (await Runner.run(judge, slogan)).final_output
        except ModelBehaviorError:
            continue
        lead += 1 if review.approved else -1
    return lead > 0
    # END SOLUTION


# %% [markdown]
# ## Recap
#
# - A **strategy** is an `async` function from input to output. Its steps share a history that it makes for itself.
# - Give the model one small job at a time, and give Python whatever Python can do.
# - To branch on a model's judgement, ask for a value with `output_type`, and use `if`.
# - A retry tests the reply, sends back what was wrong, and gives up after a few tries.
# - A function is quicker to write than a **graph**, but nothing draws it or saves its state. A **trace** and
#   **checkpoints** solve those two problems.
#
# So far our code has chosen every step. Next we let the model ask for one, and find out whether it was only lucky with
# 12 × 9: [05 · Tools, by hand](05_tools.ipynb).
