"""What every lesson begins with: connect to a model, see what is sent, chat, and check an exercise.

The rest of the library is in `show`, `testing`, `evals`, `patterns` and `apps`.
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that the `course` command starts without the SDK.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
