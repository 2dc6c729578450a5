"""The built-in model: its download, its server and its tool adapter."""
