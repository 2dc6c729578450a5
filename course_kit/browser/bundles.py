"""Fetch a library from the site when it is first imported, so that a first visit moves only what lesson 00 needs."""

import importlib
import io
import json
import sys
import tarfile
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

import js
import pyodide_js
from pyodide.ffi import JsException

PACKAGES = Path(__file__).parents[2]


class _Bundles:
    """An import finder, tried after all the others, that fetches and unpacks the bundle which has the module."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (file := self._files.get(name)):
            return None
        with tarfile.open(fileobj=io.BytesIO(_fetch(file, name))) as bundle:
            bundle.extractall(PACKAGES, filter="data")
        self._files = {other: its for other, its in self._files.items() if its != file}
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)


def install() -> None:
    sys.meta_path.append(_Bundles(json.loads((PACKAGES / "course-bundles.json").read_bytes())))


def _fetch(file: str, name: str) -> bytes:
    """Fetch synchronously: an import cannot await, and a web worker is allowed to block."""
    request = js.XMLHttpRequest.new()
    request.open("GET", pyodide_js.lockfileBaseUrl + file, False)
    request.responseType = "arraybuffer"
    try:
        request.send()
    except JsException:
        raise OSError(f"The site could not be reached, to fetch {name}. Reconnect, and run the cell again.") from None
    if request.status != 200:
        raise OSError(f"The site no longer has this edition's {name}. Save your work, and reload the page.")
    return bytes(request.response.to_bytes())
