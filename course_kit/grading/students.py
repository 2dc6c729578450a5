"""Who handed in what. It is decided here, once, and where the files could be read in two ways it stops and asks."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.errors import CourseError

from .assignments import Assignment, recognise
from .entries import Entry, Refused, on_disk, without_earlier_zips
from .file_names import (
    PATTERNS,
    Owner,
    github_slug,
    google_owners,
    is_person,
    platform_of,
    platform_owners,
    residue,
    shared_start,
    stem,
    without_copy,
)
from .handins import is_course, read_student
from .layouts import Layout

WRAPPERS = 5  # How many folders and zips deep a class is looked for.

_PAPERWORK = re.compile(r"(?i).*\.(csv|tsv|xlsx?|ods)|(readme|index)(\.(md|txt|html))?")
_OURS = {"my-course", "notebooks", "solutions", "tests"}
_EACH = "--layout folders takes each folder, zip or file in PATH as one student."
_ONE = "If it is all one student's work, add --layout one."


@dataclass(frozen=True)
class Student:
    name: str
    files: tuple[Entry, ...] = ()
    id: str = ""
    late: bool = False
    aliases: tuple[str, ...] = ()
    canvas_prefix: str = ""
    line: int = 0  # Of the roster.
    note: str = ""


@dataclass(frozen=True)
class Class:
    """`remarks` tell the instructor what was left out, and what to look at.

    It is `unsettled` if a hand-in may belong to someone who seems to have handed in nothing.
    """

    layout: Layout
    students: list[Student]
    remarks: list[str] = field(default_factory=list)
    unsettled: bool = False


@dataclass(frozen=True)
class _Crowd:
    """Several people's work, it seems, inside one folder or zip. `sure` is enough to act on if it stands alone."""

    names: tuple[str, ...]
    sure: bool = True
    named: bool = True  # A platform made these names, or they read as people's.


def find_class(
    path: Path,
    known: dict[str, Assignment],
    layout: Layout | None = None,
    roster: Path | None = None,
    encoding: str | None = None,
) -> Class:
    folder = on_disk(path)
    if layout is Layout.one and os.path.exists(path):
        return Class(layout, [Student(stem(folder), (folder,))])
    if not (folder.is_box and os.path.exists(path)):
        advice = f"Unpack it if it is an archive. {_ONE}" if os.path.exists(path) else "Check the path."
        raise CourseError(f"{path} is not a folder or a zip of the class's work. {advice}")
    left_out: list[str] = []
    while True:
        try:
            everything = folder.children()
        except Refused as refusal:
            raise CourseError(f"{folder.name} {refusal}. Download it again, or unzip it yourself.") from None
        entries = [each for each in without_earlier_zips(everything) if not _is_paperwork(each, roster)]
        inner = None if layout is Layout.folders else _wrapper(folder, entries, known)
        kept = {inner} if inner else set(entries)
        left_out += [each.name for each in everything if each not in kept]
        if not inner:
            break
        folder = inner
    if not entries:
        raise CourseError(f"{path} is empty of work. Name the class's download, or a folder with a zip for each.")
    found = _grouped(folder, entries, layout or _layout_of(folder, entries), asked=bool(layout))
    owned = {file for student in found.students for file in student.files}
    if left_out := left_out + [each.name for each in entries if each not in owned]:
        found.remarks.append(f"Left out, as nobody's hand-in or as a spare copy: {', '.join(left_out)}.")
    return replace(found, students=told_apart(found.students))


def told_apart(students: Sequence[Student]) -> list[Student]:
    """Two people with one name get their ids, or failing that a number, after it."""
    uses = Counter(each.name for each in students)
    taken: Counter[str] = Counter()
    apart = []
    for each in students:
        name = f"{each.name} ({each.id})" if uses[each.name] > 1 and each.id else each.name
        while taken[name]:
            taken[name] += 1
            name = f"{name} ({taken[name]})"
        taken[name] = 1
        apart.append(replace(each, name=name))
    return sorted(apart, key=lambda each: each.name.casefold())


def doubts(found: Class) -> list[str]:
    """What only a roster could settle: whether files with no ids are one person's or two people's."""
    alike: dict[str, list[str]] = {}
    for each in found.students:
        if each.aliases and (name := residue(each.aliases[0])):
            alike.setdefault(name, []).append(each.name)
    said = [
        f"Graded as different people: {', '.join(names)}. If they are one, give a --roster or put them in one folder."
        for names in alike.values()
        if len(names) > 1
    ]
    return said + [
        f"Graded as one person, though Drive has two files of one name: {each.name}. If they are two, rename one."
        for each in found.students
        if found.layout is Layout.google and len({without_copy(stem(file)) for file in each.files}) < len(each.files)
    ]


def some(names: Iterable[str]) -> str:
    first = list(names)
    return ("; " if "," in "".join(first[:4]) else ", ").join(first[:4]) + (
        f" and {len(first) - 4} more" if len(first) > 4 else ""
    )


def _is_paperwork(entry: Entry, roster: Path | None) -> bool:
    plain_file = not entry.is_box and not platform_of(entry)
    return plain_file and bool(_PAPERWORK.fullmatch(entry.name) or (roster and entry.path == roster))


def _work(entries: Sequence[Entry]) -> list[Entry]:
    return [each for each in entries if each.is_box or each.is_notebook]


def _wrapper(folder: Entry, entries: list[Entry], known: dict[str, Assignment]) -> Entry | None:
    """The folder or zip that holds the class, if the class is not `entries` themselves."""
    if any(map(platform_of, entries)) or github_slug(folder, entries) or is_course(entries):
        return None
    work = _work(entries)
    alone = len({stem(each) for each in work}) == 1  # A zip may lie beside the folder that it was unzipped to.
    crowds = {each: crowd for each in work if each.is_box and (crowd := _crowd(each, known, alone, WRAPPERS))}
    if alone and len(crowds) == len(work) and len(set(crowds.values())) == 1 and crowds[work[0]].sure:
        return work[0]
    if suspects := [each for each, crowd in crowds.items() if crowd.named or 2 * len(crowds) > len(work)]:
        seen = "\n".join(f"  {each.name} holds {some(crowds[each].names)}" for each in suspects[:4])
        raise CourseError(
            f"I cannot tell who the students are in {folder.name}. This may be the work of several people:\n{seen}\n"
            f"If so, unzip it if need be, put all the students side by side in one folder, and name that as PATH.\n"
            f"If not, {_EACH}"
        )
    return None


def _crowd(box: Entry, known: dict[str, Assignment], alone: bool, depth: int) -> _Crowd | None:
    entries: list[Entry] = []
    with suppress(Refused):  # Its owner's row will say why.
        entries = without_earlier_zips(box.children())
    if not depth or is_course(entries):
        return None
    if github_slug(box, entries):
        return _Crowd(tuple(each.name for each in entries))
    layout = next(filter(None, map(platform_of, entries)), None)
    owners = {each.key: each.name for each in (platform_owners(layout, entries) if layout else {}).values()}
    owners = owners or {each.key: each.name for each in google_owners(entries).values() if is_person(each.name)}
    if len(owners) > (0 if alone else 1):
        return _Crowd(tuple(owners.values()))
    work = _work(entries)
    names = {each: name for each in work if (name := residue(stem(each))) and name != residue(stem(box))}
    if len(set(names.values())) > 1:
        holders, shared = _holders(list(names), known)
        boxes = all(each.is_box for each in holders)
        named = (shared or boxes) and len({names[each] for each in holders if is_person(stem(each))}) > 1
        if named or shared or (alone and boxes and len(holders) > 1):
            sure = named or (shared and boxes and len(names) == len(work) and not is_person(stem(box)))
            return _Crowd(tuple(each.name for each in holders), sure, named)
    if alone and len(parts := [each for each in work if each.is_box and each.name.lower() not in _OURS]) > 1:
        holders, shared = _holders(parts, known)
        if shared and len(set(map(stem, holders))) > 1:  # Whether team1 and team2 are versions or people is not known.
            return _Crowd(tuple(each.name for each in holders), sure=False, named=False)
    for each in work:
        if each.is_box and (crowd := _crowd(each, known, alone and len(work) == 1, depth - 1)):
            return replace(crowd, sure=crowd.sure and len({stem(one) for one in work}) == 1)
    return None


def _holders(entries: list[Entry], known: dict[str, Assignment]) -> tuple[list[Entry], bool]:
    """Those that hold a lesson, and whether two of them hold the same one."""
    lessons = {each: {recognise(one, known) for one in read_student([each])} - {None} for each in entries}
    shared = sum(map(len, lessons.values())) > len(set().union(*lessons.values()))
    return [each for each in entries if lessons[each]], shared


def _layout_of(folder: Entry, entries: list[Entry]) -> Layout:
    seen: dict[Layout | None, list[Entry]] = {}
    for each in entries:
        if (layout := platform_of(each)) or each.is_box or each.is_notebook:
            seen.setdefault(layout, []).append(each)
    if platforms := [layout for layout in seen if layout]:
        if len(seen) > 1:
            kinds = "\n".join(f"  {key or 'other'}: {some(e.name for e in group)}" for key, group in seen.items())
            raise CourseError(
                f"{folder.name} holds files that are named in different ways:\n{kinds}\n"
                f"--layout {platforms[0]} reads it as {platforms[0].words}, and each other file as a student. {_EACH}"
            )
        return platforms[0]
    nameless = [each.name for each in entries if each.is_notebook and not residue(stem(each))]
    if is_course(entries) or {"my-course", "notebooks"} <= {each.name for each in entries}:
        raise CourseError(f"{folder.name} looks like a copy of the course, and not a class. {_ONE}")
    if len(nameless) > (0 if folder.is_zip and len(entries) == 1 else 1):
        raise CourseError(
            f"The names of these notebooks in {folder.name} do not say whose they are: {some(nameless)}.\n"
            f"{_ONE} Otherwise, put each in a folder named for its student. {_EACH}"
        )
    repositories = sum(bool(each.path and os.path.exists(each.path / ".git")) for each in entries if each.is_folder)
    if github_slug(folder, entries) or 2 * repositories > len(entries):
        return Layout.github
    return Layout.google if google_owners(entries) else Layout.folders


def _grouped(folder: Entry, entries: list[Entry], layout: Layout, asked: bool) -> Class:
    owners: dict[Entry, Owner] = {}
    if layout in PATTERNS:
        if not (owners := platform_owners(layout, entries)):
            raise CourseError(f"Nothing in {folder.name} is named as in {layout.words}. Try it without --layout.")
        if layout is Layout.canvas and not asked:
            _doubt_canvas(owners)
        entries = [each for each in entries if each in owners or each.is_box or each.is_notebook]
    elif layout is Layout.google:
        owners = google_owners(entries, sure=asked)
    others = [each for each in entries if each not in owners]
    start = github_slug(folder, others) or shared_start([each.name for each in others], "-")
    guessed = [] if github_slug(folder, others) else [end.end() for end in re.finditer("-", start)]  # Of a slug.
    uses = Counter(map(stem, others))
    for number, each in enumerate(others):
        name = stem(each) if uses[stem(each)] == 1 and (each.is_box or each.is_notebook) else each.name
        aliases = (without_copy(stem(each)), *(stem(each)[cut:] for cut in guessed), residue(stem(each)))
        if layout is Layout.github and (len(others) > 1 or not guessed):
            name = name.removeprefix(start) or name
        owners[each] = Owner(f"entry {number}", name, aliases=aliases)
    groups: dict[str, list[tuple[Entry, Owner]]] = {}
    for entry, owner in owners.items():
        groups.setdefault(owner.key, []).append((entry, owner))
    students = []
    for group in groups.values():
        files, claims = zip(*group, strict=True)
        first, late = claims[0], any(each.late for each in claims)
        prefix = max(each.canvas_prefix for each in claims)
        students.append(Student(first.name, files, first.id, late, first.aliases, prefix))
    return Class(layout, students)


def _doubt_canvas(owners: dict[Entry, Owner]) -> None:
    """A name and two numbers can come about in other ways, as in hw_1_1001_ada.zip."""
    people = {(each.id, each.name) for each in owners.values()}
    zips = {residue(stem(each).removeprefix(owner.canvas_prefix)) for each, owner in owners.items() if each.is_box}
    if len({number for number, _ in people}) < len(people) or (len(people) == 1 and len(zips - {""}) > 1):
        raise CourseError(
            "These are named as Canvas names files, but several people seem to share one id: "
            f"{some(each.name for each in owners)}.\nIf they are from Canvas, add --layout canvas. {_EACH}"
        )
