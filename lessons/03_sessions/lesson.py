# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["02"]
#     demonstrate:
#       - "Run the opening cell, and ask the class whose fault it is that a stranger learns Ada's name."
#       - "Compare the requests made by hand with those made through a session, and wait for the True."
#       - "Run the terminal script, tell it your name, quit, start it again and ask."
#     misconceptions:
#       - "With a session the model remembers. The SDK sends the whole history, exactly as we did by hand."
#       - "The same id means the same conversation. Only in the same database: without a file, each object has its own."
#       - "pop_item() undoes a turn. It removes one item, and a turn may have one, two, four or more."
#       - "previous_response_id makes old turns free. The model still reads them, and they are still charged for."
#     discussion:
#       - "Where should a session id come from in a web application, and what happens if it can be guessed?"
#       - "A user asks you to delete everything that they ever said. Where might copies be?"
#       - "When would you let a provider keep the history for you?"
# ---

# %% [markdown]
# # 03 · Sessions
#
# *Where should a conversation live, when there are many users and the program may stop at any moment?*
#
# **You will learn to**
#
# - let a session keep the history, and prove that it sends what you sent by hand;
# - store conversations in a file or a database, one for each user;
# - read, undo and edit what has been said;
# - run a chat as a script in a terminal;
# - choose between keeping the history yourself and leaving it with a provider.
#
# About 45 minutes, without the optional parts and the challenge near the end.

# %%
from agents import Agent, Runner, SQLiteSession

from course_lib import chat, check, hint, progress, scripted, setup, solution, xray

setup()

# %% [markdown]
# ## One list, two people
#
# Suppose that we put the loop from lesson 02 behind a web page, just as it is. Ada visits and introduces herself. A
# minute later a stranger opens the same page and asks a question. Our program has one list, so both messages go into
# it.

# %%
assistant = Agent(
    name="Assistant",
    instructions="You are a helpful assistant. Reply in one short sentence.",
)
from_ada, from_a_stranger = "Hi, my name is Ada.", "What is my name?"

# %%
history = []
for text in [from_ada, from_a_stranger]:
    by_hand = await Runner.run(assistant, history + [{"role": "user", "content": text}])
    history = by_hand.to_input_list()

by_hand.final_output

# %% tags=["claim"]
assert "Ada" in by_hand.final_output

# %% [markdown]
# The stranger has been told Ada's name, and could just as easily have asked for her address. The model did nothing
# wrong: it was shown one conversation, with one `user` in it. Our list has a second weakness too. Restart the program,
# and everything that Ada said is gone.
#
# We need a history for each conversation, stored under a name and kept somewhere safe. The SDK calls that a
# **session**.
#
# ## The same requests, with less code
#
# First let us see what a session does for one person. `SQLiteSession` keeps a history in SQLite, the small database
# that comes with Python, so there is nothing to install. Its first argument is the **session id**, a name that you
# choose for this conversation. Pass the session to `Runner.run`, along with the new message only.

# %%
session = SQLiteSession("ada")

await Runner.run(assistant, "Hi, my name is Ada.", session=session)
with_session = await Runner.run(assistant, "What is my name?", session=session)
with_session.final_output

# %% tags=["claim"]
assert "Ada" in with_session.final_output

# %% [markdown]
# We used no list and no `to_input_list()`, and it remembers. It looks as though the model has a memory after all. We
# passed four words to the second run; see how much went over the wire in the second request.

# %%
xray()

# %% [markdown]
# The whole conversation was sent, as before. The runner read the old items from the session, sent them along with the
# new message, and wrote the new items back.
#
# ```mermaid
# sequenceDiagram
#     accDescr: The runner gets the history from the session, stores the new message, asks the model, and stores the reply.
#     participant Y as Your code
#     participant R as Runner
#     participant S as Session
#     participant M as Model
#     Y->>R: the new message
#     R->>S: get_items()
#     S-->>R: the history
#     R->>S: add_items(the new message)
#     R->>M: instructions, history, new message
#     M-->>R: the reply
#     R->>S: add_items(the reply)
#     R-->>Y: the result
# ```
#
# Is that merely similar to our loop, or exactly the same? We can check. `capture` collects the requests made inside a
# `with` block, as data. So that the comparison is fair on any model, `scripted` takes the place of the model and gives
# both versions the same two made-up replies; a live one might word its greeting differently the second time. First
# comes the loop from lesson 02.

# %%
from course_lib.testing import capture

with scripted("Hello.", "Ada."), capture() as loop_sent:
    items = []
    for text in ["Hi, my name is Ada.", "What is my name?"]:
        result = await Runner.run(assistant, items + [{"role": "user", "content": text}])
        items = result.to_input_list()

# %% [markdown]
# Now the same two messages go through a session, and we compare the two lists of requests.

# %%
with scripted("Hello.", "Ada."), capture() as session_sent:
    fresh = SQLiteSession("ada")
    for text in ["Hi, my name is Ada.", "What is my name?"]:
        await Runner.run(assistant, text, session=fresh)

[exchange.request for exchange in session_sent] == [exchange.request for exchange in loop_sent]

# %% tags=["claim"]
assert len(session_sent) == 2
assert [exchange.request for exchange in session_sent] == [exchange.request for exchange in loop_sent]
assert with_session.final_output == by_hand.final_output

# %% [markdown]
# They are equal in every field. The model cannot tell whether you use a session, and all that you learned in lesson 02
# is still true: the requests grow with each turn, and the window still fills. A session saves you code, not tokens.
#
# ## Surviving a restart
#
# When a program restarts, it loses its objects and has to make them again. We can imitate that by making a new session
# with the same id. `get_items()` returns the history that a session holds; like all its methods for reading and
# writing, it needs `await`, because a database may keep you waiting. What do you expect to find?

# %%
await SQLiteSession("ada").get_items()

# %% tags=["claim"]
assert await SQLiteSession("ada").get_items() == []

# %% [markdown]
# The list is empty. Given only an id, `SQLiteSession` makes a private database in memory, which lasts only as long as
# that one object. That is useful for experiments and tests, and a trap everywhere else. To keep a conversation, give
# the path of a file as the second argument. Storing data so that it survives a restart is called **persistence**.
#
# Your own program would use a fixed path, such as `"chats.db"`. Here we want every cell to start clean however often
# you run it, so this helper gives a new path each time, in a temporary folder that Python removes when it exits.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

scratch = TemporaryDirectory(ignore_cleanup_errors=True)


def new_database():
    return Path(mkdtemp(dir=scratch.name)) / "chats.db"


# %% [markdown]
# A session on a file holds that file open, so close it when you have finished. `closing`, from the standard library,
# does so at the end of a `with` block, even after an error. With that, we can write a function that keeps nothing at
# all between calls: it opens the session, runs one turn and closes it again.

# %%
from contextlib import closing


async def send(database, session_id, text):
    with closing(SQLiteSession(session_id, database)) as session:
        result = await Runner.run(assistant, text, session=session)
    return result.final_output


# %% [markdown]
# Each call is now a little restart. If the second one knows the name, the name can only have come from the file.

# %%
saved = new_database()
await send(saved, "ada", "Hi, my name is Ada.")
after_restart = await send(saved, "ada", "What is my name?")
after_restart

# %% tags=["claim"]
assert "Ada" in after_restart

# %% [markdown]
# ## Two people, kept apart
#
# One file can hold any number of conversations, and the id says which one you mean. Here Ada and Ben take turns, as
# visitors to a web page would. Then both of them, and our stranger, ask exactly the same question.

# %%
shared = new_database()
await send(shared, "ada", "Hi, my name is Ada.")
await send(shared, "ben", "Hi, my name is Ben.")

answers = {who: await send(shared, who, "What is my name?") for who in ["ada", "ben", "stranger"]}
answers

# %% tags=["claim"]
assert [("Ada" in text, "Ben" in text) for text in answers.values()] == [(True, False), (False, True), (False, False)]

# %% [markdown]
# Ada and Ben each get their own name, and the stranger gets neither (at most a guess). One agent served all three. An
# agent holds instructions and no conversation, so it can be shared freely; a session must not be shared between users.
#
# There is nothing mysterious in the file. It has a table called `agent_messages`, with a row for each item: the session
# id, and the item as JSON. We can count the rows with Python's own `sqlite3`, without the SDK.

# %%
import sqlite3

from course_lib.show import bar_chart

query = "SELECT session_id, COUNT(*) FROM agent_messages GROUP BY session_id ORDER BY session_id"
with closing(sqlite3.connect(shared)) as connection:
    rows = connection.execute(query).fetchall()

bar_chart(dict(rows), title="What one file holds, by session id", unit="items")

# %% tags=["claim"]
assert dict(rows) == {"ada": 4, "ben": 4, "stranger": 2}

# %% [markdown]
# Two turns each for Ada and Ben, and one for the stranger. Notice how easily we read the file. It is not encrypted, and
# an id is a label, not a password: whoever can make your program use the id `"ada"` gets Ada's conversation. In a real
# service, build the id from the user who has logged in, or make it long and random. Never simply accept a name that the
# browser sends.
#
# ### Exercise 1: a session for every conversation
#
# People like to have several chats at the same time. Change `open_session(database, user, topic)` so that it returns a
# session which is stored in the file `database`, and is separate for every combination of user and topic. Ada's
# `"travel"` chat must not mix with her `"work"` chat, or with Ben's `"travel"` chat. Users and topics are made of
# letters and digits.
#
# If you are stuck, there is `hint("separate_sessions")`, and after that `solution("separate_sessions")`.


# %% exercise="separate_sessions"
def open_session(database, user, topic):
    # BEGIN SOLUTION
    return SQLiteSession(f"{user}/{topic}", database)
    # STARTER
    # return SQLiteSession(user)
    # END SOLUTION


# %% [markdown]
# ## Reading, undoing and editing
#
# You can still change the history. A session has just four methods for it, and everything in this section is made from
# them.
#
# | Method | What it does |
# |---|---|
# | `get_items()` | Returns the history as a list, oldest first |
# | `add_items(items)` | Adds a list of items at the end |
# | `pop_item()` | Removes the newest item and returns it, or `None` if there is none |
# | `clear_session()` | Removes every item of this conversation |
#
# **Reading** is how a chat page redraws the conversation when someone comes back to it. The items are the ones that you
# know from `to_input_list()`, so the `transcript` function of lesson 02 works as it is.

# %%
from course_lib.patterns import last_turns, split_turns, text_of
from course_lib.show import table


def transcript(items):
    return table([{"role": item.get("role"), "text": text_of(item)} for item in items])


stored = await session.get_items()
transcript(stored)

# %% [markdown]
# **Undoing** means taking items off the end. We will experiment on a copy, to keep the original. Watch what a single
# `pop_item()` leaves behind.

# %%
undone = SQLiteSession("copy")
await undone.add_items(stored)

await undone.pop_item()
transcript(await undone.get_items())

# %% tags=["claim"]
assert [item["role"] for item in await undone.get_items()] == ["user", "assistant", "user"]

# %% [markdown]
# The reply has gone, but the question is still there, waiting. `pop_item` removes an item, not a turn. To undo a whole
# turn you must keep going until you have removed the user's message, which is your next exercise.
#
# **Editing** has no method of its own. The list from `get_items()` is a copy, so changing it changes nothing in the
# database. Instead, make the list that you want and store that. Suppose that Ada's real name is Grace. We replace her
# first message, keep the rest, and ask again.

# %%
edited = SQLiteSession("edited")
await edited.add_items([{"role": "user", "content": "Hi, my name is Grace."}] + stored[1:])

confused = await Runner.run(assistant, "What is my name?", session=edited)
transcript(await edited.get_items())

# %% tags=["claim"]
assert "Ada" in confused.final_output and "Grace" not in confused.final_output
assert "Ada" in text_of((await edited.get_items())[3])

# %% [markdown]
# The built-in model still says Ada. Read the table from the top, and you can see why. We have made a conversation that
# contradicts itself: an old reply still holds the old name, and the model believed it. A fact gets repeated in later
# messages. Remember that if you ever have to remove a password from a history.
#
# That is why chat applications, when you edit a message, drop everything that followed it and continue from there. Here
# we are editing the very first message, so everything is removed.

# %%
await edited.clear_session()
await Runner.run(assistant, "Hi, my name is Grace.", session=edited)
corrected = await Runner.run(assistant, "What is my name?", session=edited)
corrected.final_output

# %% tags=["claim"]
assert "Grace" in corrected.final_output and "Ada" not in corrected.final_output

# %% [markdown]
# ### Exercise 2: undo a whole turn
#
# `undo_turn(session)` should remove the newest turn: the last user message and everything after it. The version below
# assumes that a turn is two items. Fix it so that it also handles a turn that used a tool (four items, of which two
# have no `role`), and a question that never got its reply (one item). On an empty session it should do nothing. It
# does not have to return anything.


# %% exercise="undo_turn"
async def undo_turn(session):
    # BEGIN SOLUTION
    while True:
        item = await session.pop_item()
        if item is None or item.get("role") == "user":
            break
    # STARTER
    # await session.pop_item()
    # await session.pop_item()
    # END SOLUTION


# %% [markdown]
# ### Exercise 3: the edit button
#
# Now build what a chat application does. Write `edit_turn(agent, session, index, text)`, which replaces the user's
# message in turn number `index`, counting from zero. It should keep the turns before that one, drop that turn and all
# later ones, run the agent on `text` with the session, and return the reply as a string.
#
# So in a conversation of three turns, an `index` of 1 leaves two: the first, untouched, and the new one. You may assume
# that the turn exists. `split_turns(items)` from lesson 02 is already imported, and returns a list of turns, each a
# list of items.


# %% exercise="edit_turn"
async def edit_turn(agent, session, index, text):
    # BEGIN SOLUTION
    for turn in split_turns(await session.get_items())[index:]:
        for _ in turn:
            await session.pop_item()
    result = await Runner.run(agent, text, session=session)
    return result.final_output
    # END SOLUTION


# %% [markdown]
# ## The same code on another database
#
# A file suits one computer. When a service runs on several, they need a database server that all of them can reach,
# such as PostgreSQL. The runner works with any of them, because it needs only a session with an id and those four
# methods.
#
# `SQLAlchemySession` provides them on top of SQLAlchemy, a library that works with many databases, and a URL says which
# one. So that you need no server today, our URL names another SQLite file. For PostgreSQL it would begin
# `postgresql+asyncpg://`, and the rest of the cell would stay as it is. Look at the two lines that call the runner.

# %% tags=["needs-threads"]
from agents.extensions.memory import SQLAlchemySession

url = f"sqlite+aiosqlite:///{new_database()}"
portable = SQLAlchemySession.from_url("ada", url=url, create_tables=True)
try:
    await Runner.run(assistant, "Hi, my name is Ada.", session=portable)
    elsewhere = await Runner.run(assistant, "What is my name?", session=portable)
finally:
    await portable.engine.dispose()  # Close the connections.

elsewhere.final_output

# %% tags=["claim"]
assert elsewhere.final_output == with_session.final_output

# %% [markdown]
# They are the lines that we began with. Only the opening and closing differ, and `create_tables=True` sets up the
# tables in an empty database. So you can decide later where to store your conversations. Lesson 14 returns to that
# question.
#
# ## A chat in the terminal
#
# You now have all the parts of a real program. Here it is, held in a string so that we can save it as a file. Its
# `main` function reads a line with `input()`, runs a turn, prints the reply, and repeats until you enter an empty line.
# The path of the database comes from the command line. `connect()` is the part of `setup()` that chooses the model,
# without the notebook display, and the `signal` and `except` lines only make the program end tidily.

# %%
program = """
import asyncio
import signal
import sys
from contextlib import closing

from agents import Agent, Runner, SQLiteSession
from course_lib import CourseError, connect

async def main(database):
    assistant = Agent(
        name="Assistant",
        instructions="You are a helpful assistant. Reply in one short sentence.",
    )
    with closing(SQLiteSession("me", database)) as session:
        while text := input("You: ").strip():
            result = await Runner.run(assistant, text, session=session)
            print(result.final_output)

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Let Ctrl-C stop us at once, even inside input().
try:
    connect()
    asyncio.run(main(sys.argv[1]))
except EOFError:  # Ctrl-D: there is no more input.
    pass
except CourseError as error:  # No model, for example.
    sys.exit(str(error))
"""

# %% [markdown]
# The line to study is `asyncio.run(...)`. `await` needs an **event loop**, the scheduler that runs async functions and
# wakes each one when what it was waiting for arrives. A notebook has one running already, which is why we can write
# `await` in a cell. A script has none, so it puts its work in an `async def` and calls `asyncio.run` to start a loop.
# Do that once, around the whole conversation. Each call of `asyncio.run` starts a new loop, and a network connection
# opened in one loop cannot be used in the next.
#
# Let us try a true restart. This helper saves the program, starts it in a separate Python process, types one line into
# it, and returns what it printed, without the `You:` labels.

# %%
import subprocess
import sys


def run_program(database, line):
    script = database.with_name("terminal_chat.py")
    script.write_text(program, encoding="utf-8")
    command = [sys.executable, "-X", "utf8", script, database]
    done = subprocess.run(command, input=line, capture_output=True, encoding="utf-8")
    return done.stderr if done.returncode else done.stdout.replace("You: ", "").strip()


# %% [markdown]
# We run it twice, which takes a few seconds. The first process has ended before the second begins, and they share
# nothing but the file.

# %% tags=["needs-process"]
on_disk = new_database()
printed = [run_program(on_disk, "Hi, my name is Ada."), run_program(on_disk, "What is my name?")]
printed

# %% tags=["claim"]
assert printed == [text_of(stored[1]), with_session.final_output]

# %% [markdown]
# To talk to it yourself, run these two lines in a new cell. They save the program beside this notebook and print the
# command that starts it with the course's Python. Open a terminal with **File ▸ New ▸ Terminal** and paste the command
# there. If your terminal is PowerShell, as on Windows, put `&` and a space before it. Your own words need a live model,
# as lesson 00 explains. (The course's web site has no terminal, so skip this step if you are working there.)
#
# ```python
# Path("terminal_chat.py").write_text(program, encoding="utf-8")
# print(f'"{sys.executable}" "{Path("terminal_chat.py").resolve()}" chats.db')
# ```
#
# In a notebook, `input()` would block every other cell while it waited, so we use a chat window instead. This one talks
# to our `send` function, and so to a file. Its memory is that file, which **New conversation** does not empty: run the
# cell again to start with a new file.

# %%
from functools import partial

reply = partial(send, new_database(), "me")  # send, with its first two arguments filled in.
chat(reply, suggestions=["Hi, my name is Ada.", "I am going to Lisbon in May.", "Where am I going?"])

# %% [markdown]
# ## Optional: store everything, send less
#
# A session grows without limit, and a context window does not. You do not have to delete anything to stay inside the
# window. A `RunConfig` holds options for one run, and its `session_input_callback` is a function that receives the
# stored history and the new items, and returns what to send. Ours sends only the latest turn of the history, followed
# by the new message.

# %%
from agents import RunConfig

brief = RunConfig(session_input_callback=lambda history, new: last_turns(history, 1) + new)

long_chat = SQLiteSession("long")
await long_chat.add_items(stored)
await Runner.run(assistant, "I am going to Lisbon in May.", session=long_chat, run_config=brief)
xray()

# %% [markdown]
# Ada's greeting is missing from the request. Yet the session still has it, along with the turn that we have just added:
# three turns in all. What you store and what you send are separate decisions.

# %%
len(split_turns(await long_chat.get_items()))

# %% tags=["claim"]
from course_lib.testing import exchanges

assert len(split_turns(await long_chat.get_items())) == 3
assert [message["role"] for message in exchanges()[-1].request["messages"]] == ["system", "user", "assistant", "user"]

# %% [markdown]
# ## Optional: letting the provider keep the history
#
# Everything so far has gone over **Chat Completions**, the request format that nearly every provider and local server
# understands, in which the client (your program) sends the history. OpenAI also has a newer format, the
# **Responses API**, in which its servers can keep the history for you. Each response has an id, and you send only the
# new message and the id of the response that it follows. If your provider offers that API, `setup(api="responses")`
# switches to it, and X-ray shows those requests too. The built-in model keeps no history, so this example is for
# reading, not for running:
#
# ```python
# first = await Runner.run(assistant, "Hi, my name is Ada.")
# second = await Runner.run(
#     assistant, "What is my name?", previous_response_id=first.last_response_id
# )
# ```
#
# The model has no more memory than before. The provider looks up the history and gives it to the model, which reads it
# all again.
#
# | | A list or a session | `previous_response_id` |
# |---|---|---|
# | Who keeps the history | You | The provider, for as long as its policy says |
# | What you send | All of it | The new message and an id |
# | What the model reads, and you pay for | All of it | All of it |
# | Changing the past | Any edit that you like | Branch from an earlier response |
# | Moving to another provider | Take the history with you | The ids mean nothing there |
#
# Choose one or the other: the SDK refuses a run that has both a session and a `previous_response_id`. If you pass the
# id alone over Chat Completions, the SDK logs a warning and ignores it, so the model simply forgets. This course keeps
# the history on the client, where it works with every model and you can see it.
#
# ## Without `setup()`
#
# The agents, runners and sessions in these lessons are plain SDK code, and you can copy them into a project of your
# own. Leave out `setup()` or `connect()`, put an `OPENAI_API_KEY` in the environment, and they still run. But three
# things change, and you should know them beforehand.
#
# - Requests go to OpenAI's default model, and are charged to that key. There are no recordings and no X-ray.
# - They use OpenAI's newer format, the Responses API, instead of Chat Completions. Lists and sessions work on both, and
#   `set_default_openai_api("chat_completions")` switches back.
# - The SDK uploads a **trace** of each run to OpenAI: a log of its steps, which by default includes what was said. It
#   does so even if another provider's model is answering. `set_tracing_disabled(True)` stops that.
#
# Both functions are imported from `agents`.
#
# ## When it goes wrong
#
# **You copy `asyncio.run` from a script into a cell.** It tries to start an event loop where one is already running.
# (`closing` only throws away the call that never starts, as `close()` did in lesson 00.)

# %%
import asyncio

with closing(Runner.run(assistant, "Hello.")) as unstarted:
    try:
        asyncio.run(unstarted)
    except RuntimeError as error:
        print(error)

# %% [markdown]
# `Runner.run_sync`, which you will meet in the SDK's own examples, fails in a notebook for the same reason. In a cell,
# write `await`. In a script, write `asyncio.run`, once.
#
# **A run fails, and its question stays behind.** Look back at the diagram: the user's message is stored before the
# model answers. Here we send the same message twice, as any user would after an error. Both outcomes are scripted:
# first a network failure, then a reply.

# %%
unlucky = SQLiteSession("unlucky")
with scripted(ConnectionError("The network is down."), "Hello, Ada."):
    for _ in range(2):
        try:
            await Runner.run(assistant, "Hi, my name is Ada.", session=unlucky)
        except ConnectionError as error:
            print(error)

transcript(await unlucky.get_items())

# %% tags=["claim"]
assert [item["role"] for item in await unlucky.get_items()] == ["user", "user", "assistant"]

# %% [markdown]
# Ada now seems to have said it twice. That is harmless in a greeting, but not in "Send Ben ten pounds". Before you
# retry, remove what the failed run left behind; your `undo_turn` does just that.
#
# **Everything is said twice, although nothing failed.** You are probably passing `to_input_list()` as well as
# `session=`. The runner treats your list as new, and adds it to the history that it already has. With a session, pass
# only the new message.
#
# ### Challenge (optional): the "try again" button
#
# Chat applications have a button that asks for a different reply. Write `try_again(agent, session)`, which makes the
# agent answer the newest user message again, and returns the reply as a string.
#
# - The model sees the earlier turns and that message, once, and nothing of the old answer. The message may hold a
#   picture as well as words, so send the whole item. It may also have no answer yet.
# - Afterwards the session holds the earlier turns, and then the new turn in place of the old one.
# - If the run fails, at whatever point, let its exception reach the caller. The session must then hold exactly what it
#   held before, old answer included: nobody should lose a reply by asking for a better one.
# - On an empty session, raise `ValueError`.


# %% exercise="try_again"
async def try_again(agent, session):
    # BEGIN SOLUTION
    turns = split_turns(await session.get_items())
    if not turns:
        raise ValueError("There is no message to answer again.")
    earlier = [item for turn in turns[:-1] for item in turn]
    # Run without the session, and touch it only when there is something to save.
    result = await Runner.run(agent, earlier + [turns[-1][0]])
    for _ in turns[-1]:
        await session.pop_item()
    await session.add_items(result.to_input_list()[len(earlier) :])
    return result.final_output
    # END SOLUTION


# %% [markdown]
# ## Recap
#
# - A **session** loads the history before a run and stores what is new. The requests are those that you made by hand.
# - `SQLiteSession(id)` lasts as long as the object, `SQLiteSession(id, path)` survives a restart, and
#   `SQLAlchemySession` reaches a database server.
# - The **session id** is all that keeps conversations apart, so choose it with care.
# - Four methods let you read and rewrite the past. Work in whole turns, and after an edit drop what followed.
# - A script starts its **event loop** with `asyncio.run`; a notebook already has one.
#
# So far, each message has led to one call to the model. Next we let ordinary Python decide how many calls to make, and
# in what order: [04 · An agent is a function](04_functions.ipynb).
