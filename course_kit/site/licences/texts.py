"""Licence texts, each read from the place that listed.toml names for it."""

import json
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path, PurePath

from course_wire.errors import CourseError
from course_wire.installation import data_dir

from ...authoring.npm_packages import npm_package

COPIES = Path(__file__).with_name("copies")


@cache
def text_at(place: str) -> str:
    kind, _, name = place.partition(":")
    match kind:
        case "course":
            return (data_dir() / "LICENSE").read_text(encoding="utf-8")
        case "python":
            files = [file for file in metadata.files(name) or [] if "dist-info" in file.parts[0]]
            return joined(file.read_text("utf-8") for file in files if is_licence_file(file))
        case "npm":
            return (npm_package(name) / "LICENSE").read_text(encoding="utf-8")
        case "copy":
            return (COPIES / f"{name}.txt").read_text(encoding="utf-8")
        case "standard" if text := standard_text(name):
            return text
    raise CourseError(f"There is no licence text at {place}. Correct the site's listed.toml.")


def standard_text(licence: str) -> str:
    """The text of the licence that has this SPDX identifier, or "" if none has."""
    path = npm_package("spdx-license-list") / "licenses" / f"{licence}.json"
    return str(json.loads(path.read_bytes())["licenseText"]) if path.is_file() else ""


def is_licence_file(path: PurePath) -> bool:
    if path.parts[0].endswith(".dist-info") and path.parts[1] == "licenses":
        return True
    is_named_so = re.fullmatch(r"(LICEN[CS]E|COPYING|NOTICE)([-._].*)?", path.name, re.IGNORECASE)
    return bool(is_named_so) and path.suffix not in (".py", ".pyc", ".js", ".css", ".html", ".json")


def joined(texts: Iterable[str]) -> str:
    return f"\n\n{'=' * 79}\n\n".join(text.strip("\n") for text in texts if text.strip())
