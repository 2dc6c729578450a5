"""The language of a reply. The adapter's own notes, and most results, would pull every reply into English."""

import re

from ..api.completions import Json
from .prompter import Prompter
from .prompts import clip, few_shot_messages
from .request import ChatRequest

SURE = 0.8  # A reply in a language that the user never used is worse than one in English.
# Text in plain Latin letters is in none of these, though the model thinks so when it mentions yen, say.
OTHER_SCRIPTS = {"Arabic", "Chinese", "Greek", "Hebrew", "Hindi", "Japanese", "Korean", "Russian", "Thai"}


async def reply_language(prompter: Prompter, request: ChatRequest) -> str | None:
    """None for a user who writes English. Otherwise the language that the instructions ask for, or else the user's."""
    # The model takes "I'm Giuseppe" for Italian. So names are left out, and a name alone goes by the message before.
    texts = [re.sub(r" [A-Z]\w+", "", turn.message) for turn in reversed(request.turns())]
    text = next((text for text in texts if not text.istitle()), texts[0])
    spoken = await _named(prompter, "language", {"message": clip(text)}, SURE)
    if spoken in (None, "English") or spoken in OTHER_SCRIPTS and text.isascii():
        return None
    if not request.instructions:
        return spoken
    return await _named(prompter, "reply_language", {"instructions": request.instructions}, 0.5) or spoken


async def translated(prompter: Prompter, text: str, language: str, facts: str) -> str | None:
    """An English text in `language`; None unless its figures, and the words that it has from `facts`, survive.

    The model makes "evening" of "noon", and "rain" of "cloudy". So it translates its translation back, to be compared.
    """
    done = await prompter.write("translate", few_shot_messages("translate", {"language": language, "text": text}))
    if done.cut_short or set(re.findall(r"\d+", done.text)) != set(re.findall(r"\d+", text)):
        return None
    if wanted := _stems(text) & _stems(facts):
        back = await prompter.ask("translate_back", {"text": done.text}, n_predict=2 * done.tokens, stop=["\n\n"])
        return done.text if wanted <= _stems(back.text) else None
    return done.text


def _stems(text: str) -> set[str]:
    """The first four letters of each word that has as many, so that "rain" is "rainy", and "the" does not count."""
    return set(re.findall(r"\b[^\W\d_]{4}", text.casefold()))


async def _named(prompter: Prompter, step: str, values: Json, least: float) -> str | None:
    probs = await prompter.token_probs(step, values)
    return next((token.strip() for token, prob in probs.items() if prob > least and token.strip().istitle()), None)
