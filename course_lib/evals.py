"""For measuring an agent: labelled cases, scores with their intervals, and experiments that compare designs."""

from .experiments import experiment
from .patterns.evaluation import Case, Outcome, compare, evaluate, load_cases, misses, score, tool_calls
from .patterns.scores import Comparison, Score

__all__ = [
    "Case",
    "Comparison",
    "Outcome",
    "Score",
    "compare",
    "evaluate",
    "experiment",
    "load_cases",
    "misses",
    "score",
    "tool_calls",
]
