"""For measuring an agent: labelled cases, scores with their intervals, and experiments that compare designs."""

from .case_files import load_cases, load_results, save_results
from .cases import Case, tool_calls
from .evaluation import evaluate
from .experiments import experiment
from .outcomes import Outcome, compare, misses, regressions, score
from .scores import Comparison, Score

__all__ = [
    "Case",
    "Comparison",
    "Outcome",
    "Score",
    "compare",
    "evaluate",
    "experiment",
    "load_cases",
    "load_results",
    "misses",
    "regressions",
    "save_results",
    "score",
    "tool_calls",
]
