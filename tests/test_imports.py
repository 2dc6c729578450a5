"""What the library imports, and when. Every lesson pays for what its first cell imports."""

import subprocess
import sys

SLOW = {"babel", "dateparser", "jsonschema", "nbformat", "sqlalchemy", "xllamacpp"}
FIRST_CELL = """
import sys
import course_lib.apps.open_meteo, course_lib.exercises, course_lib.patterns
assert "agents" not in sys.modules
from course_lib import *
from course_lib.apps.ledger import conversation
print(*sys.modules)
"""
WITHOUT_NOTEBOOK_PACKAGES = """
import asyncio, sys
sys.modules |= dict.fromkeys(["IPython", "ipywidgets", "numpy", "babel", "dateparser"])  # Importing one now fails.
from agents import Agent
from course_lib import scripted
from course_lib.evals import *
from course_lib.patterns import *
from course_wire.hooks import before_live_request

def conversation():
    if go_live := before_live_request.get():
        go_live()
    return AgentConversation(Agent(name="Helper"))

cases = [Case("Hello", {"says": "Hi"})]
with scripted(then="Hi."):
    assert asyncio.run(evaluate(conversation, cases))[0].right
    assert asyncio.run(experiment({"plain": conversation}, cases))["plain"][0].right
"""


def output_of(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_helpers_load_no_slow_package_before_it_is_needed():
    loaded = set(output_of(FIRST_CELL).split())
    assert "course_lib.display.chat" in loaded
    assert not loaded & SLOW


def test_patterns_and_evaluations_work_with_only_the_slim_distributions_packages():
    lines = output_of(WITHOUT_NOTEBOOK_PACKAGES).splitlines()
    assert (lines[0], lines[-1]) == ("Running live: 1 of 1 case, in 1 arm.", "1 of 1")
