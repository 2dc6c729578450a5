import json
import os
import zipfile

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.handins.entries import on_disk
from course_kit.handins.handins import read_student
from course_kit.learning.leaked_keys import find_key
from course_kit.learning.submit import submit
from course_lib.courses.current import standard_course
from course_wire.errors import CourseError

COURSE = standard_course()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("mine é.ipynb", ".ipynb_checkpoints/mine-checkpoint.ipynb"):
        (tmp_path / name).write_bytes(COURSE.lesson("02").notebook.read_bytes())
    (tmp_path / ".env").write_text("OPENAI_API_KEY=secret", encoding="utf-8")
    return tmp_path


def test_the_zip_holds_only_notebooks_and_the_grader_reads_it(folder):
    result = CliRunner().invoke(app, ["submit", str(folder), "--name", "Zoë/B"], catch_exceptions=False)
    assert "mine é.ipynb: lesson 02" in result.output
    with zipfile.ZipFile(folder / "Zoë_B.zip") as archive:
        assert archive.namelist() == ["mine é.ipynb"]
    assert [each.claims for each in read_student([on_disk(folder / "Zoë_B.zip")])] == ["02_history"]


def test_the_zip_keeps_each_notebooks_date(folder):
    os.utime(folder / "mine é.ipynb", (0, 1_720_000_000))
    submit(COURSE, folder, "Ada")
    assert [each.modified for each in read_student([on_disk(folder / "Ada.zip")])] == [1_720_000_000]


def test_an_earlier_zip_is_kept(folder):
    (folder / "Ada.zip").write_bytes(b"earlier")
    assert "Ada.zip.old-1" in submit(COURSE, folder, "Ada")
    assert (folder / "Ada.zip.old-1").read_bytes() == b"earlier"


def test_a_damaged_notebook_is_pointed_out(folder):
    (folder / "broken.ipynb").write_bytes(b"{")
    assert "broken.ipynb: CANNOT BE GRADED" in submit(COURSE, folder, "Ada")


def test_a_pasted_key_is_not_handed_in(folder):
    (folder / "key.ipynb").write_bytes(b'{"cells": [{"cell_type": "code", "source": "sk-' + b"a" * 40 + b'"}]}')
    with pytest.raises(CourseError, match="key.ipynb seems to hold an API key"):
        submit(COURSE, folder, "Ada")
    assert not (folder / "Ada.zip").exists()


def test_a_folder_without_notebooks_is_explained(tmp_path):
    with pytest.raises(CourseError, match="no notebook"):
        submit(COURSE, tmp_path / "absent", "Ada")


BODY = "a1B2c3D4" * 5
PREFIXES = [
    "sk-proj-",
    "sk-ant-api03-",
    "sk-or-v1-",
    "AIza",
    "AQ.",
    "gsk_",
    "hf_",
    "xai-",
    "csk-",
    "pplx-",
    "fw_",
    "tgp_v1_",
    "nvapi-",
    "r8_",
    "ghp_",
]


def notebook(source="", printed=""):
    outputs = [{"output_type": "stream", "text": [printed]}]
    return json.dumps({"cells": [{"cell_type": "code", "source": [source], "outputs": outputs}]})


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize(
    "around", ["{}", "key = '{}'", "first line\n{}", "\x1b[33m{}\x1b[0m", r"'a\n{}'", "鍵は{}です"]
)
def test_a_providers_key_is_found_in_code_and_in_output(prefix, around):
    text = around.format(prefix + BODY)
    assert find_key(notebook(source=text).encode(), {}).endswith(", in cell 1 from the top")
    assert "in the output of cell 1" in find_key(notebook(printed=text).encode(), {})


@pytest.mark.parametrize(
    "data",
    [
        notebook(f"Client(api_key='{BODY}')").encode(),
        notebook(f"os.environ['MISTRAL_API_KEY'] = '{BODY}'").encode(),
        notebook(f"gsk_{BODY}").encode("utf-16"),
        notebook(f"gsk_{BODY}").encode()[:-3],
        json.dumps({"cells": [], "metadata": {"widgets": {"value": f"gsk_{BODY}"}}}).encode(),
    ],
    ids=["argument", "variable", "utf-16", "damaged", "widget"],
)
def test_a_key_anywhere_is_refused_and_not_repeated(folder, data):
    (folder / "key.ipynb").write_bytes(data)
    with pytest.raises(CourseError, match="key.ipynb seems to hold an API key") as raised:
        submit(COURSE, folder, "Ada")
    assert BODY not in str(raised.value) and not (folder / "Ada.zip").exists()


@pytest.mark.parametrize("name", ["COURSE_API_KEY", "MISTRAL_API_KEY", "COURSE_SERVICE_TOKEN", "HF_TOKEN"])
@pytest.mark.parametrize("where", ["utf-8", "utf-16", "above", "environment"])
def test_the_learners_own_key_is_found_whatever_its_shape(folder, monkeypatch, name, where):
    mine = folder / "mine"
    mine.mkdir()
    if where == "environment":
        monkeypatch.setenv(name, "Plum-42-tree")
    else:
        path, encoding = (folder / ".env", "utf-8") if where == "above" else (mine / ".env", where)
        path.write_text(f'A=1\nexport {name}="Plum-42-tree" # mine\n', encoding=encoding)
    (mine / "key.ipynb").write_text(notebook(printed="It is Plum-42-tree."), encoding="utf-8")
    with pytest.raises(CourseError, match=f"your {name}, in the output of cell 1"):
        submit(COURSE, mine, "Ada")


def test_dummies_placeholders_and_pictures_are_no_keys(folder):
    (folder / ".env").write_text("COURSE_API_KEY=lm-studio\nOPENAI_API_KEY=your-key-here\nSORT_KEY=category", "utf-8")
    text = f"lm-studio your-key-here category sk-{'x' * 40} task-{BODY} hf_hub_download api_key=settings.api_key"
    (folder / "fine.ipynb").write_text(notebook(text), encoding="utf-8")
    picture = {"cells": [{"cell_type": "code", "outputs": [{"data": {"image/png": f"ab+AIza{BODY}"}}]}]}
    (folder / "picture.ipynb").write_text(json.dumps(picture), encoding="utf-8")
    assert "Hand in" in submit(COURSE, folder, "Ada")


def test_none_of_the_courses_notebooks_seems_to_hold_a_key():
    root = COURSE.folder
    paths = [path for name in ("notebooks", "solutions", "tests/release") for path in (root / name).rglob("*.ipynb")]
    assert len(paths) > 32 and [path for path in paths if find_key(path.read_bytes(), {})] == []
