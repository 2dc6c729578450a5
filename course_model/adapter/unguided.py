"""Tools as the model card has them: one prompt, no grammar and no repair. What the model gets wrong stays wrong."""

import json
import re
from contextlib import suppress

from ..api.completions import Json
from .asking import PROMPTS, Asker, Reply, as_json, said
from .request import Done, Request

CARD = PROMPTS["card"]


def whole(request: Request) -> list[Json]:
    """Everything in the request, in the model card's format."""
    tools = as_json([{"type": "function", "function": t.model_dump(exclude_none=True)} for t in request.offered])
    card = [CARD["task"], CARD["tools"].format(tools=tools), CARD["format"]] if request.offered else []
    system = "\n\n".join(filter(None, [request.instructions, *card]))
    messages = [said("system", system)] if system else []
    for message in request.messages:
        if message.role == "tool":
            messages.append(said("user", f"<tool_response>{message.text}</tool_response>"))
        elif message.role in ("user", "assistant"):
            made = [Done(call.function.name, call.function.arguments, "") for call in message.tool_calls or []]
            calls = as_json([{"name": done.name, "arguments": done.values} for done in made])
            messages.append(said(message.role, message.text + (f"<tool_call>{calls}</tool_call>" if made else "")))
    return messages


async def reply_in_one_prompt(asker: Asker, request: Request) -> Reply:
    done = await asker.write("reply", whole(request), **request.sampling)
    return read(done.text) or Reply(done.text, cut_short=done.cut_short)


def read(text: str) -> Reply | None:
    """The calls in `text`, if it holds any that are well formed."""
    if found := re.search(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL):
        with suppress(ValueError, TypeError, KeyError):
            calls = tuple((str(call["name"]), as_json(call["arguments"])) for call in json.loads(found[1]))
            return Reply(text[: found.start()].strip() or None, calls) if calls else None
    return None
