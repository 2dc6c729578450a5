"""Cassettes: a user's own recordings, made on the first run and replayed on later ones."""
