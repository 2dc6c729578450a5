"""Turn a provider's failure into a few lines: what happened, why, and the next step."""

import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..errors import CourseError
from ..paths import command
from .address import is_on_this_computer
from .settings import Settings


class ProviderError(CourseError):
    """A request failed. `code` names the kind of failure: a key of ADVICE, or the built-in server's own code."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


ADVICE = {
    "unauthorised": "{who} did not accept the key (401).\n{key_step}",
    "payment_required": "{who} wants payment first (402).\nAdd credit to the account, or choose a free model.",
    "forbidden": "{who} does not allow this request (403).\n"
    "Check that your key's project, and your region, may use {model}.",
    "unknown_model": "{who} has no model called {model}.\n{model_step}",
    "quota": "The account's quota at {who} is used up, so trying again now will not help.\n"
    "Check its billing and limits. A chat subscription does not include credit for the API.",
    "rate_limit": "{who} is limiting how fast you may send requests (429).\nWait {wait}, then try again.",
    "no_tools": "The model {model} cannot use tools.\nSet COURSE_MODEL in .env to one that can, and run setup() again.",
    "temperature": "The model {model} does not accept this temperature.\nLeave it out of the model's settings.",
    "context_length_exceeded": "The conversation is too long for {model}.\nTrim the history, or start a new one.",
    "not_found": "There is no Chat Completions API at {url}.\nCheck COURSE_BASE_URL in .env; most end in /v1.",
    "html": "{who} sent a web page instead of a reply (status {status}).\n"
    "Check COURSE_BASE_URL. If it is right, the service is down, or a proxy or Wi-Fi sign-in page is in the way.",
    "server_error": "{who} had a fault of its own (status {status}).\nTry again in a minute.",
    "bad_request": "{who} refused the request (status {status}).\nxray() shows what was sent.",
    "bad_reply": "{who} sent something that is not a Chat Completions reply.\nCheck COURSE_BASE_URL in .env.",
    "refused": "Nothing answers at {url}.\n{connect_step}",
    "certificate": "No secure connection could be made to {who}.\n"
    "Check whether the address should begin http://. Behind a company proxy, set SSL_CERT_FILE to its certificate.",
    "proxy": "The proxy did not let the request through to {who}.\n"
    "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or add the host to NO_PROXY.",
    "timeout": "{who} did not answer in time.\nTry again, with a shorter prompt or a smaller model if need be.",
    "broken_stream": "{who} broke off before the end of its reply.\nThe server or the connection failed. Try again.",
}

# Providers agree on little but English, so these are looked for in the whole error body, in order.
_SIGNS = {
    "unauthorised": r"api key not valid|api_key_invalid|invalid_api_key",
    "quota": r"insufficient_quota|billing_hard_limit|per.?day|credit balance",
    "context_length_exceeded": r"context.length|context.size|context window|too many tokens",
    "temperature": r"temperature",
    "no_tools": r"(not|n't) support (tool|function)|support tool use|(tool|function)[\w ]{0,20} not (supported|enabled)"
    r"|tools param requires|tool choice requires",
    "unknown_model": r"model_not_found|deploymentnotfound|(unknown|invalid|not a valid|no such) model"
    r"|model.{0,120}(not found|does not exist)",
}
_STATUSES = {401: "unauthorised", 402: "payment_required", 403: "forbidden", 407: "proxy", 408: "timeout"}


@dataclass(frozen=True)
class Failure:
    """What went wrong, before it is put into words. `said` is the provider's own message."""

    kind: str
    said: str = ""
    status: int = 0
    code: str | None = None
    retry_after: float | None = None


def diagnose(status: int, text: str, retry_after: float | None = None) -> Failure:
    """Classify an error response."""
    if text.lstrip().startswith("<"):
        return Failure("rate_limit" if status == 429 else "html", "", status, None, retry_after)
    said, code = _message_and_code(text)
    signs = [kind for kind, sign in _SIGNS.items() if re.search(sign, text, re.IGNORECASE)]
    if status in _STATUSES:
        kind = _STATUSES[status]
    elif status == 429:
        kind = "quota" if "quota" in signs else "rate_limit"
    elif signs:
        kind = signs[0]
    elif status in (404, 405) or 300 <= status < 400:
        kind = "not_found"
    else:
        kind = "bad_request" if 400 <= status < 500 else "server_error"
    return Failure(kind, said, status, code, retry_after)


def explain(failure: Failure, settings: Settings, model: str) -> ProviderError:
    """The error to raise. It never holds a key, even one that the provider echoed."""
    said = settings.redact(failure.said)
    if settings.provider == "builtin" and failure.code and failure.kind != "unauthorised":
        return ProviderError(said, failure.code)  # Our own server has already said it well.
    url = settings.base_url or ""
    own_server = settings.provider == "builtin" and is_on_this_computer(url)
    message = ADVICE[failure.kind].format(
        who="The built-in model" if own_server else urlsplit(url).netloc,
        url=url,
        model=model,
        status=failure.status,
        wait=f"{failure.retry_after:.0f} seconds" if (failure.retry_after or 0) > 1 else "a minute",
        key_step=_key_step(settings),
        model_step=f"Fetch it with: ollama pull {model}"
        if settings.provider == "ollama"
        else "Correct COURSE_MODEL in .env (on Azure it is the deployment's name), and run setup() again.",
        connect_step=_connect_step(settings, own_server),
    )
    if said:
        message += f"\nIt said: {' '.join(said.split())[:400]}"
    return ProviderError(settings.redact(message), failure.kind)


def _message_and_code(text: str) -> tuple[str, str | None]:
    try:
        error = json.loads(text)
    except ValueError:
        return text, None
    if isinstance(error, list) and error:  # Gemini wraps its error in a list.
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return str(error), None
    code = error.get("code")
    return str(error.get("message") or error.get("detail") or text), code if isinstance(code, str) else None


def _key_step(settings: Settings) -> str:
    name = "OPENAI_API_KEY" if settings.provider == "openai" else "COURSE_API_KEY"
    if not settings.api_key:
        return f"None was sent. Put {name}=... in .env, and run setup() again."
    return f"Check {name} in {settings.key_source or '.env'}: it may be mistyped or revoked. Then run setup() again."


def _connect_step(settings: Settings, own_server: bool) -> str:
    if own_server:
        return f"The model's server has stopped. Try again; if that fails, run: {command('doctor --ping')}"
    if settings.provider == "ollama":
        return "Start Ollama (open its app, or run: ollama serve), then try again."
    if is_on_this_computer(settings.base_url or ""):
        return "Start that server, or correct the port in COURSE_BASE_URL."
    return "Check your network connection, any proxy setting, and the address."
