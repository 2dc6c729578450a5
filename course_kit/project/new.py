"""`course new`: a small project of the learner's own, written from `template/`."""

import sys
from pathlib import Path

from course_model import engine_check
from course_wire.installation import quoted

from ..scaffold import SOURCE_MARK, template_files, write_new
from . import slim

TEMPLATE = Path(__file__).with_name("template")


def new(folder: Path, source: str | None = None) -> str:
    """Write the project, or nothing at all, and say what to do next."""
    folder, files = folder.expanduser(), template_files(TEMPLATE)
    if source := source or slim.git_origin():
        library = slim.requirement(source)
    else:
        name, wheel = slim.build_wheel()
        files[f"wheels/{name}"], library = wheel, f"./wheels/{name}"
    files["requirements.txt"] = files["requirements.txt"].replace(SOURCE_MARK, library.encode())
    write_new(folder, files)
    engine_check.register_python()  # So that the project can run the built-in model, with this course's engine.
    python = quoted(sys.executable)
    lines = [
        f"Wrote a library's help desk in {folder}, for you to make your own. Begin with README.md and agent.py.",
        "It can be tried at once, with the course's own Python:\n",
        f"    cd {quoted(folder)}",
        f"    {python} -m pytest",
        f"    {python} -m course_kit serve agent:open_conversation --xray",
    ]
    if "file:" in library:
        lines.append(
            "\nrequirements.txt takes the library from a file: address, which only this computer has.\n"
            "Before the project goes to another, or to CI, put the course's git address there."
        )
    return "\n".join(lines)
