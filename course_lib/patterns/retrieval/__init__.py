"""Passages cut from documents, and keyword search over them."""
