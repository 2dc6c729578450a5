"""For testing an agent: write the model's replies yourself or record them, and read the requests that were made."""

from course_wire.connection.cassette_block import cassette
from course_wire.connection.script_block import scripted
from course_wire.exchanges.exchange import Exchange
from course_wire.request_log import capture, exchanges
from course_wire.scripted_replies import call

from .apps.night_shift import night_shift

__all__ = ["Exchange", "call", "capture", "cassette", "exchanges", "night_shift", "scripted"]
