"""The public names of `course_lib` that `course_wire` defines. A lazy import can reach only this package's modules."""

from course_wire.connection.connect import MODEL, client, connect
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.hooks import recorded

__all__ = ["MODEL", "CourseError", "client", "connect", "recorded", "scripted"]
