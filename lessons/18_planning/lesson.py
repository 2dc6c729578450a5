# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["04", "16"]
#     demonstrate:
#       - "Have the class write the plan for the first request on paper, and then compare it with the model's."
#       - "Draw the workers' timeline with a limit of 1, 2 and 3, and ask for a sketch of each beforehand."
#       - "Take a vote on what the judge will do when the two answers swap places, before you run the cell."
#     misconceptions:
#       - "A planner runs the other agents. It fills in a list; your code decides what to do with it."
#       - "Parallel workers are cheaper. They can save waiting, but every token is still read and paid for."
#       - "A critic loop ends when the draft is good. It ends when the critic says so, or when your code stops it."
#       - "A judge's score is a measurement. It is one more model's reply, until you have checked it against labels."
#       - "More agents give better answers. Each is one more place to lose a fact, so measure against one call."
#     discussion:
#       - "Which of your own tasks split into parts that do not need each other's answers?"
#       - "When one worker of five fails, who should decide whether four are enough: code, a model or the user?"
#       - "Our judge was tested on figures. How would you get labels to test a judge of politeness?"
# ---

# %% [markdown]
# # 18 · Plan, fan out and judge
#
# *When is a job worth splitting among several model calls, and who checks the result?*
#
# **You will learn to**
#
# - have a model write a plan that code carries out;
# - run workers side by side, with a limit, and continue when one fails;
# - write a critic loop that is sure to stop;
# - test a model as a judge before you trust it;
# - measure whether all this beats one plain call.
#
# About 45 minutes, without the challenge.

# %%
import asyncio
import re
from typing import Literal

from agents import Agent, Runner
from pydantic import BaseModel, Field

from course_lib import check, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.show import confusion_table, interval_chart, table, timeline

setup()

# %% [markdown]
# ## Three questions in one
#
# We are back at Skerrow Station, the fictional island of lesson 16. Its handbook is too long for the window, so we search
# it by keyword and show the model the best three passages. Here is that whole design, which we will call **one call**.

# %%
from course_lib.apps.handbook import FOLDER, QUESTIONS
from course_lib.patterns import KeywordIndex, read_passages

passages = read_passages(FOLDER)
index = KeywordIndex(passages)
reader = Agent(
    name="Reader",
    instructions="Answer from the handbook's text alone. Be brief, and give every figure that is asked for.",
)


async def ask(agent, *parts):
    result = await Runner.run(agent, "\n\n".join(map(str, parts)))
    return result.final_output


async def one_call(request):
    return await ask(reader, *index.search(request, k=3), f"Question: {request}")


# %% [markdown]
# People rarely ask one thing at a time. The handbook's answers to this request are 16 knots, channel 72 and 10 metres,
# and they are on three different pages.

# %%
REQUEST = (
    "I am going out to photograph the puffins. What is the Dunlin's wind limit, "
    "which radio channel do boats use, and what distance must I keep from a nesting bird?"
)

with recorded():
    hasty = await one_call(REQUEST)
print(hasty)

# %% tags=["claim"]
assert hasty == "The Dunlin's wind limit is 10 metres."

# %% [markdown]
# Three questions got one answer, and it gives the distance from a bird as the boat's wind limit. Look at what the
# search found.

# %%
[passage.heading for passage in index.search(REQUEST, k=3)]

# %% tags=["claim"]
shown = str(index.search(REQUEST, k=3))
assert "channel 72" in shown and "10 metres" in shown and "16 knots" not in shown

# %% [markdown]
# There are two faults. Three subjects in one search compete for the same three places, so the page about the Dunlin, a
# boat, was never shown. And the model *was* shown the other two answers, but it did not keep all three questions in
# mind.
#
# A person would split the request into parts, look up each one, write down the findings, and check them. We will do the
# same.
#
# ```mermaid
# flowchart LR
#     accDescr: A planner gives work to three workers. A writer drafts from their results, and a critic approves it or sends it back.
#     R([request]) --> P[planner]
#     P --> A[worker] & B[worker] & C[worker] --> W[writer]
#     W -- draft --> K[critic]
#     K -. a problem .-> W
#     K -- approved, or out of rounds --> F([report])
# ```
#
# Each box is a model call with one small job, and each arrow is ordinary Python, as in lesson 04. No agent hands over
# to another. What is new is that a model decides how many workers there are, and what each is asked. This pattern is
# called **orchestrator-workers**.
#
# ## A plan is a value
#
# Ask a model to "make a plan" and you will get an essay. We want something that a `for` loop can use, so the **planner**
# has an `output_type`. Every question will cost a model call, which is why the schema allows four at most. A worker will
# see its own question and nothing else, so each must make sense alone; the example shows how.


# %%
class Plan(BaseModel):
    questions: list[str] = Field(min_length=1, max_length=4)


PLANNING = """\
Split the request into short questions, one for each fact that it asks for. Each must make sense alone. Do not answer.

Request: I am visiting the castle. Tell me its age, and the price of the tour and of the guidebook.
{"questions": ["How old is the castle?", "What is the price of the tour?", "What is the price of the guidebook?"]}"""
planner = Agent(name="Planner", instructions=PLANNING, output_type=Plan)


async def make_plan(request):
    return (await ask(planner, f"Request: {request}")).questions


plan = await make_plan(REQUEST)
table(
    {"question": question, "best passage": passage.heading}
    for question in plan
    for passage in index.search(question, k=1)
)

# %% tags=["claim"]
assert [index.search(question, k=1)[0].heading for question in plan] == [
    "The Dunlin",
    "Handheld radios",
    "Keeping your distance",
]

# %% [markdown]
# The sentence about puffins is gone, and each question finds the right passage at the first try.
#
# Nothing has been carried out yet. Writing the whole plan first and running it afterwards is called
# **plan-and-execute**. It has an advantage over an agent that decides one step at a time: you can log the plan,
# estimate its cost, show it to the user or fix it, before you spend any more.
#
# ### Exercise 1: tidy a plan
#
# A schema controls a plan's shape, but not whether it makes sense. Change `tidy(questions, request, most)` so that it
# strips the white space from each end of each question, drops blank ones, and drops any that repeats an earlier one,
# ignoring capitals. It returns the first `most` of those that remain, in order. If none remains, the plan is the
# request itself, `[request]`.


# %% exercise="tidy_a_plan"
def tidy(questions, request, most):
    # BEGIN SOLUTION
    kept = {}
    for question in filter(None, map(str.strip, questions)):
        kept.setdefault(question.lower(), question)
    return list(kept.values())[:most] or [request]
    # STARTER
    # return questions[:most]
    # END SOLUTION


# %% [markdown]
# ## Fanning out
#
# A **worker** is our reader again, with one question and one passage. We name each after its question, so that we can tell
# them apart in a timeline. The name is never sent to the model.


# %%
async def look_up(question):
    return await ask(reader.clone(name=question), *index.search(question, k=1), f"Question: {question}")


# %% [markdown]
# No worker needs another's answer, so none has to wait. To start them all together is to **fan out**. `asyncio.gather`
# does it, and returns their results in the order in which you listed them, whoever finishes first. We draw it with
# lesson 12's timeline, keeping only the agents' bars.

# %%
from course_lib.patterns import traced


def agents_in(spans):
    return timeline([span for span in spans if span.kind == "agent"])


with traced() as together:
    findings = await asyncio.gather(*map(look_up, plan))
agents_in(together)

# %%
findings

# %% tags=["claim"]
assert all(figure in finding for figure, finding in zip(["16 knots", "72", "10 metres"], findings, strict=True))

# %% [markdown]
# All three are right, and the bars overlap. With a hosted model, you wait about as long as the slowest worker takes, though
# you pay for them all. (The built-in server answers one request at a time, so there it saves nothing.)
#
# On its own, `gather` has two faults. It has no limit, and a hundred requests at once is the quickest way to reach a
# provider's rate limit. And if one worker fails, you get no results. Let us make the first worker fail, by scripting an
# error in place of its reply. The others still get the real model.


# %%
async def unlucky(question):
    if question == plan[0]:
        with scripted(TimeoutError("The model did not answer.")):
            return await look_up(question)
    return await look_up(question)


try:
    await asyncio.gather(*map(unlucky, plan))
except TimeoutError as error:
    print("No findings at all.", error)

# %% [markdown]
# One error has cost us every answer. The other workers were not even stopped: they keep running, and you pay for them,
# but nobody reads their results.
#
# Each fault takes one line to fix. A **semaphore** has a fixed number of places, and `async with` waits until one is
# free. With `return_exceptions=True`, `gather` waits for everyone, and puts a worker's exception where its result would
# have been.


# %%
async def fan_out(work, items, limit=2):
    places = asyncio.Semaphore(limit)

    async def in_turn(item):
        async with places:
            return await work(item)

    return await asyncio.gather(*map(in_turn, items), return_exceptions=True)


with traced() as limited:
    patchy = await fan_out(unlucky, plan)
agents_in(limited)

# %% [markdown]
# No more than two bars overlap. The third worker starts when the first has failed and given up its place.
#
# ### Exercise 2: the worker that never answers
#
# A worker that fails is better than one that never finishes and keeps everybody waiting. Change `fan_out_within` so
# that each worker has `seconds` to finish. One that takes longer is cancelled, and has a `TimeoutError` as its result.
# Time spent waiting for a place must not count. You will need `await asyncio.wait_for(something, seconds)`, which
# cancels and raises in just that way.


# %% exercise="worker_time_out"
async def fan_out_within(work, items, limit, seconds):
    places = asyncio.Semaphore(limit)

    async def in_turn(item):
        # BEGIN SOLUTION
        async with places:
            return await asyncio.wait_for(work(item), seconds)
        # STARTER
        # async with places:
        #     return await work(item)
        # END SOLUTION

    return await asyncio.gather(*map(in_turn, items), return_exceptions=True)


# %% [markdown]
# ## The writer
#
# The **writer** turns the findings into one reply. It reads only the workers' notes, and never the passages, which is how a
# team can read far more text than one window holds.
#
# A failure must not reach it as though it were a finding, and must not disappear either. A report that leaves something
# out without saying so looks just like a complete one. So code keeps the failures out of the notes, and code reports
# them afterwards.

# %%
writer = Agent(
    name="Writer",
    instructions="Write a short report, with one sentence for each note. Keep every figure, and add nothing.",
)


def sort_out(questions, results):
    notes, gaps = [], []
    for question, result in zip(questions, results, strict=True):
        if isinstance(result, BaseException):
            gaps.append(f"Not looked up ({type(result).__name__}): {question}")
        else:
            notes.append(f"{len(notes) + 1}. {question} {result}")
    return "\n".join(notes), gaps


sort_out(plan, patchy)

# %% [markdown]
# ## A critic, and a loop that stops
#
# A writer can copy a figure wrongly, so we add a **critic**, which compares the draft with the notes. "Is this good?"
# would get us a compliment. A critic needs a **rubric**: a statement of what earns each verdict, plain enough that two
# readers would agree. The comparison comes before the verdict in the schema, so that the model has written its evidence
# before it decides.


# %%
class Review(BaseModel):
    comparison: str
    verdict: Literal["pass", "fail"]


RUBRIC = """\
You check an answer against its source. In a few words, compare their figures. Then give a verdict.
pass: every figure in the answer is the same as in the source.
fail: a figure in the answer is different, or is not in the source."""
critic = Agent(name="Critic", instructions=RUBRIC, output_type=Review)

# %% [markdown]
# A draft that fails goes back to the writer, with the critic's words. This loop of drafting, criticism and revision is
# called **reflection**. It is tempting to write `while not approved`, but a critic may never approve. So the loop
# counts its rounds, and says why it stopped. It takes two functions: `criticise` returns a problem, or `None` if there
# is none, and `revise` returns a new draft.


# %%
async def polish(draft, criticise, revise, rounds=3):
    for number in range(1, rounds + 1):
        problem = await criticise(draft)
        if problem is None:
            return draft, "approved"
        if number < rounds:  # A revision after the last round would go out unread.
            draft = await revise(draft, problem)
    return draft, "out of rounds"


# %% [markdown]
# Now we have every piece. Here is the whole diagram as one function, and the timeline of a run in which we make no
# worker fail.


# %%
async def research(request, rounds=3):
    questions = await make_plan(request)
    notes, gaps = sort_out(questions, await fan_out(look_up, questions))
    if not notes:
        return "\n\n".join(gaps), "nothing found"

    async def criticise(draft):
        review = await ask(critic, f"Source:\n{notes}", f"Answer: {draft}")
        return None if review.verdict == "pass" else review.comparison

    async def revise(draft, problem):
        return await ask(writer, f"Notes:\n{notes}", f"Your draft: {draft}", f"Mend this problem: {problem}")

    draft, why = await polish(await ask(writer, f"Notes:\n{notes}"), criticise, revise, rounds)
    return "\n\n".join([draft, *gaps]), why


with traced() as whole:
    report, why = await research(REQUEST)
agents_in(whole)

# %%
print(f"{report}\n\n({why})")

# %% tags=["claim"]
assert why == "approved" and all(figure in report for figure in ["16 knots", "72", "10 metres"])
assert sum(span.kind == "model" for span in whole) == 6

# %% [markdown]
# Six model calls, and this time the answer is complete and right. The critic approved the first draft. In the timeline,
# only the workers overlap: everyone else has to wait for the one before, so a team's **latency**, the time that the
# user waits, is never less than that of its longest chain of calls.
#
# ### Exercise 3: stop when a draft repeats
#
# A writer that cannot see the problem often returns the same draft, or alternates between two, and the remaining rounds
# are money wasted. Write `polish_or_stop`, which does all that `polish` does, with one more way to stop. If a revision
# is the same as *any* draft that the critic has read, do not ask the critic again: return the draft that it read last,
# and `"stuck"`.


# %% exercise="stop_going_round"
async def polish_or_stop(draft, criticise, revise, rounds):
    # BEGIN SOLUTION
    seen = set()
    for number in range(1, rounds + 1):
        seen.add(draft)
        problem = await criticise(draft)
        if problem is None:
            return draft, "approved"
        if number < rounds:
            revision = await revise(draft, problem)
            if revision in seen:
                return draft, "stuck"
            draft = revision
    return draft, "out of rounds"
    # END SOLUTION


# %% [markdown]
# ## Who judges the judge?
#
# What is that "approved" worth? A model that marks another's work is called a **judge**, and the method is
# **LLM-as-judge**. Judges are popular in evaluations, because they can mark what code cannot, such as politeness or
# clarity. But a verdict is one more reply from a model. Before you rely on a judge, try it where you already know the
# truth.
#
# We can make such cases in code. Take each of lesson 16's questions whose answer is a number and a unit, with the
# sentence that answers it. That answer is right, since it appears in the sentence word for word. Double the number, and
# it is wrong.

# %%
by_heading = {passage.heading: passage for passage in passages}
trials = []
for each in QUESTIONS:
    if each.answer and (parts := re.fullmatch(r"(\d+) ([a-z ]+)", each.answer[0])):
        sentences = " ".join(by_heading[each.section].text.split()).split(". ")
        sentence = next(one for one in sentences if each.answer[0] in one)
        source = f"Source:\n{sentence}\n\nQuestion: {each.question}"
        trials.append({"source": source, "right": each.answer[0], "wrong": f"{2 * int(parts[1])} {parts[2]}"})

len(trials), trials[1]["right"], trials[1]["wrong"]

# %% tags=["claim"]
flat = [(each, " ".join(each["source"].split())) for each in trials]
assert len(trials) == 16 and all(each["right"] in text and each["wrong"] not in text for each, text in flat)

# %% [markdown]
# The critic marks each answer on its own, by the same rubric. As in lesson 10's confusion matrix, the rows are what it
# should have said, and the columns are what it said.


# %%
async def mark_with(judge):
    with recorded():
        return [
            (label, await ask(judge, trial["source"], f"Answer: {trial[kind]}"))
            for trial in trials
            for label, kind in [("pass", "right"), ("fail", "wrong")]
        ]


marked = await mark_with(critic)
confusion_table((label, review.verdict) for label, review in marked)

# %% tags=["claim"]
assert {review.verdict for _, review in marked} == {"pass"}
assert {review.comparison for _, review in marked} == {"equal", "pass"}

# %% [markdown]
# **It passes everything.** Its approval of our report was worth nothing, and we would never have learnt that by
# watching it approve good reports. Test a judge on wrong answers, too.
#
# Read its reviews, and you can see why. We asked for a comparison, and got one word, "equal" or "pass": just the
# verdict again. So let the schema ask for the evidence itself. This judge has the same rubric, and must copy out both
# figures before it decides.

# %%
from course_lib.evals import Score


class Evidence(BaseModel):
    figure_in_source: float
    figure_in_answer: float
    verdict: Literal["pass", "fail"]


def share(truths):
    truths = list(truths)
    return Score(sum(truths), len(truths))


judged = {"compares in words": marked, "copies the figures": await mark_with(critic.clone(output_type=Evidence))}
agreement = {name: share(said.verdict == label for label, said in marks) for name, marks in judged.items()}
interval_chart(agreement, "The judge agrees with the label, with 95% intervals")

# %% tags=["claim"]
assert [score.right for score in agreement.values()] == [16, 27]
slips = [(label, said) for label, said in judged["copies the figures"] if said.verdict != label]
assert all(label == "fail" and said.figure_in_source == said.figure_in_answer for label, said in slips)

# %% [markdown]
# The judge went from 16 of 32, no better than guessing, to 27, and we changed only the schema. Each of its five
# remaining mistakes is a wrong answer whose figure the judge copied into *both* fields. And we fixed the judge after
# seeing these same cases, so confirm a gain like this on new ones. For figures, of course, we do not need a judge:
# lesson 16's fourth exercise checks them in three lines. Keep judges for what code cannot mark.
#
# ### Swapping the answers
#
# The other common way to use a judge is to show it two answers and ask which is better, as you might to compare two
# prompts. That has a test of its own, which needs no labels at all: ask twice, with the answers swapped. A judge that
# really reads them will change its letter.


# %%
class Choice(BaseModel):
    better: Literal["A", "B"]


CHOOSING = "Two answers follow a source. Choose the one whose figure is the same as in the source."
chooser = Agent(name="Chooser", instructions=CHOOSING, output_type=Choice)


async def choose(trial, a, b):
    return (await ask(chooser, trial["source"], f"A: {trial[a]}\nB: {trial[b]}")).better


with recorded():
    letters = [(await choose(each, "right", "wrong"), await choose(each, "wrong", "right")) for each in trials]

by_place = {
    "when it stands first": share(first == "A" for first, _ in letters),
    "when it stands second": share(second == "B" for _, second in letters),
    "in both places": share(pair == ("A", "B") for pair in letters),
}
interval_chart(by_place, "The right answer is chosen, with 95% intervals")

# %% tags=["claim"]
assert [score.right for score in by_place.values()] == [7, 16, 7] and letters.count(("B", "B")) == 9

# %% [markdown]
# In nine of the sixteen pairs, the recorded judge said B both times. That is **position bias**, and large models have
# it too, though it may be smaller, or favour the first answer. If you had always put your new prompt's answer second,
# you would have been delighted with it. The fix costs one more call: believe a preference only if the same answer wins
# in both orders. Here that happens seven times, and all seven winners are correct.
#
# ### Exercise 4: ask in both orders
#
# Write `both_ways(prefer, one, two)`, for two answers. `await prefer(a, b)` asks a judge, and gives `"A"` if it prefers `a`
# or `"B"` if it prefers `b`. Ask once in each order. Return the answer that won both times, or `"tie"` if neither did.


# %% exercise="judge_both_ways"
async def both_ways(prefer, one, two):
    # BEGIN SOLUTION
    said = await prefer(one, two), await prefer(two, one)
    return {("A", "B"): one, ("B", "A"): two}.get(said, "tie")
    # END SOLUTION


# %% [markdown]
# ## Was it worth it?
#
# We chose our first request because one call fails on it, which proves little. Here are ten more, each with the three
# figures that a full answer must give. They are model-labelled, and were written before any design was run on them.

# %%
TASKS = {
    "I am joining for the winter. Tell me my baggage allowance, how many hours the crossing takes, and how heavy a parcel may be.": (46, 31, 5),
    "Compare the wind limits for the Fulmar, for climbing the mast and for rope work on the cliffs.": (25, 20, 22),
    "How many kilowatts does the emergency generator give, how many litres does the fuel farm hold, and how many watts may an appliance in a cabin draw?": (9, 96000, 400),
    "How cold are the food freezers and the specimen freezer, and how warm is the drying room?": (22, 78, 34),
    "How many minutes' walk is it to Nab Hut and to Solace Hut, and how far apart are the posts on the paths?": (50, 35, 25),
    "I want to keep in touch. How many megabytes do I get, how many minutes of free calls, and how many visitors may come ashore at a time?": (750, 45, 12),
    "For a school talk, I need the number of puffin pairs, of seal pups born each autumn, and of sheep.": (41000, 600, 70),
    "At what wind speeds are Condition Rope and Condition Bolt declared, and when does the turbine fold its blades?": (45, 65, 58),
    "A journalist wants the height of the highest point, the year that weather readings began, and the strongest gust ever measured.": (187, 1926, 131),
    "For how many days does the Ark have food, how many litres an hour does the desalinator yield, and how many hours does the emergency generator's tank last?": (40, 85, 30),
}  # fmt: skip

# %% [markdown]
# We compare three designs. Between one call and the team there is a middle way, cheaper than the team: let the plan
# choose the searches, and still have one call read all that they find. The team runs without its critic, which we now
# know would pass anything.


# %%
async def plan_then_one_call(request):
    found = [passage for question in await make_plan(request) for passage in index.search(question, k=1)]
    return await ask(reader, *dict.fromkeys(found), f"Question: {request}")


async def whole_team(request):
    report, _ = await research(request, rounds=0)
    return report


ARMS = {"one call": one_call, "plan, then one call": plan_then_one_call, "plan, workers, writer": whole_team}

# %% [markdown]
# Code does the marking: a figure counts if it is among the numbers in the reply. `capture` collects the requests of
# each arm (each design in the comparison), so that we can add up the cost.

# %%
from course_lib.testing import capture


def figures(text):
    return {float(number) for number in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))}


replies, sent, given = {}, {}, {}
for arm, design in ARMS.items():
    with recorded(), capture() as sent[arm]:
        replies[arm] = {request: await design(request) for request in TASKS}
    given[arm] = [figure in figures(replies[arm][request]) for request in TASKS for figure in TASKS[request]]

interval_chart({arm: share(given[arm]) for arm in ARMS}, "Figures given, with 95% intervals")

# %%
table(
    [
        {
            "arm": arm,
            "model calls": len(requests) / len(TASKS),
            "tokens read": round(sum(each.prompt_tokens or 0 for each in requests) / len(TASKS)),
            "tokens written": round(sum(each.completion_tokens or 0 for each in requests) / len(TASKS)),
        }
        for arm, requests in sent.items()
    ],
    "For each request, on average",
)

# %% tags=["claim"]
from course_lib.evals import Comparison

pairs = list(zip(given["one call"], given["plan, workers, writer"], strict=True))
paired = Comparison(*(pairs.count((one, other)) for one in (True, False) for other in (True, False)))
assert paired.p_value > 0.5, paired
assert [sum(each) for each in given.values()] == [17, 19, 19] and len(sent["plan, workers, writer"]) == 48
team, asked = sent["plan, workers, writer"], list(TASKS)
for request, left_out in ((asked[3], "specimen"), (asked[0], "winter")):
    (planned,) = [each for each in team if each.messages[-1]["content"] == f"Request: {request}"]
    assert left_out in request and left_out not in planned.message["content"]
assert any("posts on the paths? 30 metres" in str(each.request) for each in team)
assert any("autumn? 600" in str(each.request) for each in team)
assert "600" not in replies["plan, workers, writer"][asked[6]]

# %% [markdown]
# Of 30 figures, one call gives 17 and the team 19, for nearly five times as many calls. **That is no gain that we can
# distinguish from chance.** (The true intervals are wider still, since a request's three figures are often right
# together, or wrong together.)
#
# The team fixes some failures, but each member adds one of its own. The planner left out the specimen freezer, and
# forgot that the baggage was for the winter. A worker read that the posts are 25 metres apart, and reported 30. The
# writer was given 600 seal pups, and wrote "Seal pups are born each autumn". Print `replies` to find more.
#
# So begin with one call. It does as well whenever one search can find the evidence and the model can handle all of it,
# and a stronger model can handle more. Split the work when the reading will not fit in one window, when the parts need
# different tools, or when latency matters more than cost. Then measure.
#
# ### Challenge (optional): steps that wait for each other
#
# In a richer plan, a step can need another's answer: first find which boat works in winter, and then look up its limit.
# Write `run_plan(needs, work, limit)`. `needs` maps each step's name to a list of the steps that it needs, as in
# `{"limit": ["boat"], "boat": [], "channel": []}`. The steps may be listed in any order.
#
# - Run each step once, with `await work(step, inputs)`. `inputs` is a dictionary of the results of just the steps that it
#   needs, by name. A result can be anything, even `None`.
# - At most `limit` steps may be at work at once. A step starts as soon as its own needs are met and a place is free.
# - If a step raises, skip every step that needs it, directly or not, and let the others continue.
# - Return a dictionary of the results of the steps that succeeded, by name.
# - A model wrote the plan. If it needs a step that is not in it, or has a cycle (steps that need each other), raise
#   `ValueError` before any work starts.
#
# `asyncio.create_task` and the standard library's `graphlib` are worth looking up.

# %% exercise="steps_that_wait"
from graphlib import TopologicalSorter


async def run_plan(needs, work, limit):
    # BEGIN SOLUTION
    order = list(TopologicalSorter(needs).static_order())  # A circle raises CycleError, a kind of ValueError.
    if unknown := [step for step in order if step not in needs]:
        raise ValueError(f"The plan needs steps that are not in it: {unknown}")
    places = asyncio.Semaphore(limit)

    async def run(step):
        inputs = {need: await tasks[need] for need in needs[step]}  # Wait first, and only then take a place.
        async with places:
            return await work(step, inputs)

    tasks = {step: asyncio.create_task(run(step)) for step in order}
    await asyncio.gather(*tasks.values(), return_exceptions=True)
    return {step: task.result() for step, task in tasks.items() if task.exception() is None}
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The critic is never satisfied.** Here a function plays a critic that always wants more, and another plays the writer.


# %%
async def never_content(draft):
    return "It could be more exciting."


async def louder(draft, problem):
    return draft + "!"


await polish("Stay 30 metres from a seal", never_content, louder)

# %% [markdown]
# The loop ends, and says that the draft was not approved. Do not drop that second value: show the draft with a warning, or
# pass it to a person. If it happens often, the rubric asks for something that the writer cannot supply.
#
# **The plan is too long.** Not every server enforces a schema's limits. The SDK checks them again, so this scripted plan of
# fifty questions starts no workers. Catch the error, and use one call instead.

# %%
import json

from agents import ModelBehaviorError

try:
    with scripted(json.dumps({"questions": ["Why?"] * 50})):
        await research(REQUEST)
except ModelBehaviorError as error:
    print(type(error).__name__)

# %% [markdown]
# **Every worker fails, and nothing is raised.** `return_exceptions=True` catches your own bugs as well as the
# provider's failures. Here we have misspelt a name.


# %%
async def misspelt(question):
    return index.serch(question)


sort_out(["Is it windy?"], await fan_out(misspelt, ["Is it windy?"]))

# %% [markdown]
# That is why each gap names its error, and why `research` stops when there are no notes. A writer that is given nothing
# will write something anyway. In a service, log each exception with its traceback.
#
# **The limit is exceeded.** Our semaphore belongs to one call of `fan_out`, so ten users at once make twenty requests.
# To stay under a provider's limit, share one semaphore across the whole program.
#
# ## Recap
#
# - A **planner** returns a typed value, which code can check, limit and carry out.
# - **Fan out** with `gather`, limit it with a **semaphore**, and let code report the workers that failed.
# - A **critic** needs a **rubric**, and its loop needs a limit and a reason for stopping.
# - A **judge** is a model. Test it on answers that you know to be right and wrong, and ask in both orders.
# - Every member of a team is one more place to lose a fact. Measure it against **one plain call**.
#
# A team makes many requests, and each can fail and each has a price. Next we keep both under control:
# [19 · In production](19_production.ipynb).
