"""The commands behind `course`."""
