"""Cases that only grading runs. An answer earns its points if it passes its check and all of these."""

from typing import Any

from course_lib.exercises import expect, hidden_case


@hidden_case("make_host")
def no_manner_means_polite(make_host: Any) -> None:
    expect("polite" in str(make_host("").instructions).lower(), "With an empty manner, the host is not polite.")
