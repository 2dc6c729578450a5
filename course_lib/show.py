"""Tables, charts, diagrams and timelines. Each is drawn in a notebook, and has a text form for everywhere else."""

from .display.charts import bar_chart, line_chart
from .display.diagrams import mermaid, sequence, team
from .display.download import download_button
from .display.tables import table
from .display.timeline import timeline
from .display.turns import turn_view
from .evals.charts import confusion_table, interval_chart, tradeoff_chart
from .evals.reports import comparison_card, cost_table, miss_table, score_table

__all__ = [
    "bar_chart",
    "comparison_card",
    "confusion_table",
    "cost_table",
    "download_button",
    "interval_chart",
    "line_chart",
    "mermaid",
    "miss_table",
    "score_table",
    "sequence",
    "table",
    "team",
    "timeline",
    "tradeoff_chart",
    "turn_view",
]
