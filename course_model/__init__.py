"""The built-in model: its download, engine, tool adapter, and server, and the two small models for search."""
