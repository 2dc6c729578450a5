"""A roster's groups, and which of them a hand-in is named for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..rosters.columns import GROUP_WORDS
from ..rosters.roster import Person
from .file_names import personal_part, without_copy
from .names import plain, words

_Tokens = tuple[str, ...]

_GROUP = "|".join(map(plain, GROUP_WORDS.split(",")))
_LABELS = {*_GROUP.split("|"), "g", "grp", "第", "组", "組", "조"}  # What stands beside a group's number.


@dataclass(frozen=True)
class Group:
    name: str
    members: tuple[Person, ...]


class Groups:
    """The groups that these people are in, to be looked up by a hand-in's name."""

    def __init__(self, people: Sequence[Person]) -> None:
        members: dict[_Tokens, dict[Person, str]] = defaultdict(dict)
        for person in people:
            for name in person.groups:
                members[_tokens(name)][person] = name
        self._groups = {key: Group(next(iter(each.values())), tuple(each)) for key, each in members.items() if key}

    def named(self, name: str, squeezed: bool = False) -> list[Group]:
        """The groups that `name` could mean, by the first rule that finds any. Canvas's names are `squeezed`.

        "team-03" and "02_history Team 3 final" are Team 3. So is "Group 3", and so is "3". "Team 30" is not.
        """
        tokens, groups = _tokens(without_copy(name)), self._groups.items()
        number = _without_labels(tokens)
        return (
            [group for key, group in groups if _joined(key, squeezed) == _joined(tokens, squeezed)]
            or [group for key, group in groups if number and _without_labels(key) == number]
            or [group for key, group in groups if _is_title_of(tokens, key)]
        )


def mentions_a_group(name: str) -> bool:
    """Whether the name has a word for a group in it."""
    return bool(re.search(_GROUP, plain(name)))


def group_number(name: str) -> str:
    """The number in a name like "Team 3", or "" if there is none. The lesson 06_team is no group."""
    found = re.search(rf"(?<!06 )\b(?:{_GROUP}) ?(\d+)", " ".join(map(plain, words(name))))
    return found[1] if found else ""


def _tokens(name: str) -> _Tokens:
    """Its words and numbers: ("team", "3") of "Team 03" and of "team3"."""
    return tuple(run.lstrip("0") or "0" for word in words(name) for run in re.findall(r"\d+|\D+", plain(word)))


def _joined(tokens: _Tokens, squeezed: bool) -> str:
    """The tokens as one word. Two numbers stay apart, since Group 1-2 is not Group 12, unless they were `squeezed`."""
    return re.sub(" " if squeezed else r"(?<!\d) | (?!\d)", "", " ".join(tokens))


def _without_labels(tokens: _Tokens) -> _Tokens:
    return tuple(each for each in tokens if each not in _LABELS)


def _is_title_of(tokens: _Tokens, group: _Tokens) -> bool:
    """Whether `tokens` are the group's name, and words such as "final". A bare "3" or "A" needs a label before it."""
    is_bare = len(group) == 1 and (group[0].isdigit() or len(group[0]) == 1)
    for form in [(label, *group) for label in _LABELS] if is_bare else [group]:
        for start in range(len(tokens)):
            end = start + len(form)
            if tokens[start:end] == form:
                return not any(personal_part(" ".join(side)) for side in (tokens[:start], tokens[end:]))
    return False
