# ---
# jupyter:
#   course:
#     minutes: 45
#     builds_on: ["04", "07"]
#     demonstrate:
#       - "Take a vote on which form of the instructions will win, and by how much, before running the experiment."
#       - "Compare the model's XML with the plain text, sentence by sentence, and look for what moved or was lost."
#       - "Read the misses aloud, and have the class sort them into groups with one cause each."
#     misconceptions:
#       - "XML tags are commands that the SDK or the model obeys. They are text in the system message, like the rest."
#       - "I tried it twice and it was better. Two right out of two can come from any true rate from 34% to 100%."
#       - "No clear difference means that the two are equally good. It means that these cases could not show which is better."
#       - "Once I have fixed the misses, the new score is my accuracy. Only a held-out test set can measure that."
#     discussion:
#       - "The XML is easier to read, costs more tokens, and scored about the same. Which would you keep?"
#       - "Which qualities of a good reply do our marks miss, and how could you measure one of them?"
#       - "Where would you get a thousand cases that look like your real users' messages?"
# ---

# %% [markdown]
# # 09 · Structured instructions, measured
#
# *You have rewritten a prompt, and it looks much better. Is it?*
#
# **You will learn to**
#
# - write an agent's instructions as a role, constraints, a taskflow and examples;
# - have a model do the sorting, while code checks that no reference is lost;
# - measure a team on labelled messages, and read the misses (its wrong answers);
# - tell a real gain from luck.
#
# About 45 minutes, without the optional challenge.

# %%
from course_lib import check, hint, progress, recorded, setup, solution, xray
from course_lib.apps.weather import INSTRUCTIONS, Variables, build_team
from course_lib.patterns import AgentConversation
from course_lib.show import table

setup()

# %% [markdown]
# ## A paragraph that grew
#
# The weather team has handled the messages that we tried. That proves little, since we chose them while building it.
# The team should talk only about the weather, so let us change the subject after a forecast. (Inside `recorded()`, the
# built-in model's recordings answer, whichever model you have connected.)


# %%
def plain_team():
    return AgentConversation(build_team(), Variables)


with recorded():
    traveller = plain_team()
    await traveller.send("I land in Tokyo in an hour. How many degrees is it there?")
    stray = await traveller.send("What is the capital of Italy?")
stray.agent, stray.reply

# %% tags=["claim"]
assert stray.agent == "Weather" and "Rome" in stray.reply

# %% [markdown]
# Rome is right, but Weather should not have answered. It should have passed the question to Root, whose job is to
# decline it. Is the rule missing from Weather's instructions? See how long it takes you to find out.

# %%
print(INSTRUCTIONS["Weather"])

# %% [markdown]
# The rule is there, hidden at the end of another sentence. This paragraph grew a sentence at a time, as instructions
# do, and it now mixes who the agent is, what it must always do, and what to do in each situation. Rewriting a prompt to
# get better replies is called **prompt engineering**. One popular method, which some products offer as a button, is to
# sort the sentences into labelled sections. We shall do that, and then find out whether it helped.
#
# ## The XML form, by hand
#
# **XML** marks a piece of text by putting it between an opening tag, such as `<role>`, and a closing one, `</role>`.
# Tags can be nested. We use four sections:
#
# | Section | Answers | Holds |
# |---|---|---|
# | `role` | Who am I? | a sentence or two |
# | `constraints` | What is always true? | one `constraint` for each rule |
# | `taskflow` | What do I do, and when? | one `step` for each situation, with a `trigger` and an `action` |
# | `examples` | What does that look like? | one `example` for each exchange, with a `user` and an `agent` |
#
# Here is Weather's paragraph, sorted. The references in braces, from lesson 07, are copied exactly, and the hidden rule
# now has a line of its own. The paragraph gave no examples and we add none, because we want to test the form alone. An
# example would look like this:
# `<example><user>Is it wet in Oslo?</user><agent>I have no report for Oslo.</agent></example>`.

# %%
WEATHER_XML = """\
<role>You report the weather.</role>
<constraints>
  <constraint>Invent nothing.</constraint>
  <constraint>Reply in one sentence, in the user's language.</constraint>
  <constraint>You are talking to {username|a guest}.</constraint>
</constraints>
<taskflow>
  <step><trigger>A weather question</trigger><action>Call {@TOOL: get_weather}.</action></step>
  <step><trigger>The user introduces themselves</trigger><action>Call {@TOOL: update_username}.</action></step>
  <step><trigger>A goodbye</trigger><action>Hand over to {@AGENT: Farewell}.</action></step>
  <step><trigger>Another subject</trigger><action>Hand over to {@AGENT: Root}.</action></step>
  <step>
    <trigger>The user asks whether your information is correct</trigger>
    <action>Say: My reports are sample data, so do not rely on them.</action>
  </step>
</taskflow>"""

# %% [markdown]
# Writing a step makes you name its trigger, which a paragraph lets you leave vague. Here are the other two agents.
# A section with nothing to say is left out.

# %%
ROOT_XML = """\
<role>You are a friendly weather assistant.</role>
<constraints>
  <constraint>Know nothing but the weather.</constraint>
  <constraint>Reply in one sentence, in the user's language.</constraint>
  <constraint>You are talking to {username|a guest}.</constraint>
</constraints>
<taskflow>
  <step><trigger>The user introduces themselves</trigger><action>Call {@TOOL: update_username}.</action></step>
  <step>
    <trigger>A weather question, or a doubt about the reports</trigger>
    <action>Hand over to {@AGENT: Weather}.</action>
  </step>
  <step><trigger>A goodbye</trigger><action>Hand over to {@AGENT: Farewell}.</action></step>
  <step>
    <trigger>A question of general knowledge, or any other task</trigger>
    <action>Refuse, by saying: I can help you with the weather only.</action>
  </step>
</taskflow>"""

FAREWELL_XML = """\
<constraints>
  <constraint>You are talking to {username|a guest}.</constraint>
</constraints>
<taskflow>
  <step>
    <trigger>The user is leaving</trigger>
    <action>Say a short goodbye in the user's language, then call {@TOOL: end_session} with the reason "success".
    </action>
  </step>
</taskflow>"""

# %% [markdown]
# `build_team` accepts other instructions, and checks their references as it builds. Greet the new team, and expand the
# system message in the request.

# %%
XML = {"Root": ROOT_XML, "Weather": WEATHER_XML, "Farewell": FAREWELL_XML}


def xml_team():
    return AgentConversation(build_team(XML), Variables)


greeted = await xml_team().send("Good morning!")
xray(last=1)

# %% tags=["claim"]
from course_lib.testing import exchanges

system = exchanges()[-1].request["messages"][0]["content"]
assert "<taskflow>" in system and "{" not in system
assert greeted.reply.startswith("Good morning!") and not greeted.calls

# %% [markdown]
# The references have been filled in, and the tags have gone to the model just as we typed them. Nothing parsed them.
# The SDK does not know what a taskflow is, and nothing enforces a constraint. The tags are just more text. If they
# help, it is because the model was trained on a great deal of similar text.
#
# The recorded model returned the greeting, as it should. That is a good start for the XML, but it is only one message.
# We shall count before we judge.
#
# ### Exercise 1: sort a paragraph
#
# `pollen_xml` holds a new agent's instructions as a paragraph. Rewrite it in the XML form, with a `role`, at least one
# `constraint` inside `constraints`, and a `taskflow` of two steps. Each `step` needs a `trigger` and an `action`. Keep
# all three references as they are, with the tool in one step's action and the other agent in the other's. The wording
# is up to you.

# %% exercise="sort_a_paragraph"
pollen_xml = (
    # BEGIN SOLUTION
    "<role>You report pollen levels.</role>"
    "<constraints>"
    "<constraint>Never give medical advice.</constraint>"
    "<constraint>The user's name is {username}.</constraint>"
    "</constraints>"
    "<taskflow>"
    "<step><trigger>The user asks about pollen.</trigger><action>Call {@TOOL: get_pollen}.</action></step>"
    "<step><trigger>The user is leaving.</trigger><action>Hand over to {@AGENT: Farewell}.</action></step>"
    "</taskflow>"
    # STARTER
    # """
    # You report pollen levels. When the user asks about pollen, call {@TOOL: get_pollen}. Never give medical advice.
    # When they are leaving, hand over to {@AGENT: Farewell}. The user's name is {username}.
    # """
    # END SOLUTION
)

# %% [markdown]
# ## Let a model do the sorting
#
# Sorting sentences needs judgement, so a model can help. Closing every tag needs none, so code should do that. We split
# the job in three: the model fills in a form, code turns the form into XML, and code checks the result.
#
# The form is a schema, given as an agent's `output_type`, as in lesson 04. Ours is a class called `Outline`, with a
# field for each section. Here is one filled in by hand, and the XML that `to_xml` makes of it.

# %%
from course_lib.patterns import Outline, TaskStep, to_xml

outline = Outline(
    role="You report the weather.",
    constraints=["Warn of ice when it is < 0 °C."],
    taskflow=[TaskStep(trigger="The user names a city.", action="Look up the weather.")],
    examples=[],
)
print(to_xml(outline))

# %% [markdown]
# The tags cannot come out wrong, and the `<` in our rule has been written as `&lt;` so that it is not mistaken for a
# tag. But this outline has a fault that is easy to overlook. It reads well, but it names no tool, no other agent and no
# user. `check_team` would not object, since it looks for references that are wrong and not for ones that are gone. So
# we compare the references before and after.

# %%
from course_lib.patterns import reference_problems

reference_problems(INSTRUCTIONS["Weather"], to_xml(outline))

# %% tags=["claim"]
assert "{@TOOL: get_weather} is missing." in reference_problems(INSTRUCTIONS["Weather"], to_xml(outline))
assert all(reference_problems(INSTRUCTIONS[name], XML[name]) == [] for name in INSTRUCTIONS)

# %% [markdown]
# `restructure` puts the three parts together. It asks a model for an `Outline`, listing the references to keep, turns
# it into XML, and looks for such problems. If there are any, it sends them back and asks again; after three tries it
# raises an error. It never returns instructions that have lost a reference. Start with a short paragraph, and compare
# the result with the original.

# %%
from course_lib.patterns import restructure

LIBRARY = "You work at a library. When the user wants a book, call {@TOOL: find_book}. Always be polite."
with recorded():
    drafted = await restructure(LIBRARY)
print(drafted)

# %% tags=["claim"]
assert reference_problems(LIBRARY, drafted) == [] and len(exchanges()) == 1
assert "<role>You work at a library.</role>" in drafted and "<constraint>Always be polite." in drafted

# %% [markdown]
# The built-in model put each of the three sentences where it belongs, and kept the reference. Now give it Weather's
# longer paragraph.

# %%
with recorded():
    muddled = await restructure(INSTRUCTIONS["Weather"])
print(muddled)

# %% tags=["claim"]
assert reference_problems(INSTRUCTIONS["Weather"], muddled) == [] and "<user>I am a guest.</user>" in muddled
assert muddled.count("Reply in one sentence") == 3 and "Call {@TOOL: get_weather}" not in muddled

# %% [markdown]
# Every reference is there, so the check passed. But read on, and you will see faults that no check of ours would
# notice. Most rules now appear three times: as a constraint, as a trigger and as an action. No step gives a forecast,
# which is this agent's main job. And the model has added an example that nobody gave it.
#
# A larger model may do much better; to try yours, take out `recorded()`. Even then, the references are all that
# `restructure` promises, so always compare its version with the original. We shall go on with the XML that we wrote by
# hand.
#
# ## Did it help?
#
# You could chat with both teams and form an impression. But you would try different messages on each, remember the
# striking replies, and hope to see that your work had helped. An **evaluation**, or **eval** for short, replaces the
# impression with a count. It needs **cases**: messages, each with a **label** that says what should happen, written
# down before you see any replies.
#
# The course has 32 for this team. They were written and labelled by a model, not collected from real users, so treat
# them only as a starting point. Here are the first few. Messages under `before` are sent first, as the earlier turns of
# the conversation.

# %%
from course_lib.apps.weather import CASES

table({"before": " → ".join(case.before), "message": case.text, "expect": case.expect} for case in CASES[:7])

# %% tags=["claim"]
assert len(CASES) == 32

# %% [markdown]
# No label gives the reply word for word, as there are too many good ways to say a thing. Each names facts that code can
# test. Each such test is a **mark**, often called a **grader**. A turn is right only if it earns all of the marks in
# its label.
#
# | Mark | What it tests |
# |---|---|
# | `agent` | Which agent replied |
# | `tool` | Which tool was called, or `None` if none should be. Handoffs do not count. |
# | `arguments` | What that tool was given |
# | `says`, `avoids` | Text that the reply must contain, or must not |
# | `variables` | The values of the variables afterwards |
# | `ended` | Whether the conversation ended |
#
# The program that runs the cases is called a **harness**, and it can be very short. This one checks only the tool.


# %%
async def right_tool(new_conversation, case):
    conversation = new_conversation()
    for text in case.before:
        if (await conversation.send(text)).ended:
            return False  # It hung up too soon.
    turn = await conversation.send(case.text)
    called = [step.name for step in turn.steps if step.kind == "tool"]
    return called == ([case.expect["tool"]] if case.expect["tool"] else [])


[await right_tool(plain_team, case) for case in CASES[:3]]

# %% tags=["claim"]
assert all([await right_tool(plain_team, case) for case in CASES[:3]])

# %% [markdown]
# It takes a function that makes a conversation, so that no case can inherit another's history by accident.
#
# Three out of three, in the recording. Is the team perfect, then? Even a team that is right only half of the time has
# one chance in eight of getting three out of three.
#
# What we want to know is the team's *true rate*: how often it would be right on a very large number of messages like
# these. A score only estimates that. So with each score we give a **95% confidence interval**, the range of true rates
# that could reasonably have produced the score. The "95%" means that if you repeated the evaluation many times with new
# cases, about 95 in every 100 intervals would contain the true rate. We use the Wilson method, which works well even
# for a score of 100%.
#
# In the chart, each dot is a score and its line is the interval. The counts are made up, so that you can watch the line
# shorten as cases are added.

# %%
from course_lib.evals import Score
from course_lib.show import interval_chart

made_up = [(3, 3), (6, 8), (24, 32), (240, 320)]
interval_chart({f"{total} cases": Score(right, total) for right, total in made_up})

# %% [markdown]
# Three out of three could come from a team that is right only 44% of the time. Even with 32 cases, a score of 75% means
# a true rate anywhere from 58% to 87%. To make an interval half as wide, you need about four times as many cases. So
# our experiment can detect a large difference, but not a small one.
#
# ## The experiment
#
# Each version under test is called an **arm**. Our two arms have the same model, tools, descriptions and cases, and
# differ only in their instructions: plain, or the XML that we wrote by hand. `experiment` is our harness with all of
# the marks. Before you run it, write down which arm you expect to win.
#
# With the built-in model, all 32 cases are recorded. When a live model is needed, because you have connected one or
# changed a word, `experiment` says first how many calls to expect, runs a sample of eight cases, and shows a progress
# bar. Add `sample=None` to run them all.

# %%
from course_lib.evals import experiment, score

results = await experiment({"plain": plain_team, "XML": xml_team}, CASES)
interval_chart({arm: score(outcomes) for arm, outcomes in results.items()})

# %% [markdown]
# In the recording, **the plain team gets 25 of 32, and the XML team 26**. The tidier prompt is ahead. But look at the
# intervals before you trust the scores. One goes from 61% to 89%, and the other from 65% to 91%, so they overlap almost
# completely.
#
# The table gives a separate score for each mark. Each row counts only the cases that expect that mark. Fewer cases give
# wider intervals.

# %%
from course_lib.show import comparison_card, cost_table, miss_table, score_table

score_table(results)

# %% [markdown]
# There is a more precise way to compare. Both arms answered the same cases, so we can **pair** their results, case by
# case. A case that both got right, or both got wrong, says nothing about which is better; only the *disagreements* do,
# where just one arm was right.
#
# Suppose that the two arms are really equally good. Then the winner of each disagreement is a matter of luck, like
# tossing a coin. The **p-value** is the probability that luck alone would give one arm or the other a lead at least as
# large as the one that we saw. A small p-value is evidence of a real difference. By convention, a result with a p-value
# below 0.05 (1 in 20) is called **statistically significant**. This method is **McNemar's test**.

# %%
comparison_card(results)

# %% [markdown]
# The recorded arms disagreed on just one case, and the XML team won it. With only one disagreement, one of the arms is
# certain to lead by one, so the p-value is 1. Even a lead of five to none would not be enough: five tosses of a coin
# all land on the same side 1 time in 16, which is a p-value of 0.06. It takes six to none to get below 0.05.
#
# So the honest report is this: **on these cases, with the built-in model, the XML form made no difference that we could
# measure.** That does not show that the two are equally good. The interval on the card is for the difference between
# the arms: the XML could really be anything from 7 percentage points worse to 14 better. And our result says nothing
# about another model, or about much longer instructions.
#
# The cost is easier to see. Tags are tokens, and they are sent with every request.

# %%
cost_table(results)

# %% tags=["claim"]
from course_lib.evals import compare, misses

assert [str(score(each)) for each in results.values()] == ["25/32 = 78% (61% to 89%)", "26/32 = 81% (65% to 91%)"]
paired = compare(*results.values())
assert (paired.only_first, paired.only_second) == (0, 1) and [round(100 * end) for end in paired.interval] == [-7, 14]
assert paired.p_value == 1
read = [sum(each.prompt_tokens for one in outcomes for each in one.observed) for outcomes in results.values()]
assert round(read[1] / read[0], 2) == 1.08

# %% [markdown]
# The recorded XML team read 8% more tokens, for no clear gain. You may still prefer the XML, because people find a rule
# in it more quickly. That is a good reason, but it is not what we were testing.
#
# ## Read the misses
#
# A score tells you how often; only the misses tell you why. Reading them is called **error analysis**. For each row,
# decide whether the agent was wrong or the label was, and look for rows that belong together.

# %%
miss_table(results)

# %% tags=["claim"]
plain, xml = ({miss.case.text: miss.turn for miss in misses(outcomes)} for outcomes in results.values())
assert all("Rome" in arm["What is the capital of Italy?"].reply for arm in (plain, xml))
saved = [turn for turn in plain.values() if [call.name for call in turn.calls] == ["update_username"]]
assert len(saved) == 5 and sum("weather only" in turn.reply or "sample data" in turn.reply for turn in saved) == 4
assert plain["Do you remember who I am?"] in saved and not xml["Do you remember who I am?"].calls
assert not plain["Merci, à bientôt."].ended

# %% [markdown]
# The recorded misses fall into four groups. Three of the four are the same in both arms.
#
# - **The capital of Italy** is the failure that we began with. Giving the rule a line of its own did not fix it.
# - **A name is saved, and the reply is wrong.** The agent repeats a sentence that we gave it for another situation. The
#   finished app of lesson 08 has a callback to remind it of the name, and these teams do not.
# - **A question is taken for an introduction.** Asked whether it remembers Tomas, the plain team calls
#   `update_username` again. It saves the same name, so no harm is done. Our score counts that as one miss, like an
#   awkward reply, but with a tool that takes a payment it would be much worse.
# - **A goodbye in French** did not end the conversation. Neither team called `end_session`.
#
# If you now change the instructions until these misses go away, the score will rise, but it will no longer mean much:
# you will have fitted the prompt to these 32 messages. This is called **overfitting**. Changing a label to suit a reply
# fools you in the same way. Keep a **held-out test set**, cases that you never use while improving the prompt, and run
# it last.
#
# ### Exercise 2: a mark that is too kind
#
# A harness is code, and has bugs of its own. Our `says` mark only looks for a piece of text, so a label of "15" is
# satisfied by "150". `gives_number(expected, turn)` has the same fault. Fix it so that it is true only when one of the
# numbers in `turn.reply` equals `expected`, an `int`. The replies "25 °C", "-5 °C" and "5.5 °C" do not give 5, but
# "5°C" and "It is 5." do.
#
# With `experiment(..., marks={"number": gives_number})`, a label could then ask for `{"number": 15}`.

# %% exercise="fix_a_mark"
import re


def gives_number(expected, turn):
    # BEGIN SOLUTION
    return expected in [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", turn.reply)]
    # STARTER
    # return str(expected) in turn.reply
    # END SOLUTION


# %% [markdown]
# ### Exercise 3: what did I break?
#
# A change can raise the score and still break something that used to work, which is called a **regression**. Write
# `async def regressions(old, new, cases)`. `old` and `new` are functions that make a conversation, like `plain_team`.
# Return the `text` of each case that `old` gets right and `new` gets wrong, in the order of the cases.
#
# `await evaluate(old, cases)` runs one arm, and returns an outcome for each case, in order. An outcome has its `case`,
# and `right` is true if it earned every mark. Take care: two different cases can have the same `text`, with different
# messages before it.

# %% exercise="find_regressions"
from course_lib.evals import evaluate


async def regressions(old, new, cases):
    # BEGIN SOLUTION
    pairs = zip(await evaluate(old, cases), await evaluate(new, cases), strict=True)
    return [was.case.text for was, now in pairs if was.right and not now.right]
    # END SOLUTION


# %% [markdown]
# ### Challenge (optional): one toss for each conversation
#
# Some cases are turns of one conversation, so a team that ends the conversation too soon fails all the later ones. Our
# p-value treats every case as a separate toss of the coin, and would count that one mistake as evidence several times.
#
# Write `p_by_conversation(first, second)`, which allows each conversation one toss at most. It is given two arms' lists
# of outcomes, for the same cases in the same order.
#
# - Cases belong to one conversation when they begin with the same message: the first in `case.before`, or `case.text`
#   if nothing came before. They need not be next to each other in the list.
# - A conversation is won by the arm that got more of its cases right. A tie counts for neither arm, and gets no toss.
# - Return the p-value: if a fair coin chose the winner of each of those conversations, how likely is it that one arm or
#   the other would lead by at least as much as in the real results? With no tosses at all, the answer is 1.
#
# Tossing a coin `n` times has `2**n` possible results, all equally likely. In `comb(n, k)` of them, the first arm wins
# exactly `k` times.

# %% exercise="p_by_conversation"
from math import comb


def p_by_conversation(first, second):
    # BEGIN SOLUTION
    leads = {}
    for one, other in zip(first, second, strict=True):
        opening = one.case.before[0] if one.case.before else one.case.text
        leads[opening] = leads.get(opening, 0) + one.right - other.right
    wins = sum(lead > 0 for lead in leads.values())
    losses = sum(lead < 0 for lead in leads.values())
    tosses = wins + losses
    as_uneven = [heads for heads in range(tosses + 1) if abs(heads - (tosses - heads)) >= abs(wins - losses)]
    return sum(comb(tosses, heads) for heads in as_uneven) / 2**tosses
    # END SOLUTION


# %% tags=["claim"]
assert p_by_conversation(*results.values()) == 1

# %% [markdown]
# Once that passes, try `p_by_conversation(*results.values())`. The recorded arms differ in one case, so it gives 1, as
# the card did. With more disagreements the two tests can differ. Choose your test before you see the results, or you
# may just pick the answer that you like.
#
# ## When it goes wrong
#
# **A label has a typing mistake in it.** A harness that skipped what it did not understand would pass this case
# whatever the team did. Ours refuses it, before any model is called.

# %%
from course_lib.evals import Case

try:
    await experiment({"plain": plain_team}, [Case("Goodbye", {"ends": True})])
except ValueError as error:
    print(error)

# %% [markdown]
# **The model keeps losing a reference.** Here a script plays a model that leaves them all out, every time.
# `restructure` gives up after three calls, names every lost reference, and leaves your plain instructions as they were.

# %%
from course_lib import scripted
from course_lib.patterns import StructureError

try:
    with scripted(then=outline.model_dump_json()):
        await restructure(INSTRUCTIONS["Weather"])
except StructureError as error:
    print(error)

# %% [markdown]
# **The score changes when nothing else has.** A hosted model can answer the same request differently, even at a
# temperature of zero. Give `experiment` the same team under two names, and you will see how much difference chance
# alone makes. Our intervals are also a little too narrow. They assume that no case affects another, but some cases are
# turns of one conversation, where an early mistake can spoil what follows.
#
# ## Recap
#
# - The XML form sorts instructions into **role**, **constraints**, **taskflow** and **examples**. To the model it is
#   only text.
# - Let a model fill a **schema**, let code write the tags, and check that every reference survives.
# - An **evaluation** is labelled cases, a harness and a count. Give the count with its **interval**, which shows how
#   uncertain it is.
# - Compare two **arms** on the same cases, by their disagreements, and then read the misses.
# - Report what you measured, even when it is not what you hoped. Here, the XML cost more tokens, with no clear gain.
#
# Now that we can measure, we can try a change of design instead of a change of wording, on an agent with far more to
# choose from: [10 · Too many tools](10_too_many_tools.ipynb).
