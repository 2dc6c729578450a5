"""A conversation's stored state, the stores that hold it, and what lets several processes share one safely."""
