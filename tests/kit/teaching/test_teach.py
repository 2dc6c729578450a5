"""`course teach`, and the course that it starts."""

import subprocess

import pytest

from course_kit.authoring.build import build
from course_kit.teaching.teach import teach
from course_lib.courses.reading import read_course
from course_wire.errors import CourseError


def git(*arguments, cwd):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    return subprocess.check_output(["git", *who, *arguments], cwd=cwd, text=True, stderr=subprocess.DEVNULL).strip()


def test_once_built_its_repository_has_no_copy_of_ours_and_no_key(taught):
    (taught.folder / ".env").write_text("OPENAI_API_KEY=sk-secret", encoding="utf-8")
    git("init", cwd=taught.folder)
    added = git("ls-files", "--others", "--exclude-standard", cwd=taught.folder).split("\n")
    assert (
        "lessons/manners/recordings.jsonl" in added and (taught.folder / "notebooks" / "00_start_here.ipynb").exists()
    )
    assert [name for name in added if name.endswith((".ipynb", ".env", "notes.md")) or "00_" in name] == []


def test_its_own_course_toml_needs_no_change(tmp_path, capsys):
    teach(tmp_path)
    build(read_course(tmp_path), ["00", "01"])
    assert capsys.readouterr().out == "Built 00_start_here, 01_no_memory.\n"


def test_nothing_is_written_over(tmp_path):
    (tmp_path / "README.md").write_text("mine", encoding="utf-8")
    with pytest.raises(CourseError, match="already has README.md"):
        teach(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]


@pytest.mark.parametrize("remote", ["git@example.org:kit/kit.git", "https://ada:password@example.org/kit/kit.git"])
def test_it_takes_the_kit_from_a_commit_that_the_remote_has(tmp_path, monkeypatch, remote):
    git("init", "clone", cwd=tmp_path)
    git("remote", "add", "origin", remote, cwd=(clone := tmp_path / "clone"))
    git("commit", "--allow-empty", "-m", "Theirs", cwd=clone)
    git("update-ref", "refs/remotes/origin/HEAD", commit := git("rev-parse", "HEAD", cwd=clone), cwd=clone)
    git("commit", "--allow-empty", "-m", "Only here", cwd=clone)
    monkeypatch.setattr("course_wire.installation.checkout", lambda: clone)
    assert "file: address" not in teach(tmp_path / "module")
    requirements = (tmp_path / "module" / "requirements.txt").read_text(encoding="utf-8")
    assert requirements.endswith(f"[site] @ git+https://example.org/kit/kit.git@{commit}\n")
