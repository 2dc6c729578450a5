"""The notices that a built site needs: those of listed.toml, and those that are found in the site's own files."""

import json
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_string
from email.message import Message
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from .texts import is_licence_file, joined, standard_text, text_at

LISTED = tomllib.loads(Path(__file__).with_name("listed.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Notice:
    """One piece of software and its licence. `text` is empty if it came with none, and named no standard one."""

    name: str
    licence: str
    text: str
    version: str = ""
    about: str = ""
    source: str = ""


def notices(site: Path) -> dict[str, list[Notice]]:
    """By the section of the page in which they stand."""
    found = {
        section: [_listed(entry) for entry in LISTED[section]]
        for section in ("course", "pages", "notebooks", "runtime", "libraries")
    }
    archives = [*site.glob("run/**/*.tar"), *site.glob("run/**/*.whl")]
    libraries = [notice for archive in archives for notice in _libraries(archive)]
    lists = sorted(site.glob("run/**/third-party-licenses.json"))
    scripts = [_script(package) for path in lists for package in json.loads(path.read_bytes())["packages"]]
    return found | {"libraries": _in_order(found["libraries"] + libraries), "scripts": _in_order(scripts)}


def _in_order(found: list[Notice]) -> list[Notice]:
    once = {(notice.name.lower(), notice.version): notice for notice in found}
    return [once[key] for key in sorted(once)]


def _listed(entry: dict[str, Any]) -> Notice:
    text = _with_holder(joined(map(text_at, entry["texts"])), entry)
    return Notice(entry["name"], entry["licence"], text, about=entry["about"], source=entry.get("source", ""))


def _with_holder(text: str, entry: dict[str, Any]) -> str:
    return f"{entry['holder']}\n\n{text}" if text and "holder" in entry else text


def _script(package: dict[str, str]) -> Notice:
    """A JavaScript package, from the list that JupyterLab or an extension makes of its own bundle."""
    name, licence = package["name"], package["licenseId"]
    entry: dict[str, Any] = next((it for pattern, it in LISTED["scripts"].items() if fnmatchcase(name, pattern)), {})
    text = package["extractedText"].strip() or joined(map(text_at, entry.get("texts", []))) or standard_text(licence)
    return Notice(name, licence, _with_holder(text, entry), package["versionInfo"], source=entry.get("source", ""))


def _libraries(archive: Path) -> Iterator[Notice]:
    """Each Python library in the archive, and each folder of theirs that has a licence of its own."""
    facts: dict[str, Message] = {}
    texts: dict[str, list[str]] = {}
    for path, text in _descriptions(archive):
        folder = path.parts[0] if path.parts[0].endswith(".dist-info") else str(path.parent)
        if path.name == "METADATA":
            facts[folder] = message_from_string(text)
        else:
            texts.setdefault(folder, []).append(text)
    for folder, its in facts.items():
        licence = _licence_name(its)
        yield Notice(its["Name"], licence, joined(texts.pop(folder, [])) or standard_text(licence), its["Version"])
    for folder, its_texts in texts.items():
        yield Notice(folder, "", joined(its_texts), about=f"Within {folder.partition('/')[0]}")


def _descriptions(archive: Path) -> Iterator[tuple[PurePosixPath, str]]:
    """The licence files in a wheel or a bundle, and its libraries' metadata."""

    def is_wanted(name: str) -> bool:
        return name.endswith(".dist-info/METADATA") or is_licence_file(PurePosixPath(name))

    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/") and is_wanted(name)}
    else:
        with tarfile.open(archive) as bundle:
            files = {it.name: file.read() for it in bundle if is_wanted(it.name) and (file := bundle.extractfile(it))}
    return ((PurePosixPath(name), data.decode(errors="replace")) for name, data in files.items())


def _licence_name(facts: Message) -> str:
    """Metadata has three places for it. The oldest sometimes holds the whole text, or UNKNOWN."""
    classified = [it.rpartition(" :: ")[2] for it in facts.get_all("Classifier", []) if it.startswith("License ::")]
    oldest = facts.get("License", "").partition("\n")[0].replace("UNKNOWN", "")
    return facts["License-Expression"] or ", ".join(classified) or (oldest if len(oldest) < 40 else "")
