"""A learner's commands: their folder of lessons, its update and hand-in, `doctor`, and `model`."""
