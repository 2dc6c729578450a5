"""Reading a notebook's cells without running them: their stamp, and the names in their code."""
