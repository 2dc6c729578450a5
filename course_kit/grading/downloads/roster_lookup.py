"""The lookup of hand-ins among a roster's people and groups: by id or else by name, and never by a guess."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from course_wire.errors import CourseError

from ..rosters.roster import Person, Roster
from .file_names import personal_part, stem
from .groups import Group, Groups, group_number, mentions_a_group
from .layouts import Layout
from .names import accents_differ, folded, plain, same_name, share_a_word, spellings, words
from .students import Class, Student, first_few, with_unique_names

NO_HANDIN = "Nothing was handed in."
NOT_ON_ROSTER = "This hand-in matches nobody on the roster."

_TEST_STUDENT = ("Student, Test", "Test Student")  # Canvas's, made when a teacher tries the student's view.


@dataclass(frozen=True)
class _Match:
    """Whose a hand-in is: a `group`'s, or that of one of these `people`. A `doubt` is for the instructor to settle."""

    people: frozenset[Person] = frozenset()
    group: Group | None = None
    doubt: str = ""


class _Index:
    """A roster, to be looked up by the hand-ins of one layout."""

    def __init__(self, roster: Roster, layout: Layout) -> None:
        self.roster, self.layout, self.groups = roster, layout, Groups(roster.people)
        self.shares_ids = roster.kind == layout and layout in (Layout.canvas, Layout.moodle)
        self.platform_id = {each.ids[0]: each for each in roster.people if self.shares_ids}
        self.ids: dict[str, set[Person]] = defaultdict(set)
        self.exact: dict[str, set[Person]] = defaultdict(set)
        self.loose: dict[str, set[Person]] = defaultdict(set)
        self.by_word: dict[str, set[Person]] = defaultdict(set)
        for person in roster.people:
            for word in words(person.name):
                self.by_word[plain(word)].add(person)
            self.exact[_unspaced(person.name)].add(person)
            for id in person.ids:
                for each in (id, id.partition("@")[0]):
                    self.ids[_id(each)].add(person)
            for name in spellings(person.name):
                for each in (name, *(plain(form) for id in person.ids for form in (name + id, id + name))):
                    self.loose[each].add(person)

    def find(self, handin: Student) -> _Match:
        if self.shares_ids and handin.id:
            return self._by_platform_id(handin)
        by_id = self.ids.get(_id(handin.id), set()) if handin.id and self.layout is not Layout.brightspace else set()
        if by_id and self.layout is Layout.blackboard:  # Its ids are usernames.
            return _Match(frozenset(by_id))
        for name in (names := self._names(handin)):
            people = self._people_called(name)
            is_fragment = name != names[0] and (name.isdigit() or len(name) == 1)  # The 1 of student-1.
            groups = [] if is_fragment else self._groups_called(name)
            if groups and not mentions_a_group(name):
                people = people or self._people_called(personal_part(name))
            if group := self._only_group(handin, groups, people):
                return _Match(group=group)
            if people:  # A number from another system may be anybody's, so it only chooses among those of this name.
                return _Match(frozenset(people & by_id or people), doubt=self._group_doubt(handin, name))
        return _Match(frozenset(each for each in by_id if self._agree(handin, each)))

    def by_part_of_a_name(self, handin: Student) -> Person | None:
        """The one person whose name has all the words of this one: Anna Smirnova for Smirnova Anna Ivanovna."""
        if self.shares_ids and handin.id:
            return None
        for name in self._names(handin):
            if len(parts := {plain(word) for word in words(name)}) > 1:
                people = set.intersection(*(self.by_word.get(each, set()) for each in parts))
                if people := {each for each in people if not accents_differ(name, each.name)}:
                    return people.pop() if len(people) == 1 else None
        return None

    def has_left(self, handin: Student) -> bool:
        """Whether it is the work of someone whom the platform's own roster lists under no id and no name."""
        is_personal = bool(handin.id) and not mentions_a_group(handin.name)
        return self.shares_ids and is_personal and not self._people_called(handin.bare_name)

    def _by_platform_id(self, handin: Student) -> _Match:
        """Match by id. A group's hand-in has a member's id in Canvas, and in Moodle the group's, which can clash."""
        person, name = self.platform_id.get(handin.id), handin.bare_name
        groups = self._groups_called(name)
        if person and self.layout is Layout.canvas:
            groups = [each for each in groups if person in each.members]
        namesakes = {person} if person and same_name(name, person.name) else set()
        if group := self._only_group(handin, groups, namesakes):
            return _Match(group=group)
        if not person or self._agree(handin, person):
            return _Match(frozenset([person] if person else []))
        doubt = f"{name} has the id of {person.name}. If it is a group's, give the roster a Group column."
        return _Match(frozenset([person] if self.layout is Layout.canvas else []), doubt=doubt)

    def _names(self, handin: Student) -> list[str]:
        """The names to look for, best first. The 3 of team-3 is nobody's id."""
        names = handin.aliases or (handin.bare_name, self._moodle_member(handin))
        return [each for each in names if each and each != group_number(names[0])]

    def _moodle_member(self, handin: Student) -> str:
        """The name after a group's. Older Moodles give each member a copy, as in Team 3-Ada Lovelace."""
        name = handin.bare_name if self.layout is Layout.moodle else ""
        rests = [name[cut.end() :] for cut in re.finditer("-", name) if self._is_group(name[: cut.start()])]
        return next(filter(self._people_called, rests), rests[0] if rests else "")

    def _people_called(self, name: str) -> set[Person]:
        exact = None if self.layout is Layout.canvas else self.exact.get(_unspaced(name))  # Canvas changes the order.
        loose = {person for each in spellings(name) for person in self.loose.get(each, ())}
        return self.ids.get(_id(name)) or exact or {each for each in loose if not accents_differ(name, each.name)}

    def _groups_called(self, name: str) -> list[Group]:
        return self.groups.named(name, squeezed=self.layout is Layout.canvas)

    def _is_group(self, name: str) -> bool:
        return bool(self._groups_called(name) or group_number(name))

    def _only_group(self, handin: Student, groups: list[Group], people: set[Person]) -> Group | None:
        """The group that a name means, if any. It is refused if it could mean another group, or one of `people`."""
        if not groups or (len(groups) == 1 and set(groups[0].members) == people and len(people) == 1):
            return None
        if len(groups) == 1 and not people:
            return groups[0]
        meanings = [f'the group "{each.name}"' for each in groups]
        meanings += [f"{each.name} on line {each.line}" for each in sorted(people, key=lambda each: each.line)]
        raise CourseError(
            f"{handin.files[0].name} could belong to {' or to '.join(meanings)} of {self.roster.path}. "
            "Rename the hand-in, or the group in the roster, so that it can mean only one."
        )

    def _group_doubt(self, handin: Student, name: str) -> str:
        """A doubt about a hand-in like "Team 3 - Ada Lovelace", which was matched to a person by `name`."""
        if self.layout is Layout.brightspace:
            parts = handin.bare_name.split(" - ")
        else:
            parts = [part for file in handin.files for part in stem(file).split(" - ") if self.layout is Layout.google]
        if groups := [each for each in parts if each != name and self._is_group(each)]:
            return f"{handin.files[0].name} counts only for {name}. If it is the work of {groups[0]}, name it that."
        return ""

    def _agree(self, handin: Student, person: Person) -> bool:
        """Whether a hand-in that has this person's id could be theirs, going by its name."""
        name = self._moodle_member(handin) or handin.bare_name
        if same_name(name, person.name):
            return True
        if mentions_a_group(name) and not mentions_a_group(person.name):
            return False
        return person.name in person.ids or not re.search(r"[^\W\d]", name) or share_a_word(name, person.name)


def match(found: Class, roster: Roster) -> Class:
    """The class, under the roster's names, with those who handed in nothing and the hand-ins that match nobody."""
    index, remarks, unsettled = _Index(roster, found.layout), [*found.remarks, *roster.remarks], found.unsettled
    by_match: dict[_Match, list[Student]] = defaultdict(list)
    matches = [(handin, index.find(handin)) for handin in found.students]
    claimed = {person for _, matched in matches for person in matched.people}
    for handin, matched in matches:
        if matched == _Match() and (person := index.by_part_of_a_name(handin)) and person not in claimed:
            claimed.add(person)
            matched = _Match(frozenset([person]))
            remarks.append(f"Matched by part of a name: {handin.name} was taken for {person.name}.")
        by_match[replace(matched, doubt="")].append(handin)
        remarks += filter(None, [matched.doubt])
        unsettled |= bool(matched.doubt) or (matched == _Match() and not index.has_left(handin))
    unmatched = by_match.pop(_Match(), [])
    if not by_match:
        raise _no_match(unmatched, roster)
    students = [replace(each, note=NOT_ON_ROSTER) for each in unmatched]
    if unmatched:
        remarks.append(f"Graded, but not on the roster: {'; '.join(each.name for each in unmatched)}.")
    work: dict[Person, dict[Group | None, list[Student]]] = defaultdict(dict)
    undecided: set[Person] = set()
    for matched, handins in by_match.items():
        if _is_clear(matched, handins, found.layout):
            for person in matched.group.members if matched.group else matched.people:
                work[person][matched.group] = handins
        else:
            undecided.update(matched.group.members if matched.group else matched.people)
            remarks.append(_undecided(matched, handins, roster))
            name = matched.group.name if matched.group else min(each.name for each in matched.people)
            students += [
                replace(each, note=f"This hand-in could not be told from another {name}'s.") for each in handins
            ]
    for person in roster.people:
        is_test_student = roster.kind == "canvas" and person.name in _TEST_STUDENT
        if person in work or not (person in undecided or is_test_student):
            students.append(_student(person, work.get(person, {}), index.shares_ids))
    students = with_unique_names(students)
    if found.layout is Layout.one:  # It says nothing of the rest of the class.
        students = [each for each in students if each.files]
    several = {person.line for person, sources in work.items() if len(sources) > 1 or len(sources.get(None, [])) > 1}
    if twice := [each.name for each in students if each.line in several]:
        remarks.append(f"In more than one hand-in, of which the best counts for each lesson: {'; '.join(twice)}.")
    if absent := [each.name for each in students if not each.files]:
        remarks.append(f"Handed in nothing: {'; '.join(absent)}.")
    return Class(found.layout, students, remarks, unsettled)


def _is_clear(matched: _Match, handins: list[Student], layout: Layout) -> bool:
    """Whether the hand-ins have one owner. Different ids mean different owners, unless they are a group's members'."""
    if matched.group and layout is Layout.brightspace:
        return True
    return len(matched.people) <= 1 and (len({each.id for each in handins}) == 1 or not all(e.id for e in handins))


def _undecided(matched: _Match, handins: list[Student], roster: Roster) -> str:
    """What to say of hand-ins that cannot be told apart. With too few of them to go round, grading stops."""
    people = matched.group.members if matched.group else matched.people
    lines = ", ".join(map(str, sorted(each.line for each in people)))
    if len(matched.people) > len(handins):
        raise CourseError(
            f"{handins[0].name} could be any of lines {lines} of {roster.path}. Name that hand-in by the student's "
            "id or email, and give the roster a column for it; or use Canvas's export or Moodle's worksheet."
        )
    return (
        f"I cannot tell which of {first_few(each.name for each in handins)} belongs to which line of the roster: "
        f"{lines}. Each is graded; enter those marks yourself."
    )


def _no_match(handins: list[Student], roster: Roster) -> CourseError:
    groups = dict.fromkeys(name for each in roster.people for name in each.groups)
    return CourseError(
        f"No hand-in matches anybody in {roster.path}.\nHanded in: {first_few(each.name for each in handins)}.\n"
        f"On the roster: {first_few(each.name for each in roster.people)}.\n"
        + (
            f"Its groups: {first_few(groups)}.\n"
            if groups
            else "For groups' hand-ins, give the roster a Group column.\n"
        )
        + "Check that both are of the same class and assignment. --dry-run, without --roster, shows how PATH is read."
    )


def _student(person: Person, work: dict[Group | None, list[Student]], shares_ids: bool) -> Student:
    """The person, with their own hand-ins, which are under None, and those of their groups."""
    own, handins = work.get(None, []), [each for theirs in work.values() for each in theirs]
    id = next(iter(person.ids), "") or max((each.id for each in own), default="")
    groups = " and ".join(each.name for each in work if each)
    return Student(
        person.name,
        files=tuple(file for each in handins for file in each.files),
        id=id,
        late=person.late or any(each.late for each in handins),
        # Canvas puts feedback on the hand-in of the member whose id is in the file's name.
        canvas_prefix=max((each.canvas_prefix for each in handins if shares_ids and each.id == id), default=""),
        line=person.line,
        note=f"Handed in {'alone, and ' * bool(own)}with the group {groups}." if groups else "" if own else NO_HANDIN,
    )


def _unspaced(name: str) -> str:
    return "".join(folded(name).split())


def _id(text: str) -> str:
    """An id as it is compared. A spreadsheet drops the zeros in front of a number, and may put some behind."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", folded(text))
