"""For authors and instructors: what a check is written with. docs/authoring.md shows one whole.

The rest of this folder finds the checks, runs them, and keeps a learner's progress.
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that exercises can be listed without the SDK.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
