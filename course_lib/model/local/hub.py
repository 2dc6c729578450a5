"""Fetch one file from the Hugging Face hub, carrying on from whatever part of it is already on disk."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from ...errors import CourseError
from ...paths import command
from . import weights

RETRY_SECONDS = (1, 3, 10)  # The pauses after attempts that brought nothing new.


def fetch(file: weights.File, target: Path, report: Callable[[int], None]) -> None:
    """Complete `target`, calling `report(bytes so far)`. The caller checks its checksum."""
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{endpoint}/{weights.REPOSITORY}/resolve/{weights.REVISION}/{file.name}"
    failures, most = 0, size_of(target)
    while size_of(target) < file.size:
        try:
            _append(url, target, file.size, report)
            problem = "the file ended early"
        except httpx2.HTTPStatusError as error:
            problem = f"the answer was HTTP {error.response.status_code}"
            if error.response.status_code < 500 and error.response.status_code not in (408, 429):
                raise _gave_up(file, endpoint, problem) from error
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, ValueError) as error:
            raise _gave_up(file, endpoint, f"HF_ENDPOINT or the proxy setting is not usable: {error}") from error
        except httpx2.HTTPError as error:
            problem = str(error) or type(error).__name__
        if size_of(target) > most:
            failures, most = 0, size_of(target)
        elif failures == len(RETRY_SECONDS):
            raise _gave_up(file, endpoint, problem)
        else:
            time.sleep(RETRY_SECONDS[failures])
            failures += 1


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, target: Path, size: int, report: Callable[[int], None]) -> None:
    have = size_of(target)
    headers = {"accept-encoding": "identity"} | ({"range": f"bytes={have}-"} if have else {})
    remote = urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1")  # A proxy must not capture loopback.
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=60, trust_env=remote) as response:
        response.raise_for_status()
        if "text/html" in response.headers.get("content-type", ""):
            raise httpx2.HTTPError("a web page came instead; the network may want you to sign in")
        resumed = response.status_code == 206  # A server that ignores Range sends it all again.
        with target.open("ab" if resumed else "wb") as output:
            for piece in response.iter_bytes():
                output.write(piece)
                report(min(output.tell(), size))
                if output.tell() > size:  # Not our file, as its checksum will show.
                    return


def _gave_up(file: weights.File, endpoint: str, problem: str) -> CourseError:
    return CourseError(
        f"Could not download {file.name} from {endpoint.rpartition('@')[2]} ({problem}).\n"
        f"Check your connection, then run `{command('model pull')}` again: it carries on where it stopped.\n"
        "If your network blocks that site, set HF_ENDPOINT to a mirror, or use a copy of the model with --from FILE."
    )
