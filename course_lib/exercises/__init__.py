"""Checks, hints, solutions and progress."""
