"""Tools as the model card has them: one prompt, no grammar and no repair. What the model gets wrong stays wrong."""

import json
import re
from contextlib import suppress

from ..api.completions import Json
from .prompter import Prompter, Reply
from .prompts import PROMPTS, as_json, chat_message
from .request import ChatRequest, PastCall

CARD = PROMPTS["card"]


def model_card_messages(request: ChatRequest) -> list[Json]:
    """Everything in the request, in the model card's format."""
    tools = as_json([{"type": "function", "function": t.model_dump(exclude_none=True)} for t in request.offered])
    card = [CARD["task"], CARD["tools"].format(tools=tools), CARD["format"]] if request.offered else []
    system = "\n\n".join(filter(None, [request.instructions, *card]))
    messages = [chat_message("system", system)] if system else []
    for message in request.messages:
        if message.role == "tool":
            messages.append(chat_message("user", f"<tool_response>{message.text}</tool_response>"))
        elif message.role in ("user", "assistant"):
            made = [PastCall(call.function.name, call.function.arguments, "") for call in message.tool_calls or []]
            calls = as_json([{"name": call.name, "arguments": call.values} for call in made])
            text = message.text + (f"<tool_call>{calls}</tool_call>" if made else "")
            messages.append(chat_message(message.role, text))
    return messages


async def reply_in_one_prompt(prompter: Prompter, request: ChatRequest) -> Reply:
    done = await prompter.write("reply", model_card_messages(request), **request.sampling)
    return parse_calls(done.text) or Reply(done.text, cut_short=done.cut_short)


def parse_calls(text: str) -> Reply | None:
    """The calls in `text`, if it holds any that are well formed."""
    if found := re.search(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL):
        with suppress(ValueError, TypeError, KeyError):
            calls = tuple((str(call["name"]), as_json(call["arguments"])) for call in json.loads(found[1]))
            return Reply(text[: found.start()].strip() or None, calls) if calls else None
    return None
