"""`course serve`: a conversation as a web service."""
