"""Fetch one file from the Hugging Face hub, carrying on from whatever part of it is already on disk."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import hf_hub_url, set_client_factory
from huggingface_hub.file_download import http_get
from socksio import SOCKSError

from .. import weights
from ..errors import ModelError
from . import network
from .proxy import proxy_for


def fetch(file: weights.File, target: Path, report: Callable[[int], None]) -> None:
    """Complete `target`, calling `report(bytes so far)`. The caller checks its checksum.

    `hf_hub_download` throws a part away when it is interrupted, so this calls the function beneath it, which resumes.
    """
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = hf_hub_url(weights.REPOSITORY, file.name, revision=weights.REVISION, endpoint=endpoint)
    set_client_factory(network.client)
    try:
        with target.open("ab") as output:
            bar = SimpleNamespace(update=lambda _: report(min(output.tell(), file.size)))
            options: dict[str, Any] = {"headers": {"accept-encoding": "identity"}, "expected_size": file.size}
            options["tqdm_class"] = lambda **_: nullcontext(bar)
            http_get(url, output, resume_size=min(output.tell(), file.size), **options)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, SOCKSError) as error:
        if not size_of(target):
            target.unlink()
        response = getattr(error, "response", None)
        problem = f"the answer was HTTP {response.status_code}" if response else str(error) or type(error).__name__
        if proxy_for(url):
            problem += "; it went through the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
        raise _gave_up(file, url, problem) from error
    except OSError as error:
        if error.errno:  # The disk's fault. Without a number, it is the hub's word for a file of the wrong size.
            raise
        target.unlink()
        raise _gave_up(file, url, "something else came in its place; the network may want you to sign in") from error
    report(file.size)


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _gave_up(file: weights.File, url: str, problem: str) -> ModelError:
    site = urlsplit(url).netloc.rpartition("@")[2] or "HF_ENDPOINT"
    return ModelError(
        f"Could not download {file.name} from {site} ({problem}).\n"
        "Check your connection, then run `course model pull` again: it carries on where it stopped.\n"
        "If your network blocks that site, set HF_ENDPOINT to a mirror, or use a copy of the model with --from FILE."
    )
