"""`course update`: bring a learner's notebooks to this edition, with their work."""
