"""Tool calls in small steps, each of which a small model can manage.

It says what the user is doing, picks a tool, confirms that the tool fits, and fills in the arguments under the
tool's schema. After a result it says what is left to do. Any step can end in a reply in words instead.
"""

from .arguments import fill
from .choice import Candidate, candidates, fits
from .prompter import OnText, Prompter, Reply
from .prompts import as_json
from .request import ChatRequest, Tool
from .task import Task, left_to_do, mentions, summarise
from .text_replies import ask_for, text_reply

SPEAKS_FIRST = 0.55  # Words before a call are the exception, so an even chance is not enough.


async def reply_in_steps(prompter: Prompter, request: ChatRequest, on_text: OnText | None) -> Reply:
    turn, must = request.turns()[-1], request.must_call
    handed_to = {call.name for call in turn.calls if call.is_handoff}  # Once a turn, or two agents trade for ever.
    tools = [tool for tool in request.offered if must or tool.name not in handed_to]

    task = None
    if turn.calls and not turn.calls[-1].is_handoff:
        left = await left_to_do(prompter, turn)
        if not left.startswith(("nothing", "error")):
            task = Task(request, request.turns(), left, follows_a_result=True)
        elif not must:
            return await text_reply(prompter, request, on_text, "failed" if left.startswith("error") else None)
    if tools:
        task = task or await summarise(prompter, request)
        for candidate in await candidates(prompter, task, tools):
            if reply := await _call(prompter, task, candidate, on_text):
                return reply
    prompter.completion_tokens = 0
    return await text_reply(prompter, request, on_text)


async def _call(prompter: Prompter, task: Task, candidate: Candidate, on_text: OnText | None) -> Reply | None:
    """The call, or a question for the value that it lacks; None if the tool is not wanted after all."""
    tool, must = candidate.tool, task.request.must_call
    # An obvious tool needs no second opinion. Nor, unless it is far from the message, does a handoff that won or an
    # outright winner that the instructions name.
    named = not task.follows_a_result and bool(task.rules_for(tool))
    likely = candidate.won if tool.is_handoff else candidate.outright and named
    trusted = must or candidate.is_obvious or likely and not candidate.is_far
    if not trusted and (tool.is_handoff and not candidate.won or not await fits(prompter, task, tool)):
        return None
    filled = await fill(prompter, task, tool)
    if filled is None:  # Arguments that run on and on were made up.
        return Reply("", cut_short=True) if must else None
    repeats = any(call.name == tool.name and call.values == filled.values for call in task.turns[-1].calls)
    # A value that this message does not give is looked for, or asked for, only if the tool is clearly wanted.
    if not must and (repeats or not (filled.fresh or candidate.outright)):
        return None
    if filled.missing:
        return None if task.follows_a_result else await ask_for(prompter, task.request, on_text, filled.missing)
    return Reply(await _preface(prompter, task, tool, on_text), ((tool.name, as_json(filled.values)),))


async def _preface(prompter: Prompter, task: Task, tool: Tool, on_text: OnText | None) -> str | None:
    """A few words to the user before the call, if the instructions put those first."""
    sentences = task.sentences
    place = next((place for place, text in enumerate(sentences) if mentions(text, tool)), None)
    if place is None or tool.is_handoff or task.turns[-1].reply or task.request.reply_schema:
        return None
    before, name, _ = " ".join(sentences[max(place - 1, 0) : place + 1]).partition(tool.name)
    instruction = f"{before}{name}."  # Whatever follows the name does not come first.
    if await prompter.probability_of("speaks_first", "say", {"instruction": instruction}) < SPEAKS_FIRST:
        return None
    return (await text_reply(prompter, task.request, on_text, "preface", task.purpose)).text
