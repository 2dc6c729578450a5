"""The built-in model: its download, engine, tool adapter, server and embeddings."""
