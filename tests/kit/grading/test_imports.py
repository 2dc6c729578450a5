"""The files that go back to a platform change only what was graded. No kernel is started."""

import zipfile

import pytest

from course_kit.grading.rosters.roster import read_roster
from course_wire.errors import CourseError
from tests.kit.grading.rosters import BRIGHTSPACE, CANVAS, FROM_CANVAS, FROM_MOODLE, MOODLE, cells
from tests.kit.grading.samples import BLANK, SOLVED, write

ZERO = "0.000001"

# Headings; then the words for a participant, submitted, not submitted, late, overdue, yes and no; and a date.
LANGUAGES = {
    "English": (
        "Identifier;Full name;Email address;Status;Grade;Maximum grade;Grade can be changed;"
        "Last modified (submission);Online text;Last modified (grade);Feedback comments",
        "Participant ;Submitted for grading;No submission;2 hours late;Assignment is overdue by: 1 day;Yes;No",
        "Monday, 2 March 2026, 9:30 AM",
    ),
    "French": (
        "Identifiant;Nom complet;Adresse de courriel;Statut;Note;Note maximale;La note peut être modifiée;"
        "Dernière modification (travail remis);Texte en ligne;Dernière modification (note);Feedback par commentaires",
        "Participant\u00a0;Remis pour évaluation;Pas de travail remis;en retard de 2 heures;Retard : 1 jour;Oui;Non",
        "lundi 2 mars 2026, 09:30",
    ),
    "Polish": (
        "Identyfikator;Pełna nazwa;E-mail;Stan;Ocena;Maksymalna ocena;Ocena może być zmieniona;"
        "Ostatnia modyfikacja (praca);Tekst online;Ostatnia modyfikacja (ocena);Komentarz",
        "Uczestnik ;Przesłane do oceny;Nie przesłano;2 godz. po terminie;Opóźnienie: 1 dzień;Tak;Nie",
        "poniedziałek, 2 marca 2026, 09:30",
    ),
    "Japanese": (
        "ID;フルネーム;メールアドレス;ステータス;評点;最大評点;評定は変更可能です;"
        "最終更新日時 (提出);オンラインテキスト;最終更新日時 (評定);フィードバックコメント",
        "参加者;評定のために提出済み;未提出;2 時間 遅く提出;1 日 超過;はい;いいえ",
        "2026年 03月 2日(月曜日) 09:30",
    ),
}
FROM_WORKSHEET = {
    f"{name}_{id}_assignsubmission_file/a.ipynb": SOLVED for id, name in enumerate(["Ada", "Bo", "Cy"], 1)
}


def worksheet(language):
    header, words, date = LANGUAGES[language]
    who, submitted, nothing, late, overdue, yes, no = words.split(";")
    return f"""{header}
{who}1;Ada;a@x.org;{submitted} - {late};;20,00;{yes};{date};=1+1;-;
{who}2;Bo;b@x.org;{submitted};17,00;20,00;{no};{date};;{date};
{who}3;Cy;c@x.org;{submitted};5,00;20,00;{yes};{date};;{date};Old comment
{who}4;Di;d@x.org;{submitted};;20,00;{yes};{date};;-;
{who}5;Ed;e@x.org;{nothing} - {overdue};;20,00;{yes};-;;-;
{who}6;Flo;f@x.org;{nothing} - {date};;20,00;{yes};-;;-;
{who}7;Gus;g@x.org;{nothing};12,00;20,00;{yes};-;;{date};
"""


def imported(result, platform):
    return cells((result.out / f"{platform}-import.csv").read_bytes().decode())


def test_canvas_gets_a_new_column_and_no_other(graded):
    result = graded(FROM_CANVAS, roster=CANVAS)
    assert imported(result, "canvas") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lessons 00, 02"],
        ["    Points Possible", "", "", "", "", "4"],
        ["Lovelace, Ada", "11", "00123", "ada", "A", "4"],
        ["Lovelace, Ada", "12", "00124", "ada2", "B", "3"],
        ["Müller, Zoë", "13", "00125", "zoe", "A", "0"],
        ["Kay, Alan", "14", "00126", "kay", "A", "0"],
    ]
    assert "not on the roster: droppedout" in result.said
    with zipfile.ZipFile(result.out / "canvas-feedback.zip") as archive:
        assert archive.namelist() == ["lovelaceada_11_101_feedback.html", "lovelaceada_LATE_12_102_feedback.html"]
        assert b"3 out of 4" in archive.read("lovelaceada_LATE_12_102_feedback.html")


@pytest.mark.parametrize("column", ["week 1", "Week 1 (8)", "8"])
def test_a_column_of_canvas_is_scaled_and_keeps_its_points_and_excuses(graded, column):
    result = graded(FROM_CANVAS, "--column", column, roster=CANVAS.replace("10.00", '"10,00"'))
    assert [(row[1], *row[5:]) for row in imported(result, "canvas")] == [
        ("ID", "Week 1 (8)"),
        ("11", "10"),
        ("12", "7.5"),
        ("13", "0"),
    ]
    assert "no new mark for Kay, Alan (excused" in result.said


@pytest.mark.parametrize("mark", ["EX", "N/A", "Excused", "Dispensé", "B+", "complete"])
def test_a_cell_that_is_not_a_number_is_left_alone_even_with_a_hand_in(graded, mark):
    result = graded(FROM_CANVAS, "--column", "8", roster=CANVAS.replace("EX,1.00", f"EX,{mark}"))
    assert [row[1] for row in imported(result, "canvas")] == ["ID", "11", "13"]
    assert f'"{mark}"' in result.said


def test_canvas_gets_one_column_of_names_and_no_formula(graded):
    roster = "LastName,FirstName,ID,SIS Login ID,Section,Notes,Quiz (3)\nPoints Possible,,,,,,5\nAda,=1+1,11,@a,A,Shy,"
    assert imported(graded(FROM_CANVAS, "--column", "Quiz", roster=roster), "canvas") == [
        ["Student", "ID", "SIS Login ID", "Section", "Quiz (3)"],
        ["'=1+1 Ada", "11", "'@a", "A", "5"],
    ]


def test_nobody_gets_a_zero_while_a_hand_in_might_be_theirs(graded):
    result = graded({"ada2/a.ipynb": SOLVED, "zoey/a.ipynb": SOLVED}, roster=CANVAS)
    assert [(row[1], row[-1]) for row in imported(result, "canvas")[2:]] == [("12", "3")]


def test_moodles_worksheet_is_filled_in(graded):
    result = graded(FROM_MOODLE, roster=MOODLE)
    assert imported(result, "moodle") == [
        ["Identifier", "Grade", "Last modified (grade)"],
        ["Participant 11", "75", "-"],
        ["Participant 12", "25", "-"],
        ["Participant 13", ZERO, "-"],
    ]
    assert [row["late"] for row in result.book.values()] == ["", "yes", "", ""]
    assert "Alan Kay (submitted, but not in this download)" in result.said and "rounds to 0" in result.said
    with zipfile.ZipFile(result.out / "moodle-feedback.zip") as archive:
        assert archive.namelist() == [f"Ada Lovelace_{id}_assignsubmission_file_feedback.html" for id in (11, 12)]
    assert not list(graded({}).out.glob("moodle-*"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_worksheet_is_filled_in_alike_in_every_language(graded, language):
    result = graded(FROM_WORKSHEET, roster=worksheet(language))
    header, words, date = LANGUAGES[language]
    who = words.partition(";")[0]
    assert imported(result, "moodle") == [
        [header.split(";")[at] for at in (0, 4, 9)],
        [f"{who}1", "20", "-"],
        [f"{who}3", "20", date if language == "English" else "2026-03-02 09:30"],
        [f"{who}5", ZERO, "-"],
    ]
    for reason in ("Bo (locked", "Di (submitted", "Flo (no hand-in, but an extension", "Gus (no hand-in, but a mark"):
        assert reason in result.said
    assert [name for name, row in result.book.items() if row["late"]] == ["Ada"]


def test_with_an_unknown_word_for_yes_nothing_is_imported(graded):
    result = graded(FROM_WORKSHEET, roster=worksheet("French").replace("Oui", "Ndiyo"))
    assert not (result.out / "moodle-import.csv").exists()
    assert '"Ndiyo"' in result.said and "No import file" in result.said


def test_without_the_dates_of_submission_an_unknown_status_gets_no_zero(graded):
    roster = (
        "Identifiant;Nom complet;Statut;Note;Note maximale;La note peut être modifiée;Dernière modification (note)\n"
        "Participant 1;Ada;Remis pour évaluation;;20,00;Oui;-\nParticipant 4;Di;Remis pour évaluation;;20,00;Oui;-"
    )
    assert imported(graded(FROM_WORKSHEET, roster=roster), "moodle")[1:] == [["Participant 1", "20", "-"]]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_worksheet_with_a_scale_is_refused(graded, language):
    roster = worksheet(language).replace("20,00", '"Poor\nGood"').replace("Maximum grade", "Scale")
    with pytest.raises(CourseError, match="grade to Point"):
        graded(FROM_WORKSHEET, roster=roster)


@pytest.mark.parametrize(
    ("name", "roster"),
    [
        ("Participant", "Identifier,Status,Grade,Maximum Grade\nParticipant 11,,,6.00"),
        (
            "Al Kay",
            "ID;Vollständiger Name;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\nTeilnehmer/in11;Al Kay;;6,00;-",
        ),
        (
            "Al Kay",
            "Tunniste;Nimi;Numero;Tila;Määräaika;Arvosana;Enintään;Työnkulku;Voi muuttaa;Muokattu (a);Muokattu (b)\n"
            "Osallistuja 11;Al Kay;77;Palautettu;2.3.2026, 09.30;6,00;6,00;Valmis;Kyllä;1.3.2026, 09.30;-",
        ),
    ],
    ids=["blind", "few columns", "many columns"],
)
def test_other_worksheets_of_moodle(graded, name, roster):
    assert imported(graded({f"{name}_11_assignsubmission_file/a.ipynb": SOLVED}, roster=roster), "moodle")[1][1] == "6"


def test_a_worksheet_of_groups_gives_them_and_gets_no_feedback_zip(graded, tmp_path):
    roster = (
        "ID;Name;Status;Gruppe;Bewertung;Bestwertung;Änderbar;Geändert (Abgabe);Geändert (Bewertung)\n"
        "Teilnehmer/in1;Ada;Abgegeben;Rot, Blau;;6,00;Ja;Montag, 2. März 2026, 09:30;-"
    )
    assert read_roster(write(tmp_path, {"sheet": roster.encode()}) / "sheet").people[0].groups == ("Rot, Blau",)
    result = graded({"Ada/a.ipynb": SOLVED, "Bo/a.ipynb": SOLVED}, roster=roster)
    assert [each.name for each in result.out.glob("moodle-*")] == ["moodle-import.csv"]


@pytest.mark.parametrize(
    "header",
    [
        "First name,Last name,ID number,Department,Email address,Course total (Real),Last downloaded from this course",
        "Etunimi,Sukunimi,Tunnistenumero,Osasto,Sähköposti,Kurssin yhteispisteet (Todellinen),Viimeksi ladattu",
    ],
    ids=["English", "Finnish"],
)
def test_moodles_gradebook_gets_addresses_and_a_new_column(graded, header):
    roster = f"{header}\nAl,Kay,=1+1,Art,k@x.org,-,1772443800\nZoë,Müller,,Law,z@x.org,80.00,1772443801"
    result = graded({"Al Kay_5_assignsubmission_file/a.ipynb": SOLVED}, roster=roster)
    assert imported(result, "moodle") == [[header.split(",")[4], "Lesson 02"], ["k@x.org", "3"], ["z@x.org", "0"]]


@pytest.mark.parametrize(
    ("options", "heading", "marks"),
    [
        ((), "Lesson 02 Points Grade", ["3", "0", "0"]),
        (("--column", "week 1"), "Week 1 Points Grade <Numeric MaxPoints:10 Weight:5>", ["10", "0"]),
    ],
)
def test_brightspace_gets_its_keys_and_one_column(graded, options, heading, marks):
    header, *rows = imported(
        graded({"ada/a.ipynb": SOLVED, "zoe/a.ipynb": BLANK}, *options, roster=BRIGHTSPACE), "brightspace"
    )
    assert header == ["OrgDefinedId", "Username", heading, "End-of-Line Indicator"]
    assert rows[0] == ["#00123", "#ada", marks[0], "#"]
    assert [row[2] for row in rows] == marks


@pytest.mark.parametrize("points", ["1,000.00", "1.000,00", "1 000,00"])
def test_a_thousand_points_may_be_written_with_a_separator(graded, points):
    roster = f'Student,ID,SIS Login ID,Section,Lesson 02 (7)\nPoints Possible,,,,"{points}"\nAda,1,ada,A,\n'
    out = graded({"ada_1_11_a.ipynb": SOLVED}, roster=roster).out
    assert (out / "canvas-import.csv").read_text(encoding="utf-8").splitlines()[1] == "Ada,1,ada,A,1000"
