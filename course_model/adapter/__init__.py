"""The tool adapter: answers a Chat Completions request with a model whose chat template knows nothing of tools.

It knows no lesson, app or tool. docs/tool-adapter.md describes its steps, and gives its measured accuracy.
"""

import hashlib
import time

from ..api import completions
from ..api.assembly import assemble
from ..api.completions import Json
from ..engine import Engine
from . import guided, unguided, words
from .asking import LONGEST_REPLY, Asker, OnText, Reply, as_json
from .request import Request, parse

VERSION = 5  # Kept with each recording.


async def complete_chat(
    engine: Engine, body: Json, on_text: OnText | None = None, on_step: OnText | None = None
) -> Json:
    """A whole chat completion, with the `prompts` that the model read and the `seconds` that it took.

    `on_text` gets the reply as it is written, and `on_step` a few words for the user as each step begins.
    """
    started = time.monotonic()
    request = parse(body)
    asker = Asker(engine, request.max_completion_tokens or request.max_tokens or LONGEST_REPLY, on_step)
    if engine.handles_tools:
        completion = await _pass_through(asker, request, body, on_text)
    else:
        reply = await _reply(asker, request, on_text)
        calls = [
            {"id": _call_id(body, index, name), "type": "function", "function": {"name": name, "arguments": arguments}}
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        completion = completions.completion(reply.text, calls, "length" if reply.cut_short else None)
        asker.written = asker.written or await engine.count(as_json(reply.calls))
    usage = {
        "prompt_tokens": asker.size,
        "completion_tokens": asker.written,
        "total_tokens": asker.size + asker.written,
    }
    return completion | {"usage": usage, "prompts": asker.prompts, "seconds": time.monotonic() - started}


async def _reply(asker: Asker, request: Request, on_text: OnText | None) -> Reply:
    # The whole request counts against the window, even where each guided step reads only a part of it.
    await asker.measure(await asker.engine.render(unguided.whole(request)))
    if request.tool_mode == "unguided" and request.offered:
        return await unguided.reply_in_one_prompt(asker, request)
    if request.offered or request.turns()[-1].results:
        return await guided.reply_in_steps(asker, request, on_text)
    return await words.reply_in_words(asker, request, on_text)


async def _pass_through(asker: Asker, request: Request, body: Json, on_text: OnText | None) -> Json:
    """For a model whose own template handles tools, llama.cpp does all the work."""
    prompt = await asker.engine.render(body["messages"], body.get("tools"))
    tokens = await asker.measure(prompt)
    fields = {name: value for name, value in body.items() if name in Request.model_fields and name != "tool_mode"}
    fields |= {"max_tokens": asker.max_tokens, "stream_options": {"include_usage": True}}
    if request.tools:
        fields["tools"] = [{"type": "function", "function": offer.function.closed} for offer in request.tools]
    chunks = []
    async for chunk in asker.engine.stream("/v1/chat/completions", fields):
        chunks.append(chunk)
        if on_text and chunk["choices"] and (text := chunk["choices"][0]["delta"].get("content")):
            on_text(text)
    completion = assemble(chunks)
    asker.written = completion.get("usage", {}).get("completion_tokens", 0)
    output = completion["choices"][0]["message"]["content"] or ""
    asker.prompts.append({"step": "reply", "prompt": prompt, "output": output, "tokens": tokens})
    return completion


def _call_id(body: Json, index: int, name: str) -> str:
    """The same for the same history, and so different for each call of one conversation."""
    return "call_" + hashlib.sha256(f"{body['messages']!a}{index}{name!a}".encode()).hexdigest()[:10]
