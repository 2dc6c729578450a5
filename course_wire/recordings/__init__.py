"""Recordings: the file format of saved replies, and the lessons' own files in that format."""
