"""Reading a notebook's cells without running them: their stamp, tags, links, questions and code."""
