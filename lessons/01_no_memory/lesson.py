# ---
# jupyter:
#   course:
#     minutes: 40
#     demonstrate:
#       - "Before running the second cell that calls the model, ask the class to predict the reply."
#       - "Give the forgetful chat a name, ask for it back, and open X-ray on the second request."
#       - "Change only the instructions of one agent, and send it the same message again."
#     misconceptions:
#       - "The model learns from what I tell it. Answering changes nothing in the model; it has only its training and this request."
#       - "An Agent object holds the conversation. It holds settings, and Runner.run leaves it as it was."
#       - "A bigger model would remember. No model remembers; chat products send the earlier messages again."
#       - "Instructions are sent once, and are always obeyed. They travel with every request, and a model can ignore them."
#       - "A token is a word. It is a piece of text from a fixed vocabulary, and the role markers count too."
#     discussion:
#       - "Which parts of an online shop are task workflows, and which are open conversations?"
#       - "What does a service gain when its model remembers nothing between requests?"
#       - "Which rules would you leave to instructions, and which would you enforce in code?"
# ---

# %% [markdown]
# # 01 · A model has no memory
#
# *You have just told it your name. Why does it not know who you are?*
#
# **You will learn to**
#
# - tell the difference between a task workflow and an open conversation;
# - call a model by hand, then through `Agent` and `Runner`, and show that both send the same messages;
# - give an agent a different job by changing only its instructions;
# - count what a request costs in tokens;
# - use X-ray to explain why a chat forgets.
#
# About 40 minutes.

# %%
from agents import Agent, Runner

from course_lib import chat, check, hint, progress, recorded, setup, solution, xray

setup()

# %% [markdown]
# ## An introduction that is forgotten
#
# Here is an agent whose only instruction is to be brief. Let us be polite and introduce ourselves.

# %%
assistant = Agent(name="Assistant", instructions="Reply very concisely.")

greeting = await Runner.run(assistant, "Hello, my name is Ada.")
greeting.final_output

# %% [markdown]
# That was friendly. Now we ask the same agent an easy question, a moment later. Decide what you expect before you run
# the cell.

# %%
forgotten = await Runner.run(assistant, "What is my name?")
forgotten.final_output

# %% tags=["claim"]
assert "Ada" in greeting.final_output
assert "Ada" not in forgotten.final_output and "You are an AI" in forgotten.final_output

# %% [markdown]
# It does not know. The built-in model does not even admit it, and calls us an AI; others apologise, or ask. But the
# largest model in the world would do no better with this code, because **a model has no memory**. The solution is
# called *history*, and it is the subject of lesson 02. This lesson looks at each part of the call, so that by the end
# you could invent that solution yourself.
#
# ## Two kinds of job
#
# Forgetting is not always a fault. Programs use language models for two broad kinds of job, and only one of them needs
# a memory.
#
# In a **task workflow**, often called just a **workflow**, your code knows the steps in advance. Something comes in,
# the model does a piece of work on it, a result goes out, and the job is over: translate this paragraph, summarise this
# report, sort this email. When you sort the thousandth email, you are glad that the other 999 cannot influence the
# answer.
#
# In an **open conversation**, a person decides what happens next, and nobody knows how many **turns** it will take. (A
# turn is one message from the person, with the reply to it.) People rely on what has been said already, so many of
# their messages mean nothing alone.
#
# | Conversation | A typical message | What you need to know to answer it |
# |---|---|---|
# | Chat | "Tell me more." | What we were talking about |
# | Support | "I tried that, and it still won't start." | The fault, and the advice already given |
# | Sales | "Is there a cheaper one?" | The product just offered |
# | Tutoring | "Is it 42?" | The problem that the tutor gave |
#
# Most of this course is about conversations, and so about supplying that third column. First we need to know what a
# model receives.
#
# ## One call, by hand
#
# Put the Agents SDK aside for a moment. Underneath it is a web API called **Chat Completions**, which OpenAI designed
# and most other providers of models also offer. You send a list of **messages**. Each is a dictionary with some
# `content` and a **role**, which says who is speaking:
#
# - `system` is you, the programmer, telling the model how to behave;
# - `user` is the person using your program;
# - `assistant` is the model.

# %%
messages = [
    {"role": "system", "content": "Reply very concisely."},
    {"role": "user", "content": "Why is the sky blue?"},
]

# %% [markdown]
# To send them we need a **client**, the object from the `openai` package that makes the HTTP request. In a project of
# your own you would write `AsyncOpenAI()` and name a model. Here `client()` gives us the one that `setup()` prepared,
# and `MODEL` stands for whichever model you have chosen.

# %%
from course_lib import MODEL, client

response = await client().chat.completions.create(model=MODEL, messages=messages)
answer = response.choices[0].message
answer.role, answer.content

# %% tags=["claim"]
assert answer.role == "assistant" and answer.content

# %% [markdown]
# The API can write several alternative replies, which is why `choices` is a list; we asked for one, and took it. It
# is a message like those we sent, with the third role, `assistant`.
#
# That is the whole API: **a list of messages goes in, and one more message comes out.** Notice what we did not do. We
# opened no conversation, and gave no user name or number by which the server could connect this call with another.
#
# ## The same call, with the SDK
#
# The SDK divides that call in two. An `Agent` holds what stays the same from one call to the next: a name, the
# instructions and, in later lessons, the functions that it may use. Making one sends nothing. `Runner.run` takes an
# agent and the user's text, builds the messages, sends them, and returns a **result**, whose `final_output` is the text
# of the reply.

# %%
sky = await Runner.run(assistant, "Why is the sky blue?")
sky.final_output

# %% [markdown]
# What did the runner send? Compare X-ray's picture with the list that we wrote by hand.

# %%
xray()

# %% [markdown]
# The agent's instructions became the `system` message and our text became the `user` message. The agent's name was not
# sent at all: for now it is only a label for us. Both messages are grey, and the heading says "none new", because X-ray
# has noticed that they match the previous request: the one we made by hand.
#
# We do not have to compare them by eye. `exchanges()` gives what X-ray shows as Python data, a list with one item for
# each request and its response, so we can let Python compare.

# %%
from course_lib.testing import exchanges

exchanges()[-1].messages == messages

# %% tags=["claim"]
assert exchanges()[-1].messages == messages
assert sky.final_output == answer.content

# %% [markdown]
# The messages are exactly the same. The SDK will become useful when one question takes several requests, but it has no
# private way of talking to the model. Whatever it does, you could do with a list of dictionaries.
#
# On recordings, the same request always gets the same reply. A live model may word it differently each time, because it
# picks each piece of its reply from several likely ones. This is called **sampling**. A setting called **temperature**
# says how random those choices are. Where a model allows it, the course asks for a temperature of 0, which means
# "always take the most likely piece". Even that does not guarantee identical replies.
#
# ## Instructions make the agent
#
# If an agent is little more than a system message, then a new system message should make a new agent. Let us try, with
# a message that a customer might send to a bicycle shop. The concise assistant goes first.

# %%
complaint = "My new bike arrived with a bent wheel."

plain = await Runner.run(assistant, complaint)
plain.final_output

# %% [markdown]
# The built-in model apologises, and offers no help. Nobody has told it that it speaks for the shop, or what the shop is
# willing to do. Useful instructions read like a note to a capable colleague on their first morning, and usually say
# four things:
#
# 1. **Role:** who the agent is, and whom it is talking to.
# 2. **Facts:** what it needs to know and could not have learnt in training.
# 3. **Task:** what to do with a message.
# 4. **Form:** how long the reply should be, and in what tone.
#
# Here is a line for each. Python joins adjacent strings, so remember the space at the end of each one. `clone` copies
# an agent, changing only what you name, and leaves the original as it was.

# %%
support = assistant.clone(
    instructions="You are the support agent of Spoke, a bicycle shop, talking to a customer. "
    "Spoke replaces damaged parts for free within 3 days. "
    "Apologise, then tell the customer what Spoke will do. "
    "Reply in two short sentences."
)

# %% [markdown]
# Send the same complaint to the same model, and look in the reply for something that only the instructions could have
# told it.

# %%
helped = await Runner.run(support, complaint)
helped.final_output

# %% tags=["claim"]
assert all(words in helped.final_output for words in ("Spoke", "do our best to replace", "within 3 days"))
assert helped.final_output.count(".") == 3 and "free" not in helped.final_output
assert "apologize" in plain.final_output

# %% [markdown]
# Now it speaks for Spoke, and offers a new wheel. We trained nothing and changed no logic. We only put different
# words in front of the customer's.
#
# Read closely, though. The built-in model wrote three sentences where we asked for two, and it never said that the
# replacement is free. It also weakened our promise to "we will do our best". Writing instructions is a loop: try them,
# read the reply, and reword whatever the model missed. This work is called **prompt engineering**.
#
# ### Exercise 1: one agent, three jobs
#
# The three agents below are still copies of the concise assistant. Change their instructions, and nothing else, so
# that:
#
# - `teacher` is an English teacher, who corrects the learner's sentence and explains the mistake;
# - `salesperson` sells a bicycle called the **Comet**, which costs **£450** (it needs to be told both);
# - `adviser` gives advice on healthy living, and sends medical questions to a doctor.
#
# The check runs each agent and looks at what it sends. Each must send instructions of its own, and the salesperson's
# must include the two facts. The check cannot tell whether your instructions are *good*. To learn that, you have to try
# them. If you have a live model, run `chat(teacher)` in a new cell afterwards to open a chat box, and type "She go to
# school yesterday."
#
# If you are stuck, `hint` and `solution` take the same name as the check: here, `hint("three_jobs")`.

# %% exercise="three_jobs"
# BEGIN SOLUTION
teacher = assistant.clone(
    instructions="You are a patient English teacher. Correct the learner's sentence, "
    "then explain the mistake in one short sentence."
)
salesperson = assistant.clone(
    instructions="You sell bicycles. The Comet is a light city bicycle that costs £450. "
    "Say how it meets the customer's need, and give the price. Reply in two short sentences."
)
adviser = assistant.clone(
    instructions="You are a healthy-living adviser. "
    "Suggest one small change to food, sleep or exercise. "
    "Send medical questions to a doctor. Reply in two short sentences."
)
# STARTER
# teacher = assistant.clone(instructions="Reply very concisely.")
# salesperson = assistant.clone(instructions="Reply very concisely.")
# adviser = assistant.clone(instructions="Reply very concisely.")
# END SOLUTION

# %% [markdown]
# ## Tokens
#
# Why not write fifty pages of instructions, and cover everything? Because a model can read only a limited amount, and
# all of it has a price. The limit and the price are both measured in **tokens**: pieces of text from a fixed
# vocabulary. A common English word is usually one token. A rare word takes several, and other languages often need more
# than English to say the same thing.
#
# Every response reports its **usage**: the *input* tokens that the model read, and the *output* tokens that it wrote.
# The SDK keeps the figures in the result's `context_wrapper`, its record of the run. Here they are for the question
# about the sky.

# %%
usage = sky.context_wrapper.usage
{"input": usage.input_tokens, "output": usage.output_tokens}

# %% tags=["claim"]
assert sum(len(message["content"].split()) for message in messages) == 8
assert usage.input_tokens == 26

# %% [markdown]
# We sent only eight words, three of instructions and five of question, yet the built-in model read 26 tokens. Where did
# the rest come from? A model does not read dictionaries. The server first joins the messages into one text, the
# **prompt**, and the built-in model lets us see it. (Hosted models do not, so `with recorded()` asks for the built-in
# model's recording, whichever model you have set up. X-ray shows the same text under "What the model read".)

# %%
with recorded():
    await Runner.run(assistant, "Why is the sky blue?")

print(exchanges()[-1].prompts[-1]["prompt"])

# %% tags=["claim"]
assert exchanges()[-1].prompts[-1]["prompt"].startswith("<|im_start|>system\nReply very concisely.<|im_end|>")
assert exchanges()[-1].prompts[-1]["prompt"].rstrip().endswith("<|im_start|>assistant")

# %% [markdown]
# The markers `<|im_start|>` and `<|im_end|>` show where each message starts and ends, in a layout called the model's
# **chat template**. The markers count as tokens, and so do the roles, the punctuation and the line breaks. Look at the
# last line: the text stops just where the assistant is about to speak. The model does the one thing it can do, which is
# to continue the text, a token at a time, until it writes an end marker of its own.
#
# The instructions are part of that text, so they are counted in every request. Our two requests about the bent wheel
# show the effect: the complaint was the same, and only the instructions differed.

# %%
from course_lib.show import bar_chart

tokens_read = {
    "concise assistant": plain.context_wrapper.usage.input_tokens,
    "support agent": helped.context_wrapper.usage.input_tokens,
}
bar_chart(tokens_read, title="Input tokens for the same complaint", unit="tokens")

# %% tags=["claim"]
assert tokens_read["support agent"] > 2 * tokens_read["concise assistant"]

# %% [markdown]
# On the built-in model, four sentences of instructions more than doubled the request. Other models split text
# differently and will give other figures, but tokens matter to all of them, for three reasons:
#
# - **Money.** Hosted models charge for each token read and each token written.
# - **Time.** Longer prompts take longer to read, and longer replies take longer to write.
# - **Room.** The prompt and the reply must fit *together* in the model's **context window**, the most text that it can
#   work on at once. The built-in model runs with a window of 4,096 tokens, roughly 3,000 English words. Hosted models
#   have far larger windows, but every window has a limit.
#
# ### Exercise 2: how much room is left?
#
# `tokens_left(usage, window)` should say how many tokens of the window were still free when the model finished its
# reply. `usage` has the `input_tokens` and `output_tokens` of a single request, and `window` is a number of tokens. As
# written, the function is far too optimistic. Find what it overlooks, and fix it.


# %% exercise="tokens_left"
def tokens_left(usage, window):
    # BEGIN SOLUTION
    return window - usage.input_tokens - usage.output_tokens
    # STARTER
    # return window - usage.output_tokens
    # END SOLUTION


# %% [markdown]
# ## A chat that forgets
#
# We now know enough to write a chat program, or so it seems. It needs a function that takes what the user typed and
# returns what the agent said.


# %%
async def reply(text):
    result = await Runner.run(assistant, text)
    return result.final_output


# %% [markdown]
# The rest is a loop: take a message, show the reply, and repeat. A list takes the place of the keyboard.

# %%
for text in ["Hello, my name is Ada.", "What is my name?"]:
    print("You:      ", text)
    print("Assistant:", await reply(text))

# %% [markdown]
# On the screen it looks like one conversation, with the name clearly visible two lines above the question. But the
# model cannot see the screen. X-ray shows both requests: look for "Ada" in the second.

# %%
xray()

# %% tags=["claim"]
assert len(exchanges()) == 2
assert [message["role"] for message in exchanges()[1].request["messages"]] == ["system", "user"]
assert "Ada" not in str(exchanges()[1].request) and "Ada" not in exchanges()[1].message["content"]

# %% [markdown]
# It is not there. The second request holds the instructions and four words, exactly as if a stranger had walked in
# and asked. It is not quite fair, then, to say that the model forgot. In this request it was never told.
#
# ```mermaid
# sequenceDiagram
#     accDescr: Your program sends two separate requests. The second holds nothing of the first, so its reply has no Ada in it.
#     participant P as Your program
#     participant M as The model
#     P->>M: instructions + "Hello, my name is Ada."
#     M-->>P: a greeting
#     Note over P,M: Neither side keeps the conversation
#     P->>M: instructions + "What is my name?"
#     M-->>P: a reply without "Ada"
# ```
#
# There are three places where you might have expected the name to be kept, and it is in none of them:
#
# - **The model** does not learn from answering. Its training ended before you met it.
# - **The server** treats each Chat Completions request on its own. The word for this is **stateless**.
# - **The agent** is a collection of settings, which `Runner.run` reads and does not change. That is why one `Agent` can
#   serve a thousand users without mixing them up.
#
# Try it for yourself. `chat` puts a chat box in front of our `reply` function. Click the suggested messages in turn;
# they are recorded, and with a live model you can type your own too. Afterwards, `xray()` in a new cell shows the
# request for your latest message.

# %%
chat(reply, suggestions=["Hello, my name is Ada.", "What is my name?", "What did I just ask you?"])

# %% [markdown]
# The box keeps every message on the screen, but `reply` passes on only the newest. (If you give `chat` an agent instead
# of a function, as in `chat(assistant)`, it does remember. That needs extra work, and in the next lesson you will do
# that work yourself.)
#
# If our diagnosis is right, the model should have no trouble when the name and the question travel in the same
# request. That is easy to test.

# %%
together = await reply("My name is Ada. What is my name?")
together

# %% tags=["claim"]
assert "Ada" in together

# %% [markdown]
# There it is. **Whatever the model needs to know must be in the request, every time.** Chat products that seem to
# remember you obey the same rule: a program that you do not see sends your earlier words to the model again.
#
# ### Exercise 3: send the name with the question
#
# A website knows the name of the person who is logged in, and wants its agent to know it too. A colleague wrote
# `reply_to(agent, name, text)` for the purpose. It pays for two requests, and the agent still does not know the name.
#
# Fix it so that it makes **one** request, holding the agent's instructions, the name and the text, and returns the text
# of the reply. The same agent serves every visitor, so do not change the agent itself: Ada's name must never appear in
# the next visitor's request.


# %% exercise="send_the_name"
async def reply_to(agent, name, text):
    # BEGIN SOLUTION
    result = await Runner.run(agent, f"My name is {name}. {text}")
    # STARTER
    # await Runner.run(agent, f"My name is {name}.")
    # result = await Runner.run(agent, text)
    # END SOLUTION
    return result.final_output


# %% [markdown]
# ### Exercise 4: a runner of your own
#
# You have seen what goes into `Runner.run` and what it sends, so you can now build a small one yourself. Write
# `run_by_hand(agent, text)` without `Runner`. It should:
#
# 1. build the messages that the SDK would send, taking the instructions from `agent.instructions`;
# 2. send them with `client()` and `MODEL`, as in "One call, by hand";
# 3. return the reply as a message of its own, ready to go in such a list: `{"role": "assistant", "content": ...}`.
#
# An agent may have no instructions. In that case `agent.instructions` is `None`, and the SDK sends no `system` message
# at all. Yours should do the same.


# %% exercise="run_by_hand"
async def run_by_hand(agent, text):
    # BEGIN SOLUTION
    messages = [{"role": "user", "content": text}]
    if agent.instructions:
        messages.insert(0, {"role": "system", "content": agent.instructions})
    response = await client().chat.completions.create(model=MODEL, messages=messages)
    return {"role": "assistant", "content": response.choices[0].message.content}
    # END SOLUTION


# %% [markdown]
# ## When it goes wrong
#
# **Commas between the lines of your instructions.** Adjacent strings join into one, but put a comma between them,
# inside brackets, and you have a tuple. The SDK refuses it at once. Take the comma out.

# %%
try:
    assistant.clone(instructions=("You are an English teacher. ", "Reply in one sentence."))
except TypeError as error:
    print("TypeError:", error)

# %% [markdown]
# **The model does not do as it is told.** This problem raises no error, which makes it worse. Instructions are only
# more text in the prompt, and the user's text can outweigh them. Here is the built-in model's recorded reply when the
# two disagree.

# %%
strict = assistant.clone(
    instructions="Only discuss bicycles. Refuse every other question. Reply in one sentence.",
)

with recorded():
    strayed = await Runner.run(strict, "What is the capital of France?")
strayed.final_output

# %% tags=["claim"]
assert "Paris" in strayed.final_output

# %% [markdown]
# Paris is not a bicycle. Larger models follow their instructions much better, though no model follows them every time.
# When an agent ignores them, first use X-ray to see that the instructions were really sent, then try making them
# shorter and more concrete. A rule that must *never* be broken belongs in your Python code, and lessons 08 and 11 show
# where to put it.
#
# ## Recap
#
# - A task workflow can treat each input alone. An open conversation depends on what was said before.
# - A Chat Completions request is a list of messages with roles, and the response holds one more message.
# - An `Agent` holds settings. `Runner.run` sends its instructions as the `system` message and your text as the `user`
#   message.
# - Instructions give an agent its role, facts, task and form. They steer the model, and guarantee nothing.
# - Tokens measure money, time and room. The prompt and the reply share one context window.
# - A model has no memory. Whatever it needs to know must be in the request.
#
# You may have guessed the solution by now. A request is a list of messages, and a reply is a message, so what would
# happen if we kept them all and sent the whole list again? That is [02 · History by hand](02_history.ipynb).
