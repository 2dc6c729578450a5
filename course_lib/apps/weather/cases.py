"""The model-labelled turns on which lesson 09 measures the team."""

from pathlib import Path

from ...evals.case_files import load_cases

CASES = load_cases(Path(__file__).with_name("cases.json"))
"""The labelled turns of lesson 09's experiment."""
