"""A released import path. `experiment` now comes from `course_lib.evals`."""

from ..experiments import experiment

__all__ = ["experiment"]
