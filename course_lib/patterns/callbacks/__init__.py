"""Callbacks that change what an agent does, and helpers for the model responses that they receive."""
