"""Whether a folder or a zip holds one person's work or several people's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...handins.assignments import Assignment, recognise
from ...handins.entries import PROGRESS, Entry, UnreadableFile, without_earlier_zips
from ...handins.handins import is_course, read_student
from .file_names import (
    clone_prefix,
    google_owners,
    is_caseless,
    is_person,
    personal_part,
    platform_of,
    platform_owners,
    stem,
    version,
)
from .groups import Groups, group_number

DEPTH = 5  # How many folders and zips deep people are looked for.

_COURSE_FOLDERS = {"my-course", "notebooks", "solutions", "tests"}


@dataclass(frozen=True)
class SeveralStudents:
    """What seems to be several people's work inside one folder or zip."""

    names: tuple[str, ...]
    sure: bool = True  # Enough to take it for the class, if nothing lies beside it.
    named: bool = True  # A platform made these names, or they read as people's.
    entries: tuple[Entry, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Inspector:
    """Looks inside folders and zips, knowing the lessons and the roster's groups."""

    known: dict[str, Assignment]
    groups: Groups

    def owner_of(self, entry: Entry) -> str:
        """The part of an entry's name that may say whose it is."""
        name = stem(entry)
        return name if not entry.name_encoding or self.groups.named(name) else personal_part(name)

    def several_in(self, container: Entry, alone: bool, depth: int = DEPTH) -> SeveralStudents | None:
        """The people whose work it seems to hold. Less evidence is needed if it lies `alone` in its folder."""
        entries = readable_children(container)
        if not depth or is_course(entries):
            return None
        if clone_prefix(container, entries):
            return SeveralStudents(tuple(each.name for each in entries))
        submitted = _has_progress(entries) and any(each.is_notebook for each in entries)
        alone = alone and not submitted
        layout = next(filter(None, map(platform_of, entries)), None)
        owners = {each.key: each.name for each in (platform_owners(layout, entries) if layout else {}).values()}
        owners = owners or {each.key: each.name for each in google_owners(entries).values() if is_person(each.name)}
        if len(owners) > (0 if alone else 1):
            return SeveralStudents(tuple(owners.values()), entries=tuple(entries))
        work = only_work(entries)
        if alone and are_repositories(work) and len(work) > 1 and not is_person(stem(container)):
            return SeveralStudents(tuple(each.name for each in work))
        if (found := self._side_by_side(container, work, alone)) and (found.named or not submitted):
            return found
        for each in work:
            if each.is_container and (found := self.several_in(each, alone and len(work) == 1, depth - 1)):
                return replace(found, sure=found.sure and len({stem(one) for one in work}) == 1)
        return None

    def is_one_students(self, container: Entry) -> bool:
        """Whether it is what `submit` makes, going by a file of progress, by the zip's name or by the names in it."""
        entries = readable_children(container)
        if is_course(entries) or any(map(platform_of, entries)):
            return False
        if _has_progress(entries):
            return not self.several_in(container, alone=False)
        if not container.is_zip:
            return False
        if len(work := only_work(entries)) == 1 and _has_full_name(container) and not _has_full_name(work[0]):
            return not self.several_in(container, alone=True)
        return self._is_one_set_of_lessons(container)

    def _is_one_set_of_lessons(self, container: Entry) -> bool:
        """Whether most of its notebooks are named for nobody, and most of its lessons are there once.

        A version such as 02_history-Copy1 is no repeat. 02_history(1) is, since Drive names a second person's file so.
        """
        versions = dict(self._parts(container, personal_part(stem(container))))
        if not (nameless := [each for each, label in versions.items() if label is not None]):
            return False
        lessons = {each: self._lessons(each) for each in versions}
        named = [each for each, label in versions.items() if label is None and (lessons[each] or each.is_zip)]
        if any(map(self._may_be_others, named)) or self._holders(named)[1]:
            return False
        people, usual = sum(map(_has_full_name, named)), sum(bool(lessons[each]) for each in nameless)
        if people > 1 or len(named) + people > usual:  # A full name counts double.
            return False
        copies = Counter((lesson, versions[each] or "") for each in versions for lesson in lessons[each])
        repeated = {lesson for (lesson, _), count in copies.items() if count > 1}
        return not repeated or 2 * len(repeated) < len({lesson for lesson, _ in copies})

    def _may_be_others(self, entry: Entry) -> bool:
        """Whether it is something that `submit` would not pack: a zip, a copy of the course, or a class."""
        if not entry.is_folder:
            return entry.is_zip
        return is_course(readable_children(entry)) or bool(self.several_in(entry, alone=True))

    def _parts(self, container: Entry, owner: str, depth: int = DEPTH) -> Iterator[tuple[Entry, str | None]]:
        """Each notebook whose path names nobody but `owner`, with its version; and each other entry, with None."""
        for entry in only_work(readable_children(container)):
            name = stem(entry)
            if self.owner_of(entry) not in ("", owner) or group_number(name):
                yield entry, None
            elif entry.is_notebook:
                yield entry, version(name)
            elif entry.is_zip or not depth or is_course(readable_children(entry)):
                yield entry, None
            else:
                for inner, label in self._parts(entry, owner, depth - 1):
                    yield inner, None if label is None else version(name) + label

    def _side_by_side(self, container: Entry, work: list[Entry], alone: bool) -> SeveralStudents | None:
        """The entries of `work` that seem to be different people's, by their names and the lessons in them."""
        own = personal_part(stem(container))
        names = {each: name for each in work if (name := self.owner_of(each)) and name != own}
        if len(set(names.values())) > 1:
            holders, shared = self._holders(list(names))
            containers = all(each.is_container for each in holders)
            named = len({names[each] for each in holders if _names_a_person(each, shared, containers)}) > 1
            if named or shared or (alone and containers and len(holders) > 1):
                sure = named or (shared and containers and len(names) == len(work) and not is_person(stem(container)))
                return SeveralStudents(tuple(each.name for each in holders), sure, named, tuple(holders))
        parts = [each for each in work if each.is_container and each.name.lower() not in _COURSE_FOLDERS]
        if alone and len(parts) > 1:
            holders, shared = self._holders(parts)
            if shared and len(set(map(stem, holders))) > 1:  # team1 and team2 may be versions of a lesson, or people.
                return SeveralStudents(tuple(each.name for each in holders), sure=False, named=False)
        return None

    def _holders(self, entries: list[Entry]) -> tuple[list[Entry], bool]:
        """Those that hold a lesson, and whether two of them hold the same one."""
        lessons = {each: self._lessons(each) for each in entries}
        shared = sum(map(len, lessons.values())) > len(set().union(*lessons.values()))
        return [each for each in entries if lessons[each]], shared

    def _lessons(self, entry: Entry) -> set[str]:
        return {lesson for each in read_student([entry]) if (lesson := recognise(each, self.known))}


def only_work(entries: Sequence[Entry]) -> list[Entry]:
    """The folders, zips and notebooks."""
    return [each for each in entries if each.is_container or each.is_notebook]


def are_repositories(entries: Sequence[Entry]) -> bool:
    """Whether most of them are."""
    return 2 * sum(each.is_repository for each in entries) > len(entries)


def readable_children(container: Entry) -> list[Entry]:
    """What it holds, or nothing if it is refused. Its owner's row will say why."""
    with suppress(UnreadableFile):
        return without_earlier_zips(container.children())
    return []


def _has_progress(entries: Sequence[Entry]) -> bool:
    """Whether the file of progress is among them, and no zip, since `submit` packs none."""
    return any(each.name == PROGRESS for each in entries) and not any(each.is_zip for each in entries)


def _has_full_name(entry: Entry) -> bool:
    """Whether it is named as only a person would be. In a script without capitals, that cannot be seen."""
    return bool(entry.name_encoding) and is_person(stem(entry)) and not is_caseless(stem(entry))


def _names_a_person(entry: Entry, shared: bool, containers: bool) -> bool:
    """Whether it is named for a person, given that its neighbours have a `shared` lesson or are all `containers`."""
    if not entry.name_encoding:
        return shared and containers
    return (shared and is_person(stem(entry))) or (containers and _has_full_name(entry))
