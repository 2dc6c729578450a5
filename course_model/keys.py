"""What providers' keys look like, and how to take them out of a request or a reply."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .completions import Json

SHAPES = {
    "Anthropic": r"sk-ant-[\w-]{20,}",
    "OpenRouter": r"sk-or-[\w-]{20,}",
    "OpenAI or a similar provider": r"sk-[\w-]{20,}",
    "Google": r"AIza[\w-]{30,}|AQ\.[\w-]{40,}",
    "Groq": r"gsk_[A-Za-z0-9]{20,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{30,}",
    "xAI": r"xai-[A-Za-z0-9]{30,}",
    "Cerebras": r"csk-[A-Za-z0-9]{30,}",
    "Perplexity": r"pplx-[A-Za-z0-9]{30,}",
    "Fireworks": r"fw_[A-Za-z0-9]{20,}",
    "Together": r"tgp_v1_[\w-]{30,}",
    "NVIDIA": r"nvapi-[\w-]{30,}",
    "Replicate": r"r8_[A-Za-z0-9]{30,}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "AWS": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![\w+/])|ABSK[A-Za-z0-9+/]{100,}",
}
HIDDEN = "[key hidden]"
SHORTEST = 7  # Anything shorter is a dummy such as "ollama", and hiding it would mangle ordinary words.

_PLACEHOLDER = re.compile(r"your.*(key|here)|key.?here|^<.*>$|\.\.\.|\u2026|^(sk-)?x{3,}$|^change.?me$", re.IGNORECASE)
_ANY_SHAPE = re.compile(rf"(?<![\w-])(?:{'|'.join(SHAPES.values())})", re.ASCII)
_SECRET_NAME = re.compile(r"\w*(key|token|secret|password)", re.IGNORECASE)
# Hiding one of these would mangle ordinary text: a local server's dummy key, or a variable such as SORT_KEY.
_DUMMY = re.compile(r"[A-Za-z]{1,12}")
_PLAIN_WORDS = re.compile(r"[a-z_ -]{1,19}")


def fault_in(key: str) -> str | None:
    """Why this cannot be a key, in words that follow its name."""
    if _PLACEHOLDER.search(key):
        return "is still the example's placeholder. Paste your whole key there, or remove the line."
    if not re.fullmatch(r"[!#-&(-\[\]-~]+", key):  # Printable ASCII, but no space, quote or backslash.
        return "holds a space, a quote or another character that no key has. Copy the key again."
    return None


def tail_of(key: str | None) -> str | None:
    """The key's last four characters, which are enough to recognise it."""
    return key[-4:] if key and len(key) >= SHORTEST else None


def hidden_in(text: str, keys: Iterable[str]) -> str:
    """The text with these keys hidden."""
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= SHORTEST:
            text = text.replace(key, HIDDEN)
    return text


def in_headers(headers: Mapping[str, str]) -> list[str]:
    """The credentials among a request's headers."""
    names = [name for name in headers if _SECRET_NAME.search(name) or "authorization" in name.lower()]
    return [headers[name].rpartition(" ")[2] for name in names]


def without_keys(value: Json, in_use: Iterable[str]) -> Json:
    """A copy without the keys `in_use`, the environment's secrets, a hosted tool's credentials, or any key's shape."""
    named = [secret for name, secret in os.environ.items() if _SECRET_NAME.fullmatch(name)]
    keys = {*in_use, *(secret for secret in named if not _PLAIN_WORDS.fullmatch(secret))}
    real = [key for key in keys if not _DUMMY.fullmatch(key)]

    def clean(part: Any) -> Any:
        if isinstance(part, str):
            return _ANY_SHAPE.sub(HIDDEN, hidden_in(part, real))
        if isinstance(part, list):
            return [clean(each) for each in part]
        if not isinstance(part, dict):
            return part
        copy = {name: clean(each) for name, each in part.items()}
        if part.get("type") == "mcp":  # The provider signs in to a hosted MCP server with these.
            copy |= {"authorization": HIDDEN} if part.get("authorization") else {}
            copy |= {"headers": dict.fromkeys(part["headers"], HIDDEN)} if part.get("headers") else {}
        return copy

    return dict(clean(value))
