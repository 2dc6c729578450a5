"""The ways in which a class's hand-ins can be laid out. This imports nothing, so the command line can list them."""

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
    def words(self) -> str:
        return {
            "google": "a Google Classroom download",
            "github": "a cloned repository for each student",
            "folders": "a folder, zip or notebook for each student",
            "one": "one student's work",
        }.get(self.value, f"a {self.value.title()} download")
