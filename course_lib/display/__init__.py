"""The widgets, cards, charts and diagrams that a notebook shows, and their text forms."""
