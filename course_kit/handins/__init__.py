"""Reading a learner's work from folders and zips, for `submit`, `restore` and `grade`."""
