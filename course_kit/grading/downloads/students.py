"""A class: its students, each with the files that they handed in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ...handins.entries import Entry
from .layouts import Layout
from .names import folded


@dataclass(frozen=True)
class Student:
    """A person or, until it is matched to a roster, a hand-in. `aliases` are names to look for there, best first."""

    name: str
    files: tuple[Entry, ...] = ()
    id: str = ""
    late: bool = False
    aliases: tuple[str, ...] = ()
    canvas_prefix: str = ""  # Canvas takes feedback under the ids of a file that was handed in.
    line: int = 0  # Of the roster.
    note: str = ""
    key: str = ""  # While a download is read: files whose owners have the same key are one person's.

    @property
    def bare_name(self) -> str:
        """The name without the id that `with_unique_names` may have put after it."""
        return self.name.removesuffix(f" ({self.id})")


@dataclass(frozen=True)
class Class:
    """The students, and `remarks` that tell the instructor what was left out and what to look at.

    It is `unsettled` if someone who seems to have handed in nothing may have handed in after all.
    """

    layout: Layout
    students: list[Student]
    remarks: list[str] = field(default_factory=list)
    unsettled: bool = False

    def shared_files(self) -> set[Entry]:
        """The hand-ins that count for more than one student."""
        uses = Counter(file for each in self.students for file in each.files)
        return {file for file, times in uses.items() if times > 1}


def with_unique_names(students: Sequence[Student]) -> list[Student]:
    """The students in order of name. Two with one name get their ids, or failing that a number, after it."""
    uses = Counter(folded(each.bare_name) for each in students)
    taken: Counter[str] = Counter()
    apart = []
    for each in students:
        name = f"{each.bare_name} ({each.id})" if uses[folded(each.bare_name)] > 1 and each.id else each.name
        while taken[name]:
            taken[name] += 1
            name = f"{name} ({taken[name]})"
        taken[name] = 1
        apart.append(replace(each, name=name))
    return sorted(apart, key=lambda each: each.name.casefold())


def first_few(names: Iterable[str]) -> str:
    """The first four names, and how many more there are."""
    listed = list(names)
    separator = "; " if "," in "".join(listed[:4]) else ", "
    return separator.join(listed[:4]) + (f" and {len(listed) - 4} more" if len(listed) > 4 else "")
