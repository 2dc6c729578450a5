"""Talking to a live model's server: sending, its quirks, repairs to its replies, and advice on its errors."""
