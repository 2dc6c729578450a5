# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["07", "10", "16"]
#     demonstrate:
#       - "Ask the class for a message in their own words, and predict which three tools the search will find."
#       - "Open the X-ray of a searched request, and count the tools that the model never heard of."
#       - "Write a seventh skill together, in a folder of your own, and ask a question that needs it."
#     misconceptions:
#       - "A tool costs nothing until it is called. Its description is read with every request."
#       - "A disabled tool is hidden but can be called. The SDK neither offers it nor runs it."
#       - "A skill teaches the model something. It is text, added to one request."
#       - "A skill is only a document, so it is safe to install. It becomes a part of your instructions."
#     discussion:
#       - "Which of your tools should always be offered, whatever the search finds?"
#       - "When would you prefer a router, whose groups a person can read, to a search?"
#       - "Who in your organisation should be allowed to change a skill?"
# ---

# %% [markdown]
# # 21 · Skills and tool search
#
# *How can an agent have more tools and instructions than it can read?*
#
# **You will learn to**
#
# - search for the tools that a message needs, and offer only those, with `is_enabled`;
# - measure that search against lesson 10's router, in accuracy and in tokens;
# - keep instructions in `SKILL.md` files, and load one only when it is needed;
# - let a model ask for more tools and skills by itself.
#
# About 45 minutes, without the challenge.

# %%
from agents import Agent, ModelSettings, RunContextWrapper, Runner, function_tool

from course_lib import CourseError, check, client, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.show import bar_chart, interval_chart, line_chart, table

setup()

# %% [markdown]
# ## Sixty tools
#
# A company wants one assistant for all its staff. Ten departments each give it six tools. That is not unusual: connect
# a few tool servers, like lesson 13's, and you will have as many. (The company is fiction, and its tools are samples
# that do nothing.)

# %%
from course_lib.apps.office import DEPARTMENTS, build_tools

tools = build_tools()
table({"department": name, "tools": ", ".join(tool.name for tool in build_tools(name))} for name in DEPARTMENTS)

# %% [markdown]
# This lesson is about choosing the tool, so our agent stops after its first call. As in lesson 10, we use the unguided
# mode, in which the model reads one prompt that lists every tool, as it would on most servers.

# %%
office = Agent(
    name="Office",
    instructions="You help the staff of an office. Call the tool that fits the request.",
    tool_use_behavior="stop_on_first_tool",
    model_settings=ModelSettings(tool_choice="required", max_tokens=60, extra_body={"tool_mode": "unguided"}),
)
MESSAGE = "The tap in the kitchen is dripping."

try:
    with recorded():
        await Runner.run(office.clone(tools=tools), MESSAGE)
except CourseError as error:
    too_long = str(error)
print(too_long)

# %% tags=["claim"]
assert "4,096" in too_long and len(tools) == 60

# %% [markdown]
# The user wrote seven words, and the request does not fit. A large model has room for sixty tools, but you pay for them
# with every message, and each one is another wrong choice that it can make.
#
# Yet this message needs one tool. We met the same problem in lesson 16, with a handbook, and the solution is the same:
# search first, and send only what you find. When the things searched are tools, it is called **tool search**.
#
# ```mermaid
# flowchart LR
#     accDescr: A message is compared with the descriptions of sixty tools. Only the nearest three are offered to the model, which calls one.
#     U([message]) --> S[search]
#     T[("sixty descriptions")] --> S
#     S -- "the nearest three" --> M[model] --> C([one call])
# ```
#
# ## Searching for tools
#
# Here is lesson 16's search by meaning again. `make_search` embeds some named texts, once, and returns a function that
# ranks their names for a message. A tool's text is its name and its description.

# %%
from math import hypot
from operator import mul


async def embed(texts):
    reply = await client().embeddings.create(model="all-MiniLM-L6-v2", input=texts)
    return [row.embedding for row in reply.data]


def cosine(one, other):
    return round(sum(map(mul, one, other)) / (hypot(*one) * hypot(*other)), 4)


async def make_search(texts):
    vectors = dict(zip(texts, await embed(list(texts.values())), strict=True))

    async def search(message, k):
        (asked,) = await embed([message])
        return sorted(vectors, key=lambda name: cosine(asked, vectors[name]), reverse=True)[:k]

    return search


# %%
search_tools = await make_search({tool.name: f"{tool.name.replace('_', ' ')}: {tool.description}" for tool in tools})
await search_tools(MESSAGE, 3)

# %% tags=["claim"]
assert (await search_tools(MESSAGE, 3))[0] == "request_repair"

# %% [markdown]
# The right tool comes first, though its description mentions neither taps nor kitchens. But how many should we offer?
# A tool that is not offered cannot be called, so recall is the upper limit on our accuracy. We measure it on twenty
# model-labelled messages.

# %%
from course_lib.apps.office import TUNING_CASES

places = [(await search_tools(case.text, 60)).index(case.expect["tool"]) + 1 for case in TUNING_CASES]
found = [sum(place <= k for place in places) for k in range(1, 11)]
line_chart({"found": found}, "Messages whose tool is among the first k, of 20", "k", "messages")

# %% tags=["claim"]
assert [found[k - 1] for k in (1, 3, 10)] == [14, 17, 18]

# %% [markdown]
# The first three hold the right tool for 17 of the 20. Seven more tools would add only one message, so we take three.
#
# ## Switching tools on and off
#
# We could make a new agent for each message, with `office.clone(tools=...)`. The SDK has a way that needs only one
# agent. A tool's `is_enabled` may be a function of the run context and the agent. The SDK calls it before **every
# request**, and leaves the tool out if it returns `False`.
#
# So we store the found names in the run context, from lesson 07. `replace` copies a tool, with one field
# changed.

# %%
from dataclasses import dataclass, replace


@dataclass
class Toolbox:
    found: set[str]


def if_found(tool):
    return replace(tool, is_enabled=lambda wrapper, agent: tool.name in wrapper.context.found)


searching = office.clone(tools=[if_found(tool) for tool in tools])


async def by_search(message):
    return await Runner.run(searching, message, context=Toolbox(set(await search_tools(message, 3))))


await by_search(MESSAGE)
xray(last=1)

# %% tags=["claim"]
from course_lib.testing import exchanges

(last,) = exchanges(last=1)
assert len(last.request["tools"]) == 3 and last.message["tool_calls"][0]["function"]["name"] == "request_repair"

# %% [markdown]
# The agent has sixty tools, the request has three, and the model called the right one.
#
# ### Exercise 1: a search must not give permission
#
# `is_enabled` has another common use: to offer `get_payslip` only to someone who has signed in, say. Our `if_found`
# overwrites such a rule, so anybody could get that tool by asking for it in the right words. Fix `searchable(tool)`.
# The copy that it returns must be enabled only if the tool was found *and* its own `is_enabled` allows it. That may be
# `True`, `False`, or a function of `(wrapper, agent)`. If the function is `async`, its result has to be awaited, and
# `isawaitable(result)` tells you so.

# %% exercise="found_and_allowed"
from inspect import isawaitable


def searchable(tool):
    async def is_enabled(wrapper, agent):
        # BEGIN SOLUTION
        is_allowed = tool.is_enabled(wrapper, agent) if callable(tool.is_enabled) else tool.is_enabled
        if isawaitable(is_allowed):
            is_allowed = await is_allowed
        return is_allowed and tool.name in wrapper.context.found
        # STARTER
        # return tool.name in wrapper.context.found
        # END SOLUTION

    return replace(tool, is_enabled=is_enabled)


# %% [markdown]
# ## Against the router
#
# Lesson 10 had another answer to too many tools: a router chooses a group, and a worker gets only that group's tools.
# Here the groups are the departments. Our search always offers something, so to be fair, this router has no `unclear`
# either. It reads the names of each department's tools, and three solved examples. Of the four routers that we tried on
# the twenty messages, this one did best.

# %%
from typing import Literal

from pydantic import BaseModel


class Route(BaseModel):
    department: Literal[DEPARTMENTS]


def jobs_of(department):
    return ", ".join(tool.name.replace("_", " ") for tool in build_tools(department))


menu = "\n".join(f"{name}: {jobs_of(name)}" for name in DEPARTMENTS)
router = Agent(
    name="Router", instructions=f"Say which department can do what the user needs.\n{menu}", output_type=Route
)

EXAMPLES = {
    "Set up a call with the sales team.": "calendar",
    "Where can I buy a ticket to Rome?": "travel",
    "I need a new mouse.": "computers",
}
SOLVED = [
    {"role": role, "content": content}
    for text, name in EXAMPLES.items()
    for role, content in [("user", text), ("assistant", f'{{"department": "{name}"}}')]
]


async def by_router(message):
    route = (await Runner.run(router, SOLVED + [{"role": "user", "content": message}])).final_output
    return await Runner.run(office.clone(tools=build_tools(route.department)), message)


# %% [markdown]
# We tuned both designs on those twenty messages, so we report on thirty others. For each, we note whether the right
# tool was offered, whether it was called, and how many tokens the language model read.

# %%
from contextlib import suppress

from agents import ModelBehaviorError

from course_lib.apps.office import TEST_CASES
from course_lib.evals import Score
from course_lib.testing import capture


async def trial(design, case):
    with recorded(), capture() as sent, suppress(ModelBehaviorError):  # It may call a tool that does not exist.
        await design(case.text)
    offered = [each["function"]["name"] for each in sent[-1].request.get("tools", [])]
    called = [each["function"]["name"] for each in sent[-1].message.get("tool_calls") or []]
    tokens = sum(each.prompt_tokens or 0 for each in sent if not each.is_for_search)
    return {"offered": case.expect["tool"] in offered, "called": called == [case.expect["tool"]], "tokens": tokens}


def share(rows, mark):
    return Score(sum(row[mark] for row in rows), len(rows))


def mean_tokens(rows):
    return round(sum(row["tokens"] for row in rows) / len(rows))


designs = {"router": by_router, "tool search": by_search}
trials = {name: [await trial(design, case) for case in TEST_CASES] for name, design in designs.items()}
table(
    {"design": name, "offered": share(rows, "offered"), "called": share(rows, "called"), "tokens": mean_tokens(rows)}
    for name, rows in trials.items()
)

# %% tags=["claim"]
from course_lib.evals import Comparison

assert [[share(rows, mark).right for mark in ("offered", "called")] for rows in trials.values()] == [[13, 10], [20, 18]]
assert mean_tokens(trials["tool search"]) < mean_tokens(trials["router"]) / 2
pairs = [(one["called"], other["called"]) for one, other in zip(*trials.values(), strict=True)]
assert (
    0.03 < Comparison(*(pairs.count((one, other)) for one in (True, False) for other in (True, False))).p_value < 0.05
)

# %% [markdown]
# Both designs fit in the window, where the agent with sixty tools could not answer at all. **The search led to the
# right call 18 times in 30, and the router 10 times**, and the search read less than half as many tokens. It asks the
# language model once instead of twice. Compared case by case, as in lesson 09, a gap like that is unlikely to be chance
# (p = 0.04).
#
# Look at the `offered` column, though. Once the right tool was offered, the model usually called it. Most misses
# happened earlier: the search left the tool out ten times, which is worse than on our twenty messages. To improve this
# assistant, improve the search, with lesson 16's methods. Even the best language model cannot call a tool that it was
# not offered.
#
# A router still has its uses. It can rewrite a follow-up, and it can say that a message is unclear. But it needs groups
# that a user's words reveal, and a taxi receipt could belong to `travel` as easily as to `money`.
#
# ## Letting the model search
#
# Our search reads only the user's words, and only once. That fails on "and one for Ben too", and on a job whose second
# step needs another tool. A capable model can search for itself, if searching is a tool. This is where `is_enabled`
# does more than `clone` could: a tool that is found in the middle of a run is offered in the very next request.
#
# ### Exercise 2: a tool that finds tools
#
# Write `tool_finder(search)`, which returns a function tool named `find_tools`. The model gives it a `query`. It calls
# `await search(query, 3)`, adds those names to the `found` set of the run context, which is a `Toolbox`, and returns
# them as one text, in the search's order, with `", "` between them. Give it a docstring. Tools that were found earlier
# must stay.
#
# As in lesson 07, a tool gets the run context through a first parameter, `wrapper: RunContextWrapper[Toolbox]`.


# %% exercise="tool_finder"
def tool_finder(search):
    # BEGIN SOLUTION
    @function_tool
    async def find_tools(wrapper: RunContextWrapper[Toolbox], query: str) -> str:
        """Find the tools for a job. You can call them afterwards."""
        names = await search(query, 3)
        wrapper.context.found.update(names)
        return ", ".join(names)

    return find_tools
    # END SOLUTION


# %% [markdown]
# On OpenAI's Responses API, the provider can do this for you: see the SDK's `ToolSearchTool`, and `defer_loading=True`
# on a function tool. We have not run those here.
#
# ## Skills
#
# Instructions grow in the same way as tools. Each department has rules that the assistant should follow, and nearly
# every message needs none of them, or one set.
#
# A **skill** is a set of instructions for one kind of job, kept in a folder with a file named `SKILL.md`. Many agent
# programs read this same format, so a skill can be shared among them, and written by someone who does not program.

# %%
from course_lib.apps.office import SKILLS_FOLDER

print((SKILLS_FOLDER / "expense-claims" / "SKILL.md").read_text(encoding="utf-8"))

# %% [markdown]
# The part between the two lines of dashes is the **front matter**, written in YAML. It says what the skill is, and when
# to use it. The rest is the body. Only the description is needed to choose a skill, and the body is loaded afterwards.
# A body can in turn name other files in its folder, to be read later still. Showing a little first, and more on demand,
# is called **progressive disclosure**.

# %%
import re

import yaml


def read_skill(path):
    _, front_matter, body = re.split(r"^---\s*$", path.read_text(encoding="utf-8-sig"), maxsplit=2, flags=re.MULTILINE)
    return yaml.safe_load(front_matter) | {"body": body.strip()}


skills = {skill["name"]: skill for skill in map(read_skill, sorted(SKILLS_FOLDER.glob("*/SKILL.md")))}
table({"skill": name, "description": skill["description"]} for name, skill in skills.items())

# %% [markdown]
# We can choose a skill with the same search. And just as `is_enabled` may be a function, so may an agent's
# `instructions`, as you saw in lesson 07. Here the run context is the list of skills to load.

# %%
search_skills = await make_search({name: skill["description"] for name, skill in skills.items()})


def with_skills(wrapper, agent):
    bodies = [skills[name]["body"] for name in wrapper.context]
    return "\n\n".join(["You answer the staff's questions about company rules, in one sentence.", *bodies])


adviser = Agent(name="Adviser", instructions=with_skills, model_settings=ModelSettings(max_tokens=60))

QUESTION = "How much can I spend on a present for a client?"
await Runner.run(adviser, QUESTION, context=await search_skills(QUESTION, 1))
xray(last=1)

# %% tags=["claim"]
(last,) = exchanges(last=1)
assert "60 euros" in last.message["content"] and "holiday" not in str(last.request)

# %% [markdown]
# One skill was loaded, and the answer comes from it. Now we compare three ways to give the rules, on eighteen
# model-labelled questions. A reply is right if it contains the rule's number.

# %%
QUESTIONS = {
    "How long do I have to hand in a receipt?": 45,
    "What is the most that I can claim for dinner?": 38,
    "What do I get per kilometre if I use my own car?": 32,
    "How far ahead must I book a trip?": 12,
    "How expensive may my hotel be?": 140,
    "How long must a flight be for business class?": 9,
    "How much holiday do I get?": 27,
    "How many days of holiday can I keep for next year?": 6,
    "When do I need a note from my doctor?": 4,
    "How long must my password be?": 16,
    "Which number do I ring if my laptop is stolen?": 4400,
    "How many wrong passwords will lock my account?": 7,
    "For how many days may I work from Spain?": 20,
    "How much will the company pay for my chair and desk at home?": 350,
    "Does the company help with my internet bill, and by how much?": 25,
    "For how long must we advertise a job?": 21,
    "What is the reward for recommending a friend who joins us?": 800,
    "How many people interview a candidate?": 3,
}


async def advice(question, names):
    with recorded():
        result = await Runner.run(adviser, question, context=names)
    is_right = str(QUESTIONS[question]) in re.findall(r"\d+", result.final_output)
    return {"right": is_right, "tokens": result.context_wrapper.usage.input_tokens}


# %%
ways = {
    "no skill": [await advice(question, []) for question in QUESTIONS],
    "all six": [await advice(question, list(skills)) for question in QUESTIONS],
    "the nearest one": [await advice(question, await search_skills(question, 1)) for question in QUESTIONS],
}
interval_chart({way: share(rows, "right") for way, rows in ways.items()}, "Right answers, with 95% intervals")

# %%
bar_chart({way: mean_tokens(rows) for way, rows in ways.items()}, "Read for each question", "tokens")

# %% tags=["claim"]
assert [share(rows, "right").right for rows in ways.values()] == [0, 14, 15]
assert mean_tokens(ways["the nearest one"]) < mean_tokens(ways["all six"]) / 4

# %% [markdown]
# With no skill, the model cannot know the rules. With the nearest one, it is right as often as with all six, 15 times
# against 14, and it reads less than a quarter as much. Our six skills are tiny. Real ones are often several pages long,
# so that loading them all is not an option, while a seventh skill costs this design nothing.
#
# Is this not just lesson 16 again? The mechanism is the same, but the trust is different. A retrieved passage is
# something to read. A skill is something to obey, and may come with scripts to run. **Installing a stranger's skill is
# like installing a stranger's program**, so read it first.
#
# ### Exercise 3: let the model load a skill
#
# Most agent programs leave the choice to the model: it sees every description, and calls a tool to get a body. Write
# `skill_loader(skills)`, for a dictionary like our `skills`. It returns a function tool `load_skill(name)`.
#
# - The tool's description holds every skill's name and description, and no body. A docstring cannot be built from
#   variables, so use `@function_tool(description_override=...)`.
# - The tool returns that skill's body. For a name that does not exist, it returns a sentence that lists those that do.


# %% exercise="skill_loader"
def skill_loader(skills):
    # BEGIN SOLUTION
    menu = "\n".join(f"- {name}: {skill['description']}" for name, skill in skills.items())

    @function_tool(description_override=f"Load the instructions for one of these skills.\n{menu}")
    def load_skill(name: str) -> str:
        if name not in skills:
            return f"There is no such skill. Choose one of: {', '.join(skills)}."
        return skills[name]["body"]

    return load_skill
    # END SOLUTION


# %% [markdown]
# ### Challenge (optional): the other files of a skill
#
# A body may say "For the rates abroad, read `rates/abroad.md`". Write `file_reader(folder)`, where `folder` is a `Path`
# like `SKILLS_FOLDER`. It returns a function tool `read_skill_file(skill, path)`, which gives the text of the file `path`
# in that skill's own folder. The files are in UTF-8.
#
# The model writes both arguments, and may have been fooled. A skill is a folder directly inside `folder` that has a
# `SKILL.md`. For anything that is not a file inside a skill's own folder, return `"No such file."` That includes
# another skill's files, and whatever `..`, an absolute path or a symbolic link would reach outside. Look up
# `Path.resolve` and `Path.is_relative_to`.


# %% exercise="skill_files"
def file_reader(folder):
    # BEGIN SOLUTION
    @function_tool
    def read_skill_file(skill: str, path: str) -> str:
        """Read a file that a skill mentions."""
        homes = {each.parent.name: each.parent.resolve() for each in folder.glob("*/SKILL.md")}
        if skill in homes:
            file = (homes[skill] / path).resolve()
            if file.is_relative_to(homes[skill]) and file.is_file():
                return file.read_text(encoding="utf-8")
        return "No such file."

    return read_skill_file
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The model calls a tool that is switched off.** It may have seen the name earlier in the history, or guessed it. The
# SDK does not run the tool, and by default it raises `ModelBehaviorError`. It is kinder to tell the model, which can
# then search again. Here a scripted model asks for a tool that was not found.

# %%
from agents import RunConfig

from course_lib.testing import call

forgiving = RunConfig(tool_not_found_behavior="return_error_to_model")
with scripted(call("book_flight", destination="Oslo"), "A scripted reply.") as script:
    await Runner.run(searching, "Fly me to Oslo.", context=Toolbox({"book_train"}), run_config=forgiving)
script.requests[-1]["messages"][-1]["content"]

# %% tags=["claim"]
assert "not found" in script.requests[-1]["messages"][-1]["content"]

# %% [markdown]
# **One of the tools is never found.** Its description is written in the department's words, and not in the users'. Here
# are our two worst messages. Add some real messages to the text that you embed for such a tool, and measure again.

# %%
table(
    {"message": case.text, "tool": case.expect["tool"], "its place": place}
    for case, place in zip(TUNING_CASES, places, strict=True)
    if place > 10
)

# %% [markdown]
# **"Thank you" finds three tools.** Something is always nearest. We required a call so that we could measure the
# choice. In a real assistant, leave `tool_choice` alone, and keep approvals on the tools that change things.
#
# **The bill goes up.** Tools come near the start of a prompt, so a different set on each request defeats the prompt
# cache of lesson 19. If all your tools fit and are cached, measure before you add a search.
#
# ## Recap
#
# - Every tool and every instruction is read with every request. **Tool search** offers only the tools that a message
#   needs, and its recall limits your accuracy.
# - `is_enabled` is asked before each request, so code or the model can change the tools during a run. Being found is
#   not the same as being allowed.
# - A **skill** is a folder with a `SKILL.md`: a description to choose it by, and a body to load when it is needed.
# - A skill gives orders, so trust it only as you would trust code.
#
# All of these tools ran in our own program. The last lesson uses some that belong to somebody else:
# [22 · Agents over the network](22_network.ipynb).
