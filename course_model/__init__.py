"""The built-in model: its download, engine, tool adapter and server. It imports nothing of the course."""
