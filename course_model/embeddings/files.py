"""The embedding model's two files, fetched from its publisher when they are first needed."""

import hashlib
import shutil
from pathlib import Path

from .. import weights
from ..errors import ModelError
from . import NAME

REPOSITORY = f"sentence-transformers/{NAME}"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
TOKENIZER = weights.File("tokenizer.json", 466247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037")
TENSORS = weights.File(
    "model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
)
FILES = (TOKENIZER, TENSORS)


def folder() -> Path:
    return weights.home() / f"{NAME}-{REVISION[:7]}"


def fetch() -> Path:
    """The folder, once both files are in it and are the publisher's. Raises ModelError."""
    for file in FILES:
        path = folder() / file.name
        if not path.is_file():
            _download(file)
        if hashlib.sha256(path.read_bytes()).hexdigest() != file.sha256:
            path.unlink()
            raise ModelError(f"{path} was damaged, and has been deleted. Try again, to fetch it afresh.")
    return folder()


def remove() -> int:
    """Delete the files. Returns the bytes freed."""
    freed = sum(path.stat().st_size for path in folder().rglob("*") if path.is_file())
    shutil.rmtree(folder(), ignore_errors=True)
    return freed


def _download(file: weights.File) -> None:
    import httpx2
    from huggingface_hub import hf_hub_download, set_client_factory
    from socksio import SOCKSError

    from ..download import network

    set_client_factory(network.client)
    try:
        hf_hub_download(REPOSITORY, file.name, revision=REVISION, local_dir=folder(), token=False)
    except (OSError, ValueError, httpx2.HTTPError, SOCKSError) as error:
        raise ModelError(
            f"{NAME} ({weights.gigabytes(TENSORS.size)}) could not be fetched ({type(error).__name__}).\n"
            "Check your connection and disk, and try again; keyword search needs no model meanwhile. With no network, "
            f"run `course model pull --embeddings` on another computer, and copy its folder to {folder()}"
        ) from error
