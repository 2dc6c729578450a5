"""Which model is built in, what it weighs, and where it is kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path


@dataclass(frozen=True)
class File:
    """One of a model's files, as it must be."""

    name: str
    size: int
    sha256: str


NAME = "SmolLM2-1.7B-Instruct"
REPOSITORY = f"HuggingFaceTB/{NAME}"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"
WINDOW = 4096
MEMORY_BYTES = 3_500_000_000  # The most that the running server needs.

SOURCES = (
    File("config.json", 908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"),
    File("tokenizer_config.json", 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"),
    File("tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
    File("model.safetensors", 3422777952, "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"),
)
EIGHT_BITS = File(  # What convert.py makes of those files.
    f"{NAME}-{REVISION[:7]}-Q8_0.gguf", 1820414208, "f419f4fd0f736faa3b16b496b89692d6ba4d474871614577e1985c39e2bc51fc"
)
MODEL = File(  # What quantise.py makes of that, and the engine runs.
    f"{NAME}-{REVISION[:7]}-Q4_K.gguf", 1065439488, "a08bc19612200c93088af6dc489019f2abf1bccba0b911d3b8da50452aee1a9d"
)


def home() -> Path:
    """The folder for the model and its server's state: COURSE_HOME, or the user's cache."""
    chosen = os.environ.get("COURSE_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("agents-from-the-wire-up", False)


def model_file() -> Path:
    return home() / MODEL.name


def quantisation() -> str:
    return model_file().stem.rpartition("-")[2]


def is_downloaded() -> bool:
    """Whether the model is here. Its file only gets that name once it is whole."""
    return os.path.isfile(model_file())


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


DOWNLOAD_SIZE = gigabytes(sum(file.size for file in SOURCES))
