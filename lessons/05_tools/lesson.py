# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["04"]
#     demonstrate:
#       - "Stop after the first tool call comes back, and ask who has multiplied anything so far."
#       - "Open 'What the model read' in the X-ray, and find the words that became the call."
#       - "Have three people act out the sequence diagram. The model may only pass notes."
#     misconceptions:
#       - "The model runs my function. It writes a name and some JSON; your program decides whether to run anything."
#       - "The model can read my function's code. It sees the name, the description and the parameters, and no more."
#       - "One question is one request. Each round of calls adds a request, which carries everything before it."
#       - "With a tool, the answer must be right. The model can still pass the wrong numbers or misread the result."
#     discussion:
#       - "Which functions in a program of yours would you let a model call without asking anyone?"
#       - "What should a model be told when a tool fails, and what should it never be told?"
#       - "When would you write the steps in Python, as in lesson 04, and when would you let the model choose them?"
# ---

# %% [markdown]
# # 05 · Tools, by hand
#
# *A model can only write text. How can it run your code?*
#
# **You will learn to**
#
# - describe a Python function so that a model can ask for it;
# - write the loop at the heart of every agent: ask, run the calls, send the results, repeat;
# - handle calls that are unknown, malformed, failing or endless;
# - do the same with `@function_tool` and `Runner`, and show that they run your loop.
#
# About 45 minutes, without the optional last exercise and the challenge.

# %%
from agents import Agent, Runner

from course_lib import chat, check, hint, progress, recorded, scripted, setup, solution, xray

setup()

# %% [markdown]
# ## Confidently wrong
#
# In lesson 04 the model knew 12 × 9. Let us try the built-in model on numbers that nobody has memorised, and ask Python
# for a second opinion.

# %%
with recorded():
    guess = await Runner.run(Agent(name="Assistant", instructions="Reply very concisely."), "What is 4817 × 2963?")

guess.final_output

# %%
4817 * 2963

# %% tags=["claim"]
assert guess.final_output.endswith("1,484,431")

# %% [markdown]
# It is wrong by nearly thirteen million, and shows no sign of doubt: this is a hallucination. A model writes digits as
# it writes words, by choosing what looks likely to come next. Larger models are far better at arithmetic, but none can
# know today's weather or what is in your database. For such things we would like the model to stop guessing and ask us.
#
# A function that a model may ask to have run is called a **tool**. Here is ours. There is nothing special about it,
# though its type annotations and docstring will soon matter more than usual.


# %%
def multiply(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


# %% [markdown]
# ## Describing a function
#
# We cannot send a function over the wire, so we send a description: its name, what it is for, and the parameters that
# it takes. The parameters are written as a JSON schema, like the `Job` of lesson 04. Python's `inspect` module can read
# all of this from the function itself, and we only need to translate the names of the types.

# %%
import inspect

JSON_TYPES = {int: "integer", float: "number", str: "string", bool: "boolean"}


def schema_of(function):
    parameters = inspect.signature(function).parameters
    properties = {name: {"type": JSON_TYPES[each.annotation]} for name, each in parameters.items()}
    shape = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": function.__name__, "description": inspect.getdoc(function), "parameters": shape}


schema_of(multiply)

# %% [markdown]
# Notice what is missing: `return a * b`. **The description is all that the model will ever know of your function.** It
# chooses a tool by the name and the docstring, so write them as you would write instructions.
#
# The model will ask for a tool by name, so we also need a way to find a function from its name. That is a **registry**,
# and a dictionary is enough. It is also the list of what is allowed: a function that is not in it cannot be run.

# %%
tools = {"multiply": multiply}

# %% [markdown]
# ### Exercise 1: a function that explains itself
#
# `split_bill` works, but `schema_of` cannot describe it. Annotate its parameters: the `total` is an amount of money,
# such as 42.50, and `people` is a whole number. Give it a docstring that says what it does. Then put it in the registry
# `dinner_tools`, under its own name, beside `multiply`.


# %% exercise="describe_a_tool"
# BEGIN SOLUTION
def split_bill(total: float, people: int) -> float:
    """Work out what each person pays when a bill is shared equally."""
    return round(total / people, 2)


dinner_tools = {"multiply": multiply, "split_bill": split_bill}
# STARTER
# def split_bill(total, people):
#     return round(total / people, 2)
#
#
# dinner_tools = {"multiply": multiply}
# END SOLUTION

# %% [markdown]
# ## One call, in slow motion
#
# We put the SDK aside, as in lesson 01, and use the client directly. The request gains one field, `tools`, which holds
# a description of everything in the registry. The client's reply is an object, and `model_dump` turns it into a plain
# dictionary for `ask` to return.

# %%
from course_lib import MODEL, client


async def ask(messages, tools):
    offered = [{"type": "function", "function": schema_of(function)} for function in tools.values()]
    response = await client().chat.completions.create(model=MODEL, messages=messages, tools=offered)
    return response.choices[0].message.model_dump(exclude_none=True)


# %% [markdown]
# Now for the same hard question. We shall take the reply apart piece by piece, and our code cannot handle surprises
# yet, so we stay with the built-in model's recordings. Look for the answer in what comes back.

# %%
system = {"role": "system", "content": "Use the tools for arithmetic. Reply in one short sentence."}
question = {"role": "user", "content": "What is 4817 × 2963?"}

with recorded():
    reply = await ask([system, question], tools)

reply

# %% tags=["claim"]
import json

assert "content" not in reply and len(reply["tool_calls"]) == 1
assert json.loads(reply["tool_calls"][0]["function"]["arguments"]) == {"a": 4817, "b": 2963}

# %% [markdown]
# There is no answer, and no `content` at all. Instead the message holds a **tool call**: the name of a function, its
# arguments, and an `id` that identifies this call. Nothing has been multiplied. The model has written us a note, and
# does nothing more until we send another request. Letting a model ask for functions in this way is called
# **function calling**, or **tool use**.
#
# Acting on the note is our job. The arguments arrive as a string of JSON, so we parse them, look up the function, and
# call it. A model reads only text, so the result becomes a string.

# %%
import json


def run_call(tool_call, tools):
    function = tools[tool_call["function"]["name"]]
    arguments = json.loads(tool_call["function"]["arguments"])
    return str(function(**arguments))


run_call(reply["tool_calls"][0], tools)

# %% [markdown]
# Now we know the answer, but the model does not. A result goes back in a message with a fourth role, `tool`, which
# quotes the `id` of the call that it answers.


# %%
def result_message(tool_call, text):
    return {"role": "tool", "tool_call_id": tool_call["id"], "content": text}


# %% [markdown]
# The model has no memory, so it does not even know that it asked. So the second request carries the whole story: the
# question, the model's own call, and our result.

# %%
tool_call = reply["tool_calls"][0]

with recorded():
    await ask([system, question, reply, result_message(tool_call, run_call(tool_call, tools))], tools)

xray()

# %% tags=["claim"]
from course_lib.testing import exchanges

assert "14272771" in exchanges()[-1].message["content"].replace(",", "")

# %% [markdown]
# This time the reply is words, and the number in it is right. The model chose the tool and wrote the sentence, and
# Python did the arithmetic.
#
# ## A tool call is only text
#
# That tidy dictionary may suggest that models have some second channel for calling functions. They do not. As in
# lesson 01, the server turns the request into a prompt, including the tools, and the model continues the text. The
# server then converts what the model wrote into `tool_calls`. With the built-in model we can watch. Let us send the
# first request again, and list what the model really wrote.

# %%
from course_lib.show import table
from course_lib.testing import exchanges

with recorded():
    await ask([system, question], tools)

prompts = exchanges()[-1].prompts
table([{"step": each["step"], "its answer": each["output"]} for each in prompts])

# %% [markdown]
# For one request, the model was asked several questions. A large model is trained to write a whole call at once. Ours
# is too small to do that reliably, so its server takes one small step at a time. What is the user doing? Which tool's
# description is most like that? (A second, tiny model gives those scores. Lesson 16 explains how such models work.)
# Does that tool really fit? And what are the arguments?
#
# The prompt for that last question begins with some solved examples. Here is its end. Find our docstring in it.

# %%
print(prompts[-1]["prompt"].rpartition("<|im_start|>user")[2])

# %% tags=["claim"]
assert [each["step"] for each in prompts] == ["purpose", "match", "fits", "arguments"]
assert "Multiply two numbers." in prompts[-1]["prompt"] and system["content"] in prompts[-1]["prompt"]
assert prompts[-1]["prompt"].endswith("<|im_start|>assistant\n")
assert json.loads(prompts[-1]["output"]) == {"a": 4817, "b": 2963}

# %% [markdown]
# Our schema has become a few lines of ordinary text, above our instructions and the user's question. The prompt stops
# where the assistant's reply begins, which is where the arguments belong. The model only had to continue the text,
# choosing among the tokens that fit the schema (the constrained decoding of lesson 04). What it wrote is the last row
# of the table.
#
# X-ray keeps all of these prompts. Click **What the model read** to open them.

# %%
xray()

# %% [markdown]
# Hosted models use formats of their own and do not show them, but the principle is the same. A call is predicted, like
# any other text, and so it can be wrong like any other text. We shall come back to that.
#
# ## The loop
#
# One call is not always enough. To "multiply 3 by 4, then multiply the result by 5", the model needs the first result
# before it can write the second call. We cannot know in advance how many rounds a question will take, so we repeat
# until a reply has no calls in it.
#
# ```mermaid
# flowchart LR
#     accDescr: The tool loop. Ask the model; if it makes calls, run them, add the results and ask again; if not, that is the answer.
#     Q["question"] --> A["ask the model"]
#     A -->|"no calls"| D["the answer"]
#     A -->|"calls"| R["run each call"]
#     R -->|"add the results"| A
# ```
#
# You have seen every piece. Like the retry in lesson 04, the loop has a limit. The function that runs a call is a
# parameter, `run`, because we shall soon want a better one.


# %%
async def tool_loop(text, tools, run=run_call, max_steps=5):
    messages = [system, {"role": "user", "content": text}]
    for _ in range(max_steps):
        reply = await ask(messages, tools)
        if not reply.get("tool_calls"):
            return reply.get("content")
        messages.append(reply)
        for tool_call in reply["tool_calls"]:
            messages.append(result_message(tool_call, run(tool_call, tools)))
    raise RuntimeError(f"No answer after {max_steps} requests.")


# %% [markdown]
# Before you run it, guess how many requests two multiplications will take.

# %%
TWO_STEPS = "Multiply 3 by 4, then multiply the result by 5."

with recorded():
    sixty = await tool_loop(TWO_STEPS, tools)

sixty

# %% [markdown]
# Sixty is right, but a model could have guessed that. For proof, draw the run from its requests. Follow the number 12.

# %%
from course_lib.show import sequence

sequence()

# %% tags=["claim"]
assert "60" in sixty and len(exchanges()) == 3
asked_for = [json.loads(each.message["tool_calls"][0]["function"]["arguments"]) for each in exchanges()[:2]]
assert asked_for == [{"a": 3, "b": 4}, {"a": 12, "b": 5}]

# %% [markdown]
# It took three requests: one for each call, and one for the answer. The 12 is nowhere in the question. It came out of
# our function, went to the model as a result, and came back as an argument. Notice too that no arrow joins the model to
# the tools. Everything passes through your code.
#
# This is the **agent loop**. In lesson 04 we fixed the steps in advance; here nothing in our code says "multiply
# twice". The model chooses each step after seeing the result of the last one, and the same ten lines would work for
# searching files or booking a train. It is often called a **ReAct** loop (reason and act), after a method in which the
# model also writes down a thought before each call.
#
# ## Several calls in one reply
#
# `tool_calls` is a list. When two calls do not depend on each other, many models ask for both at once, which saves a
# request. These are called **parallel tool calls**. The built-in model makes only one call in each reply, so here we
# script the model's part: `call` writes a tool call, and a list of calls makes one reply. Our loop and our function run
# for real. Count the `tool` messages in the second request.

# %%
from course_lib.testing import call

with scripted([call("multiply", a=2, b=3), call("multiply", a=4, b=5)], "They are 6 and 20."):
    await tool_loop("What are 2 × 3 and 4 × 5?", tools)

xray(last=1)

# %% tags=["claim"]
assert [each["content"] for each in exchanges()[-1].request["messages"] if each["role"] == "tool"] == ["6", "20"]

# %% [markdown]
# The two calls got two results. This is what the ids are for: both calls name the same tool, and only the id says which
# result belongs to which. The rule is **one result for every call**, and hosted providers commonly reject a request
# that breaks it.
#
# ### Exercise 2: the missing result
#
# `results_for(reply, tools)` should take one of the model's messages and return a list of `tool` messages, one for each
# call, in order. For a reply without calls it should return an empty list. The version below has only ever been tried
# on replies with exactly one call. Fix it for the others.


# %% exercise="answer_every_call"
def results_for(reply, tools):
    # BEGIN SOLUTION
    return [result_message(each, run_call(each, tools)) for each in reply.get("tool_calls", [])]
    # STARTER
    # tool_call = reply["tool_calls"][0]
    # return [result_message(tool_call, run_call(tool_call, tools))]
    # END SOLUTION


# %% [markdown]
# ## Calls that cannot be trusted
#
# A tool call is text that a model wrote, so treat it like a form that a stranger has filled in. To see what can happen,
# we add a tool that is able to fail, and script four bad calls.


# %%
def divide(a: float, b: float) -> float:
    """Divide a by b."""
    return a / b


calculator_tools = {"multiply": multiply, "divide": divide}
bad_calls = {
    "an unknown tool": call("power", a=2, b=8),
    "broken JSON": call("multiply", '{"a": 3, "b":'),
    "a wrong type": call("multiply", a="three", b=4),
    "a tool that raises": call("divide", a=1, b=0),
}

# %% [markdown]
# `outcome` sends one of them through the loop. It reports what the model was told in return, or else the exception that
# stopped us. Three of the four will crash. Which one will not?


# %%
async def outcome(bad_call, run):
    try:
        with scripted(bad_call, "A scripted answer.") as script:
            await tool_loop("A question.", calculator_tools, run)
    except Exception as error:
        return f"(crashed with {type(error).__name__})"
    return script.requests[-1]["messages"][-1]["content"]


table([{"call": name, "result": await outcome(each, run_call)} for name, each in bad_calls.items()])

# %% tags=["claim"]
from course_lib.testing import capture

with capture(hide=True):
    naive = [await outcome(each, run_call) for each in bad_calls.values()]
assert naive[2] == "three" * 4 and sum("crashed" in each for each in naive) == 3

# %% [markdown]
# The call with the wrong type did not crash, and it is the worst of the four, because nothing warned us. Python does
# not enforce annotations, and is happy to repeat a string four times. Pydantic's `validate_call` wraps a function so
# that its arguments are checked first.
#
# As for the crashes, the model itself may be able to correct its mistake. So we **send the error back as the result**,
# in words that say what to do next. We do not send the exception's own text, which can hold file paths or passwords,
# and which the model might repeat to the user. In a real program, that belongs in your log.
#
# `run_carefully` applies both fixes. It still leaves the work to `run_call`, but hands it a registry that holds only
# the wrapped function.

# %%
from pydantic import ValidationError, validate_call


def run_carefully(tool_call, tools):
    name = tool_call["function"]["name"]
    if name not in tools:
        return f"Error: there is no tool called {name}. Choose from: {', '.join(tools)}."
    try:
        return run_call(tool_call, {name: validate_call(tools[name])})
    except (json.JSONDecodeError, ValidationError):
        return f"Error: bad arguments. Send JSON that fits {name}{inspect.signature(tools[name])}."
    except Exception:
        return f"Error: {name} failed. Tell the user, and do not guess the result."


# %% [markdown]
# Here are the same four calls. Read each result as if you were the model: would you know what to do?

# %%
table([{"call": name, "result": await outcome(each, run_carefully)} for name, each in bad_calls.items()])

# %% tags=["claim"]
with capture(hide=True):
    assert all([(await outcome(each, run_carefully)).startswith("Error:") for each in bad_calls.values()])

# %% [markdown]
# Every call now gets its result, and the model gets another chance. But it may fail again and again. Here is a scripted
# model that never learns.

# %%
try:
    with scripted(then=call("power", a=2, b=8)):
        await tool_loop("What is 2 to the power of 8?", tools, run_carefully)
except RuntimeError as error:
    print(error)

# %% [markdown]
# That is why the loop has a **step limit**. The model decides when the job is finished, but your code decides how long
# it may take, and how much it may spend.
#
# ## The same loop, in the SDK
#
# You will not have to write all that again. The SDK's `function_tool` does the work of `schema_of` and checks the
# arguments too. It takes a function and returns a tool object. Compare its schema with ours.

# %%
from agents import function_tool

multiply_tool = function_tool(multiply)
multiply_tool.params_json_schema

# %% [markdown]
# It has added titles, and a line that forbids extra arguments. It also understands lists, Pydantic classes and `async`
# functions, which ours does not.
#
# An agent's `tools` list is the registry, and `Runner.run` is the loop. There is no `recorded()` in this section, so if
# you have connected another model, it is the one that answers.

# %%
calculator = Agent(name="Calculator", instructions=system["content"], tools=[multiply_tool])

result = await Runner.run(calculator, TWO_STEPS)
result.final_output

# %% [markdown]
# That was one line of our code, but how many requests did it make? Look at what is new in each.

# %%
xray()

# %% tags=["claim"]
assert "60" in result.final_output and [len(each.request["messages"]) for each in exchanges()] == [2, 4, 6]

# %% [markdown]
# On the built-in model there are three again, each longer than the last by a call and its result. The tool's
# description travels with every one, so a tool costs tokens even when it is not used. (The first request shows the most
# tokens because the built-in model's server reports only its longest prompt, including the solved examples.)
#
# Let Python make the comparison. We keep the SDK's requests, run our own loop once more, and reduce each run to its
# story: who said what to whom, which is the text behind the sequence diagram. We leave out its last line, the answer,
# because a model may word that differently each time.

# %%
from course_lib.testing import capture

with capture() as by_sdk:
    await Runner.run(calculator, TWO_STEPS)
with capture() as by_hand:
    await tool_loop(TWO_STEPS, tools, run_carefully)

str(sequence(by_sdk)).splitlines()[:-1] == str(sequence(by_hand)).splitlines()[:-1]

# %% tags=["claim"]
assert len(by_sdk) == 3 and str(sequence(by_sdk)).splitlines()[:-1] == str(sequence(by_hand)).splitlines()[:-1]

# %% [markdown]
# Both runs had the same calls and the same results. (A live model may skip a step on one of them. If you get `False`,
# draw both and look for the difference.) `Runner.run` has always run this loop. Until today our agents had no tools, so
# the loop always ended after one request.
#
# You will usually see `function_tool` written as a decorator, above the function. That does the same thing, except that
# the name then belongs to the tool object, which is for an agent to use rather than for you to call. Let us make a
# second tool that way, so that the model has a choice.


# %%
@function_tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


# %% [markdown]
# Try the suggestions in order, and run `xray()` after each to see whether a tool was used. The built-in model calls
# `multiply` for the first. For the second it calls `add`, but with 100 and 100 instead of 5461 and 100. A tool gives
# the right answer only if the model gives it the right arguments.

# %%
chat(calculator.clone(tools=[multiply_tool, add]), suggestions=["What is 127 times 43?", "Now add 100 to that."])

# %% tags=["claim"]
from course_lib.patterns import AgentConversation

talk = AgentConversation(calculator.clone(tools=[multiply_tool, add]))
with capture(hide=True):
    made = [(await talk.send(text)).calls for text in ["What is 127 times 43?", "Now add 100 to that."]]
assert [[each.name for each in calls] for calls in made] == [["multiply"], ["add"]]
assert made[1][0].arguments == {"a": 100, "b": 100}

# %% [markdown]
# ### Exercise 3: a shop assistant
#
# Write `make_shopkeeper(stock)`, where `stock` is a dictionary such as `{"bell": 12, "pump": 3}`. It should return an
# `Agent` with one tool, made with `@function_tool`:
#
# - the tool is called `count_stock`, has a docstring, and takes one parameter, `item`, a string;
# - it returns the number that `stock` holds for that item, or 0 if the item is not in `stock`.
#
# Define the tool inside `make_shopkeeper`, where it can see `stock`. The model should supply only the item.


# %% exercise="stock_tool"
def make_shopkeeper(stock):
    # BEGIN SOLUTION
    @function_tool
    def count_stock(item: str) -> int:
        """Say how many of an item the shop has. Give the item in the singular, such as bell."""
        return stock.get(item, 0)

    return Agent(name="Shopkeeper", instructions="Check the stock before you answer.", tools=[count_stock])
    # END SOLUTION


# %% [markdown]
# ### Exercise 4 (optional): ask first
#
# Since every call passes through your code, your code can say no. Write `guarded_loop(text, tools, allow)`, which
# answers like `tool_loop`, but first asks `allow(name, arguments)` about each call, with the arguments as a dictionary.
#
# If that returns `True`, run the call. If not, the function must not run: give the call a result with the word
# "refused" in it, and carry on. You may assume that the calls are well formed, and reuse anything in this lesson.
# Lesson 11 turns this idea into a card that the user confirms.


# %% exercise="ask_first"
async def guarded_loop(text, tools, allow):
    # BEGIN SOLUTION
    def run_if_allowed(tool_call, tools):
        wanted = tool_call["function"]
        if allow(wanted["name"], json.loads(wanted["arguments"])):
            return run_carefully(tool_call, tools)
        return "The user refused this call."

    return await tool_loop(text, tools, run_if_allowed)
    # END SOLUTION


# %% [markdown]
# ### Challenge (optional): repair a broken history
#
# A program that crashes half-way through the loop leaves a call without its result. Careless trimming leaves a result
# without its call. And a user who types while a slow tool is running can put a message between the two. A provider that
# rejects such a history will go on rejecting it, so the conversation cannot continue until somebody repairs it.
#
# Write `mend(messages)`, for a list of messages like the one in `tool_loop`. It returns a new list, in which:
#
# - a message with calls is followed directly by one result for each call, in the order of the calls;
# - a result that exists is used as it is, wherever it was in the list, and if a call has two, the earlier one is used;
# - a call that has none gets a result with the word "unknown" in it, since nobody can say whether the tool ran;
# - a result that answers no call is dropped, and all other messages stay, in their order.
#
# No two calls have the same id. Do not change the list that you were given.


# %% exercise="mend_the_history"
def mend(messages):
    # BEGIN SOLUTION
    results = {}
    for message in messages:
        if message["role"] == "tool":
            results.setdefault(message["tool_call_id"], message)
    repaired = []
    for message in messages:
        if message["role"] != "tool":
            repaired.append(message)
        for each in message.get("tool_calls", []):
            lost = result_message(each, "The outcome is unknown. Find out before you call this again.")
            repaired.append(results.get(each["id"], lost))
    return repaired
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# The SDK meets the same problems as our loop, and does not always treat them as we did. The model's part is scripted in
# all three cells below.
#
# **A tool fails, and you see no error.** Like `run_carefully`, the SDK turns an exception or bad arguments into a
# result, and carries on. Here is what the model is told about a division by zero.

# %%
with scripted(call("divide", a=1, b=0), "Sorry, that did not work.") as script:
    await Runner.run(calculator.clone(tools=[function_tool(divide)]), "What is 1 divided by 0?")

script.requests[-1]["messages"][-1]["content"]

# %% tags=["claim"]
assert script.requests[-1]["messages"][-1]["content"] == "An error occurred while running the tool."

# %% [markdown]
# Nothing there says what went wrong. A bug in your own tool looks just the same, so when an agent apologises for no
# clear reason, read the `tool` messages in the X-ray. While you are developing,
# `@function_tool(failure_error_function=None)` lets the error stop the run. For a failure that you expect, return a
# helpful sentence instead of raising.
#
# **The model asks for a tool that does not exist.** By default the SDK gives it no second chance.

# %%
from agents import MaxTurnsExceeded, ModelBehaviorError

try:
    with scripted(call("power", a=2, b=8)):
        await Runner.run(calculator, "What is 2 to the power of 8?")
except ModelBehaviorError as error:
    print(error)

# %% [markdown]
# Check whether your instructions mention a tool that is missing from the agent's `tools`.
#
# **The run never ends.** The SDK's step limit is `max_turns`, which is 10 by default. Despite the name, it counts
# requests to the model within one run, and not the turns of a conversation.

# %%
try:
    with scripted(then=call("multiply", a=1, b=1)):
        await Runner.run(calculator, "Keep going.", max_turns=3)
except MaxTurnsExceeded as error:
    print(error)

# %% tags=["claim"]
from agents.run_config import DEFAULT_MAX_TURNS

assert DEFAULT_MAX_TURNS == 10 and len(exchanges()) == 3

# %% [markdown]
# Look at the calls before you raise the limit. A model that repeats itself is often not finding what it needs in the
# result.
#
# **The model answers without the tool.** Offering a tool does not force a model to use it, and a guess looks just like
# a calculation. The X-ray shows which it was. Say plainly in the docstring what the tool is for, and say in the
# instructions when to use it.
#
# ## Recap
#
# - A **tool** is a function with a description. The model sees its name, docstring and parameters, and never its code.
# - A **tool call** is only text. Your program runs the function, and sends back one result for every call.
# - The **agent loop** asks, runs the calls and sends the results, until a reply has no calls or a limit is reached.
# - Check a call like any other input, and tell the model what went wrong.
# - `@function_tool` writes the description, and `Runner.run` is the loop.
#
# One agent can now act. Next we give several agents a job each, and find that passing the user from one to another is
# just one more tool call: [06 · A team of agents](06_team.ipynb).
