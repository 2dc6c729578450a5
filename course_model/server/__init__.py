"""The model as a web service: its routes, its process, and how clients find, start and stop it."""
