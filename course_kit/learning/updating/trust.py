"""Jupyter's trust in a notebook, without which its saved X-rays and cards lose their styling.

An update adds no output, so a notebook that was trusted stays so. One that was not is never made so.
"""

import json
from pathlib import Path

import nbformat
from jupyter_core.paths import jupyter_data_dir
from nbformat.sign import NotebookNotary


def copy_trust(old: bytes, new: bytes) -> None:
    """Sign the notebook `new` if `old` was signed."""
    if not Path(jupyter_data_dir(), "notebook_secret").is_file():  # Jupyter has never signed one here.
        return
    before, after = (nbformat.v4.to_notebook({"nbformat": 4} | json.loads(each)) for each in (old, new))
    with NotebookNotary(data_dir=jupyter_data_dir()) as notary:
        if notary.check_signature(before):
            notary.sign(after)
