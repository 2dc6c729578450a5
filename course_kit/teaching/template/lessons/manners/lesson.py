# ---
# jupyter:
#   course:
#     minutes: 10
#     demonstrate: ["Ask the class for a rude manner, and put its X-ray beside the polite one's."]
#     misconceptions: ["Instructions train the model. They are only sent again with each request."]
#     discussion: ["Who should choose an assistant's manner: its maker, or its user?"]
# ---

# %% [markdown]
# # An agent's manners
#
# *Where does an agent's way of speaking come from?*
#
# **You will learn to**
#
# - find an agent's instructions in the request that it sends;
# - make agents that differ only in their manner.

# %%
from agents import Agent, Runner

from course_lib import check, hint, progress, setup, solution, xray

setup()

# %% [markdown]
# This agent has been told to be brief. Ask it something, and see whether it obeys.

# %%
assistant = Agent(name="Assistant", instructions="Answer in one short sentence.")

result = await Runner.run(assistant, "What is the capital of Japan?")
result.final_output

# %% [markdown]
# How was it told? Look in the request for our instructions.

# %%
xray()

# %% [markdown]
# They are the first message, labelled `system`. An agent's manner is only text that is sent with every question.
#
# ## Exercise: a manner to order
#
# Finish `make_host(manner)`. It returns an agent called Host, whose instructions ask for that `manner`, such as "formal"
# or "cheerful". If `manner` is empty, they ask for a "polite" one.


# %% exercise="make_host"
def make_host(manner):
    # BEGIN SOLUTION
    return Agent(name="Host", instructions=f"Speak in a {manner or 'polite'} way.")
    # END SOLUTION


# %% [markdown] question="why_not_certain" points=2
# ## Question: can you be sure?
#
# Your host has been told to be polite. Why might it still be rude? Answer in two or three sentences.
#
# BEGIN SOLUTION
# Instructions are only part of the text that the model continues. They make a polite reply likelier, but the user's
# words are in that text too, and may pull the other way. Only code that looks at the reply can enforce a rule.
# END SOLUTION
