"""Finding the passages of some documents that answer a question."""
