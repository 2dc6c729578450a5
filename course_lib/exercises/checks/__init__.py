"""One file of checks for each lesson."""
