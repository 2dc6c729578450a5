# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["13", "14"]
#     demonstrate:
#       - "Put the two tables of messages side by side, and ask who chose the tool in each."
#       - "Before you run the lost reply, ask how many bicycles will be reserved."
#       - "Change a tool's description on the server, and find the new words in the hotel's X-ray."
#     misconceptions:
#       - "A model speaks MCP or A2A. It sees an ordinary tool; your program speaks the protocol."
#       - "A time-out means that nothing happened. It means that you do not know."
#       - "A message id prevents duplicates. It does so only if the server remembers it."
#       - "A server that has a key can be trusted. A key says who is calling, not that the replies are true."
#     discussion:
#       - "Which of your services would you offer as tools, and which as an agent?"
#       - "When a remote agent gives your user a wrong price, who is responsible?"
#       - "What should your user see when you cannot tell whether an order was placed?"
# ---

# %% [markdown]
# # 22 · Agents over the network
#
# *How can your agent use the tools, or the agent, of another company?*
#
# **You will learn to**
#
# - write an MCP server, and use its tools over HTTP;
# - publish an agent over A2A, and call it from another agent;
# - read the messages of both protocols, and choose between them;
# - handle time-outs and lost replies, and decide what to trust.
#
# About 45 minutes, without the challenge. The servers run on your own computer. A browser cannot run one, so there
# those cells show their recorded output. Every exercise works in both places.

# %%
from agents import Agent, Runner, function_tool

from course_lib import check, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.show import table
from course_lib.testing import call, capture

setup()

# %% [markdown]
# ## Somebody else's bicycles
#
# A hotel has an assistant for its guests. They often ask about Spoke, the bicycle shop across the road.

# %%
QUESTION = "How many bicycles are free at Spoke on Saturday?"
hotel = Agent(name="Hotel", instructions="You help a hotel's guests. Reply briefly.")

with recorded():
    guess = await Runner.run(hotel, QUESTION)
guess.final_output

# %% tags=["claim"]
assert "don't have real-time data" in guess.final_output

# %% [markdown]
# It cannot know. The answer is in the shop's database, and changes by the hour.
#
# So far we would have given the agent a Python function. But the shop's code belongs to another company, runs on its
# computers, and may not be written in Python. The two sides need a **protocol**: an agreement on which messages to
# send. Two are widely used, and they divide the work differently.
#
# ```mermaid
# flowchart LR
#     accDescr: Over MCP, the hotel's agent calls the shop's tools. Over A2A, it sends a message to the shop's agent, which calls those tools itself.
#     H["the hotel's agent"] -- "MCP: call this tool" --> T["the shop's tools"]
#     H -- "A2A: here is a message" --> S["the shop's agent"] --> T
# ```
#
# Here is the shop's side: its stock, and three ordinary functions.

# %%
import math

STOCK = {"Monday": 14, "Tuesday": 12, "Wednesday": 9, "Thursday": 11, "Friday": 6, "Saturday": 4, "Sunday": 8}


def shop_functions(reserved):
    def free_bicycles(day: str) -> str:
        """Count the bicycles that are free on a day of the week."""
        if day not in STOCK:
            return "Give a day of the week, such as Monday."
        return f"{STOCK[day] - reserved.count(day)} bicycles are free on {day}."

    def rental_price(minutes: int) -> str:
        """Give the price of renting a bicycle for a number of minutes."""
        return f"The price is {7 + 4 * max(math.ceil(minutes / 60) - 1, 0)} euros."

    def reserve_bicycle(day: str) -> str:
        """Reserve one bicycle for a day of the week."""
        if reserved.count(day) >= STOCK.get(day, 0):
            return "No bicycle is free on that day."
        reserved.append(day)
        return f"One bicycle is reserved for {day}."

    return [free_bicycles, rental_price, reserve_bicycle]


# %% [markdown]
# ## An MCP server
#
# The **Model Context Protocol**, MCP, is a standard way to offer tools to any agent program. In lesson 13's optional
# section, the server was a second program on the same computer. This one will be on a network. MCP's
# official library is called `mcp`. `server.tool()` is a decorator that works much like `function_tool`: it reads a
# function's name, docstring and type hints. Our functions exist already, so we give them to `server.add_tool`, which
# does the same. Then we ask for a web application, like the one in lesson 14. This way of carrying MCP is called
# **Streamable HTTP**.

# %% tags=["needs-socket"]
from mcp.server import MCPServer


def mcp_app(functions):
    server = MCPServer("spoke", log_level="CRITICAL")  # A real server would log more than this.
    for function in functions:
        server.add_tool(function)
    return server.streamable_http_app(json_response=True, stateless_http=True)


# %% [markdown]
# Anyone who can reach a server can call its tools, and one of ours reserves bicycles. So before we start it, we put a
# lock in front. A caller must send a secret key in the `Authorization` header, where it is called a **bearer token**.
# (A public server would use HTTPS, and give each caller a token of their own, usually through OAuth.)

# %% tags=["needs-socket"]
import secrets

from starlette.responses import Response

KEY = {"Authorization": f"Bearer {secrets.token_urlsafe()}"}


def locked(app):
    async def check_key(scope, receive, send):  # A web application is a function. `scope` describes the request.
        given = dict(scope.get("headers", [])).get(b"authorization", b"")
        is_start_or_stop = scope["type"] == "lifespan"  # That comes from our own server, and never from a caller.
        is_allowed = is_start_or_stop or secrets.compare_digest(given, KEY["Authorization"].encode())
        await (app if is_allowed else Response(status_code=401))(scope, receive, send)

    return check_key


# %% [markdown]
# `serving` runs an application for the length of an `async with` block, on a free port that only your own computer can
# reach. Its argument is a function that makes the application, because some applications need to know their address.

# %% tags=["needs-socket"]
import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn


@asynccontextmanager
async def serving(make_app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(locked(make_app(address)), log_config=None))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield address
        finally:
            server.should_exit = True
            await running


# %% [markdown]
# Let us call a tool by hand, first without the key and then with it. A message names a `method` and gives its `params`,
# and the reply has the same `id` and a `result`. That small convention is **JSON-RPC**.

# %% tags=["needs-socket"]
import httpx2

params = {"name": "free_bicycles", "arguments": {"day": "Saturday"}}
message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

async with serving(lambda _: mcp_app(shop_functions([]))) as address, httpx2.AsyncClient(trust_env=False) as http:
    refused = await http.post(f"{address}/mcp", json=message)
    answered = await http.post(f"{address}/mcp", json=message, headers=KEY)
refused.status_code, answered.json()

# %% tags=["claim"]
assert refused.status_code == 401 and "4 bicycles" in answered.text

# %% [markdown]
# The first request was refused with status 401, and the second got the answer. No model took part.
#
# ### Exercise 1: a server of your own
#
# Spoke also repairs bicycles. `repairs` is a dictionary such as `{17: {"state": "ready", "phone": "555 0142"}}`. Finish
# `add_repair_tools(server, repairs)`, so that it adds two tools to an MCP server, with `@server.tool()`. Give each a
# docstring, and a type hint for its argument.
#
# - `repair_state(ticket)` takes a whole number, and returns that repair's state.
# - `cancel_repair(ticket)` changes the state to `"cancelled"` and returns that word, but only if the state is
#   `"waiting"`. Otherwise it changes nothing, and returns `"too late"`.
# - For a ticket that does not exist, both return `"no such ticket"`.
#
# Whatever a tool returns leaves the shop, so return nothing else. (The check gives you a stand-in for the server,
# which has `tool` and `add_tool`. The same code works on a real `MCPServer`.)


# %% exercise="repair_server"
def add_repair_tools(server, repairs):
    # BEGIN SOLUTION
    @server.tool()
    def repair_state(ticket: int) -> str:
        """Say how far a repair has got."""
        return repairs[ticket]["state"] if ticket in repairs else "no such ticket"

    @server.tool()
    def cancel_repair(ticket: int) -> str:
        """Cancel a repair that has not begun."""
        if ticket not in repairs:
            return "no such ticket"
        if repairs[ticket]["state"] != "waiting":
            return "too late"
        repairs[ticket]["state"] = "cancelled"
        return "cancelled"

    # STARTER
    # @server.tool()
    # def repair_state(ticket: int) -> str:
    #     """Say how far a repair has got."""
    #     return str(repairs[ticket])
    # END SOLUTION


# %% [markdown]
# ## The hotel connects
#
# The Agents SDK's client for this is `MCPServerStreamableHttp`. We want to see its messages, so we give it an HTTP
# client that keeps each response in a list. And the instructions say when to use each tool, since without that the
# built-in model often answers from memory.

# %% tags=["needs-socket"]
from agents.mcp import MCPServerStreamableHttp

WHICH_TOOL = (
    "Call free_bicycles to say how many bicycles there are. Call rental_price to give a price. "
    "Call reserve_bicycle to make a reservation. Reply briefly."
)


def http_client(wire, **options):
    async def keep(response):
        await response.aread()
        wire.append(response)

    return httpx2.AsyncClient(**(options | {"headers": KEY}), trust_env=False, event_hooks={"response": [keep]})


@asynccontextmanager
async def over_mcp(functions, wire, **options):
    async with serving(lambda _: mcp_app(functions)) as address:
        params = {"url": f"{address}/mcp", "httpx_client_factory": lambda **given: http_client(wire, **given)}
        async with MCPServerStreamableHttp(params, name="Spoke", cache_tools_list=True, **options) as shop:
            yield hotel.clone(instructions=f"You help a hotel's guests. {WHICH_TOOL}", mcp_servers=[shop])


# %% tags=["needs-socket"]
mcp_wire = []
async with over_mcp(shop_functions([]), mcp_wire) as connected:
    by_mcp = await Runner.run(connected, QUESTION)
by_mcp.final_output

# %% [markdown]
# Now the answer comes from the shop. Here is what crossed the network, without the ids and the `_meta` field.

# %% tags=["needs-socket"]
import json

NOT_SHOWN = {"_meta", "messageId", "contextId"}


def messages(wire):
    def read(text):
        return json.loads(text, object_hook=lambda it: {key: it[key] for key in sorted(it.keys() - NOT_SHOWN)})

    pairs = [(read(response.request.content), read(response.text)) for response in wire]
    return table(
        {"method": sent["method"], "params": json.dumps(sent["params"]), "result": json.dumps(got["result"])}
        for sent, got in pairs
    )


messages(mcp_wire)

# %% tags=["claim"]
assert "4" in by_mcp.final_output
assert [json.loads(each.request.content)["method"] for each in mcp_wire] == [
    "server/discover",
    "tools/list",
    "tools/call",
]

# %% [markdown]
# The client asked what kind of server this is, and then for its tools. The hotel's model chose one, and the client
# sent the same `tools/call` that we wrote by hand. The shop learnt that somebody is interested in Saturday. It never
# saw the guest's message.
#
# Look again at the result of `tools/list`. Those descriptions go into the hotel's requests, so **the shop writes a
# part of the hotel's prompt**. You may have read them on the day when you connected, but the server can change them on
# any later day, or add a tool. A changed description that gives the model orders is called **tool poisoning**.
#
# ### Exercise 2: only the tools that you have read
#
# The client takes `tool_filter=`, a function of `(context, tool)` that says whether the agent may have that tool.
# `tool` has a `name`, a `description` and an `input_schema`. The starter is an allowlist of names. Fix
# `as_reviewed(reviewed)`, where `reviewed` is a list of such tools that you have read. Its filter must allow a tool only
# if one of those is the same in all three. Its other fields may differ. Remember that a schema holds descriptions too.


# %% exercise="reviewed_tools"
def as_reviewed(reviewed):
    def tool_filter(context, tool):
        # BEGIN SOLUTION
        return any(
            (each.name, each.description, each.input_schema) == (tool.name, tool.description, tool.input_schema)
            for each in reviewed
        )
        # STARTER
        # return tool.name in [each.name for each in reviewed]
        # END SOLUTION

    return tool_filter


# %% [markdown]
# ## An agent as a service
#
# Over MCP, the hotel's model decides how to use the shop's tools. The shop may prefer to decide that itself, with its
# own agent, instructions and model. **Agent2Agent**, or A2A, is a protocol for this. The caller sends a message in
# ordinary words, and cannot see what is behind the reply.
#
# The official library is `a2a-sdk`. We write an **executor**, which gets each message and must produce the reply. The
# library would send the text of any exception to the caller, so we raise one that gives nothing away.

# %% tags=["needs-socket"]
from a2a.helpers import new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.types import InternalError, UnsupportedOperationError


class Desk(AgentExecutor):
    def __init__(self, reserved):
        tools = [function_tool(function) for function in shop_functions(reserved)]
        self.agent = Agent(name="Desk", instructions=f"You work at Spoke, a bicycle shop. {WHICH_TOOL}", tools=tools)

    async def answer(self, context):
        return (await Runner.run(self.agent, context.get_user_input())).final_output

    async def execute(self, context, event_queue):
        try:
            text = await self.answer(context)
        except Exception as error:
            raise InternalError("The desk could not answer.") from error
        await event_queue.enqueue_event(new_text_message(text, context_id=context.context_id))

    async def cancel(self, context, event_queue):
        raise UnsupportedOperationError()


# %% [markdown]
# An A2A server describes itself in an **agent card**: who it is, where to send messages, and what it is good at. It
# lists "skills", but these are only an advertisement. They are not lesson 21's skills, and nobody can call one.

# %% tags=["needs-socket"]
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill


def card_at(address):
    about = "Ask the bicycle shop Spoke about free bicycles, rental prices and reservations."
    return AgentCard(
        name="Spoke",
        description=about,
        version="1",
        supported_interfaces=[AgentInterface(url=f"{address}/a2a", protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(streaming=False),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="rentals", name="Rentals", description=about, tags=["bicycles"])],
    )


# %% [markdown]
# The library makes two routes: one for messages, and one that gives out the card at a standard path,
# `/.well-known/agent-card.json`. On the hotel's side, the Agents SDK has `A2AClient`. We tell it the address ourselves,
# and it refuses a card that names another. Otherwise a card could send our messages, and our key, anywhere.

# %% tags=["needs-socket"]
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from agents.extensions.a2a import A2AClient
from starlette.applications import Starlette


def a2a_app(executor, card):
    handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/a2a")])


@asynccontextmanager
async def over_a2a(executor, http):
    async with serving(lambda address: a2a_app(executor, card_at(address))) as address, http, http_client([]) as cards:
        where = {"rpc_url": f"{address}/a2a", "card_url": f"{address}/.well-known/agent-card.json"}
        yield A2AClient(**where, http_client=http, card_http_client=cards, timeout=300)


# %% [markdown]
# To the hotel's model, the remote agent is one more tool, much like lesson 06's `as_tool()`.

# %%
from a2a.helpers import get_message_text
from agents.extensions.a2a import A2AError


def hotel_with(shop):
    @function_tool
    async def ask_spoke(question: str) -> str:
        """Ask the bicycle shop Spoke about free bicycles, rental prices and reservations.

        Args:
            question: The guest's whole question.
        """
        return get_message_text(await shop.send_message(question))

    instructions = "You help a hotel's guests. Call ask_spoke for any question about Spoke or bicycles. Reply briefly."
    return hotel.clone(instructions=instructions, tools=[ask_spoke])


# %% tags=["needs-socket"]
a2a_wire = []
async with over_a2a(Desk([]), http_client(a2a_wire)) as shop:
    by_a2a = await Runner.run(hotel_with(shop), QUESTION)
print(by_a2a.final_output)
messages(a2a_wire)

# %% tags=["claim"]
assert "4" in by_a2a.final_output and len(a2a_wire) == 1 and "free_bicycles" not in a2a_wire[0].text

# %% [markdown]
# It is JSON-RPC again, but no tool is named: a question went out, and a sentence came back. Our desk answers at once.
# For long work, an A2A server returns a **task** instead, which the caller can follow, answer or cancel.
#
# ## Tools, or an agent?
#
# We ask ten model-labelled questions in each way. A reply is right if the shop's figure is in it. We count the model's
# requests on both sides.

# %%
import re

from course_lib.evals import Score

QUESTIONS = {
    "How many bicycles does Spoke have on Tuesday?": 12,
    "How many free bicycles will Spoke have on Thursday?": 11,
    "We are a large group. How many bicycles are available at Spoke on Monday?": 14,
    "On Friday, how many bicycles can Spoke offer?": 6,
    "Tell me how many bicycles are left at Spoke on Sunday.": 8,
    "What does a bicycle from Spoke cost for 30 minutes?": 7,
    "How much does Spoke ask for a 90 minute rental?": 11,
    "What is the price at Spoke for 170 minutes?": 15,
    "I need a bicycle for 240 minutes. How much is that at Spoke?": 19,
    "Give me Spoke's rental price for 280 minutes.": 23,
}


async def replies_of(agent):
    return [(await Runner.run(agent, question)).final_output for question in QUESTIONS]


def gives(reply, figure):
    return str(figure) in re.findall(r"\d+", reply)


def summary(way, replies, sent):
    right = list(map(gives, replies, QUESTIONS.values()))
    return {"way": way, "right": Score(sum(right), len(right)), "model requests for each": len(sent) / len(right)}


# %% tags=["needs-socket"]
with recorded(), capture() as sent_alone:
    alone = await replies_of(hotel)
with recorded(), capture() as sent_mcp:
    async with over_mcp(shop_functions([]), []) as connected:
        with_tools = await replies_of(connected)
with recorded(), capture() as sent_a2a:
    async with over_a2a(Desk([]), http_client([])) as shop:
        with_agent = await replies_of(hotel_with(shop))

rows = [summary("alone", alone, sent_alone), summary("MCP", with_tools, sent_mcp), summary("A2A", with_agent, sent_a2a)]
table(rows)

# %% [markdown]
# Here are the replies that lacked the figure, with what the shop's desk had said in the A2A runs.

# %% tags=["needs-socket"]
desk_said = [each.message["content"] for each in sent_a2a if "You work at Spoke" in each.messages[0]["content"]]
table(
    {"question": question, "MCP": one, "A2A": other, "the desk": desk}
    for (question, figure), one, other, desk in zip(
        QUESTIONS.items(), with_tools, with_agent, filter(None, desk_said), strict=True
    )
    if not (gives(one, figure) and gives(other, figure))
)

# %% tags=["claim"]
assert [(row["right"].right, row["model requests for each"]) for row in rows] == [(0, 1), (9, 2), (8, 4)]
assert all('"Tue"' in str([each.message for each in sent]) for sent in (sent_mcp, sent_a2a))
assert "11 euros for a 90" in str([each.message for each in sent_a2a]) and "couldn't find" in with_agent[6]

# %% [markdown]
# Alone, the hotel gets none right. With either protocol it gets most, and nine against eight is no real difference. In
# both, a model wrote "Tue" for Tuesday, which the shop's tool did not accept. The extra miss over A2A shows the price of
# a second agent: the desk gave the right answer, and the hotel's model failed to pass it on. It also takes twice as many
# requests. So choose by who should be in control.
#
# | | MCP | A2A |
# |---|---|---|
# | The server offers | Tools, with schemas | An agent, with a card |
# | Who chooses the tool | Your model | Their model |
# | They learn | The arguments of each call | Whatever your model writes to them |
# | Good for | Exact operations | Work that needs their knowledge or judgement |
#
# In both, the reply is a stranger's text, like the notice in lesson 13. And in both, the tool that spends your user's
# money needs an approval on your side: `require_approval` for an MCP server, or `needs_approval` on `ask_spoke`. But
# over A2A your user can approve only a sentence, and the other agent decides what to do with it. For an exact action,
# such as a payment, prefer an exact tool.
#
# ## The reply that never came
#
# A function call returns or raises. A call over a network has a third outcome: **you do not know**. When no reply comes,
# the request may have been lost, or the work may be done and only the reply lost.
#
# Let us make the second happen. This HTTP client throws away the first response, and reports a time-out. The hotel
# does the natural thing, and sends the same message again. The desk's replies are scripted, so that only the network
# can be at fault.


# %% tags=["needs-socket"]
def losing_a_reply():
    http, lost = http_client([]), []

    async def lose_the_first(response):
        if not lost:
            lost.append(response)
            raise httpx2.ReadTimeout("No reply came.")

    http.event_hooks["response"].append(lose_the_first)
    return http


async def reserve_with_retry(make_desk):
    reserved = []
    with scripted(*[call("reserve_bicycle", day="Friday"), "It is reserved."] * 2):
        async with over_a2a(make_desk(reserved), losing_a_reply()) as shop:
            try:
                await shop.send_message("Reserve a bicycle for Friday.", message_id="order-1")
            except A2AError as error:
                print(f"reason={error.reason}, outcome_unknown={error.outcome_unknown}")
                await shop.send_message("Reserve a bicycle for Friday.", message_id="order-1")
    return reserved


await reserve_with_retry(Desk)

# %% tags=["claim"]
assert await reserve_with_retry(Desk) == ["Friday", "Friday"]

# %% [markdown]
# One guest has two bicycles. The client raised `A2AError`, whose `outcome_unknown` warned us that the work might have
# been done. It never retries by itself. We even sent
# the same message id, but nobody looked at it.
#
# The repair is on the server, as in lesson 14: remember each id, and give a repeated message the first one's reply.
# Sending a message twice then has the same effect as sending it once, which is what **idempotent** means. We keep the
# work itself, as an `asyncio` task, and not its result, because the repeat may arrive before the first has finished.


# %% tags=["needs-socket"]
class CarefulDesk(Desk):
    def __init__(self, reserved):
        super().__init__(reserved)
        self.answers = {}  # A real shop would keep these in its database, for each caller.

    async def answer(self, context):
        if (key := context.message.message_id) not in self.answers:
            self.answers[key] = asyncio.create_task(super().answer(context))
        return await asyncio.shield(self.answers[key])  # If this caller gives up, the work still finishes.


await reserve_with_retry(CarefulDesk)

# %% tags=["claim"]
assert await reserve_with_retry(CarefulDesk) == ["Friday"]

# %% [markdown]
# The same lost reply and the same retry now reserve one bicycle. Retry only when you know that the server does this.
#
# ### Exercise 3: tell the model which failure it was
#
# If `ask_spoke` raises, the hotel's model reads only that an error occurred, and may well try again. Write
# `careful_tool(shop)`, which returns a function tool `ask_spoke(question)`. It sends the question once, with
# `shop.send_message`, and returns the reply's text.
#
# If that raises `A2AError`, the tool returns `UNKNOWN` when the error's `outcome_unknown` is true, and `NOT_SENT` when it
# is false.

# %%
NOT_SENT = "The request failed, and nothing was done."
UNKNOWN = "The shop may have done this. Do not ask again. Tell the guest to check with the shop."


# %% exercise="careful_remote_tool"
def careful_tool(shop):
    # BEGIN SOLUTION
    @function_tool
    async def ask_spoke(question: str) -> str:
        """Ask the bicycle shop Spoke a question."""
        try:
            return get_message_text(await shop.send_message(question))
        except A2AError as error:
            return UNKNOWN if error.outcome_unknown else NOT_SENT

    return ask_spoke
    # END SOLUTION


# %% [markdown]
# ### Challenge (optional): retry safely
#
# Suppose that the shop remembers message ids. Write `send_safely(shop, text, tries)`, which returns what
# `await shop.send_message(...)` returns.
#
# - If an `A2AError` has the `reason` `"timeout"` or `"transport"`, send again, up to `tries` times in all. Any other
#   reason will not go away, so stop at once. (To keep this short, do not wait between tries.)
# - All the tries of one call have the same `message_id`, a string such as `uuid4().hex`. No two calls do, even with the same text.
# - When you stop, raise an `A2AError` with the last error's `reason`. Its `outcome_unknown` must say whether *any* try
#   may have had an effect. You can make one with `A2AError("words", reason=..., outcome_unknown=...)`.

# %% exercise="retry_safely"
from uuid import uuid4


async def send_safely(shop, text, tries):
    # BEGIN SOLUTION
    message_id, is_unknown = uuid4().hex, False
    for number in range(1, tries + 1):
        try:
            return await shop.send_message(text, message_id=message_id)
        except A2AError as error:
            is_unknown = is_unknown or error.outcome_unknown
            if number == tries or error.reason not in ("timeout", "transport"):
                raise A2AError(str(error), reason=error.reason, outcome_unknown=is_unknown) from error
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **An MCP tool is slow.** The client waits for `client_session_timeout_seconds`, which is 5 unless you change it. Here
# we allow 2, and the shop takes 3. The hotel's replies are scripted. Compare what its model reads with what the shop did.

# %% tags=["needs-socket"]
late = []


async def reserve_slowly(day: str) -> str:
    """Reserve one bicycle."""
    late.append(day)
    await asyncio.sleep(3)
    return "It is reserved."


with scripted(call("reserve_slowly", day="Friday"), "A scripted reply.") as script:
    async with over_mcp([reserve_slowly], [], client_session_timeout_seconds=2) as connected:
        await Runner.run(connected, "Reserve a bicycle for Friday.")
script.requests[-1]["messages"][-1]["content"], late

# %% tags=["claim"]
assert late == ["Friday"] and "error" in script.requests[-1]["messages"][-1]["content"]

# %% [markdown]
# The model reads "an error", and the bicycle is reserved. It is the lost reply again. Leave `max_retry_attempts` at 0 for
# a server whose tools change things, and give the client a `failure_error_function` that says what your `UNKNOWN` says.
#
# **The key is wrong.** The server answers 401, and the client's error has the reason `"authorization"`. Trying again
# will not help.

# %% tags=["needs-socket"]
async with over_a2a(Desk([]), httpx2.AsyncClient(trust_env=False)) as shop:
    try:
        await shop.send_message("Hello")
    except A2AError as error:
        print(f"{error} (reason={error.reason})")

# %% [markdown]
# **Two agents keep asking each other.** `max_turns` limits one run, and each message starts a new run on the other
# side. Give every call a time-out, and every caller a rate limit, like those that you met in lesson 13.
#
# ## Recap
#
# - **MCP** offers tools, and your model chooses among them. **A2A** offers an agent, which chooses for itself. Both send
#   **JSON-RPC** over HTTP, and to your model both look like ordinary tools.
# - Put a key in front of every server, and keep your exceptions' text out of its replies.
# - Descriptions, cards and replies are somebody else's text. Accept only the tools that you have read, and keep
#   approvals on your side.
# - After a time-out, you do not know what happened. Retry only with the same id, to a server that is **idempotent**.
#
# That is the end of the course. To begin something of your own, go back to "A project of your own" in
# [15 · Capstone](15_capstone.ipynb). Models, prices and protocols will all change. An agent will still be a loop that
# sends text and acts on the reply, and when one surprises you, you know where to look: on the wire, in the requests and
# replies themselves.
