"""`course teach`: the start of an instructor's own course."""
