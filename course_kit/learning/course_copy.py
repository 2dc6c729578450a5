"""A learner's copy of an instructor's course: fetched from its site or its folder, and kept in the learner's own."""

import io
import re
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx2

from course_lib.courses.course import Course
from course_lib.courses.current import BUNDLE, find_course
from course_lib.courses.reading import read_course
from course_wire.errors import CourseError
from course_wire.installation import command, data_dir, quoted

from ..bundle import ARCHIVE, bundle, unpack
from . import workspace

MOST_MB = 200  # Packed or unpacked.

_PAGE = re.compile(r"/(run/lab/(index\.html)?|((lessons|slides|docs)/)?[^/]*\.html|course\.zip)$")


class Unreachable(CourseError):
    """The course's site or folder gave nothing."""


def latest_course(folder: Path, origin: str | None = None) -> Course:
    """Fetch the course of a learner's folder as it stands today. An `origin` that is given is remembered.

    A new folder with none gets the course that the current folder lies in. Of the standard course, no copy is kept.
    """
    remembered, is_new = workspace.origin_of(folder), not workspace.is_learners(folder)
    if not origin and is_new and (nearest := find_course(None).folder) != data_dir():
        origin = str(nearest)
    if not (origin := _normalised(origin) if origin else remembered):
        return workspace.course_of(folder)
    with workspace.writing(folder), TemporaryDirectory(prefix="course-") as scratch:
        _fetch(origin, fetched := Path(scratch))
        course = read_course(fetched)
        workspace.check_folder(folder, course)
        if not is_new and origin != remembered and (title := workspace.course_of(folder).title) != course.title:
            again = command(f"lab my-class --course {quoted(origin)}")
            raise CourseError(f'{folder} is for "{title}". Give "{course.title}" a folder of its own, as in: {again}')
        workspace.remember_origin(folder, origin)
        _replace(folder / BUNDLE, fetched)
    return workspace.course_of(folder)


def _normalised(origin: str) -> str:
    """A folder's whole path, or a site's address. People paste the address of whichever page they are on."""
    if not _is_address(origin := origin.strip()):
        return str(Path(origin).expanduser().resolve())
    return _PAGE.sub("", re.split(r"[?#]", origin)[0]).rstrip("/") + "/"


def _is_address(origin: str) -> bool:
    return origin.lower().startswith(("http://", "https://"))


def _fetch(origin: str, folder: Path) -> None:
    if _is_address(origin):
        _unzip(_download(origin), origin, folder)
    elif (archive := Path(origin, ARCHIVE)).is_file():  # A copy of the site, as on a USB stick.
        _unzip(archive.read_bytes(), origin, folder)
    elif Path(origin).exists():
        from ..authoring.build import ensure_built

        ensure_built(course := find_course(Path(origin)), course.open_lessons)
        unpack(bundle(course), folder)
    else:
        raise Unreachable(f"There is no course at {origin}. Name its folder, or its site, beginning with https://")


def _download(site: str) -> bytes:
    data = bytearray()
    try:
        with httpx2.stream(
            "GET", site + ARCHIVE, headers={"Cache-Control": "no-cache"}, follow_redirects=True, timeout=20
        ) as reply:
            if not reply.is_success:
                raise Unreachable(f"There is no course at {site} (status {reply.status_code}). Check the address.")
            for piece in reply.iter_bytes():
                data += piece
                _refuse_if_large(len(data), site)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        host = urlsplit(site).netloc
        raise Unreachable(f"{host} could not be reached: {error}. Check the address, and your connection.") from None
    return bytes(data)


def _unzip(data: bytes, origin: str, folder: Path) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _refuse_if_large(sum(each.file_size for each in archive.infolist()), origin)
            archive.extractall(folder)
    except zipfile.BadZipFile:
        raise Unreachable(
            f"What {origin} gave is not a course. If the site asks you to sign in, or the network does, "
            f"save its {ARCHIVE} in a folder, and give that folder to --course."
        ) from None


def _refuse_if_large(size: int, origin: str) -> None:
    if size > MOST_MB * 2**20:
        raise CourseError(f"The course at {origin} is larger than {MOST_MB} MB, so it was not fetched.")


def _replace(place: Path, fetched: Path) -> None:
    """The old copy stays in use until the new one is whole beside it."""
    with TemporaryDirectory(prefix=f"{BUNDLE}-", dir=place.parent) as scratch:
        new = shutil.copytree(fetched, Path(scratch, "new"))
        if place.exists():
            place.rename(Path(scratch, "old"))
        new.rename(place)
