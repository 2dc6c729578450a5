"""What grading writes: tables, pages, and the files that go back to a platform."""
