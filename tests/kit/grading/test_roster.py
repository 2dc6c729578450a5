"""Reading a roster and matching hand-ins to it. No kernel is started."""

import csv
import io

import pytest

from course_kit.grading.rosters import workbooks
from course_kit.grading.rosters.roster import read_roster
from course_wire.errors import CourseError
from tests.kit.grading.rosters import BRIGHTSPACE, CANVAS, FROM_CANVAS, FROM_MOODLE, MOODLE, cells, ods, xlsx
from tests.kit.grading.samples import BLANK, SOLVED, write, zipped

LIST = 'Name,Email\n"Lovelace, Ada",ada@x.org\nZoë Müller,zoe@x.org\n'


def saved(text, delimiter=",", above="", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, **options).writerows(cells(text))
    return above + file.getvalue()


SAVINGS = {
    "BOM": lambda text: saved(text).encode("utf-8-sig"),
    "semicolons": lambda text: saved(text, ";").encode(),
    "UTF-32": lambda text: saved(text).encode("utf-32"),
    "xlsx": lambda text: xlsx({"Class": [["Students"], [], *cells(text)]}),
    "ods": lambda text: ods(cells(text)),
    "Unicode text": lambda text: saved(text, "\t").encode("utf-16"),
    "old Mac lines": lambda text: saved(text, lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "sep=": lambda text: saved(text, ";", "sep=;\r\n").encode(),
    "pasted in a fence": lambda text: f"```\n{saved(text)}```".encode(),
    "title and blank rows": lambda text: (saved(text, above="Students,,\n,,\n") + ",,\n\n").encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", [CANVAS, MOODLE, BRIGHTSPACE, LIST], ids=["canvas", "moodle", "brightspace", "list"])
def test_a_roster_reads_the_same_however_it_is_saved(tmp_path, text, saving):
    write(tmp_path, {"clean": text.encode(), "saved": SAVINGS[saving](text)})
    clean, other = (read_roster(tmp_path / name) for name in ("clean", "saved"))
    assert [(each.name, each.ids) for each in other.people] == [(each.name, each.ids) for each in clean.people]
    assert (other.kind, other.table.header) == (clean.kind, clean.table.header)
    assert [*other.table.cells.values()] == [*clean.table.cells.values()]


@pytest.fixture
def read(tmp_path):
    def run(data, encoding=None):
        write(tmp_path, {"roster": data.encode() if isinstance(data, str) else data})
        return read_roster(tmp_path / "roster", encoding)

    return run


def people(roster):
    return [(each.name, *each.ids) for each in roster.people]


ADA, ALAN = ("Ada Lovelace", "20260017", "ada@x.org"), ("Alan Kay", "20260042", "kay@x.org")


@pytest.mark.parametrize(
    "header",
    [
        "Numéro étudiant;Prénom;Nom;Année;Section;Courriel;Tuteur;TP1;Note;Né le",
        "Номер;Имя;Фамилия;Год;Поток;Почта;Куратор;ДЗ 1;Оценка;Дата рождения",
        "学籍番号;名;姓;年度;クラス;メール;担任;課題1;点数;生年月日",
        "מספר;פרטי;משפחה;שנה;כיתה;דואר;מנחה;תרגיל;ציון;תאריך",
        "Orodha ya darasa\n\nNambari;Jina;Ukoo;Mwaka;Darasa;Barua pepe;Mwalimu;Zoezi;Alama;Tarehe",
        "",
    ],
    ids=["French", "Russian", "Japanese", "Hebrew", "Swahili", "none"],
)
def test_ids_and_names_are_known_by_their_values(read, header):
    rows = (
        "20260017;Ada;Lovelace;2025;CS101;ada@x.org;t@x.org;100;17,50;2005-12-10\n"
        "20260042;Alan;Kay;2026;CS102;kay@x.org;t@x.org;85;9,25;2006-05-17"
    )
    assert people(read(f"{header}\n{rows}")) == [ADA, ALAN]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nr,Öğrenci,Puan\n1,Ada Lovelace,850\n2,Alan Kay,920", [ADA[:1], ALAN[:1]]),
        ('Öğrenci,Numara,Puan\nAda Lovelace,"20,260,017",85.50\nAlan Kay,20260042.0,90.00', [ADA[:2], ALAN[:2]]),
        ("ada-l\nAlanKay\nzoe9\nbo2", [("ada-l",), ("AlanKay",), ("zoe9",), ("bo2",)]),
        ("Ada Lovelace,al7\nAlan Kay,ak12", [(ADA[0], "al7"), (ALAN[0], "ak12")]),
        ("Code,Name,Level,Born\nAB1001,Ada Lovelace,2,2005-12-10", [(ADA[0], "AB1001")]),
        ("Sıra,Öğrenci\n101,Ada Lovelace\n102,Alan Kay", [(ADA[0], "101"), (ALAN[0], "102")]),
        ("Student,Full name\n20260017,Ada Lovelace\n20260042,Alan Kay", [ADA[:2], ALAN[:2]]),
        ("Name,Surname,Attendance\nAda,Lovelace,present\nAlan,Kay,absent", [ADA[:1], ALAN[:1]]),
        ("Full name,First name\nAda Lovelace,Ada\nAlan Kay,Alan", [ADA[:1], ALAN[:1]]),
        ("Nimi,Tunnus\nAda Lovelace,alove\nAlan Kay,akay", [(ADA[0], "alove"), (ALAN[0], "akay")]),
        (
            "学部,学生,番号\n工学部,山田太郎,B2601\n工学部,佐藤花子,B2602",
            [("山田太郎", "B2601"), ("佐藤花子", "B2602")],
        ),
        ("Courriel\nada@x.org\nkay@x.org", [(ADA[2],) * 2, (ALAN[2],) * 2]),
        ("Ada Lovelace,12\nAlan Kay,absent\nZoë Müller,9", [ADA[:1], ALAN[:1], ("Zoë Müller",)]),
        ("Ada Lovelace,Student\nAlan Kay,Student", [ADA[:1], ALAN[:1]]),
    ],
)
def test_other_columns_are_not_taken_for_ids_or_names(read, text, expected):
    assert people(read(text)) == expected


def test_columns_that_were_chosen_by_their_values_are_named(read):
    assert read("Nimi,Posti\nAda Lovelace,ada@x.org").remarks == [
        'Students in roster are known by these columns: "Nimi", "Posti".'
    ]


def test_brightspace_ids_lose_their_hash(read):
    roster = read(BRIGHTSPACE)
    assert (roster.kind, people(roster)[0]) == ("brightspace", ("Ada Lovelace", "ada", "00123", "ada@x.org"))


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Name,Team,Lab group\nAda,Red,2\nAlan,,3", [("Red", "2"), ("3",)]),
        ("Nom;Équipe;Section\nAda;Rouge;A\nAlan;Bleu;B", [("Rouge",), ("Bleu",)]),
        ("Name,Project\nAda,Group 1\nAlan,Group 2", [("Group 1",), ("Group 2",)]),
        ('Name,Groups\nAda,"Red, Blue"\nAlan,Green', [("Red", "Blue"), ("Green",)]),
        ('Name,Group\nAda,"Ada, Alan"\nAlan,"Ada, Alan"', [("Ada, Alan",)] * 2),
        ("name,canvas_user_id,sections,group_name,canvas_group_id\nAda,1,A,Red,7001\nAda,1,A,Up,7002", [("Red", "Up")]),
        (CANVAS.replace("Essay", "Group essay"), [()] * 5),
    ],
    ids=["two columns", "French", "by value", "several", "a comma", "Canvas's groups", "Canvas's gradebook"],
)
def test_groups_are_read_as_written(read, text, groups):
    assert [each.groups for each in read(text).people] == groups


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Иван Петров", "cp1251"),
        ("Łukasz Żak", "cp1250"),
        ("山田 太郎", "cp932"),
        ("Zoë Müller", "cp1252"),
        ("Ada Lovelace", "utf-16-le"),
    ],
)
def test_an_encoding_is_never_guessed(read, name, encoding):
    with pytest.raises(CourseError, match=r"is not UTF-8.*--encoding"):
        read(name.encode(encoding))
    roster = read(name.encode(encoding), encoding)
    assert (people(roster), roster.table.encoding) == ([(name,)], encoding)


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_as_unicode_whatever_the_option_says(read, saved_as):
    roster = read("Иван Петров".encode(saved_as), "cp850")
    assert (people(roster), roster.table.encoding) == ([("Иван Петров",)], None)


def test_an_encoding_that_does_not_fit_is_refused(read):
    with pytest.raises(CourseError, match="neither UTF-8 nor ascii"):
        read("Zoë".encode("cp1252"), "ascii")


def test_a_workbook_gives_its_class_list_and_whole_numbers(read):
    rows = [["Autumn"], [], ["Name", "ID", "Mark"], ["Ada Lovelace", 123.0, 17.5], ["Alan Kay", "007", 9]]
    roster = read(xlsx({"Notes": [["Bring a pen"]], "Empty": [], "Class": rows}))
    assert [(each.name, each.ids, each.line) for each in roster.people] == [
        ("Ada Lovelace", ("123",), 4),
        ("Alan Kay", ("007",), 5),
    ]
    assert 'the sheet "Class" of roster, and not "Notes"' in roster.remarks[0]


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_CELLS"])
def test_a_huge_workbook_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(workbooks, limit, 5000)
    with pytest.raises(CourseError, match="workbook .* is too large"):
        read(xlsx({"Class": [["Ada"] * 10] * 501}))


@pytest.mark.parametrize(
    "roster",
    [
        "Ada Lovelace\nZoë Müller\nAlan Kay",
        "Lovelace, Ada\nMULLER, Zoe\n\nKay, Alan\n",
        "Students\nName\nLovelace, Ada\nMüller, Zoë\nKay, Alan\nTotal",
        "Ada\tLovelace\ta@x.org\nZoë\tMüller\tz@x.org\nAlan\tKay\tk@x.org",
        "Imię;Poczta\nAda Lovelace;a@x.org\nZoë Müller;z@x.org\nAlan Kay;k@x.org",
        "ID,Last Name, First Name \n2,Lovelace,Ada\n1,Müller,Zoë\n3,Kay,Alan\n3,Kay,Alan",
    ],
)
@pytest.mark.parametrize(
    "names",
    [
        ("lovelaceada_1_5_a.ipynb", "müllerzoë_2_6_a.ipynb"),
        ("Ada Lovelace_1_assignsubmission_file/a.ipynb", "Zoë Müller_2_assignsubmission_file/a.ipynb"),
        ("ada_lovelace (1)/a.ipynb", "02_history - Zoe Muller.ipynb"),
    ],
    ids=["canvas", "moodle", "by hand"],
)
def test_a_plain_list_matches_by_name_and_gives_the_absent_a_row(graded, roster, names):
    result = graded(dict(zip(names, [SOLVED, BLANK], strict=True)), roster=roster)
    rows = sorted((row["total"], row["note"], "Ada" in name, "Kay" in name) for name, row in result.book.items())
    assert rows == [("0", "", False, False), ("0", "Nothing was handed in.", False, True), ("3", "", True, False)]
    assert not list(result.out.glob("*import*"))


@pytest.mark.parametrize("name", ["123", "ada2", "ADA2@x.org", "Ada Lovelace 00123"])
def test_an_id_or_an_address_tells_two_of_one_name_apart(graded, name):
    roster = "Name,ID,Email\nAda Lovelace,00122,ada1@x.org\nAda Lovelace,00123,ada2@x.org"
    assert graded({f"{name}/a.ipynb": SOLVED}, roster=roster).totals == {
        "Ada Lovelace (00122)": 0,
        "Ada Lovelace (00123)": 3,
    }


def test_a_name_that_two_people_have_is_never_guessed(graded):
    with pytest.raises(CourseError, match="could be any of lines 1, 2"):
        graded({"Ada Lovelace/a.ipynb": SOLVED}, path="", roster="Ada Lovelace\nAda Lovelace")
    result = graded(FROM_MOODLE, "--layout", "moodle", roster="Ada Lovelace\nAda Lovelace")
    assert result.totals == {"Ada Lovelace": 3, "Ada Lovelace (11)": 3, "Ada Lovelace (12)": 1}
    assert "I cannot tell which" in result.said


def test_github_and_blackboard_match_by_username(graded):
    roster = (
        '"identifier","github_username","github_id","name"\n"Ada Lovelace","ada-l","4","Countess"\n"Al Kay","","",""'
    )
    assert graded({"git/hw-1-ada-l/a.ipynb": SOLVED}, path="git", roster=roster).totals == {
        "Ada Lovelace": 3,
        "Al Kay": 0,
    }
    roster = "Last Name\tFirst Name\tUsername\tWeek 1 [Total Pts: 3] |7\nKay\tAl\tak1\t\n".encode("utf-16")
    files = {"bb/Week 1_ak1_attempt_2026-03-01-09-30-00_a.ipynb": SOLVED}
    assert graded(files, path="bb", roster=roster).totals == {"Al Kay": 3}


@pytest.mark.parametrize(("roster", "files"), [(CANVAS, FROM_CANVAS), (MOODLE, FROM_MOODLE)], ids=["canvas", "moodle"])
def test_a_row_of_totals_is_nobody(graded, roster, files):
    result = graded(files, roster=roster + "Total,,,,5\n")
    assert "Total" not in result.book and "names no student, and was left out" in result.said


@pytest.mark.parametrize(
    ("roster", "options", "reason"),
    [
        (b"", (), "lists no student"),
        (b"PK\x03\x04\0\0", (), "as a workbook.*CSV UTF-8"),
        (b"\xd0\xcf\x11\xe0" + b"\xff" * 600, (), "as a workbook"),
        (zipped({"word/document.xml": "<a/>"}), (), "as a workbook"),
        (b"%PDF-1.7", (), "a document"),
        ("Name,Email\nLovelace, Ada,a@x.org", (), "Line 2 .* more cells"),
        ('Name\n"Ada Lovelace\nAlan Kay\n', (), "Line 2 .* quote"),
        ("Somebody Else", (), "No hand-in matches"),
        (CANVAS.replace(",11,", ",1.1E+14,"), (), 'Line 4 .* "1.1E.14"'),
        (CANVAS.replace(",12,", ",11,"), (), "Lines 4 and 5 .* same id"),
        (CANVAS, ("--column", "Week 9"), r'it has: "Essay \(7\)", "Week 1 \(8\)"'),
        (CANVAS.replace("10.00", '"1,000"'), ("--column", "Week 1"), 'Line 3 .* "1,000"'),
        (MOODLE.replace("Maximum grade", "Scale"), (), "Point"),
        (LIST, ("--column", "Name"), "needs a gradebook"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_roster_that_cannot_be_used_stops_everything(graded, tmp_path, roster, options, reason):
    files = {"Ada Lovelace_11_assignsubmission_file/a.ipynb": SOLVED} if "Scale" in str(roster) else FROM_CANVAS
    with pytest.raises(CourseError, match=reason):
        graded(files, *options, roster=roster)
    assert not (tmp_path / "out").exists()


def test_no_report_replaces_the_roster(graded, tmp_path):
    roster = write(tmp_path / "out", {"gradebook.csv": CANVAS.encode()}) / "gradebook.csv"
    with pytest.raises(CourseError, match="would replace"):
        graded(FROM_CANVAS, "--roster", str(roster))
    assert roster.read_bytes() == CANVAS.encode()
