"""The choice of a tool, if any. It goes by token probabilities, so that the ways of saying "none" add up."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

from .prompter import Prompter
from .prompts import PROMPTS, as_json, clip, paragraph
from .request import Tool
from .task import Task

RUNNER_UP = 0.1  # The probability above which a tool that lost is still worth a look.
FITS = 0.35  # The model leans towards no.


@dataclass(frozen=True)
class Candidate:
    tool: Tool
    won: bool
    outright: bool  # Whether it is likelier than all other answers together.


async def candidates(prompter: Prompter, task: Task, tools: list[Tool]) -> AsyncIterator[Candidate]:
    """The likeliest tools, by the probability of the first token of their names; none if the decoys outweigh them."""
    must = task.request.must_call
    if must and len(tools) == 1:
        yield Candidate(tools[0], True, True)
        return
    labels = [tool.label for tool in tools]
    named = {tool.label if labels.count(tool.label) == 1 else tool.name: tool for tool in tools}
    decoys = {} if must else {name: text for name, text in PROMPTS["decoys"].items() if name not in named}
    offers = decoys | {name: " ".join(tool.summary.split()) for name, tool in named.items()}
    listed = "\n".join(f"{name}: {text}" for name, text in offers.items())
    question = {"tools": listed, "instructions": paragraph(task.instructions_on(tools)), "message": task.wanted}

    probs = await prompter.token_probs("choose", question)
    for_tools = {token: prob for token, prob in probs.items() if _with_prefix(token, named)}
    for_decoys = sum(prob for token, prob in probs.items() if _with_prefix(token, decoys) and token not in for_tools)
    if not must and for_decoys >= sum(for_tools.values()):
        return
    first, *others = sorted(for_tools, key=for_tools.__getitem__, reverse=True) or [""]
    for token in [first, *(token for token in others if for_tools[token] > RUNNER_UP)]:
        names = _with_prefix(token, offers) or list(named)
        if len(names) > 1:  # They begin alike: let the model finish the name.
            grammar = "root ::= " + " | ".join(map(as_json, names))
            names = [(await prompter.ask("choose", question, n_predict=len(grammar.encode()), grammar=grammar)).text]
        if names[0] in named:
            yield Candidate(named[names[0]], token == first, for_tools.get(token, 0) > 0.5)


async def fits(prompter: Prompter, task: Task, tool: Tool) -> bool:
    """A second opinion on one tool. The choice goes by the subject, and this by what the tool does."""
    message = clip(task.message) if task.stands_alone else task.purpose
    question = {"name": tool.label.replace("_", " "), "description": tool.summary, "message": message}
    return await prompter.probability_of("fits", "yes", question) >= FITS


def _with_prefix(token: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if token and name.startswith(token)]
