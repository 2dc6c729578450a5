# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["01"]
#     demonstrate:
#       - "Ask for the name with a string, then with a list, and put the two X-rays side by side."
#       - "Have the class sketch the token chart before you run it. Most will draw only the straight line."
#       - "Ask the same question of the whole, the trimmed and the summarised history, and read the table aloud."
#     misconceptions:
#       - "The model learns my name when I tell it. Nothing in the model changes: the name is sent again every time."
#       - "to_input_list() returns what is new. It returns the input too, so adding it to the history doubles it."
#       - "A short question is a cheap request. Its cost is that of the whole history sent with it."
#       - "A turn is always two items. With tools it is four or more, so cut at user messages."
#     discussion:
#       - "What must a support chat never forget, however long it runs, and where would you keep that?"
#       - "If a browser sent you the history with each message, what could a dishonest user do?"
#       - "How would you find out whether your summaries lose anything that matters?"
# ---

# %% [markdown]
# # 02 · History by hand
#
# *If a model remembers nothing, how does a chat remember your name?*
#
# **You will learn to**
#
# - give `Runner.run` a whole conversation instead of one message;
# - write a chat loop that remembers, with `to_input_list()`;
# - measure what that memory costs as a conversation grows;
# - shorten a history safely, by dropping whole turns or by summarising them.
#
# About 45 minutes, without the optional challenge.

# %%
from agents import Agent, Runner

from course_lib import chat, check, hint, progress, recorded, setup, solution, xray

setup()

# %% [markdown]
# ## The problem so far
#
# Here is the problem from lesson 01, in its smallest form. Ada introduces herself, and a moment later she asks the same
# agent for her name.

# %%
assistant = Agent(
    name="Assistant",
    instructions="You are a helpful assistant. Reply in one short sentence.",
)

first = await Runner.run(assistant, "Hi, my name is Ada.")
first.final_output

# %%
forgetful = await Runner.run(assistant, "What is my name?")
forgetful.final_output

# %% tags=["claim"]
assert "Ada" not in forgetful.final_output and "I don't have a personal name" in forgetful.final_output

# %% [markdown]
# The built-in model does not know, and talks about its own name instead. The second request held the instructions and
# four words, and a model knows nothing about you beyond the request in front of it. (If you have connected another
# model, its wording will differ here and throughout the lesson. It may admit that it cannot tell, but it will not say
# Ada.)
#
# We cannot make the model remember. What we can do is remind it: send everything that has been said so far, every time.
# That record is called the **history**, or an agent's **short-term memory**, and this lesson is about keeping one. All
# you need is a Python list.
#
# ## A list instead of a string
#
# So far the second argument of `Runner.run` has been a string. That is a short way to write a list of one message. In
# full, a message is a dictionary with a `role`, which says who spoke, and a `content`, which is what they said. The
# person is the `user` and the model is the `assistant`.
#
# Let us write the conversation out ourselves, oldest message first, with the question at the end.

# %%
messages = [
    {"role": "user", "content": "Hi, my name is Ada."},
    {"role": "assistant", "content": "Nice to meet you."},
    {"role": "user", "content": "What is my name?"},
]
reminded = await Runner.run(assistant, messages)
reminded.final_output

# %% tags=["claim"]
assert "Ada" in reminded.final_output
assert first.final_output != "Nice to meet you."

# %% [markdown]
# The agent and the question are the same, but now it knows. Look at the request to see why. Count the messages, and
# notice that there is one more than we wrote.

# %%
xray()

# %% [markdown]
# The extra one is the `system` message, which carries the agent's instructions. The SDK puts it at the front of every
# request, so it never needs to be in your list. After it come our three messages, and the model has answered the last
# of them by reading the first. That is all that memory means in a chat. (The question is grey only because the previous
# request asked it too.)
#
# Notice something else. We typed "Nice to meet you." ourselves and labelled it as the model's, and the model accepted
# it and continued. It has no record to compare the list with. **Whoever writes the history decides what happened.**
# This is useful, since you can correct or shorten the past. It is also a reason to keep the history on your own server:
# a user who can edit it can make your assistant "remember" promising a refund.
#
# ### Exercise 1: write a past
#
# The list `dog_story` holds one question, which no model could answer. Change it so that it holds three messages: the
# user says that their dog is called Biscuit, the assistant replies with anything you like, and then the user asks the
# question, unchanged.
#
# Run your cell, then the `check` below it. As always, `hint("write_a_past")` gives you some help, and
# `solution("write_a_past")` shows an answer.

# %% exercise="write_a_past"
dog_story = [
    # BEGIN SOLUTION
    {"role": "user", "content": "My dog is called Biscuit."},
    {"role": "assistant", "content": "What a good name."},
    # STARTER
    # # your two messages here
    # END SOLUTION
    {"role": "user", "content": "What is my dog called?"},
]

# %% [markdown]
# ## Let the result write the list
#
# In a real chat you want the model's real replies in the history, and you do not want to copy them by hand. Every
# result has a method for this. `to_input_list()` returns **what went into the run, followed by what came out**, ready
# to be sent again. We still have `first`, the result of Ada's greeting, so let us see which roles its list holds.

# %%
so_far = first.to_input_list()
[item.get("role") for item in so_far]

# %% [markdown]
# The SDK calls the entries **items** rather than messages, because later there will be other kinds, such as the model
# asking your program to run a function. Our string has become an ordinary user message:

# %%
so_far[0]

# %% [markdown]
# The model's item is larger. It carries some extra fields (**metadata**), and its content is a list of parts rather
# than one string.

# %%
so_far[-1]["content"]

# %% [markdown]
# Do not change the extra fields. Some providers put things there that they expect to get back, so the safe habit is to
# pass each item on unchanged. For reading, the course has a small function, `text_of`, which returns the text of either
# kind of item. With it we can show any history as a table.

# %%
from course_lib.patterns import text_of
from course_lib.show import table


def transcript(items):
    return table([{"role": item.get("role"), "text": text_of(item)} for item in items])


transcript(so_far)

# %% [markdown]
# ## The loop that remembers
#
# A **turn** is one user message and everything that the agent does in answer to it. Each turn has the same three steps:
# add the new message to the history, run the agent on the whole list, and take the result's list as the new history.
#
# ```mermaid
# flowchart LR
#     accDescr: The history and the new message go into Runner.run. Out come the reply for the user, and the next history.
#     H["history"] -->|"+ the new message"| R["Runner.run"]
#     R -->|"final_output"| U["the reply, for the user"]
#     R -->|"to_input_list()"| H
# ```
#
# The first two steps fit in one line. Adding lists with `+` makes a new list and leaves the old one as it was. So if a
# request fails, the history is unchanged. You can also ask several different questions with the same history, as we
# soon will.


# %%
async def ask(agent, history, text):
    return await Runner.run(agent, history + [{"role": "user", "content": text}])


# %% [markdown]
# The third step is the last line of the loop below. Ada is planning a trip, and has five things to say. Watch her last
# two messages: neither makes sense without the earlier ones. We also keep each result, to measure it afterwards.

# %%
ada_says = [
    "Hi, my name is Ada.",
    "I am going to Lisbon in May.",
    "I am a vegetarian.",
    "Name one thing to see there.",
    "Name one dish I could eat.",
]

# %%
history, results = [], []
for text in ada_says:
    result = await ask(assistant, history, text)
    results.append(result)
    history = result.to_input_list()

transcript(history)

# %% tags=["claim"]
assert len(history) == 10
assert "Lisbon" in results[3].final_output

# %% [markdown]
# "There" was understood to mean Lisbon, two turns after Ada mentioned it. But the model offered fish to a vegetarian: a
# fact can be in the history and still be overlooked.
#
# Now look at the last two requests. X-ray marks what is new in each since the one before it, so notice how little that
# is.

# %%
xray(last=2)

# %% [markdown]
# Only two messages are new each time: the model's previous reply, and Ada's next question. X-ray hides the ones that it
# has just shown, but they were all sent again, word for word. Her greeting has now been sent five times.
#
# To try it yourself, give `chat` a function that takes text and returns text. `remembering` makes one, with a history
# of its own. The suggested messages are recorded; your own need a live model, as lesson 00 explains. The memory here is
# our list, which the **New conversation** button cannot empty, so run the cell again when you want a clean start.


# %%
def remembering(agent):
    history = []

    async def reply(text):
        nonlocal history  # Assign to the variable above, which outlives this call.
        result = await ask(agent, history, text)
        history = result.to_input_list()
        return result.final_output

    return reply


suggestions = ["Hi, my name is Ada.", "I am going to Lisbon in May.", "Where am I going?"]
chat(remembering(assistant), suggestions=suggestions)

# %% [markdown]
# ### Exercise 2: the history that doubles
#
# `chat_turn(agent, history, text)` should run one turn and return the new history: the old items, the user's message
# and everything that the run added, once each. (Today a run adds only a reply. An agent with tools will add more.)
#
# The version below seems to work, and the model does remember. Yet after ten turns its history holds 2,046 items
# instead of 20. Find the mistake and fix it, without changing the list that was passed in.


# %% exercise="keep_history"
async def chat_turn(agent, history, text):
    # BEGIN SOLUTION
    result = await Runner.run(agent, history + [{"role": "user", "content": text}])
    return result.to_input_list()
    # STARTER
    # result = await Runner.run(agent, history + [{"role": "user", "content": text}])
    # return history + result.to_input_list()
    # END SOLUTION


# %% [markdown]
# ## What memory costs
#
# Models measure text in tokens, the pieces of words that you met in lesson 01, and hosted models charge for each token
# that they read. Every result reports how many that was. Ada's five messages were all about the same length. Before you
# run the next cell, guess how the fifth request compares with the first.

# %%
tokens = [result.context_wrapper.usage.input_tokens for result in results]
tokens

# %% [markdown]
# Each request is the previous one plus a turn, so the numbers climb by a fairly steady step. But you pay for all the
# requests, not only the latest. `accumulate` gives the running total; compare the shapes of the two lines.

# %%
from itertools import accumulate

from course_lib.show import line_chart

growth = {"this request": tokens, "all requests so far": list(accumulate(tokens))}
line_chart(growth, title="Tokens read by the model", x_label="turn", y_label="tokens")

# %% tags=["claim"]
assert tokens == sorted(set(tokens))
assert tokens[-1] > 3 * tokens[0]

# %% [markdown]
# The lower line is nearly straight, and the upper one keeps getting steeper. In a long chat, twice as many turns means
# about four times as many tokens read. Many providers charge less for the start of a request if they have seen it
# recently. That lowers the bill, but the cost still grows in the same way.
#
# There is also a hard limit: the **context window**, the most tokens that a model can work on at once. The
# instructions, the history and the reply must all fit inside it together. The built-in model's window is 4,096
# tokens. At Ada's pace, after roughly how many turns would it be full?

# %%
tokens_a_turn = (tokens[-1] - tokens[0]) / (len(tokens) - 1)
round(4096 / max(tokens_a_turn, 1))  # max() only guards against dividing by zero.

# %% tags=["claim"]
assert 95 <= 4096 / tokens_a_turn < 110

# %% [markdown]
# With the built-in model's replies, it would take about 100 turns. A long evening's chat would reach that, even with
# one sentence in each message, and a pasted document could fill the window at once. Hosted models have far larger
# windows, but the cost and the waiting time keep growing as the window fills. Sooner or later, a chat has to leave
# something out.
#
# ## Forgetting on purpose
#
# The simplest policy is to keep the recent past and drop the rest, which is called **trimming**. It is tempting to do
# it with a slice. See what is left of Ada's conversation if we keep its last three items.

# %%
transcript(history[-3:])

# %% [markdown]
# It opens with an answer to a question that is no longer there. Keeping an even number of items would fix that for now,
# but only because our turns happen to have two items each. From lesson 05 on, an agent will use **tools**, functions of
# ours that the model can ask us to run, and a turn that uses one has at least four items. Here is one, written by hand
# so that you can see its shape.

# %%
tool_turn = [
    {"role": "user", "content": "Is it raining there?"},
    {
        "type": "function_call",
        "call_id": "call_1",
        "name": "get_weather",
        "arguments": '{"city": "Lisbon"}',
    },
    {"type": "function_call_output", "call_id": "call_1", "output": "Sunny"},
    {"role": "assistant", "content": "No, it is sunny."},
]

# %% [markdown]
# The middle two items are the model's call to a tool and the tool's result, tied together by their `call_id`. Neither
# has a `role`. Keep the last two items, and you have a result whose call is missing: an **orphan**. Hosted providers
# commonly reject such a request, and the bug appears only when a long chat happens to be cut at that spot.
#
# The solution is to cut only between turns. A turn begins wherever the user speaks, so we can find the boundaries
# without knowing anything about the items in between.


# %%
def split_turns(items):
    turns = []
    for item in items:
        if item.get("role") == "user" or not turns:
            turns.append([])
        turns[-1].append(item)
    return turns


[len(turn) for turn in split_turns(history + tool_turn)]

# %% [markdown]
# There are five turns of two items, and one of four. To trim, take the last few turns and flatten them back into one
# list. A count of zero needs separate handling, because in Python `turns[-0:]` is the whole list.


# %%
def last_turns(items, count):
    kept = split_turns(items)[-count:] if count else []
    return [item for turn in kept for item in turn]


recent = last_turns(history, 2)
transcript(recent)

# %% [markdown]
# That is a valid conversation, and with a fixed number of turns the requests stop growing. This kind of trimming is
# called a **sliding window**. But it has a price. Read the table again, and predict what happens when Ada asks for her
# name.

# %%
trimmed = await ask(assistant, recent, "What is my name?")
trimmed.final_output

# %% tags=["claim"]
assert "Ada" not in str(recent)
assert "Ada" not in trimmed.final_output

# %% [markdown]
# The name was dropped with the first turn, and we are back where we began. (A model that likes to address people by
# name may get it right here, by finding it in one of its own recent replies. That is luck, and it will not last.)
# Trimming looks only at the age of a turn, and people tend to say the important things first.
#
# ### Exercise 3: keep both ends
#
# That suggests a better policy. Write `keep_ends(items, count)`, which returns a flat list of the items in the
# **first** turn followed by those in the last `count` turns. No turn may appear twice, so a short conversation comes
# back whole and an empty one comes back empty. With a `count` of zero, keep the first turn alone. Turns may have any
# number of items, and you are welcome to use `split_turns` and `last_turns`.


# %% exercise="keep_both_ends"
def keep_ends(items, count):
    # BEGIN SOLUTION
    if not items:
        return []
    opening = split_turns(items)[0]
    return opening + last_turns(items[len(opening) :], count)
    # END SOLUTION


# %% [markdown]
# ## Summarising the old turns
#
# Keeping both ends saves Ada's name, but "I am a vegetarian" was in the middle. No rule about position can tell what
# matters; for that, something has to read the conversation. Reading is just what a model is good at. A second agent can
# summarise the old turns in a short note, and we can send the note in their place.

# %%
summariser = Agent(
    name="Summariser",
    instructions="Summarise what the user said about themselves in one short sentence. Include their name.",
)

# %% [markdown]
# The old turns are those that trimming threw away. We send them as one piece of text, not as a list of messages. Given
# a list, a model tends to join the conversation; given a document, it is more likely to describe it.

# %%
old = history[: len(history) - len(recent)]
document = "\n".join(f"{item.get('role')}: {text_of(item)}" for item in old)
task = f"Conversation:\n{document}\n\nSummarise the facts about the user."

summary = await Runner.run(summariser, task)
summary.final_output

# %% tags=["claim"]
assert all(fact in summary.final_output for fact in ("Ada", "Lisbon", "vegetarian"))

# %% [markdown]
# In the built-in model's note, the name, the city and the diet have all survived; check yours if you use another. We
# put the note where the old turns used to be, and label it so that the model knows what it is reading. It goes in as a
# `user` message. A `system` message would work too, but models give those more authority, and this text was made from
# whatever the user chose to type.

# %%
note = {"role": "user", "content": f"Summary of what I have told you about myself: {summary.final_output}"}
summarised = await ask(assistant, [note] + recent, "What is my name?")
summarised.final_output

# %% [markdown]
# We now have three ways to send the past. Ask the same question with the whole history too, and compare all three. Look
# at both what each one cost and what it knew.

# %%
whole = await ask(assistant, history, "What is my name?")

policies = {"everything": whole, "last two turns": trimmed, "summary and last two turns": summarised}
table(
    [
        {
            "history": name,
            "tokens read": run.context_wrapper.usage.input_tokens,
            "reply": run.final_output,
        }
        for name, run in policies.items()
    ]
)

# %% tags=["claim"]
costs = [run.context_wrapper.usage.input_tokens for run in (trimmed, summarised, whole)]
assert costs == sorted(set(costs))
assert "Ada" in whole.final_output and "Ada" in summarised.final_output
assert summary.context_wrapper.usage.total_tokens > costs[2] - costs[1]

# %% [markdown]
# The summary sits between the other two in cost, and it kept the name. In a chat this short, though, we saved fewer
# tokens than we spent on writing the note. A summary is worth its cost when one note replaces dozens of turns and is
# reused for dozens more. So do not summarise on every turn: wait until the history passes a limit, then summarise the
# old turns, along with any earlier note, in a new note.
#
# A summary is also a model's work, so it can drop a fact or invent one, and later turns will believe it. Anything that
# must be exact, such as an order number or an allergy, belongs in a variable of your own. Lesson 07 shows how.
#
# ## Trimming by size
#
# You will not need to write the trimming again. `course_lib.patterns` has `split_turns` and `last_turns`, and also
# `within`, which keeps as many of the newest whole turns as fit in a number of characters. That is the safer limit when
# one turn may be a single word and the next a whole page. It measures each item as JSON, metadata included, so it keeps
# less than the words alone would suggest. Here is how many turns three different limits leave.

# %%
from course_lib.patterns import within

{characters: len(split_turns(within(history, characters))) for characters in (100, 1000, 10_000)}

# %% tags=["claim"]
assert within(history, 100) == [] and within(history, 10_000) == history

# %% [markdown]
# The smallest limit leaves nothing, since half a turn is never kept. So trim first and add the user's new message
# afterwards, and the question itself can never be lost.
#
# ## When a chat trims for you
#
# Give `chat` an agent, as in `chat(assistant)`, and it keeps the history itself, in an `AgentConversation`. That is
# this lesson's loop as an object. Its `send` method takes a message and returns a `Turn`: the reply, and anything else
# that resulted from that message. It stores every turn, but sends only the newest ones that fit the window.
#
# To see that without a long wait, we pretend that the window is small. Ada gives her name, then pastes in a page from a
# rather dull guidebook, with her usual question at the end.

# %%
from course_lib.patterns import AgentConversation

cramped = AgentConversation(assistant, window=1100)
await cramped.send("Hi, my name is Ada.")
turn = await cramped.send("Lisbon is built on seven hills. " * 100 + "What is my name?")
xray(last=1)

# %% [markdown]
# The first row says that a turn was left out, and Ada's greeting is nowhere below it, so the model cannot give her
# name. (The last row shows free space because it measures against the real window, not our pretend one.)
#
# Ada can still see that greeting on her screen, and would think that the model had stopped paying attention. A program
# that leaves something out should say so. The `Turn` holds the number of turns left out, and a sentence that a chat
# shows beside the reply.

# %%
turn.left_out, turn.notes

# %% tags=["claim"]
from course_lib.testing import exchanges

assert turn.left_out == exchanges()[-1].left_out == 1 and "Ada" not in str(exchanges()[-1].request)
assert "Ada" not in turn.reply and len(split_turns(cramped.history)) == 2

# %% [markdown]
# Without `window=`, the window is that of the model in use. A provider's replies do not say how big that is, so there
# are four cases.
#
# | The model | What is sent |
# |---|---|
# | The built-in one | The turns that fit its 4,096 tokens, with room for a reply |
# | One that Ollama runs | The turns that fit the window that Ollama reports when the course asks it |
# | Another, with a line such as `COURSE_WINDOW=8192` in `.env` | The turns that fit that many tokens |
# | Another, with no such line | Everything. If the provider says that is too long, the request goes once more, without its oldest turns. |
#
# A plain `Runner.run` never trims. It sends the list that you give it, as "When it goes wrong" will show.
#
# ### Challenge (optional): say what was left out
#
# From here on, each lesson has one **challenge**: a harder exercise, which no cell above it answers. Allow about 15
# minutes. `progress()` counts challenges separately, and you can finish the course without them.
#
# This one keeps both ends, trims by size, and tells the model what is missing. Write `squeeze(items, room)`, which
# returns a history whose `size` is at most `room`. The cell gives you `size`, and `gap`, which makes the note.
#
# - A history that fits comes back whole, with no note.
# - Otherwise, return the first turn, then `gap(count)`, then as many of the newest whole turns as there is room for,
#   which may be none. `count` is the number of turns left out. There is only one gap, and its note takes up room too.
# - If there is no room even for the first turn and the note, raise `ValueError`.
#
# Leave the list that you were given as it is.


# %% exercise="mind_the_gap"
def size(items):
    return sum(len(str(item)) for item in items)


def gap(count):
    return {"role": "user", "content": f"(Turns left out here: {count})"}


def squeeze(items, room):
    # BEGIN SOLUTION
    if size(items) <= room:
        return list(items)
    first, *rest = split_turns(items)
    for count in range(1, len(rest) + 1):
        kept = first + [gap(count)] + [item for turn in rest[count:] for item in turn]
        if size(kept) <= room:
            return kept
    raise ValueError("There is no room even for the first turn and a note.")
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **You add the text instead of a message.** To Python a string is a sequence, so `+=` adds it to a list one letter at a
# time. There is no error until the SDK meets the first letter.

# %%
broken = list(so_far)
broken += "Hi"
try:
    await Runner.run(assistant, broken)
except Exception as error:
    print(f"{type(error).__name__}: {error}")

# %% [markdown]
# The `H` at the end of the error is the first letter of "Hi". Wrap the text in a dictionary, and the dictionary in a
# list, as `ask` does.
#
# **The history becomes too long for the window.** Suppose that Ada pastes in the whole guidebook. Inside a
# `with recorded():` block the built-in model's recordings answer, whichever model you have connected, so this costs
# nothing.

# %%
pasted = [{"role": "user", "content": "Lisbon is built on seven hills. " * 700}]
try:
    with recorded():
        await ask(assistant, pasted, "What is my name?")
except Exception as error:
    print(error)

# %% tags=["claim"]
from course_lib.testing import exchanges

assert "4096" in exchanges()[-1].error.replace(",", "")

# %% [markdown]
# The whole request is refused. Trying again cannot help, since it will be just as long: trim or summarise first. Some
# servers, Ollama among them, would instead drop part of the request without telling you. The course checks with Ollama
# first, and refuses such a request. With a client of your own, compare the request's size with the window yourself.
#
# **It still forgets.** Do not start by rewriting the instructions. Run `xray()` and look for the fact in the request.
# If it is missing, the bug is in your list; most often, the result of `to_input_list()` was never stored. If it is
# there, the model overlooked it, and a shorter history or a stronger model may help.
#
# ## Recap
#
# - A chat remembers because your program sends the **history** again with every message.
# - `Runner.run` takes a string or a list of **items**. `to_input_list()` returns the input and the output together, so
#   it replaces the old history.
# - Each request is longer than the last, and all of it must fit in the **context window**.
# - Trim by whole **turns**, so that a tool's call and its result stay together. Say so when you leave any out.
# - A summary keeps old facts in fewer tokens, but it costs a request and it can be wrong.
#
# Our list works, but there is only one of it, and it vanishes when Python stops. Next we give every user a history of
# their own, and keep it on disk: [03 · Sessions](03_sessions.ipynb).
