"""Names of files that are not Unicode, as in a zip made by Windows. No kernel is started."""

import io
import os
import struct
import sys
import zipfile
import zlib

import pytest

from course_kit.learning.restore import restore
from course_kit.learning.submit import submit
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, COURSE, FIRST, SOLVED, write, zipped

NAMES = {"cp850": "Søren Østby", "gbk": "学生甲", "cp932": "能登 表", "cp866": "Иван Петров"}
any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="other file systems hold only Unicode names")


class Unflagged(zipfile.ZipInfo):
    """A member whose name is these bytes, with no flag to say that they are UTF-8."""

    def __init__(self, raw, system=0, unicode_path=""):
        super().__init__(raw.decode("cp437"))
        self.raw, self.create_system = raw, system
        if unicode_path:
            field = struct.pack("<BL", 1, zlib.crc32(raw)) + unicode_path.encode()
            self.extra = struct.pack("<HH", 0x7075, len(field)) + field

    def _encodeFilenameFlags(self):
        return self.raw, self.flag_bits


def from_windows(files, encoding):
    return zipped({Unflagged(name.encode(encoding)): data for name, data in files.items()})


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize(
    "form", ["{}/a.ipynb", "{}.ipynb", "Klasse/{}/a.ipynb", "{}_7_assignsubmission_file/a.ipynb", "02 - {}.ipynb"]
)
@pytest.mark.parametrize("nested", [False, True])
def test_a_windows_zip_is_refused_until_its_encoding_is_named(graded, encoding, form, nested):
    name = NAMES[encoding]
    data = from_windows({form.format(name): SOLVED, form.format("Al Kay").replace("7", "8"): BLANK}, encoding)
    files, roster = {"all.zip": zipped({"inner.zip": data}) if nested else data}, f"{name}\nAl Kay"
    with pytest.raises(CourseError, match="(?s)not Unicode.*--encoding"):
        graded(files, path="all.zip", roster=roster)
    assert graded({}, "--encoding", encoding, path="all.zip", roster=roster).totals == {name: 3, "Al Kay": 0}


def test_a_class_whose_names_are_all_unreadable_is_not_one_student(graded):
    files = {"all.zip": from_windows({"作业/学生甲.ipynb": SOLVED, "作业/学生乙.ipynb": BLANK}, "gbk")}
    with pytest.raises(CourseError, match="not Unicode"):
        graded(files, path="all.zip")
    assert graded({}, "--encoding", "gbk", path="all.zip").totals == {"学生甲": 3, "学生乙": 0}


def test_a_name_that_is_valid_utf8_by_chance_is_read_like_its_neighbours(graded):
    files = {"all.zip": from_windows({"郑伟/a.ipynb": SOLVED, "学生乙/a.ipynb": BLANK}, "gbk")}
    assert graded(files, "--encoding", "gbk", path="all.zip").totals == {"郑伟": 3, "学生乙": 0}


@pytest.mark.parametrize("options", [(), ("--encoding", "cp866")])
def test_unicode_names_stay_as_they_are(graded, options):
    members = [
        "Zoë/a.ipynb",
        Unflagged("Łucja/a.ipynb".encode(), system=3),
        Unflagged("Søren/a.ipynb".encode("cp850"), unicode_path="Søren/a.ipynb"),
    ]
    result = graded({"all.zip": zipped(dict.fromkeys(members, SOLVED))}, *options, path="all.zip")
    assert result.totals == {"Zoë": 3, "Łucja": 3, "Søren": 3} and "cp866" not in result.said


def test_an_encoding_that_does_not_fit_is_refused_and_one_that_does_is_shown(graded):
    files = {"all.zip": from_windows({"Søren Østby/a.ipynb": SOLVED, "al/a.ipynb": BLANK}, "cp850")}
    with pytest.raises(CourseError, match="not cp1252 either"):
        graded(files, "--encoding", "cp1252", path="all.zip")
    assert "Read as cp850: Søren Østby." in graded({}, "--encoding", "cp850", path="all.zip").said


@pytest.mark.parametrize("encoding", ["cp850", "cp1252"])
def test_a_roster_and_a_zip_in_different_encodings_are_refused(graded, encoding):
    files = {"all.zip": from_windows({"Zoë Kay/a.ipynb": SOLVED, "Al Kay/a.ipynb": BLANK}, "cp850")}
    with pytest.raises(CourseError, match="(?s)do not agree.*CSV UTF-8"):
        graded(files, "--encoding", encoding, path="all.zip", roster="Zoë Kay\nAl Kay".encode("cp1252"))


def test_a_roster_and_a_zip_in_one_encoding_are_read(graded):
    files = {"all.zip": from_windows({"学生甲/a.ipynb": SOLVED, "退学者/a.ipynb": BLANK}, "gbk")}
    result = graded(files, "--encoding", "gbk", path="all.zip", roster="学生甲\n学生乙".encode("gbk"))
    assert result.totals == {"学生甲": 3, "学生乙": 0, "退学者": 0}


def test_a_name_that_identifies_nobody_costs_nothing(graded):
    files = {
        "ada.zip": from_windows({"表.ipynb": SOLVED, "練習.ipynb": BLANK, "予習/始め.ipynb": FIRST}, "cp932"),
        "bob.zip": from_windows({"第一周/a.ipynb": FIRST, "第二周/a.ipynb": SOLVED}, "gbk"),
        "cy.zip": zipped({"a.ipynb": BLANK}),
    }
    assert graded(files).totals == {"ada": 4, "bob": 4, "cy": 0}
    download = {"Übung/kayal_1_2_Übung.ipynb": SOLVED, "Übung/leeann_3_4_a.ipynb": BLANK}
    assert graded({"d/all.zip": from_windows(download, "cp850")}, path="d").totals == {"kayal": 3, "leeann": 0}
    own = from_windows({"00_start_here.ipynb": FIRST, "表.ipynb": SOLVED}, "cp932")
    assert graded({"e/ada.zip": own}, path="e/ada.zip").totals == {"ada": 4}


@any_bytes
def test_an_unzipped_windows_zip_is_treated_the_same(graded):
    files = {os.fsdecode("Søren Østby/Ü.ipynb".encode("cp850")): SOLVED, "Zoë/a.ipynb": BLANK}
    with pytest.raises(CourseError, match="not Unicode"):
        graded(files)
    assert graded({}, "--encoding", "cp850").totals == {"Søren Østby": 3, "Zoë": 0}


def test_restore_takes_every_notebook_of_a_windows_zip(tmp_path):
    write(tmp_path, {"a.zip": from_windows({"表.ipynb": SOLVED, "能.ipynb": FIRST}, "cp932")})
    restore(COURSE, [tmp_path / "a.zip"], tmp_path / "new")
    assert {path.read_bytes() for path in (tmp_path / "new").glob("*.ipynb")} == {SOLVED, FIRST}


@any_bytes
def test_submit_makes_a_usable_zip_of_a_name_that_is_not_unicode(tmp_path):
    submit(COURSE, write(tmp_path, {os.fsdecode("Übung.ipynb".encode("cp850")): SOLVED}), "Ada")
    assert zipfile.ZipFile(io.BytesIO((tmp_path / "Ada.zip").read_bytes())).namelist() == ["Übung.ipynb"]
