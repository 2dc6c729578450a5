# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["07"]
#     demonstrate:
#       - "With a live model, ask for the same story with Runner.run and then in the chat, and let the class feel the wait."
#       - "Run the first service, and ask who sees the privacy problem before you show Ada's reply."
#       - "Run python3 start.py serve weather, give a name, stop it with Ctrl-C, start it again and reload the page."
#     misconceptions:
#       - "Streaming makes the model faster. The last word arrives no sooner; only the first one does."
#       - "Text on the screen has been saved. It is a draft until the turn event arrives."
#       - "A lock in my program keeps turns apart. Each worker has its own; only the database sees them all."
#       - "The browser can call the model directly. Then every visitor has your key, and writes their own history."
#     discussion:
#       - "An output guardrail judges a reply once it is complete. What does that mean for a reply that was streamed?"
#       - "A turn that fails is thrown away, but its tools have run. Which of your tools would make that unacceptable?"
#       - "Who may read stored conversations, and when should they be deleted?"
# ---

# %% [markdown]
# # 14 · Deploy
#
# *What does it take for other people to use your agent, several at once, while you are asleep?*
#
# **You will learn to**
#
# - show a reply while it is still being written;
# - put a team behind a web address, with a separate conversation for each visitor;
# - keep conversations safe through restarts, failures and messages that arrive together;
# - serve an agent of your own to people who sign in;
# - choose between a script, a service of your own and a hosted platform.
#
# About 45 minutes. The section on running the service from a terminal is optional, and takes ten more. The challenge
# is optional too.

# %%
from agents import Agent, Runner

from course_lib import chat, check, hint, progress, recorded, scripted, setup, solution, xray

setup()

# %% [markdown]
# ## The silence
#
# So far your agents have had one user, who is patient, sends one message at a time and knows how to restart the kernel.
# You cannot expect any of that from other people. Start with patience, and ask for something longer than a sentence.
# Inside `with recorded():` the built-in model's recordings answer, whichever model you have connected.

# %%
guide = Agent(name="Guide", instructions="You are a helpful assistant. Reply in three short sentences.")
QUESTION = "Why does it rain?"

with recorded():
    whole = await Runner.run(guide, QUESTION)
whole.final_output

# %% [markdown]
# That appeared at once, because it is a recording. A live model takes seconds, and for all that time a user would see
# nothing, and wonder whether to press Send again. That wait is called **latency**, and much of it is unnecessary. A
# model writes one token after another, so the first words exist long before `Runner.run` returns the whole reply.
# Passing them on as they are written is called **streaming**.
#
# ## Streaming by hand
#
# `Runner.run_streamed` takes the same arguments as `Runner.run`, but you do not `await` it. It returns at once, while
# the run continues, and its `stream_events()` tells you about each **event**, each small thing that happens. You read
# them with `async for`, a loop that may have to wait for its next value. Let us collect them all, and count the kinds.

# %%
from collections import Counter

from course_lib.show import bar_chart

with recorded():
    streamed = Runner.run_streamed(guide, QUESTION)
    events = [event async for event in streamed.stream_events()]

kinds = Counter(event.data.type if event.type == "raw_response_event" else event.type for event in events)
bar_chart(dict(kinds), title="The events of one reply")

# %% tags=["claim"]
assert kinds.most_common(1)[0][0] == "response.output_text.delta"

# %% [markdown]
# Those that begin with `response.` are **raw** events, which follow the model as it writes. Most mark the start or the
# end of something. The two other kinds come from the SDK, which announces the active agent and each finished item. The
# long bar is the one that we want: a **delta** is the next small piece of the text.


# %%
def is_delta(event):
    return event.type == "raw_response_event" and event.data.type == "response.output_text.delta"


pieces = [event.data.delta for event in events if is_delta(event)]
pieces[:8]

# %% [markdown]
# Each piece brings its own space, so join them with nothing in between. (A recording is played a word at a time. A live
# model sends tokens, which can be parts of words.) Once the loop has ended, and not before, the result has its
# `final_output` and `to_input_list()` as usual. Is it the same reply?

# %%
"".join(pieces) == streamed.final_output == whole.final_output

# %% tags=["claim"]
assert "".join(pieces) == streamed.final_output == whole.final_output

# %% [markdown]
# It is the same. The request says `"stream": true`, and the model does the same work for the same price. Its last word
# comes no sooner. But the first word does, and that is the one a person is waiting for. The wait for it is called the
# **time to first token**.
#
# ### Exercise 1: say what is happening
#
# While an agent uses a tool there is no text to show, and the silence is back. For such moments the stream has a second
# kind of event, whose `type` is `"run_item_stream_event"`. One arrives for each finished item of the run. Its `name` is
# `"tool_called"` when the model asks for a tool, and then `event.item.raw_item.name` is the name of that tool.
#
# `narrate` passes each piece of text to the function `show`. Change it so that it also calls `show("[get_weather]")`,
# with the tool's own name in the brackets, whenever a tool is called.


# %% exercise="narrate_tools"
async def narrate(agent, text, show):
    result = Runner.run_streamed(agent, text)
    async for event in result.stream_events():
        if is_delta(event):
            show(event.data.delta)
        # BEGIN SOLUTION
        elif event.type == "run_item_stream_event" and event.name == "tool_called":
            show(f"[{event.item.raw_item.name}]")
        # STARTER
        # # your code here
        # END SOLUTION
    return result.final_output


# %% [markdown]
# ## Streaming a conversation
#
# The conversations that we have used since lesson 07 have this loop inside them. Give `send` a function as `on_text`,
# and it is called with every piece. The chat window's function adds each piece to the last bubble. Recorded replies are
# too quick to watch, so if you have a live model, ask something of your own and see the bubble grow.

# %%
import course_lib.apps.weather as weather

VISIT = ["Hello, my name is Frank", "Is your information accurate?", "What is the weather in London?", "Goodbye!"]

chat(weather.conversation(), suggestions=VISIT)

# %% [markdown]
# Streaming has a price: you cannot take back a word that you have shown. An output guardrail judges a reply when it is
# complete, and by then the user has read it. So if its agents have an output guardrail, a conversation shows no text
# until the guardrail has accepted it.
#
# ## A first service
#
# Your users do not have this notebook, and they must not have your key. So the agent runs in a **service**, a program
# that stays running on a computer of yours and answers web requests. You have spent the course sending requests to
# somebody else's service; now you will be the one who answers.
#
# With the FastAPI library, a service is a few functions. A decorator ties each to a **route**, or **endpoint**: a
# method, such as `POST` for sending or `GET` for reading, and a path. A dataclass describes the JSON that must come in,
# and whatever the function returns goes back as JSON. Here is the obvious way to serve the weather team. It has a
# serious fault.

# %%
from dataclasses import dataclass

from fastapi import FastAPI, HTTPException


@dataclass
class Message:
    text: str


def first_app():
    app, conversation = FastAPI(), weather.conversation()

    @app.post("/messages")
    async def send(message: Message):
        return (await conversation.send(message.text)).to_json()

    return app


# %% [markdown]
# We can try it without opening a network port. `ASGITransport` makes a web client that hands its requests straight to
# the app, inside this notebook. (ASGI is the standard by which Python web servers talk to apps.) The app cannot tell
# the difference, so this is also the way to test an app.

# %%
import httpx2


def visitor(app):
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")


# %% [markdown]
# Frank introduces himself. Then Ada, a stranger on another computer, asks her first question. Read what she gets back.

# %%
app = first_app()
frank, ada = visitor(app), visitor(app)

with recorded():
    await frank.post("/messages", json={"text": "Hello, my name is Frank"})
    for_ada = await ada.post("/messages", json={"text": "Is your information accurate?"})
for_ada.json()

# %% tags=["claim"]
assert for_ada.json()["variables"] == {"username": "Frank"}

# %% [markdown]
# The service thinks that Ada is Frank. There is one conversation in the whole service, so everything that he said was
# sent to the model along with her question. With one person testing, this bug never appears.
#
# Like a request to a model, a web request carries no memory of the one before it. The fix is the one from lesson 03:
# give each conversation an **id**, and have the visitor send it with every message. The id is then the key to all that
# was said, so it must be as hard to guess as a password.
#
# ### Exercise 2: whose conversation is it?
#
# `make_app(store)` gives each visitor an id, and keeps the conversations in a store from lesson 07.
# `weather.conversation(store, id)` opens the one with that id, and FastAPI passes the `{id}` part of the path to the
# argument `id`. The app has two faults.
#
# 1. Its ids are 1, 2, 3, so anyone can join the previous visitor's conversation. Make them random, with at least 16
#    characters. Python's `secrets.token_hex(16)` is made for this.
# 2. A message to an id that was never issued silently starts a conversation. Refuse it, before the model is asked, with
#    `raise HTTPException(404, "a reason")`; 404 is the web's number for "not found". For such an id,
#    `await store.load(id)` gives `None`.

# %% exercise="private_conversations"
import secrets


def make_app(store):
    app = FastAPI()
    # BEGIN SOLUTION

    @app.post("/conversations")
    async def start():
        id = secrets.token_hex(16)
        await weather.conversation(store, id).reset()  # Saves an empty conversation.
        return {"id": id}

    @app.post("/conversations/{id}/messages")
    async def send(id: str, message: Message):
        if await store.load(id) is None:
            raise HTTPException(404, "There is no conversation with this id.")
        return (await weather.conversation(store, id).send(message.text)).to_json()

    # STARTER
    # numbers = iter(range(1, 1_000_000))
    #
    # @app.post("/conversations")
    # async def start():
    #     id = str(next(numbers))
    #     await weather.conversation(store, id).reset()  # Saves an empty conversation.
    #     return {"id": id}
    #
    # @app.post("/conversations/{id}/messages")
    # async def send(id: str, message: Message):
    #     return (await weather.conversation(store, id).send(message.text)).to_json()
    #
    # END SOLUTION
    return app


# %% [markdown]
# ## The finished service
#
# Those two routes are the core of `course_lib/apps/service`. Its `create_app` takes a function that opens a
# conversation, and a store. (`explain` tells it what the course's own connection errors mean.)
#
# One running copy of a service is called a **worker** (no relation to the worker agents of lesson 10). A busy site has
# several, and any of them may get the next request. Each call of `worker` below builds a new one, which shares nothing
# with the others but an SQLite file.

# %%
from tempfile import TemporaryDirectory

from course_lib.apps.service import create_app
from course_lib.asgi import explain
from course_lib.patterns import MemoryStore, SqlStore

scratch = TemporaryDirectory(ignore_cleanup_errors=True)  # Deleted when the kernel stops.


def worker(store=None):
    store = store or SqlStore(f"sqlite+aiosqlite:///{scratch.name}/conversations.db")
    return visitor(create_app(weather.conversation, store, explain=explain))


# %% [markdown]
# Two small helpers will save some typing. `start` begins a conversation and returns its path, which holds the id, and
# `say` sends it a message.


# %%
async def start(web):
    response = await web.post("/conversations")
    return f"/conversations/{response.json()['id']}"


async def say(web, path, text):
    return await web.post(f"{path}/messages", json={"text": text})


# %% [markdown]
# Now for a hard test. Every one of Frank's messages goes to a brand-new worker, as though the service had been
# restarted after each message. Yet another worker reads the conversation back.

# %%
from course_lib.show import table

path = await start(worker())
for text in VISIT[:3]:
    await say(worker(), path, text)

saved = (await worker().get(path)).json()
table(saved["transcript"])

# %% [markdown]
# Nothing was lost, and more than the history was saved. Here are the agent who will get Frank's next message, and the
# variables.

# %%
saved["agent"], saved["variables"]

# %% tags=["claim"]
assert [line["text"] for line in saved["transcript"][::2]] == VISIT[:3]
assert (saved["agent"], saved["variables"]) == ("Weather", {"username": "Frank"})

# %% [markdown]
# This works because a worker is **stateless**: it keeps nothing that matters between requests. For each message it
# loads the conversation's row, runs the turn on that copy, saves the row, and only then answers. If it crashes before
# the save, the history is as it was. If the visitor has been given an answer, the turn is in the database. There is no
# moment at which half a turn is stored.
#
# ## Two messages at once
#
# Frank is impatient, and sends a second message before the first is answered. The two reach different workers, and both
# load the same row. If both continued, both turns' tools would run, and the second save would overwrite a reply that
# Frank had read.
#
# A lock in Python cannot help, since each worker would have its own. The decision must be made by the one thing that
# they share, the database. So each row has a **revision**, a count of its saves, and a worker's save means "store this,
# but only if the revision is still the one that I loaded". This is called **optimistic locking**. Before it asks the
# model anything, a worker uses such a save to write "I am answering" in the row. That note is called a **lease**. The
# save that ends the turn removes it, and if the worker crashes, the lease expires.
#
# ```mermaid
# sequenceDiagram
#     accDescr: Two workers load revision 1 of a row. The first saves its lease as revision 2, and the second one's lease is refused. The first then saves its turn.
#     participant A as Worker A
#     participant D as Database
#     participant B as Worker B
#     D->>A: the row, at revision 1
#     D->>B: the row, at revision 1
#     A->>D: save my lease, if still at 1
#     D-->>A: saved, now at 2
#     B->>D: save my lease, if still at 1
#     D-->>B: refused
#     A->>D: save the turn, if still at 2
# ```
#
# Let us cause this collision on purpose, with scripted replies and a store in memory so that it happens every time.
# `asyncio.gather` sends both messages together. Look at the status of each response: 200 means success, and 409 means a
# conflict.

# %%
import asyncio

shared = MemoryStore()
a, b = worker(shared), worker(shared)
contested = await start(a)

with scripted(then="A scripted reply.") as script:
    both = await asyncio.gather(say(a, contested, "Hello?"), say(b, contested, "Anyone there?"))

table([{"status": each.status_code, "says": each.json().get("reply") or each.json()["detail"]} for each in both])

# %% tags=["claim"]
assert sorted(each.status_code for each in both) == [200, 409]
assert len((await b.get(contested)).json()["transcript"]) == 2 and len(script.requests) == 1

# %% [markdown]
# One was answered. The other was told that the conversation was busy, before its message had reached a model or a tool.
#
# The opposite trouble is one message that comes twice. Frank's connection drops before the answer arrives, so he cannot
# know whether his "Yes" was heard, and his browser sends it again. The text cannot tell us that this is a repeat, since
# he may really say "Yes" twice. So the caller creates a `message_id` for each message, often called an
# **idempotency key**. The service saves the turn under that id, and if the same id comes again, it returns the saved
# turn and runs nothing. Such a request is called **idempotent**: sending it twice has the same effect as sending it
# once. Below, the message `m1` is sent twice, to different workers, and then `m2` once.

# %%
sent = []
with scripted("The first scripted reply.", "The second scripted reply."):
    for web, message_id in [(a, "m1"), (b, "m1"), (b, "m2")]:
        response = await web.post(f"{contested}/messages", json={"text": "Yes", "message_id": message_id})
        sent.append({"message_id": message_id, "says": response.json()["reply"]})
table(sent)

# %% tags=["claim"]
assert [each["says"].split()[1] for each in sent] == ["first", "first", "second"]

# %% [markdown]
# Three requests made two turns. When in doubt, a caller can now simply send again.
#
# ## Streaming over the web
#
# To stream to a browser, the service keeps its response open and writes to it bit by bit, in a plain format called
# **server-sent events** (SSE). It is how the model's pieces reached the SDK, too. Add `/stream` to the route, and look
# at exactly what comes back.

# %%
web = worker()
response = await web.post(f"{await start(web)}/messages/stream", json={"text": VISIT[0]})
blocks = response.text.strip().split("\n\n")
print(*blocks[:2], "...", blocks[-1], sep="\n\n")

# %% tags=["claim"]
assert [block.split("\n")[0] for block in blocks] == ["event: text"] * (len(blocks) - 1) + ["event: turn"]
assert len(blocks) > 3

# %% [markdown]
# Each event is a line with its name, a line with its data, and a blank line. There is a `text` event for every piece,
# and last comes `turn`, with the same object that the plain route returns.
#
# That last event matters. The status is sent before the first word, so if the model fails in the middle of a sentence,
# it is too late to take back the 200. The service then ends with an `error` event instead; and if the connection
# breaks, there is no ending at all. **Streamed text is a draft, and `turn` is the receipt**: the proof that the turn
# was saved.
#
# ### Exercise 3: wait for the receipt
#
# Write the receiving end. `read_reply(lines, show)` is given the lines of a stream, as strings without their line
# breaks. An event is a line `event: NAME` and then a line `data: JSON`. Ignore all other lines: the blank ones, and the
# comments such as `: waiting` that keep a quiet connection open.
#
# | Event | Its data | What to do |
# |---|---|---|
# | `text` | `{"text": "Hel"}` | Call `show` with that text straight away, before reading on. |
# | `turn` | `{"reply": "Hello", ...}` | Return that dictionary. |
# | `error` | `{"status": 502, "detail": "..."}` | Raise `RuntimeError` with the detail as its message. |
#
# If the lines end with neither `turn` nor `error`, raise `RuntimeError` with a message of your own.

# %% exercise="read_the_stream"
import json


def read_reply(lines, show):
    # BEGIN SOLUTION
    name = None
    for line in lines:
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            data = json.loads(line.removeprefix("data: "))
            if name == "text":
                show(data["text"])
            elif name == "turn":
                return data
            elif name == "error":
                raise RuntimeError(data["detail"])
    raise RuntimeError("The connection broke. Read the conversation to see whether the turn was kept.")
    # END SOLUTION


# %% [markdown]
# ## An agent of your own
#
# The service knows nothing about weather, so let us give it something new: an agent that books a desk in an office. A
# booking needs a yes, and it needs a name. That name must not come from the chat, where anyone can type "I am Frank".
# So the tool reads it from the run context, and `open_desk` supplies it as `context=`, which is never stored, and is
# sent to neither the model nor the browser.

# %%
from agents import Agent, RunContextWrapper, function_tool

from course_lib.patterns import AgentConversation

bookings = {}


@function_tool(needs_approval=True)
def book_desk(wrapper: RunContextWrapper[str], day: str) -> str:
    """Book the user a desk for one day of the week."""
    bookings[wrapper.context] = day
    return f"You have a desk on {day}."


clerk = Agent(name="Clerk", instructions="You book desks.", tools=[book_desk], tool_use_behavior="stop_on_first_tool")


def open_desk(store, id, user="guest"):
    return AgentConversation(clerk, store=store, id=id, context=user)


# %% [markdown]
# And who is the `user`? Finding that out is called **authentication**. FastAPI answers such questions with a
# **dependency**, a function that it calls before a route, filling its arguments from the request. Ours looks up a
# cookie in a table of two users. A real one would ask your site's sign-in system, and if you have a FastAPI site, you
# have that function already.

# %%
from fastapi import Cookie


def current_user(session: str = Cookie("")):
    return {"franks-secret": "Frank", "adas-secret": "Ada"}.get(session)  # None refuses the request.


office = create_app(open_desk, MemoryStore(), user=current_user)
as_frank, as_ada, as_nobody = visitor(office), visitor(office), visitor(office)
as_frank.cookies["session"], as_ada.cookies["session"] = "franks-secret", "adas-secret"

# %% [markdown]
# Frank asks for a desk, and a scripted model calls the tool, so his turn comes back with a card. Now suppose that his
# conversation's address leaks, and two others try to confirm the card before he does. Watch each status.

# %%
from course_lib.testing import call

his = await start(as_frank)
with scripted(call("book_desk", day="Friday")):
    card = (await say(as_frank, his, "A desk on Friday, please")).json()["pending"]

tries = []
for name, browser in {"nobody": as_nobody, "Ada": as_ada, "Frank": as_frank}.items():
    answer = await browser.post(f"{his}/decisions", json={"pending_id": card["id"], "approve": True})
    says = answer.json().get("reply") or answer.json()["detail"]
    tries.append({"who": name, "status": answer.status_code, "says": says})
table(tries)

# %% tags=["claim"]
assert [each["status"] for each in tries] == [401, 404, 200] and bookings == {"Frank": "Friday"}

# %% [markdown]
# 401 means "say who you are". Ada has signed in, and gets 404, just as for an id that was never issued: she cannot even
# learn that the conversation exists. Only Frank can read it, answer its card, find it again with `GET /conversations`,
# or remove it with a `DELETE` to its path.
#
# ## Run it for real (optional)
#
# Open a terminal in the folder that holds `start.py`, and run this. On Windows, write `py` for `python3`.
#
# ```sh
# python3 start.py serve weather
# ```
#
# At `http://127.0.0.1:8000/` you will find a chat page, which reads events as `read_reply` does. Its suggested messages
# are Frank's, so they work with no model. Send one, stop the service with Ctrl-C, start it again and reload the page:
# the conversation is still there. At `/docs`, FastAPI describes every route in the standard **OpenAPI** format.
#
# Now serve your own. Save the cell that defines `open_desk` as `desk.py`, beside `start.py`. Then name the file and the
# function. (If an agent needs no context, you can name the variable that holds it in place of a function.)
#
# ```sh
# python3 start.py serve desk:open_desk --xray
# ```
#
# This one needs a live model. Ask for a desk, and the page shows the card, with an X-ray of each turn beside it.
#
# That address, `127.0.0.1`, can be reached only from your own computer. Whoever can reach the service can spend your
# model's time and your money, so it will not listen anywhere else until it has a way to refuse strangers: a dependency,
# named with `--user`, or one **token**, a password that all callers must send. `docs/service.md` shows both, and how to
# add workers and move the rows to PostgreSQL. The service limits how fast each person may send. Before you let in the
# public you also need HTTPS, a limit on spending at your provider, and a rule for deleting old conversations.
#
# ## Three ways to ship
#
# A service is not always the answer. Choose by who the users are, and by how much you want to maintain.
#
# | | A script | A service of your own | A hosted agent platform |
# |---|---|---|---|
# | Example | `start.py chat weather`, or a nightly job | `start.py serve desk:open_desk` | Google's CX Agent Studio |
# | Users | You, or colleagues who have Python | Anyone with a browser | Anyone on the channels that it offers |
# | The key is held by | Each user | Your server | The platform |
# | Conversations live | On each user's computer | In your database | With the vendor |
# | You maintain | The code | The code, servers, sign-in and backups | Instructions, tools and settings |
# | Moving elsewhere | Copy the files | Copy the files and the database | Rebuild the agent |
#
# Start with a script if that is enough. Build a service when users must not hold the key, or when the agent is part of
# a product that you already run. Choose a platform when it offers what you need and nobody wants to fix a server at
# night.
#
# ### Challenge (optional): the sending end
#
# In exercise 3 you read a stream. Now write one. `stream_turn(conversation, text)` is an **async generator**: an
# `async def` that gives out values with `yield`, for an `async for` to read. It calls `conversation.send` once, and
# yields each event as one string, such as `'event: text\ndata: {"text": "Hel"}\n\n'`.
#
# - Yield a `text` event for each piece that `on_text` is given, while the turn is still running. A piece may hold
#   quotes or line breaks.
# - When `send` returns, end with a `turn` event, whose data is the turn's `to_json()`.
# - If `send` raises an exception, end with an `error` event, after any pieces that came first. A `ConversationError` is
#   a refusal written for the user: give the `"status"` 409, with its text as the `"detail"`. For any other exception
#   give 502, and a sentence of your own that reveals nothing about the error.
#
# The difficulty is that `on_text` is a plain function, which cannot yield for you, and `await` would make you wait
# until the turn was over. Two parts of `asyncio` will help. `asyncio.create_task(job())` starts an async function and
# lets your code continue. An `asyncio.Queue()` passes values between that function and yours: one side calls
# `put_nowait(value)`, and the other waits for it with `await queue.get()`.

# %% exercise="stream_a_turn"
from course_lib.patterns import ConversationError


async def stream_turn(conversation, text):
    # BEGIN SOLUTION
    queue = asyncio.Queue()

    async def job():
        try:
            turn = await conversation.send(text, on_text=lambda piece: queue.put_nowait(("text", {"text": piece})))
            queue.put_nowait(("turn", turn.to_json()))
        except ConversationError as refusal:
            queue.put_nowait(("error", {"status": 409, "detail": str(refusal)}))
        except Exception:  # A real service would also write the error in its log.
            queue.put_nowait(("error", {"status": 502, "detail": "Something went wrong on our side."}))

    running = asyncio.create_task(job())
    name = "text"
    while name == "text":
        name, data = await queue.get()
        yield f"event: {name}\ndata: {json.dumps(data)}\n\n"
    await running
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **The request is at fault.** A status in the 400s says that the caller must change something, and the `detail` says
# what. You have seen 401, 404 and 409. An empty message gets 422, and one as long as a book gets 413, before any model
# is asked.
#
# **The model is at fault.** A status in the 500s says that the trouble is on our side, and the same request may work
# later. In this cell a scripted model changes Frank's name, and then calls a tool that does not exist. A service keeps
# a **log**, its notes for whoever runs it, and the `logging` line lets us read that here.

# %%
import logging
import sys

logging.getLogger("course_lib").handlers = [logging.StreamHandler(sys.stdout)]

with scripted(call("transfer_to_root"), call("update_username", username="Francis"), call("launch_balloon")):
    failed = await say(web, path, "Call me Francis")
failed.status_code, failed.json()

# %% [markdown]
# The log names the error, and the visitor gets a sentence written in advance. Never send a visitor an exception's own
# text: it can hold a key, a password or the address of your database. And is the conversation really just as it was?

# %%
(await web.get(path)).json() == saved

# %% tags=["claim"]
assert failed.status_code == 502 and (await web.get(path)).json() == saved

# %% [markdown]
# **The reply comes all at once.** If it streams on your computer but not on your server, turn off buffering in the
# proxy between them. An after-model callback has the same effect, since it must see the whole reply first.
#
# **A streamed run has no output.** `run_streamed` only starts the run. Read `stream_events()` to its end before you
# look at the result, and put your `try` around that loop, since that is where errors are raised.
#
# ## Recap
#
# - **Streaming** shows the same reply sooner. Read the **deltas** from `run_streamed`, or pass `on_text`.
# - A **service** keeps your key and the history on your side. Each conversation has an id that cannot be guessed.
# - A **dependency** says who the user is. The conversation is then theirs alone, and tools learn the name from the
#   context.
# - **Workers** are **stateless**. They load, run, save and only then answer, so a restart or a failure leaves no half
#   turn.
# - A **lease**, guarded by the row's **revision**, keeps two messages apart. A `message_id` makes a request
#   **idempotent**, so that no message is answered twice.
# - In **server-sent events**, the text is a draft until the `turn` event arrives.
#
# You have now built every part of an agent product, with guidance at every step. In the next lesson you get only a
# description of what is wanted: [15 · Capstone](15_capstone.ipynb).
