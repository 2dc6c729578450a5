"""Text replies: to a plain message, from a tool's result, after a failure, or to ask for what is missing."""

import re
from typing import Any, Literal

from ..api.completions import Json
from .languages import reply_language, translated
from .prompter import OnText, Prompter, Reply
from .prompts import as_json, chat_message, few_shot_messages, note
from .request import ChatRequest, Turn
from .schemas import closed, without_titles

SHORT_RESULT = 300  # Characters: two or three sentences, all of which can be told.
YES_OR_NO = 0.3  # The probability of beginning with either word, above which a long result is reworded too.
# Left to run on, the model follows an apology with made-up data.
_GRAMMARS = {
    "failed": r"root ::= [^.。\n]{3,200} [.。]",
    "preface": r'root ::= [^.!。！\n_"(]{2,160} [.!。！] ([^.!?。！\n_"(]{2,160} [.!。！])?',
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
    prompter: Prompter,
    request: ChatRequest,
    on_text: OnText | None,
    kind: Literal["failed", "preface"] | None = None,
    purpose: str = "",
) -> Reply:
    """A reply with no tool call. `kind` names the note in prompts.toml that says what sort is wanted."""
    *past, turn = request.turns()
    if schema := request.reply_schema:
        system = f"{request.instructions}\n\n{note('schema', schema=as_json(without_titles(schema)))}".strip()
        messages = _messages(request, system, _history(past), _with_results(turn, kind or "past_results"))
        return await _write(prompter, request, messages, on_text, json_schema=closed(schema))
    language = await reply_language(prompter, request) if request.tools else None
    if kind:  # These words are about this turn's call. Shown an earlier reply, the model gives that one again.
        last = note(kind, message=turn.message, results=format_results(turn), purpose=purpose)
        # Unless it is begun for it, the model spends its one sentence on the apology.
        start = note("apology") if kind == "failed" and language in (None, "English") else ""
        messages = _messages(request, request.instructions, [], last, language)
        return await _write(prompter, request, messages, on_text, start, grammar=_GRAMMARS[kind])
    if turn.results:
        return await _report(prompter, request, turn, language, on_text)
    messages = _messages(request, request.instructions, _history(past), turn.message, language)
    return await _write(prompter, request, messages, on_text)


async def _report(
    prompter: Prompter, request: ChatRequest, turn: Turn, language: str | None, on_text: OnText | None
) -> Reply:
    """A reply that states this turn's results.

    With the user's question fresh in mind, the model says yes to it whatever the result, or leaves the figures out. So
    it is given the result as its own answer, and asked only to reword it. That does not suit a result with nothing to
    tell, or a long one from which it must pick.
    """
    english = language and "English"  # In any other language it invents, so it translates afterwards.
    messages = _messages(request, request.instructions, [], _with_results(turn, "results"), english)
    is_short = len(format_results(turn)) <= SHORT_RESULT
    if _says_more_than_done(turn) and (is_short or await _would_say_yes_or_no(prompter, messages)):
        said = [chat_message("user", turn.message), chat_message("assistant", format_results(turn))]
        messages = _messages(request, request.instructions, said, note("reword"), english)
    if language is None or language == "English":
        return await _write(prompter, request, messages, on_text)
    reply = await _write(prompter, request, messages, None)
    prompter.completion_tokens = 0  # Only one of the two is the reply.
    facts = " ".join(call.result_without_keys for call in turn.results)
    if translation := await translated(prompter, reply.text or "", language, facts):
        reply = Reply(translation, cut_short=reply.cut_short)
    if on_text:
        on_text(reply.text or "")
    return reply


def _says_more_than_done(turn: Turn) -> bool:
    """Whether the results say more than that the calls worked: a new figure, or a few new words besides their keys."""
    known = re.findall(r"\w+", " ".join([turn.message, *(call.as_code for call in turn.results)]).lower())
    values = " ".join(call.result_without_keys for call in turn.results)
    new = set(re.findall(r"\w+", values.lower())) - set(known)
    return len(new) > 2 or any(word.isdigit() for word in new)


async def _would_say_yes_or_no(prompter: Prompter, messages: list[Json]) -> bool:
    probs = await prompter.first_token_probs(messages)
    return sum(prob for token, prob in probs.items() if token.strip() in ("Yes", "No")) > YES_OR_NO


def _with_results(turn: Turn, kind: str) -> str:
    return note(kind, message=turn.message, results=format_results(turn)) if turn.results else turn.message


def _history(turns: list[Turn]) -> list[Json]:
    texts = [
        pair for turn in turns for pair in (("user", _with_results(turn, "past_results")), ("assistant", turn.reply))
    ]
    return [chat_message(role, text) for role, text in texts if text]


def _messages(
    request: ChatRequest, system: str, earlier: list[Json], last: str, language: str | None = None
) -> list[Json]:
    if reminder := f"{request.reminder} {note('language', language=language) if language else ''}".strip():
        last = note("reminder", message=last, reminder=reminder)
    return [*([chat_message("system", system)] if system else []), *earlier, chat_message("user", last)]


async def _write(
    prompter: Prompter,
    request: ChatRequest,
    messages: list[Json],
    on_text: OnText | None,
    start: str = "",
    **options: Any,
) -> Reply:
    if start and on_text:
        on_text(start)
    # The model sometimes ends its reply, and then goes on to copy out what we added to the user's message.
    ours = [f"\n\n{call.as_code} returned" for call in request.turns()[-1].results]
    ours += [f"\n\n({request.reminder}"] if request.reminder else []
    sampling = request.sampling | ({"stop": request.sampling.get("stop", []) + ours} if ours else {})
    done = await prompter.write("reply", messages, start, on_text, **sampling, **options)
    return Reply(start + done.text, cut_short=done.cut_short)
