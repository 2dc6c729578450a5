"""What the name of a file in a class's download says about whose it is."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from course_lib.courses.course import Lesson, number_of, without_number
from course_lib.courses.current import current_course

from ...handins.entries import NOTEBOOK, ZIP, Entry
from .layouts import PATTERNS, Layout
from .names import words
from .students import Student

_SEPARATOR = re.compile("[-_]")
# Words for a piece of work, and for a version of it. What remains of a name without them may be somebody's.
_WORK_WORDS = (
    "my course|course|notebooks?|solutions?|solved|answers?|exercises?|lessons?|weeks?|homework|hw|assignments?|"
    "labs?|parts?|tasks?|work|mine|my|src|code|tests?|submissions?|untitled|scratch|ipynb"
)
_COPY = "copy|kopie|copie|copia|cópia|kopia|kopi|копия|עותק|コピー|副本|複製|복사본"
_VERSIONS = f"copy of|{_COPY}|old|new|final|draft|backup|fixed|done|latest|first|second|third|try|attempt|version|v"


def platform_of(entry: Entry) -> Layout | None:
    return next((layout for layout, pattern in PATTERNS.items() if pattern.fullmatch(entry.name)), None)


def platform_owners(layout: Layout, entries: Sequence[Entry]) -> dict[Entry, Student]:
    """The owner of each entry that is named in this platform's way."""
    found = {each: match for each in entries if (match := PATTERNS[layout].fullmatch(each.name))}
    if layout is Layout.blackboard:
        return _blackboard_owners(found)
    owners = {}
    for entry, match in found.items():
        parts = match.groupdict("")
        id, name = parts["id"], parts["name"] or parts["id"]
        if layout is Layout.brightspace:  # A group's name or a username may stand before the student's name.
            owners[entry] = Student(name, id=id, aliases=(name, *name.split(" - ")), key=f"{id} {name}")
        else:
            prefix = parts["prefix"] if parts.get("file") else ""
            owners[entry] = Student(name, id=id, late=bool(parts.get("late")), canvas_prefix=prefix, key=id or name)
    return owners


def google_owners(entries: Sequence[Entry], sure: bool = False) -> dict[Entry, Student]:
    """The owners in Google Classroom, which puts a name after an attached file, and before its own copy of one."""
    sides = {
        each: (parts[0], parts[-1])
        for each in entries
        if not each.is_folder and len(parts := without_copy(stem(each)).split(" - ")) > 1
    }
    same = [len(sides) > 1 and len({pair[side] for pair in sides.values()}) == 1 for side in (0, 1)]
    names: dict[Entry, str] = {}
    for entry, pair in sides.items():
        left = {side for side in pair if personal_part(side)}
        if len(left) == 2 and same[0] != same[1] and is_person(pair[same[0]]):
            left = {pair[same[0]]}  # The other side is a title that all of them share.
        elif len(left) == 2 and not re.search(r"\d{3}", "".join(pair)):  # A number might tell two Adas apart.
            left = set(filter(is_person, pair))
        if len(left) == 1:
            names[entry] = left.pop()
    known = set(names.values())
    names = {entry: min(left) for entry, pair in sides.items() if len(left := known & set(pair)) == 1} | names
    if sure:
        names = {entry: last for entry, (_, last) in sides.items()} | names
    return {entry: Student(name, key=f"google {name}") for entry, name in names.items()}


def named_owners(folder: Entry, entries: Sequence[Entry], layout: Layout) -> dict[Entry, Student]:
    """An owner for each entry, who is called what it is called. A repository loses the start that all of them share."""
    stems = [stem(each) for each in entries]
    slug = clone_prefix(folder, entries)
    start = slug or (shared_start(stems, "-") if layout is Layout.github and len(entries) > 1 else "")
    enough = len(entries) // 2 + 1 if layout is Layout.github else len(entries)
    starts = (
        [slug] if slug else _common([name[: cut.end()] for name in stems for cut in _SEPARATOR.finditer(name)], enough)
    )
    ends = _common([name[cut.start() :] for name in stems for cut in _SEPARATOR.finditer(name)], max(2, enough))
    uses, owners = Counter(stems), {}
    for number, (entry, whole) in enumerate(zip(entries, stems, strict=True)):
        name = whole if uses[whole] == 1 and (entry.is_container or entry.is_notebook) else entry.name
        short = {whole.removeprefix(first).removesuffix(last) for first in ("", *starts) for last in ("", *ends)}
        usernames = sorted(short - uses.keys(), key=lambda each: (-len(each), each))
        aliases = (whole, without_copy(whole), *usernames, personal_part(whole))
        if layout is Layout.github:
            name = name.removeprefix(start) or name
        owners[entry] = Student(name, aliases=aliases, key=f"entry {number}")
    return owners


def clone_prefix(folder: Entry, entries: Sequence[Entry]) -> str:
    """What begins the name of each repository in a folder like week-1-submissions: "week-1-". Otherwise, nothing."""
    prefix = re.sub(r"submissions$", "", stem(folder))
    used = any(each.is_container and each.name.startswith(prefix) for each in entries)
    return prefix if prefix.endswith("-") and used else ""


def shared_start(names: Sequence[str], separator: str) -> str:
    """What all these names begin with, up to the last `separator` in it."""
    start = os.path.commonprefix(list(names))
    return start[: start.rfind(separator) + 1]


def stem(entry: Entry) -> str:
    name = ZIP.sub("", NOTEBOOK.sub("", entry.name))
    return name if entry.is_container or entry.is_notebook else re.sub(r"\.[a-z0-9]{2,4}$", "", name)


def without_copy(name: str) -> str:
    """A name without what is added to a second file of that name."""
    return re.sub(rf"(?i)( ?\(\d{{1,2}}\)| [-–—] (?:{_COPY}))+$", "", name)


def personal_part(name: str) -> str:
    """A name without lessons, versions and the like: "ada" of "Copy of 02_history_ada (1)", and "" of "week 2"."""
    left, pieces = _impersonal_words(current_course().lessons).subn(
        " ", " ".join(words(re.sub(r"\d{4}-\d\d-\d\d", "copy", name)))
    )
    return " ".join((re.sub(r"\b\d{1,2}\b", " ", left) if pieces else left).split())


def version(name: str) -> str:
    """What marks a name as a version: "copy1" of "02_history-Copy1", and "" of "02_history (1)"."""
    return " ".join(re.findall(rf"\b(?:{_VERSIONS})\d{{0,2}}\b", " ".join(words(name))))


def is_person(name: str) -> bool:
    """Whether it is written as a person's name is: two words with capitals, or a script that has none."""
    parts = re.findall(r"[^\s,_]+", name)
    if not parts or re.search(r"\d", name) or len(personal_part(name).split()) < min(len(parts), 2):
        return False
    return is_caseless(name) or (len(parts) > 1 and parts[0][0].isupper() and not parts[-1].islower())


def is_caseless(name: str) -> bool:
    """Whether its script has no capitals, so that any word in it looks like a name. Georgian writes none."""
    return all(each.title() == each.lower() for each in name)


@cache
def _impersonal_words(lessons: tuple[Lesson, ...]) -> re.Pattern[str]:
    names = "|".join(f"(?:{number_of(it.name)} ?)?{' '.join(words(without_number(it.name)))}" for it in lessons)
    return re.compile(rf"\b(?:{names}|{_WORK_WORDS}|{_VERSIONS})\d{{0,2}}\b|^[01]\d\b")


def _common(texts: list[str], enough: int) -> list[str]:
    return [text for text, uses in Counter(texts).items() if uses >= enough]


def _blackboard_owners(found: dict[Entry, re.Match[str]]) -> dict[Entry, Student]:
    """The owners by each attempt's receipt, "Name: Ada Lovelace (ada)", as titles and usernames may both hold "_"."""
    people: dict[str, tuple[str, str]] = {}
    for entry, match in found.items():
        line = "" if match["rest"] else entry.start().decode(errors="replace")
        if (said := re.match(r"[^:\n]*: *(.+) \((.+)\)", line)) and match["name"].endswith(f"_{said[2]}"):
            people[match["name"]] = said[1], said[2]
    title = shared_start([match["name"] for match in found.values()], "_")
    owners = {}
    for entry, match in found.items():
        guess = match["name"].removeprefix(title or match["name"].partition("_")[0] + "_")
        name, username = people.get(match["name"], (guess, guess))
        owners[entry] = Student(name, id=username, key=username)
    return owners
