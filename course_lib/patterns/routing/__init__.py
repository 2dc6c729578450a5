"""A router that sorts each message, and a small worker that answers it."""
