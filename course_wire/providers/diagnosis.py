"""What kind of failure an error response reports. Only its status and its own fields count, never a model's words."""

import json
import re
from dataclasses import dataclass
from typing import Any

# Providers share no error codes, so these words are looked for in the error's code and message, in order.
_PATTERNS = {
    "unauthorised": r"api key not valid|api_key_invalid|invalid_api_key",
    "quota": r"insufficient_quota|billing_hard_limit|credit balance",
    "context_length_exceeded": r"context.(length|size|window)|too many (input )?tokens|(prompt|input) is too long"
    r"|input token count|request too large|maximum (prompt|model) length",
    "filtered": r"content_filter|content_policy|content management policy",
    "needs_responses": r"v1/responses|responses (api|endpoint)",
    "no_tools": r"(not|n't) support (tool|function)|support tool use|(tool|function)[\w ]{0,20} not (supported|enabled)"
    r"|tools param requires|tool choice requires",
    "unknown_model": r"model_not_found|deploymentnotfound|(unknown|invalid|not a valid|no such) model"
    r"|model.{0,120}(not found|does not exist)",
}
_STATUSES = {401: "unauthorised", 402: "payment_required", 403: "forbidden", 407: "proxy", 408: "timeout"}
_UNREADABLE = (
    r"tool_use_failed|json_validate_failed|output_parse_failed|error parsing tool call|failed to parse (in|to)"
)
_NO_SUCH_PATH = (
    r"^\W*(404\W*)?((page|file|resource|route.*) )?not found|(invalid|unknown)[\w ]* (url|path)|cannot post|^$"
)
_WINDOW = re.compile(r"(?:maximum|limit|available context size)\D{0,45}(\d[\d,]{2,})|(\d{3,}) maximum", re.IGNORECASE)


@dataclass(frozen=True)
class Failure:
    """What went wrong, before it is put into words. `said` is the provider's message, and `param` what it blamed."""

    kind: str
    said: str = ""
    status: int = 0
    code: str | None = None
    retry_after: float | None = None
    param: str = ""
    window: int | None = None  # Ollama's, when it is we who refuse a request that it would cut short.

    @property
    def stated_window(self) -> int | None:
        """The tokens that the model can hold, if the message about an overflow says."""
        found = _WINDOW.search(self.said)
        return int((found[1] or found[2]).replace(",", "")) if found else self.window


def diagnose(status: int, text: str, retry_after: float | None = None) -> Failure:
    """Classify an error response."""
    if text.lstrip().startswith("<"):
        return Failure("rate_limit" if status == 429 else "html", "", status, None, retry_after)
    error = _fields(text)
    said, code, details = str(error["message"]), error.get("code"), json.dumps(error.get("details"))
    status = code if status == 200 and isinstance(code, int) and 400 <= code < 600 else status
    error_text = f"{code} {error.get('type')} {said} {details}"
    matches = [kind for kind, pattern in _PATTERNS.items() if re.search(pattern, error_text, re.IGNORECASE)]
    if "failed_generation" in error or re.search(_UNREADABLE, error_text, re.IGNORECASE):
        kind = "unreadable"
    elif status in _STATUSES:
        kind = _STATUSES[status]
    elif status == 429:
        kind = "quota" if "quota" in matches or re.search(r"per.?day", error_text, re.IGNORECASE) else "rate_limit"
    elif matches:
        kind = matches[0]
    elif status == 405 or 300 <= status < 400 or (status == 404 and re.search(_NO_SUCH_PATH, said, re.IGNORECASE)):
        kind = "not_found"
    else:
        kind = "bad_request" if 400 <= status < 500 else "server_error"
    waits = re.findall(r'(?:retryDelay": "|(?:retry|again) (?:in|after) )(\d+\.?\d*) ?s', error_text)
    wait = max([retry_after or 0, *map(float, waits)]) or None
    return Failure(kind, said, status, code if isinstance(code, str) else None, wait, str(error.get("param") or ""))


def _fields(text: str) -> dict[str, Any]:
    """The error's object, however it is wrapped. Its `message` stops short of any echo of the request."""
    try:
        error = json.loads(text)
    except ValueError:
        error = text
    error = error[0] if isinstance(error, list) and error else error  # Gemini wraps its error in a list.
    if isinstance(error, dict) and error.get("error"):
        error = error["error"] if isinstance(error["error"], dict) else {"message": error["error"]} | error
    if not isinstance(error, dict):
        return {"message": str(error)}
    if isinstance(raw := (error.get("metadata") or {}).get("raw"), str):  # A gateway, passing on its provider's error.
        return _fields(raw)
    said = error.get("message") or error.get("detail") or error.get("title") or ""
    said = said if isinstance(said, str) else json.dumps(said)
    return error | {"message": re.split(r""", ['"]input['"]:|, input_value=""", said)[0]}
