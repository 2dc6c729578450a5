"""`course doctor`: the checks of a set-up, and their report."""
