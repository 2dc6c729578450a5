"""Replies in words: to a plain message, from a tool's result, after a failure, or to ask for what is missing."""

import re
from typing import Literal

from ..api.completions import Json
from .asking import Asker, OnText, Reply, as_json, clip, note, said, worked
from .request import Request, Turn
from .schemas import closed, without_titles

SURE_OF_LANGUAGE = 0.8  # A reply in a language that the user never used is worse than one in English.
# Left to run on, the model follows an apology with made-up data.
_SHAPES = {
    "failed": r"root ::= [^.。\n]{3,200} [.。]",
    "preface": r"root ::= [^.!。！\n_]{2,160} [.!。！] ([^.!?。！\n_]{2,160} [.!。！])?",
}


def results(turn: Turn) -> str:
    return "\n".join(note("result", call=done.call, result=done.result) for done in turn.results)


async def ask_for(asker: Asker, request: Request, on_text: OnText | None, parameter: str) -> Reply:
    if request.reply_schema:
        return await reply_in_words(asker, request, on_text)
    messages = worked("ask", {"message": request.turns()[-1].message, "parameter": parameter.replace("_", " ")})
    done = await asker.write("ask", messages, on_text=on_text, grammar=r"root ::= [^?？\n]{3,200} [?？]")
    return Reply(done.text, cut_short=done.cut_short)


async def reply_in_words(
    asker: Asker, request: Request, on_text: OnText | None, kind: Literal["failed", "preface"] | None = None
) -> Reply:
    """`kind` names the note in prompts.toml that tells the model what sort of reply is wanted."""
    options: Json = request.sampling
    system = request.instructions
    *past, turn = request.turns()
    schema = request.reply_schema
    wanted = kind or (("past_results" if schema else "results") if turn.results else None)
    language = await _language(asker, [*past, turn]) if request.tools and not schema else ""
    if schema:
        options["json_schema"] = closed(schema)
        system = f"{system}\n\n{note('schema', schema=as_json(without_titles(schema)))}".strip()
    elif wanted:
        past = []  # These words are about this turn's call. Shown an earlier reply, the model gives that one again.
        options |= {"grammar": _SHAPES[kind]} if kind else {}
    messages = [said("system", system)] if system else []
    for earlier in past:
        text = note("past_results", message=earlier.message, results=results(earlier)) if earlier.results else None
        messages += [said("user", text or earlier.message)] if earlier.message or text else []
        messages += [said("assistant", earlier.reply)] if earlier.reply else []
    last = note(wanted, message=turn.message, results=results(turn)) if wanted else turn.message
    if reminder := f"{request.reminder} {language}".strip():
        last = note("reminder", message=last, reminder=reminder)
    # Unless it is begun for it, the model spends its one sentence on the apology.
    start = note("apology") if kind == "failed" and not (schema or language) else ""
    if start and on_text:
        on_text(start)
    done = await asker.write("reply", [*messages, said("user", last)], start, on_text, **options)
    return Reply(start + done.text, cut_short=done.cut_short)


async def _language(asker: Asker, turns: list[Turn]) -> str:
    """A note that names the user's language, if it is not the one in which the notes and most results are written."""
    # The model takes "I'm Giuseppe" for Italian. So names are left out, and a name alone goes by the message before.
    texts = [re.sub(r" [A-Z]\w+", "", turn.message) for turn in reversed(turns)]
    text = next((text for text in texts if not text.istitle()), texts[0])
    odds = await asker.odds("language", {"message": clip(text)})
    language = next((token.strip() for token, odd in odds.items() if odd > SURE_OF_LANGUAGE), "")
    return note("language", language=language) if language.istitle() and language != "English" else ""
