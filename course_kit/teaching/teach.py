"""Write an instructor's course from `template/`. It names the standard lessons and the kit, and copies neither."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from course_wire import installation
from course_wire.errors import CourseError

from ..authoring.execution import build_command
from ..project.slim import WHOLE, git_origin, installable, installed_from
from ..scaffold import SOURCE_MARK, template_files, write_new

TEMPLATE = Path(__file__).with_name("template")


def teach(folder: Path, source: str | None = None) -> str:
    """Write the course, or nothing at all, and say what to do next."""
    folder, files = folder.expanduser().resolve(), template_files(TEMPLATE)
    address = installable(source) if source else _kit_address()
    files["requirements.txt"] = files["requirements.txt"].replace(SOURCE_MARK, f"{WHOLE}[site] @ {address}".encode())
    write_new(folder, files)
    lines = [
        f"Started a course in {folder}. Choose its title and lessons in course.toml, and then build it:\n",
        f"    {build_command(folder)}\n",
        "Keep its repository private: it holds your solutions, notes and hidden cases. README.md has the next steps.",
    ]
    if address.startswith(("file:", "git+file:")):
        lines.append(
            "\nrequirements.txt takes the kit from a file: address, which only this computer has.\n"
            "Before the workflow can publish your site, put the kit's git address there."
        )
    return "\n".join(lines)


def _kit_address() -> str:
    """Where this very edition of the kit came from. A password in that address is left out."""
    if root := installation.checkout():
        address = _remote(root) or root.as_uri()
    else:
        address = git_origin() or installed_from().get("url", "")
    if not address:
        raise CourseError("I cannot tell where the kit was installed from. Give its git address with --from.")
    return re.sub(r"(https?://)[^/@]*@", r"\1", address)


def _remote(clone: Path) -> str | None:
    """The clone's origin, at the newest commit that both have, in a form that a workflow can fetch with no key."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=clone, stderr=subprocess.DEVNULL, text=True).strip()

    with suppress(OSError, subprocess.CalledProcessError):
        url = re.sub(r"^(?:ssh://)?git@([^:/]+)[:/]", r"https://\1/", git("remote", "get-url", "origin"))
        if url.startswith(("https://", "http://")):
            return f"git+{url}@{git('merge-base', 'HEAD', 'origin/HEAD')}"
    return None
