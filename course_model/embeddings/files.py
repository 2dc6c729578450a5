"""The embedding model's two files, fetched from its publisher when they are first needed."""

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
    from ..download import hub  # The browser imports this module, and lacks the libraries that these two need.
    from ..locks import lock

    try:
        for file in FILES:
            if hub.size_of(folder() / file.name) < file.size:
                with lock("embeddings"):  # A second kernel waits here, and then finds the file whole.
                    folder().mkdir(exist_ok=True)
                    hub.fetch(REPOSITORY, REVISION, file, folder())
            hub.verify(file, folder())
    except (hub.DownloadError, OSError) as error:
        raise ModelError(
            f"{NAME} ({weights.gigabytes(TENSORS.size)}) could not be fetched. {error}\n"
            "Check your connection and disk, and try again; keyword search needs no model meanwhile. With no network, "
            f"run `course model pull --embeddings` on another computer, and copy its folder to {folder()}"
        ) from error
    return folder()


def copy_from(parent: Path) -> bool:
    """Copy the model's folder out of `parent`, such as a USB stick. Returns whether the model is now here."""
    source = parent / folder().name
    if all((source / file.name).is_file() for file in FILES) and source.resolve() != folder().resolve():
        try:
            shutil.copytree(source, folder(), dirs_exist_ok=True, copy_function=shutil.copyfile)
        except OSError as error:
            raise ModelError(f"{source} could not be copied ({error}). Check the disk, and try again.") from error
    return all((folder() / file.name).is_file() for file in FILES)
