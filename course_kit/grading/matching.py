"""Match the hand-ins to a roster: by id where there is one, or else by name, and never by a guess between two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from course_lib.errors import CourseError

from .layouts import Layout
from .roster import Person, Roster
from .students import Class, Student, some, told_apart

NOTHING = "Nothing was handed in."
STRANGER = "This hand-in matches nobody on the roster."

_TEST_STUDENT = ("Student, Test", "Test Student")  # Canvas's, made when a teacher tries the student's view.


class _Index:
    def __init__(self, people: Sequence[Person]) -> None:
        self.platform_id: dict[str, Person] = {each.ids[0]: each for each in people if each.ids}
        self.ids: dict[str, set[Person]] = defaultdict(set)
        self.exact: dict[str, set[Person]] = defaultdict(set)
        self.loose: dict[str, set[Person]] = defaultdict(set)
        for person in people:
            self.exact[person.name.casefold()].add(person)
            for id in person.ids:
                for each in (id, id.partition("@")[0]):
                    self.ids[_id(each)].add(person)
            for name in _spellings(person.name):
                for each in (name, *(_plain(form) for id in person.ids for form in (name + id, id + name))):
                    self.loose[each].add(person)

    def candidates(self, student: Student, layout: Layout) -> set[Person]:
        """A number from another system may be anybody's, so it counts only if the names do not clash."""
        by_id = self.ids.get(_id(student.id), set()) if student.id else set()
        if found := {each for each in by_id if layout is Layout.blackboard or _agree(student, each)}:
            return found
        for name in filter(None, (student.name.removesuffix(f" ({student.id})"), *student.aliases)):
            exact = None if layout is Layout.canvas else self.exact.get(name.casefold())
            if found := self.ids.get(_id(name)) or exact or self.loose.get(_plain(name), set()):
                return found
        return set()


def match(found: Class, roster: Roster) -> Class:
    """The class, under the roster's names, with those who handed in nothing and the hand-ins that match nobody."""
    index, remarks = _Index(roster.people), [*found.remarks, *roster.remarks]
    same_ids, unsettled = roster.kind == found.layout, False
    groups: dict[frozenset[Person], list[Student]] = defaultdict(list)
    for student in found.students:
        if same_ids and student.id:
            people = {person} if (person := index.platform_id.get(student.id)) else set()
            if person and not _agree(student, person):
                unsettled = True
                remarks.append(
                    f"{student.name} has the id of {person.name}. If it is a group's, mark the rest yourself."
                )
                people = people if found.layout is Layout.canvas else set()  # Moodle numbers its groups separately.
        else:
            people = index.candidates(student, found.layout)
            unsettled |= not people
        groups[frozenset(people)].append(student)
    strangers = groups.pop(frozenset(), [])
    if not groups:
        raise CourseError(
            f"No hand-in matches anybody in {roster.path}.\nHanded in: {some(each.name for each in strangers)}.\n"
            f"On the roster: {some(each.name for each in roster.people)}.\n"
            "Check that both are of the same class and assignment. --dry-run, without --roster, shows how PATH is read."
        )
    students = [replace(each, note=STRANGER) for each in strangers]
    if strangers:
        remarks.append(f"Graded, but not on the roster: {'; '.join(each.name for each in strangers)}.")
    for candidates, theirs in groups.items():
        person = min(candidates, key=lambda each: each.line)
        if len(candidates) == 1 and (len(theirs) == 1 or not all(each.id for each in theirs)):
            students.append(_joined(person, theirs))
            continue
        lines = ", ".join(map(str, sorted(each.line for each in candidates)))
        doubt = (
            f"I cannot tell which of {some(each.name for each in theirs)} belongs to which line of the roster: {lines}"
        )
        if len(candidates) > len(theirs):
            raise CourseError(
                f"{theirs[0].name} could be any of lines {lines} of {roster.path}. Name that hand-in by the student's "
                "id or email, and give the roster a column for it; or use Canvas's export or Moodle's worksheet."
            )
        remarks.append(f"{doubt}. Each is graded; enter those marks yourself.")
        students += [
            replace(each, note=f"This hand-in could not be told from another {person.name}'s.") for each in theirs
        ]
    seen = set().union(*groups)
    absent = [each for each in roster.people if each not in seen]
    absent = [each for each in absent if roster.kind != "canvas" or each.name not in _TEST_STUDENT]
    if absent:
        remarks.append(f"Handed in nothing: {'; '.join(each.name for each in absent)}.")
    students += [replace(_joined(each, []), note=NOTHING) for each in absent]
    return Class(found.layout, told_apart(students), remarks, unsettled)


def _joined(person: Person, theirs: list[Student]) -> Student:
    files = tuple(file for each in theirs for file in each.files)
    late = person.late or any(each.late for each in theirs)
    prefix = max((each.canvas_prefix for each in theirs), default="")
    id = next(iter(person.ids), "") or max((each.id for each in theirs), default="")
    return Student(person.name, files, id, late, canvas_prefix=prefix, line=person.line)


def _agree(student: Student, person: Person) -> bool:
    """Whether the two names have a word in common, or one of them is no name."""
    if person.name in person.ids or not re.search(r"[^\W\d]", student.name):
        return True
    return any(len(word) > 1 and word in _plain(student.name) for word in _words(person.name)) or (
        _plain(student.name) in _spellings(person.name)
    )


def _spellings(name: str) -> set[str]:
    """Its words run together, beginning at each: Canvas writes Ada Lovelace as lovelaceada."""
    words = _words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _words(name: str) -> list[str]:
    return [word for each in re.split(r"[\s,]+", name) if (word := _plain(each))]


def _plain(name: str) -> str:
    """Without capitals, accents, spaces or punctuation."""
    return "".join(re.findall(r"[^\W_]", unicodedata.normalize("NFKD", name).casefold()))


def _id(text: str) -> str:
    """A spreadsheet drops the zeros in front of a number, and may put some behind."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text.casefold())
