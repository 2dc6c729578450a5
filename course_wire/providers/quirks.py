"""Rewording a request for a model that refuses a setting, or ignores one. The model's own answer says which."""

import json
import re

from course_model.api.completions import Json
from course_model.api.responses import text_in

from .diagnosis import Failure

_OPTIONAL = (
    *("temperature", "top_p", "frequency_penalty", "presence_penalty", "parallel_tool_calls", "stream_options"),
    *("reasoning_effort", "reasoning", "verbosity", "store", "include", "tool_choice", "response_format"),
)
_REFUSAL = r"(not|n't) (be )?(support|allow|permit|availab|accept)|un(support|recogni|known|availab|expect)|extra_forb"
_RENAMED = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def quirk_in_failure(failure: Failure, sent: Json) -> str | None:
    """The quirk that a failure shows, if it names a setting that the request can do without."""
    if failure.kind not in ("bad_request", "needs_responses", "no_tools"):
        return None
    said = f"{failure.param} {failure.said}".replace("include_usage", "stream_options")
    if "reasoning_content" in said:
        return "wants reasoning_content"
    if "reasoning_effort" in said and "none" in said and sent.get("tools") and sent.get("reasoning_effort") != "none":
        return "no thinking with tools"
    blamed = re.split(r"\W", failure.param)[0]
    for name in (*_RENAMED, *_OPTIONAL):
        is_named = name == blamed if blamed in sent else re.search(rf"\b{name.replace('_', '[_ ]')}\b", said)
        if name in sent and is_named and (name == "temperature" or re.search(_REFUSAL, said, re.IGNORECASE)):
            return f"refuses {name}"
    return None


def ignored_setting(request: Json, completion: Json) -> str | None:
    """The setting that a finished reply did not keep to, if there is one."""
    choice, wanted = completion["choices"][0], request.get("tool_choice", "auto")
    message = choice["message"]
    names = {call["function"]["name"] for call in message.get("tool_calls") or []}
    if choice["finish_reason"] in ("length", "content_filter") or message.get("refusal"):
        return None
    called_another = _chosen_tool(request) and names - {_chosen_tool(request)}
    if (_must_call(request) and not names) or (wanted == "none" and names) or called_another:
        return "tool_choice"
    is_right_shape = names or _fits_schema(message.get("content") or "", schema_of(request))
    return None if is_right_shape else "response_format"


def reworded(request: Json, quirks: set[str]) -> tuple[Json, list[str]]:
    """The request as a model with these quirks needs it, and each change in words."""
    sent, changes = dict(request), []
    if "no thinking with tools" in quirks and sent.get("tools"):
        sent["reasoning_effort"] = "none"
        changes.append('reasoning_effort is "none", since this model refuses tools otherwise')
    if "wants reasoning_content" in quirks and any(_lacks_thinking(each) for each in sent.get("messages", [])):
        sent["messages"] = [m | {"reasoning_content": " "} if _lacks_thinking(m) else m for m in sent["messages"]]
        changes.append("calls with no thinking got a blank reasoning_content, since this model insists on one")
    for name in [name for name in sent if f"refuses {name}" in quirks]:
        value = sent.pop(name)
        sent |= {_RENAMED[name]: value} if name in _RENAMED else {}
        done = f"sent as {_RENAMED[name]}" if name in _RENAMED else "not sent"
        changes.append(f"{name} was {done}, since this model refuses it")
    if quirks & {"refuses response_format", "ignores response_format"} and (schema := schema_of(request)) is not None:
        sent = one_system_message(sent, f"Reply with only a JSON object that fits this schema: {json.dumps(schema)}")
        changes.append("the schema was put in the instructions, since response_format does not bind this model")
    if quirks & {"refuses tool_choice", "ignores tool_choice"} and request.get("tool_choice", "auto") != "auto":
        if _must_call(request):
            tool = _chosen_tool(request) or "one of your tools"
            sent = one_system_message(sent, f"You must answer by calling {tool}.")
        else:
            sent = {name: value for name, value in sent.items() if "tool" not in name}
        changes.append("the choice of tool was put another way, since tool_choice does not bind this model")
    return sent, changes


def one_system_message(request: Json, *more: str) -> Json:
    """The request with all its instructions, and `more`, in one place. Some models heed or allow only one."""
    field = "messages" if "messages" in request else "input"
    items = request.get(field) or []
    system = [item for item in items if isinstance(item, dict) and item.get("role") in ("system", "developer")]
    if not more and system in ([], [] if request.get("instructions") else items[:1]):
        return request
    text = "\n\n".join(
        filter(None, [request.get("instructions"), *(text_in(each.get("content")) for each in system), *more])
    )
    rest = items if isinstance(items, str) else [item for item in items if item not in system]
    if field == "input":
        return request | {"instructions": text, "input": rest}
    return request | {"messages": [{"role": "system", "content": text}, *rest]}


def schema_of(request: Json) -> Json | None:
    """The schema that the reply must fit, on either API."""
    wanted: Json = request.get("response_format") or (request.get("text") or {}).get("format") or {}
    if wanted.get("type") not in ("json_schema", "json_object"):
        return None
    return dict(wanted.get("json_schema", wanted).get("schema") or {"type": "object"})


def _must_call(request: Json) -> bool:
    return request.get("tool_choice") == "required" or bool(_chosen_tool(request))


def _chosen_tool(request: Json) -> str:
    choice = request.get("tool_choice")
    return str((choice.get("function") or choice).get("name", "")) if isinstance(choice, dict) else ""


def _lacks_thinking(message: Json) -> bool:
    return bool(message.get("tool_calls")) and not message.get("reasoning_content")


def _fits_schema(text: str, schema: Json | None) -> bool:
    if schema is None:
        return True
    from jsonschema import Draft202012Validator  # Where Jupyter is installed, this takes longer to load than the SDK.

    try:
        return bool(Draft202012Validator(schema).is_valid(json.loads(text)))
    except ValueError:
        return False
