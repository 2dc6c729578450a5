"""Tool calls in small steps, each of which a small model can manage.

It says what the user is doing, picks a tool, confirms that the tool fits, and fills in the arguments under the
tool's schema. After a result it says what is left to do. Any step can end in a reply in words instead.
"""

from . import words
from .arguments import fill
from .asking import Asker, OnText, Reply, as_json
from .choice import candidates, fits
from .request import Request, Tool
from .task import Task, clip, find_task, mentions

SPEAKS_FIRST = 0.62  # Words before a call are the exception, so an even chance is not enough.


async def reply_in_steps(asker: Asker, request: Request, on_text: OnText | None) -> Reply:
    turn, must = request.turns()[-1], request.must_call
    handed_to = {done.name for done in turn.calls if done.is_handoff}  # Once a turn, or two agents trade for ever.
    tools = [tool for tool in request.offered if must or tool.name not in handed_to]
    follows = bool(turn.calls) and not turn.calls[-1].is_handoff

    if follows and not must and await asker.belief("failed", result=clip(turn.calls[-1].result)) > 0.5:
        return await words.reply_in_words(asker, request, on_text, "failed")
    task = await find_task(asker, request, follows) if tools else None
    if task is None:
        return await words.reply_in_words(asker, request, on_text)

    needed = None
    for candidate in await candidates(asker, task, tools):
        tool = candidate.tool
        # A tool that lost gets its chance only where the message holds its arguments.
        if not candidate.won and (tool.is_handoff or not (tool.parameters or {}).get("required")):
            continue
        # A clear winner needs no second opinion if the instructions name it, unless its arguments raise a doubt.
        named = candidate.clearly and not follows and any(mentions(text, tool) for text in task.sentences)
        certain = must or (tool.is_handoff and candidate.clearly)
        if not (certain or named or await fits(asker, task, tool)):
            continue
        filled = await fill(asker, task, tool)
        if filled is None:
            if must:
                return Reply("", cut_short=True)
            asker.written = 0  # Arguments that run on and on were made up: answer in words.
            continue
        if not must and any(done.name == tool.name and done.values == filled.values for done in turn.calls):
            continue
        if named and not (certain or filled.fresh or await fits(asker, task, tool)):
            continue
        # Values from an earlier turn are reused only for a tool that is clearly wanted again.
        trusted = candidate.clearly or (candidate.won and len(task.turns) == 1)
        if must or (not filled.missing and (trusted or follows or filled.fresh)):
            text = await _preface(asker, task, tool, on_text)
            return Reply(text, ((tool.name, as_json(filled.values)),))
        if candidate.won and not follows:
            needed = filled.missing
    if needed:
        return await words.ask_for(asker, request, on_text, needed)
    return await words.reply_in_words(asker, request, on_text)


async def _preface(asker: Asker, task: Task, tool: Tool, on_text: OnText | None) -> str | None:
    """A few words to the user before the call, if the instructions put those first."""
    sentences = task.sentences
    place = next((place for place, text in enumerate(sentences) if mentions(text, tool)), None)
    if place is None or tool.is_handoff or task.turns[-1].reply or task.request.reply_schema:
        return None
    before, name, _ = " ".join(sentences[max(place - 1, 0) : place + 1]).partition(tool.name)
    instruction = f"{before}{name}."  # Whatever follows the name does not come first.
    if await asker.belief("speaks_first", name=tool.name, instruction=instruction) < SPEAKS_FIRST:
        return None
    return (await words.reply_in_words(asker, task.request, on_text, "preface")).text
