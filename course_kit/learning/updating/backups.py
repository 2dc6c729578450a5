"""Backups of a learner's notebooks, made before an update or a restore replaces them."""

from collections.abc import Collection
from datetime import date
from itertools import count
from pathlib import Path

from course_wire.files import write_atomically

from ...handins.entries import BACKUPS


def back_up(folder: Path, names: Collection[str]) -> Path:
    """Copy these files of `folder` to the first of today's backup folders in which that overwrites nothing."""
    files = {name: (folder / name).read_bytes() for name in names}
    for number in count(1):
        backup = folder / BACKUPS / (f"{date.today()}" + (f"-{number}" if number > 1 else ""))
        if all(not (backup / name).exists() or (backup / name).read_bytes() == data for name, data in files.items()):
            break
    for name, data in files.items():
        write_atomically(backup / name, data, like=folder / name)
    return backup
