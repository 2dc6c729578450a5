"""Who answers, at what address, with which key: decided from the nearest `.env` and the environment.

Nothing is cached and nothing is put into `os.environ`, so editing the file and loading again takes effect.
"""

import difflib
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from course_model import weights

from .. import env_file
from ..platform import PLATFORM
from ..secrets.hiding import hide_secrets
from . import urls
from .mode import ENVIRONMENT, read_mode

PROVIDERS = ("builtin", "openai", "ollama", "custom")
APIS = {"chat": "chat", "chat_completions": "chat", "responses": "responses"}
OPENAI_URL = "https://api.openai.com/v1"
OLLAMA_URL = "http://localhost:11434/v1"
OLLAMA_MODEL = "qwen3:4b-instruct"  # It is trained to call tools, and does not think at length first.
_PLACEHOLDER = re.compile(r"your.*(key|here)|key.?here|^<.*>$|\.\.\.|\u2026|^(sk-)?x{3,}$|^change.?me$", re.IGNORECASE)


@dataclass(frozen=True)
class Settings:
    """`problems` stop a request from being sent; `notes` are only worth knowing. Neither ever holds a key."""

    provider: str = "builtin"
    model: str = weights.NAME
    base_url: str | None = None  # None is the built-in model, on this computer.
    api_key: str | None = field(default=None, repr=False)
    key_source: str | None = None
    key_name: str = "COURSE_API_KEY"  # The variable that holds the key, or should.
    gguf: Path | None = None
    api: str = "chat"  # Or "responses".
    window: int | None = None  # From COURSE_WINDOW.
    mode: str = "live"  # Or, from COURSE_MODE, "replay", "record" or "fresh".
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    env_path: Path | None = None

    @property
    def replay(self) -> bool:
        return self.mode == "replay"

    @property
    def window_in_use(self) -> int | None:
        return min(self.window or weights.WINDOW, weights.WINDOW) if self.provider == "builtin" else self.window

    def redact(self, text: str) -> str:
        """The text with every secret hidden, for an error or a note."""
        return hide_secrets(text, [self.api_key], self.env_path.parent if self.env_path else None)


def load_settings(provider: str | None = None, folder: Path | None = None, api: str | None = None) -> Settings:
    """The settings that hold in `folder` (by default the current one). `provider` and `api` override them."""
    mode = read_mode(folder)
    if mode.problem or mode.name != "live":  # Then no other setting counts.
        path = None if mode.source == ENVIRONMENT else Path(mode.source)
        alone = Settings(mode=mode.name, problems=(mode.problem,) if mode.problem else (), env_path=path)
        return _with_options(alone, {}, api)
    return configured_settings(provider, folder, api)


def configured_settings(provider: str | None = None, folder: Path | None = None, api: str | None = None) -> Settings:
    """The same, as they would be without COURSE_MODE."""
    file = env_file.nearest(folder)
    shell = {name: value for name in env_file.NAMES if (value := env_file.in_environment(name))}
    values = shell | file.values
    sources = {name: str(file.path) if name in file.values else ENVIRONMENT for name in values}

    configured = _configured_provider(values, file)
    chosen = provider.strip().lower() if provider else configured
    if chosen not in (configured, "custom"):
        values = _after_provider_switch(values, configured)
    settings = _with_options(_for_provider(chosen, values, sources, file.path), values, api)

    notes = [
        f"{name} differs between the environment and {file.path}; the file won."
        for name, value in file.values.items()
        if shell.get(name, value) != value
    ]
    if chosen == "builtin" and not provider and "COURSE_PROVIDER" not in values and "OPENAI_API_KEY" in shell:
        notes.append(
            "OPENAI_API_KEY is set in the environment, and is not used, so nothing is charged. "
            'To use it, put COURSE_PROVIDER=openai in .env, or run setup(provider="openai").'
        )
    # Someone who asks for the built-in model in so many words gets it, whatever state the file is in.
    problems = () if provider and chosen == "builtin" else file.problems
    settings = replace(settings, env_path=file.path)
    problems = tuple(map(_in_the_platforms_words, (*problems, *settings.problems)))
    return replace(
        settings,
        problems=tuple(map(settings.redact, problems)),
        notes=tuple(map(settings.redact, (*notes, *settings.notes))),
    )


def _in_the_platforms_words(problem: str) -> str:
    for setting, name in PLATFORM.setting_names.items():
        problem = problem.replace(setting, name)
    return problem


def _with_options(settings: Settings, values: dict[str, str], api: str | None) -> Settings:
    named = APIS.get(re.sub(r"\W", "_", (api or values.get("COURSE_API", "chat")).strip().lower()))
    problems = [] if named else [f"{'api' if api else 'COURSE_API'} must be chat or responses."]
    size = re.fullmatch(r"(\d+|\d{1,3}(?:[,._ ]\d{3})+) ?(k?)(?: tokens)?", values.get("COURSE_WINDOW", "").lower())
    window = int(re.sub(r"\D", "", size[1])) * (1000 if size[2] else 1) if size else None
    if values.get("COURSE_WINDOW", "none").lower() != "none" and (window or 0) < 256:
        problems.append("COURSE_WINDOW must be a number of tokens, 256 or more, such as 8192 or 32k; or none.")
    return replace(settings, api=named or "chat", window=window, problems=(*settings.problems, *problems))


def _configured_provider(values: dict[str, str], file: env_file.EnvFile) -> str:
    if "COURSE_PROVIDER" in values:
        return values["COURSE_PROVIDER"].lower().replace("built-in", "builtin")
    if "COURSE_BASE_URL" in values:
        return "custom"
    if "OPENAI_API_KEY" in file.values and not _is_gguf(values.get("COURSE_MODEL", "")):
        return "openai"
    return "builtin"


def _after_provider_switch(values: dict[str, str], configured: str) -> dict[str, str]:
    """A model, address and key that were written for one provider must not follow a switch to another."""
    kept = ["OPENAI_API_KEY"]
    if configured == "builtin" and not _is_gguf(values.get("COURSE_MODEL", "")):
        kept.append("COURSE_MODEL")
    return {name: value for name, value in values.items() if name in kept}


def _for_provider(provider: str, values: dict[str, str], sources: dict[str, str], env_path: Path | None) -> Settings:
    if provider not in PROVIDERS:
        close = difflib.get_close_matches(provider, PROVIDERS, 1)
        advice = f"Did you mean {close[0]}?" if close else "For any other service, use custom with COURSE_BASE_URL."
        shown = repr(provider) if len(provider) < 16 else "that was named"  # A long one may be a misplaced key.
        return Settings(problems=(f"The provider {shown} is not one of {', '.join(PROVIDERS)}. {advice}",))

    problems: list[str] = []
    model, base_url = values.get("COURSE_MODEL", ""), None
    if "COURSE_BASE_URL" in values:
        try:
            base_url = urls.normalise(values["COURSE_BASE_URL"])
        except ValueError as error:
            problems.append(
                f"COURSE_BASE_URL in {sources['COURSE_BASE_URL']} cannot be used: {error}. "
                "Write it like http://localhost:8000/v1"
            )

    key_name = "OPENAI_API_KEY" if provider == "openai" else "COURSE_API_KEY"
    if provider == "custom" and base_url == OPENAI_URL and key_name not in values:
        key_name = "OPENAI_API_KEY"
    key = values.get(key_name, "").removeprefix("Bearer ") or None
    if key and (fault := _why_no_key(key)):
        problems.append(f"{key_name} in {sources[key_name]} {fault}")
    settings = Settings(provider, model, base_url, key, sources[key_name] if key else None, key_name)

    if provider == "builtin":
        from_file = env_path and sources.get("COURSE_MODEL") != ENVIRONMENT
        settings = _builtin(settings, env_path.parent if env_path and from_file else Path.cwd())
    elif provider == "openai":
        settings = _openai(settings)
    elif provider == "ollama":
        settings = replace(settings, model=model or OLLAMA_MODEL, base_url=base_url or OLLAMA_URL)
    else:
        problems += [
            f"The custom provider needs {name}, {what}. Add it to .env."
            for name, what in (("COURSE_BASE_URL", "the service's address"), ("COURSE_MODEL", "the model's name"))
            if name not in values
        ]
        if not key and "OPENAI_API_KEY" in values:
            note = "OPENAI_API_KEY goes to OpenAI alone. If this service needs a key, set COURSE_API_KEY."
            settings = replace(settings, notes=(note,))
    return replace(settings, problems=(*problems, *settings.problems))


def _why_no_key(key: str) -> str | None:
    """Why this cannot be a key, in words that follow its name."""
    if _PLACEHOLDER.search(key):
        return "is still the example's placeholder. Paste your whole key there, or remove the line."
    if not re.fullmatch(r"[!#-&(-\[\]-~]+", key):  # Printable ASCII, but no space, quote or backslash.
        return "holds a space, a quote or another character that no key has. Copy the key again."
    return None


def _builtin(settings: Settings, folder: Path) -> Settings:
    named = settings.model
    if _is_gguf(named) and not settings.base_url:
        gguf = folder / os.path.expanduser(named)
        missing = f"COURSE_MODEL names the file {gguf}, which does not exist. Correct the path, or remove the line."
        return replace(settings, model=gguf.stem, gguf=gguf, problems=() if os.path.isfile(gguf) else (missing,))
    unused = (
        f"COURSE_MODEL ({named}) is not used, because the provider is builtin. "
        "Set COURSE_PROVIDER to openai, ollama or custom to use it."
    )
    return replace(settings, model=weights.NAME, notes=(unused,) if named not in ("", weights.NAME) else ())


def _openai(settings: Settings) -> Settings:
    problems = []
    if not settings.api_key:
        problems.append("The provider is openai, but there is no key. Add a line OPENAI_API_KEY=... to .env.")
    host = urlsplit(settings.base_url or OPENAI_URL).hostname or ""
    elsewhere = not f".{host}".endswith(".api.openai.com")
    if elsewhere:
        problems.append(
            f"The provider is openai, but COURSE_BASE_URL points to {host}, and the OpenAI key goes to OpenAI alone. "
            "Remove that line, or set COURSE_PROVIDER=custom with COURSE_API_KEY."
        )
    model = settings.model
    try:
        model = model or _sdk_default_model()
    except ImportError:
        problems.append("The Agents SDK cannot be imported, so its default model is unknown. Install openai-agents.")
    base_url = OPENAI_URL if elsewhere else settings.base_url or OPENAI_URL
    return replace(settings, model=model, base_url=base_url, problems=tuple(problems))


def _sdk_default_model() -> str:
    from agents.models.default_models import get_default_model

    placeholder = os.environ.pop("OPENAI_DEFAULT_MODEL", None)  # connect() keeps its own name there.
    try:
        return get_default_model()
    finally:
        if placeholder is not None:
            os.environ["OPENAI_DEFAULT_MODEL"] = placeholder


def _is_gguf(model: str) -> bool:
    return model.lower().endswith(".gguf")
