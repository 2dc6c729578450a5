"""For testing an agent: write the model's replies yourself or record them, and read the requests that were made."""

from .exercises.planted import night_shift
from .model.recorder import cassette
from .model.script import call, scripted
from .model.wire import Exchange, capture, exchanges

__all__ = ["Exchange", "call", "capture", "cassette", "exchanges", "night_shift", "scripted"]
