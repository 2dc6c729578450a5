"""The `course` command: a learner's folder and set-up, an instructor's grading, and an author's build."""
