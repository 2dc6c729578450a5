"""Each folder here holds what a user of one release has. Its files were made by that release: never edit them."""

import shutil
from pathlib import Path

import pytest

collect_ignore_glob = ["*.ipynb"]  # They have no outputs for nbval to compare.


@pytest.fixture
def first_release(tmp_path):
    """A copy of the first release's files, which a test may change."""
    return shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "0.1.0")
