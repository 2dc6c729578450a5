"""llama.cpp, running inside this process: text in, text out."""

import json
import math
import os
import secrets
import socket
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2

from .api.completions import Json
from .prompt_cache import Prefix, PromptCache
from .weights import WINDOW

_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Spares each loopback request the loading of certificates.


class BadRequest(Exception):
    """The request cannot be answered as it stands. `code` is OpenAI's name for the reason."""

    def __init__(self, message: str, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.code = code


class EngineError(Exception):
    """llama.cpp failed."""


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int
    cut_short: bool
    probs: dict[str, float]  # The likeliest first tokens and their probabilities, when `n_probs` asked for them.


@dataclass
class Engine:
    """A client of llama.cpp's own server, which listens on a loopback port behind a key that only we know."""

    url: str
    key: str = field(repr=False)
    handles_tools: bool = False
    cache: PromptCache | None = None
    _server: object = None  # It stops when this reference goes.
    _memo: dict[str, Completion] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, gguf: Path, cache_folder: Path) -> "Engine":
        """Start llama.cpp on `gguf`, with its prompt cache in `cache_folder`."""
        # By default a thread that waits for another spins, for so long that one busy program stalls the model tenfold.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # So do numpy's, after each embedding.
        import xllamacpp

        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        key = secrets.token_urlsafe(24)
        params = xllamacpp.CommonParams()
        params.model.path = str(gguf)
        params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], port, [key], False
        params.n_ctx, params.n_parallel, params.cache_ram_mib = WINDOW, 1, 0
        params.slot_save_path = f"{cache_folder}{os.sep}"
        params.verbosity = 1
        # llama.cpp rearranges four-bit weights in a copy of its own. A mapped file would stay in memory beside it.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        # On a processor, flash attention is the slower way to read a few new tokens after a long start.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        try:
            server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise EngineError(f"llama.cpp could not load {gguf}: {error}") from error
        url = f"http://127.0.0.1:{port}"
        with httpx2.Client(trust_env=False, verify=_NO_TLS, timeout=60) as http:
            properties = http.get(f"{url}/props", headers={"authorization": f"Bearer {key}"}).json()
        handles_tools = bool(properties.get("chat_template_caps", {}).get("supports_tools"))
        model_id = f"{gguf} {gguf.stat().st_mtime_ns} {xllamacpp.__version__}"
        return cls(url, key, handles_tools, PromptCache(cache_folder, model_id), server)

    async def render(self, messages: list[Json], tools: list[Json] | None = None) -> str:
        """The one text that the model's chat template makes of `messages`."""
        body = {"messages": messages} | ({"tools": tools} if tools else {})
        return str((await self._post("/apply-template", body))["prompt"])

    async def count(self, text: str) -> int:
        return len((await self._post("/tokenize", {"content": text, "add_special": True}))["tokens"])

    async def complete(
        self, prompt: str, on_text: Callable[[str], None] | None = None, one_off: bool = False, **options: Any
    ) -> Completion:
        """Continue `prompt`. `options` are llama.cpp's. Cancelling this stops the model.

        A `one_off` prompt is not saved to disk: no later one will share more of it than its fixed prefix.
        """
        text = ""
        probs: dict[str, float] = {}
        last: Json = {}
        if self.cache:
            await self.cache.prepare(prompt, self._slot_action)
            self.cache.in_memory, self.cache.is_one_off = prompt, one_off
        async with aclosing(self.stream("/completion", {"prompt": prompt, **options})) as events:
            async for last in events:
                if not probs and (first := last.get("completion_probabilities")):
                    probs = {top["token"]: math.exp(top["logprob"]) for top in first[0]["top_logprobs"]}
                text += last["content"]
                if on_text and last["content"]:
                    on_text(last["content"])
        return Completion(text, last.get("tokens_predicted", 0), last.get("stop_type") == "limit", probs)

    async def cache_prefix(self, prefix: Prefix) -> None:
        """Read a prefix by itself, unless that was done before, and save it for this server and later ones."""
        if self.cache and self.cache.needs(prefix):
            await self.complete(prefix.text, n_predict=1)
            await self.cache.save_prefix(prefix, self._slot_action)

    async def complete_memoized(self, prompt: str, **options: Any) -> Completion:
        """`complete`, with its results kept: after a handoff, the next agent asks the same short questions again."""
        key = json.dumps([prompt, options])
        if key not in self._memo:
            self._memo[key] = await self.complete(prompt, **options)
            if len(self._memo) > 256:
                del self._memo[next(iter(self._memo))]
        return self._memo[key]

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        async with self._client() as http, http.stream("POST", path, json=body | {"stream": True}) as response:
            if response.is_error:
                _check(json.loads(await response.aread()))
            async for event in httpx2.EventSource(response):
                if event.data.startswith("{"):
                    yield _check(json.loads(event.data))

    async def _slot_action(self, action: str, name: str) -> bool:
        try:
            await self._post(f"/slots/0?action={action}", {"filename": name})
        except (BadRequest, EngineError):
            return False
        return True

    async def _post(self, path: str, body: Json) -> Json:
        async with self._client() as http:
            return _check((await http.post(path, json=body)).json())

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx2.AsyncClient]:
        headers = {"authorization": f"Bearer {self.key}"}
        http = httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=None, trust_env=False, verify=_NO_TLS)
        try:
            async with http:
                yield http
        except httpx2.HTTPError as error:
            raise EngineError(f"llama.cpp stopped answering: {error!r}") from error


def _check(body: Json) -> Json:
    if error := body.get("error"):
        raise BadRequest(error["message"]) if error.get("code") == 400 else EngineError(error["message"])
    return body
