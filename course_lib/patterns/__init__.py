"""What the lessons build by hand and later import. It needs nothing else of the course, so it can be copied out."""

from typing import TYPE_CHECKING

from .lazy import on_first_use

if TYPE_CHECKING:
    from course_wire.history import split_turns, text_of

    from .callbacks.chain import attach
    from .callbacks.responses import add_text, calls_of, response_text, saying
    from .conversation import AgentConversation
    from .ending import stop_when_ended
    from .history import last_turns, within
    from .instructions.structure import Outline, StructureError, TaskStep, reference_problems, restructure, to_xml
    from .instructions.template import Template, TemplateError
    from .retrieval.keyword_index import KeywordIndex
    from .retrieval.passages import Passage, read_passages
    from .routing.router import UNCLEAR, Message, Route, RoutedConversation, Router
    from .runs.turn import check_message, guard_message, run_turn
    from .storage.memory_store import MemoryStore
    from .storage.sql_store import SqlStore
    from .team import TeamError, check_team, members
    from .tracing import traced
    from .turns import Conversation, ConversationEnded, ConversationError, Step, Turn

__all__ = [
    "UNCLEAR",
    "AgentConversation",
    "Conversation",
    "ConversationEnded",
    "ConversationError",
    "KeywordIndex",
    "MemoryStore",
    "Message",
    "Outline",
    "Passage",
    "Route",
    "RoutedConversation",
    "Router",
    "SqlStore",
    "Step",
    "StructureError",
    "TaskStep",
    "TeamError",
    "Template",
    "TemplateError",
    "Turn",
    "add_text",
    "attach",
    "calls_of",
    "check_message",
    "check_team",
    "guard_message",
    "last_turns",
    "members",
    "read_passages",
    "reference_problems",
    "response_text",
    "restructure",
    "run_turn",
    "saying",
    "split_turns",
    "stop_when_ended",
    "text_of",
    "to_xml",
    "traced",
    "within",
]

__getattr__, __dir__ = on_first_use(__name__)  # So that only those who use them wait for the SDK or SQLAlchemy.
