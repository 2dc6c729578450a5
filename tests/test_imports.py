"""Every lesson pays for what its first cell imports."""

import subprocess
import sys

SLOW = {"babel", "dateparser", "jsonschema", "nbformat", "sqlalchemy", "xllamacpp"}
FIRST_CELL = """
import sys
from course_lib import *
from course_lib.apps.ledger import conversation
print(*sys.modules)
"""


def test_the_helpers_load_no_slow_package_before_it_is_needed():
    done = subprocess.run([sys.executable, "-c", FIRST_CELL], capture_output=True, encoding="utf-8", check=True)
    loaded = set(done.stdout.split())
    assert "course_lib.display.chat" in loaded
    assert not loaded & SLOW
