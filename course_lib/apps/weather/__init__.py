"""The weather team of lessons 06 to 09: `course chat weather`."""

from .cases import CASES
from .instructions import INSTRUCTIONS
from .team import SURVEY, build_team, conversation, invite_to_survey
from .tools import Variables, get_weather, update_username

__all__ = [
    "CASES",
    "INSTRUCTIONS",
    "SURVEY",
    "Variables",
    "build_team",
    "conversation",
    "get_weather",
    "invite_to_survey",
    "update_username",
]
