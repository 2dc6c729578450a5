"""`course grade`: read what was handed in, run it, check its definitions, and write the reports."""
