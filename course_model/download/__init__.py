"""Fetching a model's files, and converting them for the engine."""
