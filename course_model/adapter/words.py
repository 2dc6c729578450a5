"""Replies in words: to a plain message, from a tool's result, after a failure, or to ask for what is missing."""

from typing import Any

from ..completions import Json
from .asking import Asker, OnText, Reply, as_json, note, said, worked
from .request import Request, Turn

# Left to run on, the model follows an apology with made-up data.
_SHAPES = {
    "failed": r'root ::= [^.\n]{3,200} "."',
    "preface": r"root ::= [^.!\n_]{2,160} [.!] ([^.!?\n_]{2,160} [.!])?",
}


def results(turn: Turn) -> str:
    return "\n".join(note("result", call=done.call, result=done.result) for done in turn.results)


async def ask_for(asker: Asker, request: Request, on_text: OnText | None, parameter: str) -> Reply:
    if request.reply_schema:
        return await reply_in_words(asker, request, on_text)
    messages = worked("ask", {"message": request.turns()[-1].message, "parameter": parameter.replace("_", " ")})
    done = await asker.write("ask", messages, on_text=on_text, grammar=r'root ::= [^?\n]{3,200} "?"')
    return Reply(done.text, cut_short=done.cut_short)


async def reply_in_words(asker: Asker, request: Request, on_text: OnText | None, kind: str | None = None) -> Reply:
    """`kind` names the note in prompts.toml that tells the model what sort of reply is wanted."""
    options: Json = request.sampling
    system = request.instructions
    if schema := request.reply_schema:
        options["json_schema"] = schema
        system = f"{system}\n\n{note('schema', schema=as_json(without_titles(schema)))}".strip()
    elif kind in _SHAPES:
        options["grammar"] = _SHAPES[kind]
    *past, turn = request.turns()
    messages = [said("system", system)] if system else []
    for earlier in past:
        text = note("past_results", message=earlier.message, results=results(earlier)) if earlier.results else None
        messages += [said("user", text or earlier.message)] if earlier.message or text else []
        messages += [said("assistant", earlier.reply)] if earlier.reply else []
    kind = kind or (("past_results" if schema else "results") if turn.results else None)
    last = note(kind, message=turn.message, results=results(turn)) if kind else turn.message
    if request.reminder:
        last = note("reminder", message=last, reminder=request.reminder)
    # Unless it is begun for it, the model spends its one sentence on the apology.
    start = note("apology") if kind == "failed" and not schema else ""
    if start and on_text:
        on_text(start)
    done = await asker.write("reply", [*messages, said("user", last)], start, on_text, **options)
    return Reply(start + done.text, cut_short=done.cut_short)


def without_titles(schema: Any) -> Any:
    """The schema without the bookkeeping that costs tokens and tells the model nothing."""
    if isinstance(schema, list):
        return [without_titles(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        name: without_titles(value)
        for name, value in schema.items()
        if not (name == "title" and isinstance(value, str)) and not (name == "additionalProperties" and value is False)
    }
