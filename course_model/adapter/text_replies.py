"""Text replies: to a plain message, from a tool's result, after a failure, or to ask for what is missing."""

import re
from typing import Literal

from ..api.completions import Json
from .prompter import OnText, Prompter, Reply
from .prompts import as_json, chat_message, clip, few_shot_messages, note
from .request import ChatRequest, Turn
from .schemas import closed, without_titles

SURE_OF_LANGUAGE = 0.8  # A reply in a language that the user never used is worse than one in English.
# Left to run on, the model follows an apology with made-up data.
_GRAMMARS = {
    "failed": r"root ::= [^.。\n]{3,200} [.。]",
    "preface": r"root ::= [^.!。！\n_]{2,160} [.!。！] ([^.!?。！\n_]{2,160} [.!。！])?",
}


def format_results(turn: Turn) -> str:
    return "\n".join(note("result", call=call.as_code, result=call.result) for call in turn.results)


async def ask_for(prompter: Prompter, request: ChatRequest, on_text: OnText | None, parameter: str) -> Reply:
    if request.reply_schema:
        return await text_reply(prompter, request, on_text)
    question = {"message": request.turns()[-1].message, "parameter": parameter.replace("_", " ")}
    messages = few_shot_messages("ask", question)
    done = await prompter.write("ask", messages, on_text=on_text, grammar=r"root ::= [^?？\n]{3,200} [?？]")
    return Reply(done.text, cut_short=done.cut_short)


async def text_reply(
    prompter: Prompter, request: ChatRequest, on_text: OnText | None, kind: Literal["failed", "preface"] | None = None
) -> Reply:
    """A reply with no tool call. `kind` names the note in prompts.toml that says what sort is wanted."""
    options: Json = request.sampling
    system = request.instructions
    *past, turn = request.turns()
    schema = request.reply_schema
    wanted = kind or (("past_results" if schema else "results") if turn.results else None)
    language = await _language(prompter, [*past, turn]) if request.tools and not schema else ""
    if schema:
        options["json_schema"] = closed(schema)
        system = f"{system}\n\n{note('schema', schema=as_json(without_titles(schema)))}".strip()
    elif wanted:
        past = []  # These words are about this turn's call. Shown an earlier reply, the model gives that one again.
        options |= {"grammar": _GRAMMARS[kind]} if kind else {}
    messages = [chat_message("system", system)] if system else []
    for earlier in past:
        text = earlier.results and note("past_results", message=earlier.message, results=format_results(earlier))
        messages += [chat_message("user", text or earlier.message)] if earlier.message or text else []
        messages += [chat_message("assistant", earlier.reply)] if earlier.reply else []
    last = note(wanted, message=turn.message, results=format_results(turn)) if wanted else turn.message
    if reminder := f"{request.reminder} {language}".strip():
        last = note("reminder", message=last, reminder=reminder)
    # Unless it is begun for it, the model spends its one sentence on the apology.
    start = note("apology") if kind == "failed" and not (schema or language) else ""
    if start and on_text:
        on_text(start)
    done = await prompter.write("reply", [*messages, chat_message("user", last)], start, on_text, **options)
    return Reply(start + done.text, cut_short=done.cut_short)


async def _language(prompter: Prompter, turns: list[Turn]) -> str:
    """A note that names the user's language, if it is not the one in which the notes and most results are written."""
    # The model takes "I'm Giuseppe" for Italian. So names are left out, and a name alone goes by the message before.
    texts = [re.sub(r" [A-Z]\w+", "", turn.message) for turn in reversed(turns)]
    text = next((text for text in texts if not text.istitle()), texts[0])
    probs = await prompter.token_probs("language", {"message": clip(text)})
    language = next((token.strip() for token, prob in probs.items() if prob > SURE_OF_LANGUAGE), "")
    return note("language", language=language) if language.istitle() and language != "English" else ""
