"""Resumable downloads from the Hugging Face hub, or from the mirror in HF_ENDPOINT, and their checksums."""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from socksio import SOCKSError

from ..errors import ModelError
from ..weights import File
from . import network
from .proxy import proxy_for

RETRIES = 5  # In a row, with no progress between them.
RETRY_SECONDS = 1
BLOCK_BYTES = 1 << 20

Progress = Callable[[int], None]  # Is told how many of the file's bytes are on disk.


class DownloadError(ModelError):
    """Says which file could not be fetched, and why. The caller adds the next step."""


def fetch(repository: str, revision: str, file: File, folder: Path, report: Progress = lambda _: None) -> None:
    """Download `file` into `folder`, carrying on from whatever part of it is there. Call `verify` afterwards."""
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url, target = f"{endpoint}/{repository}/resolve/{revision}/{file.name}", folder / file.name
    failures, furthest = 0, size_of(target)
    while size_of(target) < file.size:
        try:
            if not _append(url, target, file.size, report):
                raise _failure(file, url, "something else came in its place; the network may want you to sign in")
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, SOCKSError) as error:
            status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else None
            dropped = isinstance(error, httpx2.NetworkError | httpx2.TimeoutException | httpx2.RemoteProtocolError)
            failures, furthest = (0, size_of(target)) if size_of(target) > furthest else (failures + 1, furthest)
            if failures > RETRIES or not (dropped or status in (408, 429)):
                problem = f"the answer was HTTP {status}" if status else str(error) or type(error).__name__
                if proxy_for(url):
                    problem += "; it went through the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
                raise _failure(file, url, problem) from error
            time.sleep(RETRY_SECONDS)
    report(file.size)


def verify(file: File, folder: Path) -> None:
    """Delete the file and raise ModelError, unless it has the publisher's checksum."""
    if checksum(path := folder / file.name) != file.sha256:
        path.unlink()
        raise ModelError(
            f"{path} is damaged: its checksum is not the publisher's. "
            "It has been deleted. Try again, to fetch it afresh."
        )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, target: Path, size: int, report: Progress) -> bool:
    """Add the rest of the file to `target`, in one request. Returns False if the answer was not that file."""
    headers = {"accept-encoding": "identity"} | ({"range": f"bytes={have}-"} if (have := size_of(target)) else {})
    with network.client() as http, http.stream("GET", url, headers=headers) as response:
        if response.raise_for_status().headers.get("content-type", "").startswith("text/html"):
            return False  # A network's sign-in page must not replace what has been downloaded.
        with target.open("ab" if response.status_code == 206 else "wb") as output:  # A mirror may ignore the range.
            for block in response.iter_bytes(BLOCK_BYTES):
                output.write(block)
                if output.tell() > size:
                    break
                report(output.tell())
    if not (is_whole := size_of(target) == size):
        target.unlink()
    return is_whole


def _failure(file: File, url: str, problem: str) -> DownloadError:
    site = urlsplit(url).netloc.rpartition("@")[2] or "HF_ENDPOINT"
    return DownloadError(f"Could not download {file.name} from {site} ({problem}).")
