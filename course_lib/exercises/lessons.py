"""The lessons' source files, and their titles."""

import re
from pathlib import Path

from ..paths import sources_dir


def lesson_paths(folder: Path | None = None) -> list[Path]:
    return sorted((folder or sources_dir()).glob("[0-9][0-9]_*.py"))


def title_of(path: Path) -> str:
    """A lesson's first heading, as in "02 · History by hand", without parsing the rest."""
    heading = re.search(r"^# # (.+)", path.read_text(encoding="utf-8-sig"), re.MULTILINE)
    return heading[1].strip() if heading else path.stem
