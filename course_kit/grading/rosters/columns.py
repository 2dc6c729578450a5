"""Which columns of a roster hold names, ids and groups. A familiar heading settles it; otherwise the values do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .cells import is_address, is_full_name, is_id, is_login, is_name, key, keys, number, plain_words

# Headings by what they stand above. "Student" before or after one makes no difference.
_HEADINGS = {
    "name": keys(
        "name, names, full name, display name, student, students, learner, learners, learner name, pupil, pupils,"
        "pupil name, vollständiger Name, nom complet, étudiant, nombre completo, nome completo, naam, imię i nazwisko,"
        "ФИО, ПІБ, 氏名, 名前, 姓名, 이름, 성명, שם מלא, الاسم الكامل"
    ),
    "first": keys(
        "first, first name, first names, given name, given names, forename, forenames, Vorname, prénom, prénoms,"
        "nombre, nombres, nome, voornaam, imię, jméno, имя, ім'я, 名, שם פרטי, الاسم الأول, tên"
    ),
    "last": keys(
        "last, last name, last names, family name, surname, surnames, Nachname, nom, nom de famille, apellido,"
        "apellidos, primer apellido, sobrenome, cognome, achternaam, nazwisko, příjmení, фамилия, прізвище, 姓,"
        "שם משפחה, اسم العائلة, họ,"
        # A family name may take two columns.
        "segundo apellido, apellido 1, apellido 2, 1er apellido, 2º apellido, apellido paterno, apellido materno,"
        "primer cognom, segon cognom, first surname, second surname, surname 1, surname 2, tussenvoegsel"
    ),
    "github": keys("GitHub, GitHub username, GitHub login, GitHub handle, GitHub account"),
    "login": keys("user, username, login, login id, SIS login id, NetID, nom d'utilisateur, Benutzername"),
    "id": keys(
        "id, id number, user id, SIS user id, Canvas id, Canvas user id, Moodle id, OrgDefinedId, student number,"
        "student no, identifier, identifiant, identificador, identificativo"
    ),
    "email": keys("email, mail, email address, E-Mail-Adresse"),
    "other": keys("section, sections, class, year, phone, grade, mark, score, total, comment, comments, notes"),
}
_ID_ROLES = ("github", "login", "id")  # Best first. Ids that are known by their values follow, and then addresses.

# The words for a group, in a roster and in the names of hand-ins. They may end a longer word, as in Projektgruppe.
GROUP_WORDS = (
    "group, groups, team, teams, groupname, teamname, groupe, groupes, équipe, Gruppe, Gruppen, groep, grupo,"
    "grupos, equipo, equipe, gruppo, grup, grupp, grupa, zespół, skupina, csoport, ryhmä, ομάδα, группа, группы,"
    "група, команда, グループ, グループ名, チーム, チーム名, 班, 小组, 小組, 分组, 組別, 그룹, 팀, קבוצה, مجموعة,"
    "گروه, nhóm, kelompok"
)
_GROUP_ENDINGS = tuple(keys(GROUP_WORDS))
_NOT_GROUP_NAMES = keys("id, size, grade, mark, score, points, total")

Values = Sequence[str]  # The cells of one column that hold anything.


@dataclass(frozen=True)
class Columns:
    """Places in a row. `names` are the parts of one name; `ids` come best first."""

    names: tuple[int, ...] = ()
    ids: tuple[int, ...] = ()
    groups: tuple[int, ...] = ()


def role(heading: str) -> str:
    """What a familiar heading stands above: a key of _HEADINGS, or "" for any other heading."""
    forms = {key(heading), key(heading).removeprefix("student").removesuffix("student")} - {""}
    return next((name for name, headings in _HEADINGS.items() if forms & headings), "")


def is_group_heading(heading: str) -> bool:
    """Whether it heads the names of groups, unlike "Group ID" or an assignment such as "Group work (12)"."""
    is_assignment = re.search(r"\(\d+\)$|<.+>$", heading)
    return _mentions_group(heading) and not is_assignment and _NOT_GROUP_NAMES.isdisjoint(plain_words(heading))


def group_prefixes(header: Sequence[str], rows: Sequence[Sequence[str]], places: Sequence[int]) -> dict[int, str]:
    """What goes before each column's values, so that tutorial group 1 and project team 1 stay two groups.

    It is nothing unless two columns share a value. "Group 1" and "Group 2" are two columns of the same kind of group.
    """
    headings = {at: re.sub(r"\s*\d+$", "", header[at]) for at in places}
    kinds = {(key(row[at]), key(headings[at])) for row in rows for at in places if key(row[at])}
    if len(kinds) == len({value for value, _ in kinds}):
        return dict.fromkeys(places, "")
    labels = {at: next(filter(_mentions_group, headings[at].split()), headings[at]) for at in places}
    are_enough = len(set(map(key, labels.values()))) == len(set(map(key, headings.values())))
    return {at: f"{(labels if are_enough else headings)[at]} " for at in places}


def find_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Columns:
    """Find the columns. The cells are clean, and every row is as long as the header, whose headings may be blank."""
    different = list(dict.fromkeys(map(tuple, rows)))
    values = {at: found for at in range(len(header)) if (found := [row[at] for row in different if row[at]])}
    roles = {at: role(header[at]) for at in values}
    for at, found in values.items():
        if roles[at] in ("name", "first", "last") and _most(found, lambda cell: is_address(cell) or is_id(cell)):
            roles[at] = "id"
        elif roles[at]:
            continue
        elif _most(found, is_address):
            roles[at] = "email" if _vary(found) else "other"
        elif is_group_heading(header[at]) or _most(found, _mentions_group):
            roles[at] = "group"
        elif _mentions_group(header[at]):
            roles[at] = "other"

    def places(*wanted: str) -> list[int]:
        return [at for name in wanted for at in roles if roles[at] == name]

    names = _name_columns({name: places(name) for name in ("name", "first", "last", "")}, values, different)
    spelt = {word[:3] for at in names for cell in values[at] for word in plain_words(cell) if len(word) > 2}
    spelt |= {"".join(word[0] for at in names for word in plain_words(row[at])) for row in different}  # Initials.
    unnamed = [at for at in places("") if at not in names]
    ids = [at for at in unnamed if _are_ids(values[at], at < min(names, default=0)) or _are_logins(values[at], spelt)]
    return Columns(names, (*places(*_ID_ROLES), *ids, *places("email")), tuple(places("group")))


def _name_columns(
    places: dict[str, list[int]], values: dict[int, list[str]], rows: Sequence[Sequence[str]]
) -> tuple[int, ...]:
    """One column of whole names, or one of given names and those of family names."""
    first, whole = places["first"][:1], places["name"][:1]
    last = list({tuple(values[at]): at for at in places["last"]}.values())  # Without a column that repeats another.
    if first and last:
        return (*first, *last)
    if whole:
        parts = (*first, *whole, *last)
        repeats = sum(row[at] in row[whole[0]] for row in rows for at in first + last) > len(rows) / 2
        return (*whole,) if repeats else parts
    variety = {at: len(set(values[at])) for at in places[""] if _most(values[at], is_name)}
    if not (known := first + last or sorted(variety, key=lambda at: -variety[at])):
        return ()
    main = known[0]
    beside = [at for at in (main + 1, main - 1) if variety.get(at, 0) >= min(2, len(rows))]
    if not beside or _most(values[main], is_full_name):
        return (main,)
    return tuple(sorted((main, max(beside, key=variety.__getitem__))))


def _are_ids(values: Values, before_names: bool) -> bool:
    """Whether these are ids. Three digits may be a mark, but marks come after the names."""
    are_years = len(set(values)) < 10 and _most(values, lambda cell: 1900 < (number(cell) or 0) < 2100)
    return _vary(values) and not are_years and _most(values, lambda cell: is_id(cell, 3 if before_names else 4))


def _are_logins(values: Values, parts_of_names: set[str]) -> bool:
    """Whether these are logins. A few small words could be "present" and "absent", unless made from the names."""
    parts = [each for each in parts_of_names if len(each) > 1]
    are_personal = len(values) > 5 or _most(values, lambda cell: any(part in cell for part in parts))
    return _vary(values) and are_personal and _most(values, is_login)


def _mentions_group(cell: str) -> bool:
    return any(word.rstrip("0123456789").endswith(_GROUP_ENDINGS) for word in plain_words(cell))


def _vary(values: Values) -> bool:
    """Whether nearly everybody has a value of their own, unlike a section or a tutor's address."""
    return len(set(values)) > 0.7 * len(values)


def _most(values: Values, test: Callable[[str], object]) -> bool:
    return sum(bool(test(each)) for each in values) > len(values) / 2
