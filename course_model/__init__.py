"""The built-in model: its download, engine, tool adapter, server and two small search models."""
