"""The tool adapter: answers a Chat Completions request with a model whose chat template knows nothing of tools.

It knows no lesson, app or tool. "The tool adapter" in docs/architecture.md gives its steps and their reasons.
"""

import hashlib
import time

from ..api import completions
from ..api.assembly import assemble
from ..api.completions import Json
from ..engine import Engine
from . import guided, unguided
from .prompter import MAX_REPLY_TOKENS, OnText, Prompter, Reply
from .prompts import as_json
from .request import ChatRequest, parse
from .text_replies import text_reply

VERSION = 6  # Kept with each recording.


async def complete_chat(
    engine: Engine, body: Json, on_text: OnText | None = None, on_step: OnText | None = None
) -> Json:
    """A whole chat completion, with the `prompts` that the model read and the `seconds` that it took.

    `on_text` gets the reply as it is written, and `on_step` a few words for the user as each step begins.
    """
    started = time.monotonic()
    request = parse(body)
    prompter = Prompter(engine, request.max_completion_tokens or request.max_tokens or MAX_REPLY_TOKENS, on_step)
    if engine.handles_tools:
        completion = await _pass_through(prompter, request, body, on_text)
    else:
        reply = await _reply(prompter, request, on_text)
        calls = [
            {"id": _call_id(body, index, name), "type": "function", "function": {"name": name, "arguments": arguments}}
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        completion = completions.completion(reply.text, calls, "length" if reply.cut_short else None)
        prompter.completion_tokens = prompter.completion_tokens or await engine.count(as_json(reply.calls))
    usage = {
        "prompt_tokens": prompter.prompt_tokens,
        "completion_tokens": prompter.completion_tokens,
        "total_tokens": prompter.prompt_tokens + prompter.completion_tokens,
    }
    return completion | {"usage": usage, "prompts": prompter.prompts, "seconds": time.monotonic() - started}


async def _reply(prompter: Prompter, request: ChatRequest, on_text: OnText | None) -> Reply:
    # The whole request counts against the window, even where each guided step reads only a part of it.
    await prompter.measure(await prompter.engine.render(unguided.model_card_messages(request)))
    if request.tool_mode == "unguided" and request.offered:
        return await unguided.reply_in_one_prompt(prompter, request)
    if request.offered or request.turns()[-1].results:
        return await guided.reply_in_steps(prompter, request, on_text)
    return await text_reply(prompter, request, on_text)


async def _pass_through(prompter: Prompter, request: ChatRequest, body: Json, on_text: OnText | None) -> Json:
    """For a model whose own template handles tools, llama.cpp does all the work."""
    prompt = await prompter.engine.render(body["messages"], body.get("tools"))
    tokens = await prompter.measure(prompt)
    fields = {name: value for name, value in body.items() if name in ChatRequest.model_fields and name != "tool_mode"}
    fields |= {"max_tokens": prompter.max_tokens, "stream_options": {"include_usage": True}}
    if request.tools:
        fields["tools"] = [{"type": "function", "function": entry.function.closed} for entry in request.tools]
    chunks = []
    async for chunk in prompter.engine.stream("/v1/chat/completions", fields):
        chunks.append(chunk)
        if on_text and chunk["choices"] and (text := chunk["choices"][0]["delta"].get("content")):
            on_text(text)
    completion = assemble(chunks)
    prompter.completion_tokens = completion.get("usage", {}).get("completion_tokens", 0)
    output = completion["choices"][0]["message"]["content"] or ""
    prompter.prompts.append({"step": "reply", "prompt": prompt, "output": output, "tokens": tokens})
    return completion


def _call_id(body: Json, index: int, name: str) -> str:
    """The same for the same history, and so different for each call of one conversation."""
    return "call_" + hashlib.sha256(f"{body['messages']!a}{index}{name!a}".encode()).hexdigest()[:10]
