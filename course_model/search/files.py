"""A search model's two files, fetched from its publisher when they are first needed."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from .. import weights
from ..errors import ModelError
from ..weights import File

if TYPE_CHECKING:
    from .bert import Bert


@dataclass(frozen=True)
class ModelFiles:
    repository: str
    revision: str
    tokenizer: File
    tensors: File

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def files(self) -> tuple[File, File]:
        return self.tokenizer, self.tensors

    @property
    def folder(self) -> Path:
        return weights.home() / f"{self.name}-{self.revision[:7]}"

    def load(self) -> "Bert":
        """The model, ready to run. Raises ModelError."""
        return _load(self)

    def fetch(self) -> Path:
        """The folder, once both files are in it and are the publisher's. Raises ModelError."""
        from ..download import hub  # The browser imports this module, and lacks the libraries that these two need.
        from ..locks import lock

        try:
            for file in self.files:
                if hub.size_of(self.folder / file.name) < file.size:
                    with lock("embeddings"):  # A second kernel waits here, and then finds the file whole.
                        self.folder.mkdir(exist_ok=True)
                        hub.fetch(self.repository, self.revision, file, self.folder)
                hub.verify(file, self.folder)
        except (hub.DownloadError, OSError) as error:
            raise ModelError(
                f"{self.name} ({weights.gigabytes(self.tensors.size)}) could not be fetched. {error}\n"
                "Check your connection and disk, and try again; keyword search needs no model meanwhile. With no "
                "network, run `course model pull --embeddings` on another computer, "
                f"and copy its folder to {self.folder}"
            ) from error
        return self.folder

    def copy_from(self, parent: Path) -> bool:
        """Copy the model's folder out of `parent`, such as a USB stick. Returns whether the model is now here."""
        source = parent / self.folder.name
        if self._is_in(source) and source.resolve() != self.folder.resolve():
            try:
                shutil.copytree(source, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            except OSError as error:
                raise ModelError(f"{source} could not be copied ({error}). Check the disk, and try again.") from error
        return self._is_in(self.folder)

    def _is_in(self, folder: Path) -> bool:
        return all((folder / file.name).is_file() for file in self.files)


@cache
def _load(model: ModelFiles) -> "Bert":
    try:
        from .bert import Bert
    except ImportError as error:
        raise ModelError(
            f"{model.name} needs numpy, safetensors and tokenizers, and one does not load ({error}). "
            "Add those three to your project, or name a provider with such a model in .env."
        ) from error
    folder = model.fetch()
    return Bert(model.name, folder / model.tokenizer.name, folder / model.tensors.name)


EMBEDDER = ModelFiles(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    File("tokenizer.json", 466247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    File("model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
)
RERANKER = ModelFiles(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    File("tokenizer.json", 711396, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
    File("model.safetensors", 90870598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"),
)
