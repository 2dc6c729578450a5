"""Marking a notebook: running it in a sandboxed kernel, and applying the checks there."""
