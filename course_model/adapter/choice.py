"""The choice of a tool, if any.

Asked to pick from a list, the model favours the first tool, often by ten to one. So its odds are combined with how near
each tool's description is to the model's own summary of the message, which does not depend on the order.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from ..api.completions import Json
from . import similarity
from .prompter import Prompter
from .prompts import PROMPTS, note, paragraph
from .request import Tool
from .task import Task

NONE = "(no tool)"
RUNNER_UP = 0.1  # The probability above which a tool that lost is still worth a look.
FITS = 0.35  # The model leans towards no.
WEIGHT = 20  # A description that is nearer by 0.1 makes its tool e² times as likely.
UNRELATED = 0.15  # Texts on different subjects are about this near, so "no tool" is never further.
SMALL_TALK_PENALTY = 0.05  # Those phrases are a little like every summary.
FAR = 0.2  # A tool that is less near than this always gets a second opinion.
OBVIOUS = 0.65  # One that is this near needs none.
UNLIKELY = 0.02  # Added to the model's odds for each name, since it gives too little to all but the first.
CLEAR_LEAD = math.log(1 + 1 / UNLIKELY) / WEIGHT  # No odds could overturn this, so the model is not asked.
WORTH_FINISHING = 0.03  # The least probability at which the model is asked to finish a name that others share.


@dataclass(frozen=True)
class Candidate:
    tool: Tool
    won: bool
    outright: bool  # It won, and is obvious or has better than even odds.
    is_obvious: bool = False  # It won, and its description says nearly what the message does.
    is_far: bool = False  # Only the model's odds speak for it.


async def candidates(prompter: Prompter, task: Task, tools: list[Tool]) -> list[Candidate]:
    """The likeliest tools, best first; none if it is likelier that no tool is wanted."""
    must = task.request.must_call
    if must and len(tools) == 1:
        return [Candidate(tools[0], True, True)]
    tools = sorted(tools, key=lambda tool: tool.name)  # So every order of the same tools gets the same answer.
    names = [tool.name for tool in tools] + ([] if must else [NONE])
    nearness = await _nearness(prompter, task, tools)
    best, second, *_ = sorted((nearness.get(name, 0) for name in names), reverse=True)
    if best - second >= CLEAR_LEAD:
        odds = {name: float(nearness[name] == best) for name in names}
    else:
        odds = await _odds(prompter, task, tools)
    scores = {name: (odds[name] + UNLIKELY) * math.exp(WEIGHT * nearness.get(name, 0)) for name in names}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    likely = ranked[:1] + [name for name in ranked[1:] if scores[name] > RUNNER_UP * sum(scores.values())]
    by_name = {tool.name: tool for tool in tools}
    found = []
    for name in likely[: [*likely, NONE].index(NONE)]:
        near, won = nearness.get(name, FAR), name == ranked[0]
        obvious, far = won and near >= OBVIOUS, near < max(FAR, nearness.get(NONE, 0))
        found.append(Candidate(by_name[name], won, obvious or won and odds[name] > 0.5, obvious, far))
    return found


async def fits(prompter: Prompter, task: Task, tool: Tool) -> bool:
    """A second opinion on one tool. The choice goes by the subject, and this by what the tool does."""
    message = task.message if task.stands_alone else task.purpose
    question = {"name": tool.words, "description": tool.summary, "message": message}
    return await prompter.probability_of("fits", "yes", question) >= FITS


async def _odds(prompter: Prompter, task: Task, tools: list[Tool]) -> dict[str, float]:
    """The probability that the model gives each tool. Those of the decoys, which all mean "none", are added up."""
    words = [tool.words for tool in tools]
    named = {tool.words if words.count(tool.words) == 1 else tool.name: tool for tool in tools}
    listed = "".join(f"- {name}: {' '.join(tool.summary.split())}\n" for name, tool in named.items())
    question = {"tools": listed, "instructions": paragraph(task.instructions_on(tools)), "purpose": task.summary}
    odds = defaultdict[str, float](float)
    for name, probability in (await _name_odds(prompter, question, {*PROMPTS["decoys"], *named})).items():
        odds[named[name].name if name in named else NONE] += probability
    return odds


async def _name_odds(prompter: Prompter, question: Json, names: Collection[str], begun: str = "") -> dict[str, float]:
    """The probability of each name. Where several begin alike, the model reads on until they part."""
    odds = defaultdict[str, float](float)
    for token, probability in (await prompter.token_probs("choose", question | {"begun": begun})).items():
        text = (begun + token).lower()
        fitting = [name for name in names if token.strip() and f" {name}\n".lower().startswith(text)]
        shares = dict.fromkeys(fitting, 1.0)
        if len(fitting) > 1 and probability > WORTH_FINISHING:
            shares = await _name_odds(prompter, question, fitting, begun + token) or shares
        for name, share in shares.items():
            odds[name] += probability * share / sum(shares.values())
    return odds


async def _nearness(prompter: Prompter, task: Task, tools: list[Tool]) -> dict[str, float]:
    """For each tool, the cosine of what the user wants with the nearest thing that is said of that tool."""
    texts = [(NONE, text) for text in PROMPTS["small_talk"]]
    for tool in tools:
        texts += [(tool.name, text) for text in [f"{tool.words}: {tool.summary}", *task.rules_for(tool)]]
    others = [text for _, text in texts]
    by_purpose = await similarity.similarities(task.purpose, others)
    by_message = by_purpose if task.follows_a_result else await similarity.similarities(task.message, others)
    heading = note("match", purpose=task.purpose)
    if by_purpose is None or by_message is None:
        prompter.log_step("match", heading, note("no_embeddings"))
        return {}
    nearness = {NONE: UNRELATED}
    for (name, _), purpose, message in zip(texts, by_purpose, by_message, strict=True):
        value = (2 * purpose + message) / 3  # Only the summary is always in English.
        nearness[name] = max(nearness.get(name, -1), value - SMALL_TALK_PENALTY * (name == NONE))
    prompter.log_step("match", heading, "\n".join(f"{name}: {value:.2f}" for name, value in nearness.items()))
    return nearness
