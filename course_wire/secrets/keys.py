"""What providers' keys look like."""

import re
from collections.abc import Mapping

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
SHORTEST = 7  # Anything shorter is a dummy such as "ollama", and hiding it would mangle ordinary words.

_PLACEHOLDER = re.compile(r"your.*(key|here)|key.?here|^<.*>$|\.\.\.|\u2026|^(sk-)?x{3,}$|^change.?me$", re.IGNORECASE)
_SECRET_NAME = re.compile(r"\w*(key|token|secret|password)", re.IGNORECASE)


def why_invalid(key: str) -> str | None:
    """Why this cannot be a key, in words that follow its name."""
    if _PLACEHOLDER.search(key):
        return "is still the example's placeholder. Paste your whole key there, or remove the line."
    if not re.fullmatch(r"[!#-&(-\[\]-~]+", key):  # Printable ASCII, but no space, quote or backslash.
        return "holds a space, a quote or another character that no key has. Copy the key again."
    return None


def tail_of(key: str | None) -> str | None:
    """The key's last four characters, which are enough to recognise it."""
    return key[-4:] if key and len(key) >= SHORTEST else None


def in_headers(headers: Mapping[str, str]) -> list[str]:
    """The credentials among a request's headers."""
    names = [name for name in headers if _SECRET_NAME.search(name) or "authorization" in name.lower()]
    return [headers[name].rpartition(" ")[2] for name in names]
