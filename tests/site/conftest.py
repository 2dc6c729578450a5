"""`built` is a whole site: the one that COURSE_TEST_SITE names, or a new one. `visit` is what drives it in Chromium."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from course_kit.site.build import build_site
from course_lib.courses.current import standard_course


@pytest.fixture(scope="session")
def built(tmp_path_factory, require):
    if named := os.environ.get("COURSE_TEST_SITE"):
        return Path(named)
    require(find_spec("sphinx"), "needs the site's builder; run `python3 start.py site site` once")
    build_site(standard_course(), folder := tmp_path_factory.mktemp("site"))
    return folder


@pytest.fixture(scope="session")
def visit():
    sys.path.append(benchmarks := str(Path(__file__).parents[2] / "benchmarks"))
    yield import_module("site_visit")
    sys.path.remove(benchmarks)
