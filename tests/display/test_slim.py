"""What must work in the slim distribution, which has no notebook, no ledger and no model engine."""

import os
import subprocess
import sys

PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["IPython", "ipywidgets", "numpy", "babel", "dateparser", "xllamacpp"]))

import course_lib.apps.service, course_lib.apps.weather, course_lib.asgi, course_lib.display.transcript
from agents import Agent, Runner
from course_lib import setup, show, testing, xray
from course_lib.patterns import Turn

setup()
with testing.scripted("Hello."):
    Runner.run_sync(Agent(name="A"), "Hi")
for view in (xray(), show.table([{"city": "Oslo"}]), show.bar_chart({"a": 1}), show.turn_view(Turn("A", "Bye."))):
    assert view.rich
    print(view)
"""


def test_the_library_works_without_the_packages_that_it_lacks(tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONUTF8": "1"}, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], **options)
    assert done.returncode == 0, done.stderr
    assert not done.stdout.startswith("Request")  # setup() printed first.
    assert all(part in done.stdout for part in ("Hello.", "Oslo", "█", "A: Bye."))
