"""The page's Download button: `course submit`, on the notebooks that the page passes in."""

import base64
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from course_lib.errors import CourseError

from ..submit import submit


def hand_in(request: str) -> None:
    """`request` has a `name`, and `notebooks` with their paths, text and dates. Prints the outcome as JSON."""
    asked = json.loads(unquote(request))
    with TemporaryDirectory() as work, TemporaryDirectory() as out:
        for notebook in asked["notebooks"]:
            path = Path(work, notebook["path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(notebook["text"], encoding="utf-8")
            os.utime(path, (notebook["saved"], notebook["saved"]))
        try:
            said = submit(Path(work), asked["name"], Path(out)).replace(f"{out}/", "")
        except CourseError as error:
            print(json.dumps({"said": str(error)}))
            return
        (made,) = Path(out).iterdir()
        print(json.dumps({"said": said, "name": made.name, "zip": base64.b64encode(made.read_bytes()).decode()}))
