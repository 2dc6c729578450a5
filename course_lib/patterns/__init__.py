"""What the lessons build by hand and later import. It needs nothing else of the course, so it can be copied out."""
