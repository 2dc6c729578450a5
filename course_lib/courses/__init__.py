"""A course as data: its `course.toml`, its lessons' files, and which course a notebook belongs to."""
