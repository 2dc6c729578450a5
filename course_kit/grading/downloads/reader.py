"""The reader of a class's download, which finds its students. If the files could be read in two ways, it stops."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from course_wire.errors import CourseError

from ...handins.assignments import Assignment
from ...handins.entries import Entry, UnreadableFile, on_disk, without_earlier_zips
from ...handins.handins import is_course
from ...handins.name_encodings import UTF8
from ..rosters.roster import Roster
from .containers import Inspector, are_repositories, only_work, readable_children
from .file_names import (
    clone_prefix,
    google_owners,
    named_owners,
    personal_part,
    platform_of,
    platform_owners,
    stem,
    without_copy,
)
from .groups import Groups
from .layouts import PATTERNS, Layout
from .names import words
from .students import Class, Student, first_few, with_unique_names

_NOT_A_HANDIN = re.compile(r"(?i).*\.(csv|tsv|xlsx?|ods)|(readme|index)(\.(md|txt|html))?|course-progress\.json")
_EACH = "--layout folders takes each folder, zip or file in PATH as one student."
_ONE = "If it is all one student's work, add --layout one."
_SAVE_ROSTER = 'save the roster as .xlsx or "CSV UTF-8", so that --encoding is only for the names of files'


def find_class(
    path: Path,
    known: dict[str, Assignment],
    layout: Layout | None = None,
    roster: Roster | None = None,
    encoding: str | None = None,
) -> Class:
    """Who handed in what, going by the files' names. `encoding` is for the names that are not Unicode."""
    if not os.path.exists(path):
        raise CourseError(f"{path} is not a folder or a zip of the class's work. Check the path.")
    top, inspector = on_disk(path, encoding), Inspector(known, Groups(roster.people if roster else []))
    if layout is Layout.one or (not layout and (top.is_notebook or _is_one_handin(top, inspector))):
        folder, entries, left_out = top, [top], list[str]()
        _refuse_unread_names(entries, encoding)
        named_as = platform_of(top) or (Layout.google if google_owners(entries) else Layout.folders)
        layout, students = Layout.one, _students(top, entries, named_as, asked=False)
    elif top.is_container:
        folder, entries, left_out = _class_folder(top, inspector, layout, roster)
        asked, layout = bool(layout), layout or _layout_of(folder, entries, inspector)
        students = _students(folder, entries, layout, asked)
    else:
        raise CourseError(f"{path} is not a folder or a zip of the class's work. Unpack it if it is an archive. {_ONE}")
    if top.is_zip and len(students) == 1 and layout in (Layout.one, Layout.folders):
        students = [_with_both_names(students[0], top)]
    remarks = _check_encoding(entries, roster)
    owned = {file for student in students for file in student.files}
    if left_out := left_out + [each.name for each in entries if each not in owned]:
        remarks.append(f"Left out, as nobody's hand-in or as a spare copy: {', '.join(left_out)}.")
    # With no platform behind it, a single hand-in may be one that was picked out of the class.
    return Class(layout, with_unique_names(students), remarks, unsettled=len(students) == 1 and layout not in PATTERNS)


def identity_doubts(found: Class) -> list[str]:
    """What only a roster could settle: whether files with no ids are one person's or two people's."""
    alike: dict[str, list[str]] = {}
    for each in found.students:
        if each.aliases and not each.id and (name := personal_part(without_copy(each.aliases[0]))):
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


def _is_one_handin(top: Entry, inspector: Inspector) -> bool:
    """Whether PATH is one student's zip, or one hand-in that was taken out of a platform's download."""
    if not top.is_container:
        return False
    return inspector.is_one_students(top) or (bool(platform_of(top)) and not inspector.several_in(top, alone=True))


def _with_both_names(student: Student, archive: Entry) -> Student:
    """Add the names of a zip and of the one thing in it as aliases, since either may be the student's."""
    work = only_work(readable_children(archive))
    if student.id or len(work) != 1:
        return student
    names = (*(student.aliases or [student.name]), *(without_copy(stem(each)) for each in (archive, *work)))
    return replace(student, aliases=names)


def _class_folder(
    top: Entry, inspector: Inspector, layout: Layout | None, roster: Roster | None
) -> tuple[Entry, list[Entry], list[str]]:
    """The folder or zip in which the hand-ins lie side by side, those hand-ins, and the names of what is left out."""
    folder, left_out = top, []
    while True:
        try:
            everything = folder.children()
        except UnreadableFile as refusal:
            raise CourseError(f"{folder.name} {refusal}. Download it again, or unzip it yourself.") from None
        entries = [each for each in without_earlier_zips(everything) if _may_be_handin(each, roster)]
        inner = None if layout is Layout.folders else _inner_folder(folder, entries, inspector, top.fallback_encoding)
        kept = {inner} if inner else set(entries)
        left_out += [each.name for each in everything if each not in kept]
        if not inner:
            break
        folder = inner
    if not entries:
        raise CourseError(f"{top.path} is empty of work. Name the class's download, or a folder with a zip for each.")
    _refuse_unread_names(entries, top.fallback_encoding)
    return folder, entries, left_out


def _may_be_handin(entry: Entry, roster: Roster | None) -> bool:
    if entry.is_container or platform_of(entry):
        return True
    return not (_NOT_A_HANDIN.fullmatch(entry.name) or (roster and entry.path == roster.path))


def _inner_folder(folder: Entry, entries: list[Entry], inspector: Inspector, encoding: str | None) -> Entry | None:
    """The folder or zip that holds the class, if the class is not `entries` themselves."""
    if any(map(platform_of, entries)) or clone_prefix(folder, entries) or is_course(entries):
        return None
    work = only_work(entries)
    alone = len({stem(each) for each in work}) == 1  # A zip may lie beside the folder that it was unzipped to.
    found = {each: several for each in work if each.is_container and (several := inspector.several_in(each, alone))}
    if alone and len(found) == len(work) and len(set(found.values())) == 1 and found[work[0]].sure:
        return work[0]
    if suspects := [each for each, several in found.items() if several.named or 2 * len(found) > len(work)]:
        _refuse_unread_names([entry for each in suspects for entry in found[each].entries], encoding)
        seen = "\n".join(f"  {each.name} holds {first_few(found[each].names)}" for each in suspects[:4])
        raise CourseError(
            f"I cannot tell who the students are in {folder.name}. This may be the work of several people:\n{seen}\n"
            f"If so, unzip it if need be, put all the students side by side in one folder, and name that as PATH.\n"
            f"If not, {_EACH}"
        )
    return None


def _layout_of(folder: Entry, entries: list[Entry], inspector: Inspector) -> Layout:
    seen: dict[Layout | None, list[Entry]] = {}
    for each in entries:
        if (layout := platform_of(each)) or each.is_container or each.is_notebook:
            seen.setdefault(layout, []).append(each)
    if platform := next(filter(None, seen), None):
        if len(seen) > 1:
            kinds = "\n".join(f"  {key or 'other'}: {first_few(e.name for e in group)}" for key, group in seen.items())
            raise CourseError(
                f"{folder.name} holds files that are named in different ways:\n{kinds}\n"
                f"--layout {platform} reads it as {platform.description}, and each other file as a student. {_EACH}"
            )
        return platform
    if is_course(entries) or {"my-course", "notebooks"} <= {each.name for each in entries}:
        raise CourseError(f"{folder.name} looks like a copy of the course, and not a class. {_ONE}")
    if len(nameless := [each.name for each in entries if each.is_notebook and not inspector.owner_of(each)]) > 1:
        raise CourseError(
            f"The names of these notebooks in {folder.name} do not say whose they are: {first_few(nameless)}.\n"
            f"{_ONE} Otherwise, put each in a folder named for its student. {_EACH}"
        )
    if clone_prefix(folder, entries) or are_repositories(only_work(entries)):
        return Layout.github
    return Layout.google if google_owners(entries) else Layout.folders


def _students(folder: Entry, entries: list[Entry], layout: Layout, asked: bool) -> list[Student]:
    """The entries, gathered by owner. The layout was `asked` for if the instructor named it."""
    owners: dict[Entry, Student] = {}
    if layout in PATTERNS:
        if not (owners := platform_owners(layout, entries)):
            raise CourseError(f"Nothing in {folder.name} is named as in {layout.description}. Try it without --layout.")
        if layout is Layout.canvas and not asked:
            _refuse_shared_canvas_id(owners)
        entries = only_work(entries)
    elif layout is Layout.google:
        owners = google_owners(entries, sure=asked)
    elif layout is Layout.github:
        entries = only_work(entries)  # The list of usernames, or the script that cloned them, may lie there too.
    owners |= named_owners(folder, [each for each in entries if each not in owners], layout)
    students: dict[str, Student] = {}
    for entry, owner in owners.items():
        so_far = students.get(owner.key, owner)
        late, prefix = so_far.late or owner.late, max(so_far.canvas_prefix, owner.canvas_prefix)
        students[owner.key] = replace(so_far, files=(*so_far.files, entry), late=late, canvas_prefix=prefix)
    if not students:
        raise CourseError(f"{folder.name} holds no repository. Name the folder that you cloned them into.")
    return list(students.values())


def _refuse_shared_canvas_id(owners: dict[Entry, Student]) -> None:
    """Stop at names that only look like Canvas's, as hw_1_1001_ada.zip does."""
    people = {(each.id, each.name) for each in owners.values()}
    zips = {personal_part(stem(each).removeprefix(owners[each].canvas_prefix)) for each in owners if each.is_container}
    if len({number for number, _ in people}) < len(people) or (len(people) == 1 and len(zips - {""}) > 1):
        raise CourseError(
            "These are named as Canvas names files, but several people seem to share one id: "
            f"{first_few(each.name for each in owners)}.\nIf they are from Canvas, add --layout canvas. {_EACH}"
        )


def _names_not_in_unicode(entries: Iterable[Entry]) -> dict[Entry, str]:
    """The part of each such name that says whose it is. In a platform's download, the rest does not matter."""
    found = {}
    for entry in entries:
        if entry.name_encoding != UTF8:
            layout = platform_of(entry)
            name = platform_owners(layout, [entry])[entry].name if layout else entry.name
            if not name.isascii() and name in entry.name:
                found[entry] = name
    return found


def _refuse_unread_names(entries: Sequence[Entry], encoding: str | None) -> None:
    if unread := [each.name for each in _names_not_in_unicode(entries) if not each.name_encoding]:
        raise CourseError(
            f"These names are not Unicode{f', and not {encoding} either' if encoding else ''}, so I cannot tell whose "
            f"work they are: {first_few(unread)}.\n"
            "Windows writes a zip's names in the encoding of its own language, and does not say which. Name it with "
            "--encoding: cp850 for Western Europe, cp437 for the US, cp852 for Central Europe, cp866 for Cyrillic, "
            "gbk or big5 for Chinese, cp932 for Japanese, cp949 for Korean.\n"
            f"If you unzipped it, name the zip itself. If a roster needs another encoding, {_SAVE_ROSTER}."
        )


def _check_encoding(entries: Sequence[Entry], roster: Roster | None) -> list[str]:
    """Say which names --encoding was used for. If it was used for the roster too, one of them must bear that out."""
    names = _names_not_in_unicode(entries)
    if not names:
        return []
    encoding, shown = next(iter(names)).name_encoding, first_few(dict.fromkeys(names.values()))
    if roster and roster.table.encoding:
        listed = " ".join("".join(words(name)) for each in roster.people for name in (each.name, *each.groups))
        if not any(word in listed for name in names.values() for word in words(name) if not word.isascii()):
            raise CourseError(
                f"The roster and the names of the files were both read as {encoding}, and they do not agree: {shown}.\n"
                "Windows often uses one encoding for a CSV file and another for a zip, such as cp1252 and cp850. "
                f"In your spreadsheet, {_SAVE_ROSTER}."
            )
    return [f"Read as {encoding}: {shown}. If these names look wrong, give another --encoding."]
