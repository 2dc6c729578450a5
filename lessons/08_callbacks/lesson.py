# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["07"]
#     demonstrate:
#       - "Say goodbye to the first agent and then keep talking. Ask the class what, in the program, has changed."
#       - "Put the X-ray of the farewell beside the reply that the user got, and find the line that no model wrote."
#       - "In the last chat, unfold the Steps of the goodbye, and then try to send one more message."
#     misconceptions:
#       - "When the model says goodbye, the conversation is over. Only code can end it, when a tool call asks."
#       - "A hook can change a reply by returning a new one. The SDK ignores what a hook returns."
#       - "A callback that has nothing to change should return its input. That ends the chain; return None."
#       - "Hiding a secret in the reply keeps it safe. By then the model's provider has read it: redact the result."
#     discussion:
#       - "Which sentences of a bank's assistant must use exact words, and which callback would add each?"
#       - "What goes wrong if one cache serves every user of a tool called get_my_orders?"
#       - "Is it kind or annoying to ask 'anything else?' before ending? How would you find out?"
# ---

# %% [markdown]
# # 08 · Callbacks and ending
#
# *A model usually does as it is told. What about the things that must happen every time?*
#
# **You will learn to**
#
# - end a conversation with a tool, and decide which agent should have it;
# - choose between a hook, which only watches, and a callback, which can change what happens;
# - add a fixed sentence to a reply at exactly the right moment;
# - block a request, and cache a tool.
#
# About 45 minutes. The four optional sections take fifteen more, and the challenge is extra.

# %%
from agents import Agent, Runner, function_tool

from course_lib import chat, check, hint, progress, recorded, scripted, setup, solution, xray
from course_lib.apps.weather import get_weather
from course_lib.patterns import AgentConversation
from course_lib.show import table

setup()

# %% [markdown]
# ## A goodbye that ends nothing
#
# Our weather team has a Farewell agent, and it has good manners. Here it is on its own, inside an `AgentConversation`,
# the class from lesson 07 that keeps the history and the variables. Each `send` returns a `Turn`, with the reply and a
# flag that says whether the conversation has ended.

# %%
polite = AgentConversation(Agent(name="Farewell", instructions="Say a short goodbye."))

parting = await polite.send("That is all, goodbye.")
parting.reply, parting.ended

# %% tags=["claim"]
assert "bye" in parting.reply.lower() and not parting.ended

# %% [markdown]
# The user has said goodbye, the agent has said goodbye, and the conversation is still open. To the program, that reply
# is a string like any other. Nothing ends the phone call, closes the support ticket or asks the user for feedback.
#
# We could search replies for the word "goodbye", but that would miss "au revoir" and would end the conversation of
# someone who only asked how to spell "goodbye". We already have a way for a model to tell code that something should
# happen: a tool.
#
# ## A tool that ends the conversation
#
# The tool has almost nothing to do. It reports that the conversation is over, and why. The SDK normally marks every
# argument of a tool as required. Our `reason` has a default, so we pass `strict_mode=False`, which lets the model leave
# it out.


# %%
@function_tool(strict_mode=False)
def end_session(reason: str = "success") -> dict[str, str]:
    """End the conversation, when the user says goodbye or has finished."""
    return {"status": "ended", "reason": reason}


# %% [markdown]
# `AgentConversation` looks for that result from a tool of that name, and stores the ended state with the history.
#
# One more piece is needed. After a tool has run, the SDK normally asks the model again, which here would produce a
# second goodbye. In lesson 06 we used an agent's `tool_use_behavior` to stop the run after any tool. It can also be a
# function, which is shown the tool results and says whether to stop. The library's `stop_when_ended` stops after
# `end_session`, and carries on after any other tool.
#
# Which agents should have the tool? A user may leave at any point, so the obvious answer is all of them. The function
# below builds a small team, and gives the tool, with one sentence of instructions, to the agents that you name.

# %%
from course_lib.patterns import stop_when_ended

ENDING = " When the user is leaving, say a short goodbye, then call end_session."


def make_team(can_end):
    farewell = Agent(
        name="Farewell",
        handoff_description="Says goodbye when the user is leaving.",
        instructions="You see users off.",
    )
    weather = Agent(
        name="Weather",
        handoff_description="Gives the weather.",
        instructions="Report the weather briefly.",
        tools=[get_weather],
    )
    root = Agent(name="Root", instructions="Greet the user briefly.", handoffs=[weather, farewell])
    weather.handoffs, farewell.handoffs = [farewell], [weather]
    for agent in (root, weather, farewell):
        if agent.name in can_end:
            agent.instructions += ENDING
            agent.tools.append(end_session)
            agent.tool_use_behavior = stop_when_ended
    return root


# %% [markdown]
# In the diagram, count the places where `end_session` appears.

# %%
from course_lib.show import team

everyone = make_team(can_end=["Root", "Weather", "Farewell"])
team(everyone)

# %% [markdown]
# A turn's `steps` list what happened in it, in order. Let us say goodbye to this team, and see who does what.


# %%
def steps(turn):
    return table({"agent": s.agent, "step": s.kind, "name": s.name, "result": s.result} for s in turn.steps)


anyone_ends = await AgentConversation(everyone).send("That is all, goodbye.")
steps(anyone_ends)

# %% tags=["claim"]
assert anyone_ends.ended and anyone_ends.agent == "Root"

# %% [markdown]
# It ended, but in the recording Root said goodbye and ended the conversation itself, and the Farewell agent never
# spoke. Root had two reasonable choices, to hand over or to end. Another model may choose the other, and that is the
# problem: there are now three ways out, so whatever must happen at the end has to work in three places. Every agent
# also has one more tool to read about on every request, and might call it by mistake.
#
# So give the tool to the Farewell agent alone. The user can still leave at any point, because the other agents can hand
# over to Farewell.

# %%
one_exit = AgentConversation(make_team(can_end=["Farewell"]))

farewell_ends = await one_exit.send("That is all, goodbye.")
steps(farewell_ends)

# %% tags=["claim"]
assert [step.kind for step in farewell_ends.steps] == ["handoff", "message", "tool"]
assert farewell_ends.steps[-1].arguments["reason"] != "success"
assert farewell_ends.ended and farewell_ends.agent == "Farewell"

# %% [markdown]
# This time there is a handoff, a goodbye, and then the end. The order matters: once the tool has run, the model cannot
# say anything more, so the goodbye has to be in the same response as the call. That is why the instructions say to
# speak first. (The recorded model gave a `reason` of its own. The default applies only when it gives none.)
#
# And now the end is real. A further message is refused by our code, without a request to the model.

# %%
from course_lib.patterns import ConversationEnded

try:
    await one_exit.send("One more thing!")
except ConversationEnded as error:
    print(error)

# %% [markdown]
# ## Hooks are for watching
#
# Now the people who run the service have a new rule: every conversation must end with an invitation to a survey, in
# these exact words.

# %%
SURVEY = "Please tell us how we did in a short survey: https://example.com/survey"

# %% [markdown]
# We could put that in the instructions, and it would work most of the time. But a model may reword a sentence,
# translate it, forget it or misspell the address. **What must happen every time belongs in code.**
#
# The SDK has a place for code that runs during a turn. A **hook**, or **lifecycle hook**, is a method that it calls
# when something happens: an agent starts, a tool finishes, the model responds. Hooks are just right for logs and
# timings. You write yours in a subclass of `AgentHooks`, and give an instance to the agent. Let us try to use one for
# the survey, by returning a different response from `on_llm_end`. (The SDK calls the model an LLM, a large language
# model.) To keep things simple, this cell uses a scripted reply in place of a model.

# %%
from agents import AgentHooks


class Hopeful(AgentHooks):
    async def on_llm_end(self, context, agent, response):
        print("The hook ran.")
        return SURVEY


with scripted("Goodbye!"):
    hooked = await Runner.run(Agent(name="Farewell", hooks=Hopeful()), "Bye.")
hooked.final_output

# %% tags=["claim"]
assert hooked.final_output == "Goodbye!"

# %% [markdown]
# The hook ran, and what it returned was thrown away. A hook could still change `response.output` in place, since it is
# given the same object that the SDK uses next. But hooks are not meant for that, and a later version of the SDK might
# not allow it.
#
# We need something that can change what happens, and not only watch it. We shall call that a **callback**: a function
# of ours that is run at a fixed point, and whose return value is used. Some frameworks call the same idea
# **middleware**.
#
# ## A callback after the model
#
# First, the function. It is given the run context, as a tool is, and the model's response. Three small helpers do the
# reading and writing: `calls_of` lists the tool calls in a response, `response_text` gives its words, and `add_text`
# makes a copy with one more paragraph. (It puts the words before any calls, since nothing may come between a call and
# its result.) If the response is not ending the conversation, we return `None`, which means "carry on".

# %%
from course_lib.patterns import add_text, calls_of, response_text


def invite(context, response):
    ending = any(call.name == "end_session" for call in calls_of(response))
    if ending and SURVEY not in response_text(response):
        return add_text(response, SURVEY)
    return None


# %% [markdown]
# Notice what it tests. It does not guess from the words whether this is a goodbye; it looks for the call, so it works
# in any language. The second condition prevents a second invitation, if a model ever writes one itself.
#
# Who will call it? An agent's `model` does not have to be a name. It can be any `Model` object, and the Runner asks
# that object for each response. So we can write one that asks the real model, and shows the answer to our callback
# before passing it on. `MultiProvider().get_model(None)` is the SDK's default model.

# %%
from agents import Model, MultiProvider


class Inviting(Model):
    async def get_response(self, *args, **kwargs):
        response = await MultiProvider().get_model(None).get_response(*args, **kwargs)
        return invite(None, response) or response

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError("This small version cannot stream.")


# %% [markdown]
# Give it to the Farewell agent, which is the second of Root's handoffs, and say goodbye once more.

# %%
by_hand = make_team(can_end=["Farewell"])
by_hand.handoffs[1].model = Inviting()

invited = await AgentConversation(by_hand).send("That is all, goodbye.")
print(invited.reply)

# %% tags=["claim"]
from course_lib.testing import exchanges

assert invited.reply.endswith(SURVEY) and invited.reply.count(SURVEY) == 1 and invited.ended
assert "survey" not in str([(each.request, each.message) for each in exchanges()])

# %% [markdown]
# There is the invitation. Now look for it on the wire, in the last request and its response.

# %%
xray(last=1)

# %% [markdown]
# It is not there. The model was never told about the survey and never wrote a word of it, so it cannot get it wrong,
# and the sentence cost no tokens. The Runner received the changed response as though the model had sent it, so the
# history holds just what the user saw.
#
# ## All six callbacks
#
# Our class has two limits. It cannot **stream**, which means to pass on a reply piece by piece while the model is still
# writing it. And it gives the callback `None` for the context, because the SDK tells a model nothing about the run.
#
# The function `attach`, in `course_lib.patterns`, is the same idea without those limits. It wraps tools too, which
# gives a callback before and after each of three things: the agent's work as a whole, each request to the model, and
# each tool call.
#
# ```mermaid
# flowchart LR
#     accDescr: The six callbacks. One pair surrounds the agent, one each request to the model, and one each tool.
#     BA(["before_agent"]) --> BM(["before_model"]) --> M["model"] --> AM(["after_model"])
#     AM -->|"a call"| BT(["before_tool"]) --> T["tool"] --> AT(["after_tool"]) --> BM
#     AM -->|"an answer"| AA(["after_agent"])
# ```
#
# | Callback | Is given the context, and | Typical use |
# |---|---|---|
# | `before_agent` | nothing else | Answer in the agent's place: "We are closed." |
# | `before_model` | the `request` | Block a message, or edit what is sent |
# | `after_model` | the `response` | Add or replace words |
# | `before_tool` | the `call` | Refuse it, or answer from a cache |
# | `after_tool` | the `call` and its `result` | Redact or shorten the result |
# | `after_agent` | the final `answer` | Check or replace the final reply |
#
# The same four rules apply to all of them, whether you write `def` or `async def`:
#
# 1. Return `None` to carry on.
# 2. A value from a *before* callback skips the step, and is used as its result.
# 3. A value from an *after* callback replaces the result.
# 4. You may give a list of callbacks. The first to return a value ends the chain.
#
# `attach` changes the one agent that you give it, in place, so the handoffs that lead to that agent go on working. Here
# is the survey again.

# %%
from course_lib.patterns import attach

attached = make_team(can_end=["Farewell"])
attach(attached.handoffs[1], after_model=invite)

surveyed = await AgentConversation(attached).send("That is all, goodbye.")
steps(surveyed)

# %% tags=["claim"]
assert surveyed.reply == invited.reply
assert [step.kind for step in surveyed.steps] == ["handoff", "callback", "message", "tool"]

# %% [markdown]
# The reply is the same as with our own class, and the callback now has a step of its own.
#
# ### Exercise 1: not after a bad ending
#
# Suppose that we tell the agent to give the reason `"unresolved"` when it could not help. That user should not be asked
# to rate us. Change `invite_unless_unresolved` so that it adds `SURVEY` to every ending except one with that reason.
# Each call has a dictionary of `arguments`, which holds just what the model wrote: it may give any other reason, or
# leave `reason` out.


# %% exercise="invite_unless_unresolved"
def invite_unless_unresolved(context, response):
    for call in calls_of(response):
        # BEGIN SOLUTION
        if call.name == "end_session" and call.arguments.get("reason") != "unresolved":
            return add_text(response, SURVEY)
        # STARTER
        # if call.name == "end_session":
        #     return add_text(response, SURVEY)
        # END SOLUTION
    return None


# %% [markdown]
# ## Blocking a request
#
# People paste the most surprising things into a chat. If a message holds what looks like a card number, we do not want
# it to reach the model's provider. An instruction cannot do this, since the model would have to read the message to
# obey. A `before_model` callback can: `request.user_text` is the latest message, and by rule 2 any text that we return
# becomes the reply.
#
# The pattern below matches 13 to 19 digits, with or without spaces or hyphens between them. `forecaster` makes a
# weather agent with whichever callbacks we give it, and we shall use it for the rest of the lesson.

# %%
import re

CARD = re.compile(r"\d(?:[ -]?\d){12,18}")


def block_cards(context, request):
    if CARD.search(request.user_text):
        return "Please do not send card numbers. The weather is free."
    return None


def forecaster(**callbacks):
    agent = Agent(name="Weather", instructions="Report the weather briefly.", tools=[get_weather])
    return attach(agent, **callbacks)


# %% [markdown]
# Send it a card number, and look at the reply and at the number of requests that the run made.

# %%
pasted = "Charge 4111 1111 1111 1111 for a forecast."
blocked = await Runner.run(forecaster(before_model=block_cards), pasted)
blocked.final_output, blocked.context_wrapper.usage.requests

# %% tags=["claim"]
assert blocked.context_wrapper.usage.requests == 0

# %% [markdown]
# The user got a reply, and the model got no request at all. But think one turn ahead. The blocked message is in the
# history now, and lesson 02 taught us that the history is sent again with the next message, which this callback will
# let through. A callback may also edit the request, so a second one can mask the number wherever a user wrote it, by
# replacing it with a label. We script the reply here, because it is the request that we want to see.


# %%
def blank_cards(context, request):
    for item in request.input:
        if item.get("role") == "user":
            item["content"] = CARD.sub("[card]", item["content"])


follow_up = blocked.to_input_list() + [{"role": "user", "content": "Sorry!"}]
with scripted("No harm done.") as script:
    await Runner.run(forecaster(before_model=[block_cards, blank_cards]), follow_up)
messages = script.requests[0]["messages"]
table({"role": message["role"], "content": message["content"]} for message in messages)

# %% tags=["claim"]
assert "4111" not in str(script.requests) and "4111" in str(follow_up)

# %% [markdown]
# The model was sent `[card]` in place of the number. This protection has two limits. The edit lasts for one request, so
# your own stored history still holds the number. And a pattern catches only accidents: it will not stop a user who
# writes the digits as words.
#
# (The SDK has checks of its own, called *input guardrails*, which refuse a message by raising an exception. By default
# they run alongside the first request, so the message is sent anyway.)
#
# ## Caching a tool
#
# A real weather service is slow, and may charge for each question. A **cache** keeps answers to use again, and takes
# two callbacks: one after the tool, to keep its result, and one before, to return what was kept. `dict.get` returns
# `None` for a new key, which is just the "carry on" that we need.


# %%
def city_cache():
    kept = {}

    def recall(context, call):
        return kept.get(call.arguments.get("city"))

    def keep(context, call, result):
        kept[call.arguments.get("city")] = result

    return {"before_tool": recall, "after_tool": keep}


# %% [markdown]
# Two users ask the same agent about London, each in a conversation of their own. These are the steps of the second.

# %%
thrifty = forecaster(**city_cache())

first_user = await AgentConversation(thrifty).send("What is the weather in London?")
second_user = await AgentConversation(thrifty).send("What is the weather in London?")
steps(second_user)

# %% tags=["claim"]
assert [step.kind for step in first_user.steps] == ["tool", "message"]
assert [step.kind for step in second_user.steps] == ["callback", "tool", "message"]

# %% [markdown]
# The `recall` step shows the cache answering, which is called a **cache hit**. The tool step is still listed, since the
# model made a call and got a result, but the function itself did not run. Sharing a cache between users is fine for the
# weather and wrong for anything private. A real one would also forget its answers after a few minutes.
#
# ### Exercise 2: a cache that gives wrong answers
#
# `make_cache` is meant to work for any tool, but it has two bugs. Ask about London and then Tokyo, and you get London's
# weather twice. And if the service fails once, the failure is repeated for ever. Fix both: a kept result should be used
# only for the same tool with the same arguments, and a result whose `"status"` is `"error"` should not be kept. Every
# result is a dictionary with a `"status"`.


# %% exercise="fix_the_cache"
def make_cache():
    kept = {}

    # BEGIN SOLUTION
    def key(call):
        return call.name, repr(sorted(call.arguments.items()))

    def keep(context, call, result):
        if result["status"] != "error":
            kept[key(call)] = result

    # STARTER
    # def key(call):
    #     return call.name
    #
    # def keep(context, call, result):
    #     kept[key(call)] = result
    #
    # END SOLUTION
    def recall(context, call):
        return kept.get(key(call))

    return {"before_tool": recall, "after_tool": keep}


# %% [markdown]
# ## Asking before you end the conversation
#
# An ending cannot be undone, and "thanks" does not always mean goodbye. A careful assistant first makes sure that there
# are no more questions. You could ask for that in the instructions, but it is another thing that should happen every
# time. It needs a little memory, so we declare a variable, as in lesson 07.

# %%
from dataclasses import dataclass


@dataclass
class Leaving:
    asked_if_done: bool = False


# %% [markdown]
# ### Exercise 3: anything else?
#
# Write `confirm_first(context)`, a `before_agent` callback for the Farewell agent. The first time that a conversation
# reaches that agent, it should reply in the agent's place with a question, such as "Is there anything else?". After
# that, it should let the agent run. One agent serves many conversations, so record that you have asked in
# `context.context.asked_if_done`.


# %% exercise="confirm_first"
def confirm_first(context):
    # BEGIN SOLUTION
    if context.context.asked_if_done:
        return None
    context.context.asked_if_done = True
    return "Before you go, is there anything else?"
    # END SOLUTION


# %% [markdown]
# To try yours with a live model, attach it to the Farewell agent of a new team, and pass
# `AgentConversation(root, Leaving)` to `chat`. If the user does have another question, Farewell hands over to Weather.
#
# ## The finished team
#
# The app in `course_lib/apps/weather` is the team of lessons 06 and 07, with this lesson's ending: one way out, and the
# survey attached to it. Send the suggested messages, and open the steps of the last one to find the survey's callback.
# Then see what happens to the message box.

# %%
import course_lib.apps.weather as weather

chat(weather.conversation(), suggestions=["Hello", "What is the weather in New York?", "Goodbye"])

# %% tags=["claim"]
visit = weather.conversation()
for text in ["Hello", "What is the weather in New York?", "Goodbye"]:
    last_turn = await visit.send(text)
assert last_turn.ended and last_turn.reply == f"Goodbye.\n\n{SURVEY}"

# %% [markdown]
# ## Optional: a reminder of the name
#
# The finished team has one more callback, for the name that the model kept leaving out in lesson 07. Once the user's
# name is known, that callback puts a reminder beside the latest message, where a small model is most likely to follow
# it. In lesson 07, Frank's forecast for London came without his name. Look for it in the last reply now, and for the
# reminder in the first request.

# %%
franks = weather.conversation()
with recorded():
    await franks.send("Hello, my name is Frank")
    reminded = await franks.send("What is the weather in London?")
xray(last=3)

# %% tags=["claim"]
from course_lib.testing import exchanges

assert "Frank" in reminded.reply and "15" in reminded.reply
systems = [each["content"] for each in exchanges()[-1].request["messages"] if each["role"] == "system"]
assert systems[1:] == ['Begin your answer with "Frank,".']

# %% [markdown]
# The reminder is the second `system` message. It is added again to each request, and never enters the stored history.
# Some models follow only one system message, or refuse a second. So for any model except the built-in one, the course
# joins the two messages into one, and X-ray tells you so.
#
# ## Optional: redacting a result
#
# Tools often return more than a model should see. This one finds who is responsible for a weather station, and the
# record includes the code that opens the door. To **redact** is to take such things out, and `after_tool` is the place:
# after the tool has run, and before its result goes into a request.


# %%
@function_tool
def find_station(city: str) -> dict[str, str]:
    """Find who looks after a city's weather station."""
    return {"city": city, "keeper": "Ada", "door_code": "7391"}


def hide_door_code(context, call, result):
    if isinstance(result, dict) and "door_code" in result:
        return {key: value for key, value in result.items() if key != "door_code"}
    return None


# %% [markdown]
# Read the tool's result in the second request.

# %%
clerk = Agent(name="Clerk", instructions="Answer briefly.", tools=[find_station])
attach(clerk, after_tool=hide_door_code)

redacted = await Runner.run(clerk, "Who looks after the weather station in London?")
xray(last=1)

# %% tags=["claim"]
assert "Ada" in redacted.final_output and "7391" not in str(redacted.to_input_list())

# %% [markdown]
# The keeper's name is there, and the door code is not. No clever question can make the model reveal it, because the
# model never had it.
#
# ## Optional: what a callback does to streaming
#
# To stream a reply, give `send` a function as `on_text`, and it is called with each piece as it arrives. Here is the
# goodbye with the survey attached. How many pieces do you expect?

# %%
pieces = []
streamed = await AgentConversation(attached).send("That is all, goodbye.", on_text=pieces.append)
len(pieces)

# %% tags=["claim"]
assert streamed.reply == invited.reply and pieces == [invited.reply]

# %% [markdown]
# The reply came in one piece. Words on a screen cannot be taken back, so an agent with an `after_model` or
# `after_agent` callback holds its reply until the callback has seen all of it. That is a good reason to attach
# callbacks only where they are needed: the other agents still stream word by word.
#
# ## Optional: why there is an `add_text`
#
# `add_text` exists because the obvious way is wrong. Below, a scripted model says a few words and makes a call, and a
# careless callback adds a message at the very end of that response. Read the roles of the request that comes next.

# %%
from dataclasses import replace

from course_lib.patterns import saying
from course_lib.testing import call as scripted_call


def append_carelessly(context, response):
    if calls_of(response):
        return replace(response, output=response.output + saying("One moment.").output)
    return None


with scripted(["Let me look.", scripted_call("get_weather", city="London")], "Cloudy.") as careless:
    await Runner.run(forecaster(after_model=append_carelessly), "Weather in London?")
[(message["role"], "tool_calls" in message) for message in careless.requests[1]["messages"]]

# %% tags=["claim"]
sent = careless.requests[1]["messages"]
assert [message["role"] for message in sent] == ["system", "user", "assistant", "assistant", "tool"]
assert "tool_calls" in sent[2] and "tool_calls" not in sent[3]

# %% [markdown]
# `True` marks the message with the call. Its result must come directly after it, and our text is now between them. A
# scripted model accepts that, but hosted providers reject such a request, and the misplaced text stays in the history
# permanently. `add_text` always puts the words before the calls.
#
# ### Challenge (optional): addresses that the model never sees
#
# Masking a card number works because no tool needs it. But "Email the forecast to ada@example.com" needs the address to
# reach the tool, and we still do not want the provider to have it: an address is **personally identifiable
# information** (PII). So the model gets a stand-in, which is a numbered placeholder, and the tool gets the real
# address. Write two callbacks, for a run whose context is an `AddressBook`.
#
# `hide_addresses` runs before the model. It replaces every match of `EMAIL` in the user's messages and in the tools'
# results, which are the items whose `"type"` is `"function_call_output"`, with their text in `"output"`. The first
# address that appears in the conversation becomes `[email 1]`, the second `[email 2]`, and so on. Keep them, in that
# order, in `context.context.addresses`, so that each keeps its number even after the history has been trimmed.
#
# `restore_addresses` runs before a tool. It puts the address back for each stand-in in the call's string arguments, and
# lets the tool run: a callback may edit `call.arguments`, just as it may edit a request. But a model can invent a
# number. If a stand-in has no address, the tool must not run, and the model should get a result with the word "error"
# in it.

# %% exercise="hide_the_addresses"
from dataclasses import field

EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
STAND_IN = re.compile(r"\[email \d+\]")


@dataclass
class AddressBook:
    addresses: list[str] = field(default_factory=list)


def hide_addresses(context, request):
    # BEGIN SOLUTION
    known = context.context.addresses

    def stand_in(match):
        if match[0] not in known:
            known.append(match[0])
        return f"[email {known.index(match[0]) + 1}]"

    for item in request.input:
        if item.get("role") == "user":
            item["content"] = EMAIL.sub(stand_in, item["content"])
        elif item.get("type") == "function_call_output":
            item["output"] = EMAIL.sub(stand_in, item["output"])
    # END SOLUTION


def restore_addresses(context, call):
    # BEGIN SOLUTION
    real = {f"[email {number}]": each for number, each in enumerate(context.context.addresses, start=1)}
    for name, value in call.arguments.items():
        if isinstance(value, str):
            if any(each not in real for each in STAND_IN.findall(value)):
                return {"status": "error", "error_message": "There is no such address. Ask the user for it."}
            call.arguments[name] = STAND_IN.sub(lambda match: real[match[0]], value)
    return None
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **You return `True` or `False`.** A callback does not answer the question "May I go on?". Anything except `None` is
# taken as the result, so a `True` that meant "this is fine" would become the reply. In a model or agent callback, this
# mistake is caught, and you get an error instead.

# %%
try:
    await Runner.run(forecaster(before_model=lambda context, request: True), "Hello")
except Exception as error:
    print(error)

# %% [markdown]
# A tool may return anything, so there is no such error for the tool callbacks: a `before_tool` that returns `True`
# skips the tool, and tells the model "True".
#
# **The callback never runs.** It belongs to one agent, so look in the steps to see which agent was active.
# `after_agent` does not run when the agent hands over, as there is no final answer yet. Tool callbacks cover the
# function tools that the agent had when you called `attach`, and not handoffs. And attaching a second `after_model`
# replaces the first: to have both, give a list.
#
# ## Recap
#
# - Words do not end a conversation. `end_session` tells the code to end it, and the ended state refuses further
#   messages.
# - Give that tool to one agent, so that there is one way out, and have it say goodbye before the call.
# - A **hook** watches. A **callback** runs before or after the agent, the model or a tool, and can change the outcome.
# - Returning `None` means "carry on"; any other value skips the step or replaces its result.
# - Leave judgement to the model, and put what must happen every time in code.
#
# Everything that does need judgement depends on the instructions. Next we give them a structure, and find out whether
# it helps: [09 · Structured instructions, measured](09_structured_instructions.ipynb).
