"""What providers' keys look like."""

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


def tail_of(key: str | None) -> str | None:
    """The key's last four characters, which are enough to recognise it."""
    return key[-4:] if key and len(key) >= SHORTEST else None
