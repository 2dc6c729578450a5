"""What the lessons build by hand and later import: conversations, callbacks, routing, retrieval and storage."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that only their users wait for the SDK or SQLAlchemy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
