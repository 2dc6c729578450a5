"""The layouts of a class's download. To add a platform, give it a `Layout`, and a pattern for its file names."""

import re
from enum import StrEnum


class Layout(StrEnum):
    canvas = "canvas"
    moodle = "moodle"
    blackboard = "blackboard"
    brightspace = "brightspace"
    google = "google"
    github = "github"
    folders = "folders"
    one = "one"

    @property
    def description(self) -> str:
        return {
            "google": "a Google Classroom download",
            "github": "a cloned repository for each student",
            "folders": "a folder, zip or notebook for each student",
            "one": "one student's work",
        }.get(self.value, f"a {self.value.title()} download")


PATTERNS = {
    # 101001-55555 - Ada Lovelace - Mar 1, 2026 930 AM, as a folder or before " - " and a file's name. The date may be
    # in any language, so it is known only by a year or by three short numbers.
    Layout.brightspace: re.compile(
        r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?:(?! - ).)*?(?:\d{4}|\d\d?[-._]\d\d?[-._]\d\d).*"
    ),
    # Ada Lovelace_123_assignsubmission_file, as a folder or before a file's name. The default team has no number.
    Layout.moodle: re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<rest>.*))?"),
    # Week 1_alovelace_attempt_2026-03-01-09-30-00_work.ipynb. The word "attempt" is translated.
    Layout.blackboard: re.compile(r"(?P<name>.+?_.+?)_[^\W\d_]+_\d{4}(?:-\d\d){5}(?:\.txt|_(?P<rest>.+))"),
    # lovelaceada_LATE_12345_67890_work.ipynb: the user's id, then the file's. A year and a month are not ids.
    Layout.canvas: re.compile(
        r"(?P<prefix>(?:(?P<name>[^\sA-Z]*?)_)??(?P<late>LATE_|late_)?"
        r"(?P<id>anon_[A-Za-z0-9]{5}|(?<=_)(?!20\d\d_(?:1[0-2]|\d)_)[1-9]\d*)_"
        r"(?:(?P<file>[1-9]\d*)_|(?=(?:link|text)\.html$)))(?P<rest>.+)"
    ),
}
