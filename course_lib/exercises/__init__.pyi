from .core import NotAttempted as NotAttempted
from .core import Wrong as Wrong
from .core import attempted as attempted
from .core import exercise as exercise
from .core import expect as expect
from .core import hidden_case as hidden_case
from .runner import run_check as run_check
