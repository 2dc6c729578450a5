"""Keeping a model's replies in a file, and giving them again for the same requests."""
