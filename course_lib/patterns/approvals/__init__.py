"""Answering a confirm card, so that its call runs at most once."""
