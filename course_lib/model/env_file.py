"""Find and read a `.env` file as people really save one: any common encoding, and any shell's spelling."""

import codecs
import difflib
import io
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from dotenv.parser import parse_stream

NAMES = (
    "COURSE_PROVIDER",
    "COURSE_MODEL",
    "COURSE_BASE_URL",
    "COURSE_API_KEY",
    "OPENAI_API_KEY",
    "COURSE_SERVICE_TOKEN",
    "COURSE_SERVICE_DB",
)

_MISNAMED = (".env.txt", ".env.rtf", "env.txt", ".env.env")
_NOT_SLIPS = re.compile(r"AZURE_.*|COHERE_.*|COURSE_MODE")  # Close to our names, but not slips of the finger.
_MEANT = {"OPENAI_BASE_URL": "COURSE_BASE_URL", "OPENAI_API_BASE": "COURSE_BASE_URL", "COURSE_URL": "COURSE_BASE_URL"}
_STRAIGHT = str.maketrans("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\u00a0\u3000\uff1d", '"""""\'\'  =')
_SHELL_PREFIX = re.compile(r"^(?:(?:export|setx?)\s+|\$env:)", re.IGNORECASE)
_WHOLE_LINE_QUOTED = re.compile(r"""^(["'])(\w+\s*=.*)\1$""")
_ASSIGNMENT = re.compile(r"(\w+)(?:\s*[=:]\s*|\s+)(.*)")


@dataclass(frozen=True)
class EnvFile:
    """The course's settings in one file. Problems name lines and never quote a value, which might be a key."""

    path: Path | None = None
    values: dict[str, str] = field(default_factory=dict, repr=False)
    problems: tuple[str, ...] = ()


def nearest(folder: Path) -> EnvFile:
    """The `.env` in this folder, or else in the closest one above it."""
    for place in (folder, *folder.parents):
        try:
            if (place / ".env").is_file():
                return read(place / ".env")
            for path in (place / name for name in _MISNAMED):
                if path.is_file() and any(name in decode(path.read_bytes()) for name in NAMES):
                    return EnvFile(problems=(f"{path} is not read, because of its name. Rename it to exactly .env",))
        except OSError as error:
            return EnvFile(problems=(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.",))
    return EnvFile()


def read(path: Path) -> EnvFile:
    """Parse a file. The last value of a name wins, but a blank one never hides a real one."""
    text = decode(path.read_bytes())
    if text.startswith("{\\rtf"):
        return EnvFile(path, problems=(f"{path} was saved as rich text. Save it again as plain text.",))
    values: dict[str, str] = {}
    problems: list[str] = []
    slips: list[tuple[int, str, str]] = []
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        line = _WHOLE_LINE_QUOTED.sub(r"\2", _SHELL_PREFIX.sub("", tidy(raw)))
        if line.strip("\"'").startswith("sk-"):
            problems.append(f"Line {number} of {path} is a key with no name. Put OPENAI_API_KEY= in front of it.")
        if not (match := _ASSIGNMENT.fullmatch(line)):
            continue
        name, value = match[1].upper(), _value(match[2])
        if name not in NAMES:
            if value and (meant := _meant(name)):
                slips.append((number, match[1], meant))
        elif value is None:
            problems.append(f"Line {number} of {path} cannot be read; check its quotes. Write it as {name}=value")
        elif value:
            values[name] = value
    problems += [
        f"Line {number} of {path} sets {name}, which the course does not read. Did you mean {meant}?"
        for number, name, meant in slips
        if meant not in values
    ]
    return EnvFile(path, values, tuple(problems))


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16 (PowerShell's default) with or without its mark, or Windows' Western code page."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors="replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")  # PowerShell's >> adds UTF-16 to a UTF-8 file.
    return "".join(_decode_line(line) for line in data.splitlines(keepends=True))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def tidy(text: str) -> str:
    """Undo what copying from a web page or a word processor adds: curly quotes and invisible characters."""
    return "".join(char for char in text.translate(_STRAIGHT) if unicodedata.category(char) != "Cf").strip()


def _value(text: str) -> str | None:
    """What stands after the equals sign, without its quotes and comment. None if it cannot be parsed."""
    if text.startswith("#"):
        return ""
    if text.startswith(('"', "'")):
        text = text.replace("\\", "\\\\")  # In "C:\new", \n is no line break.
    binding = next(parse_stream(io.StringIO(f"NAME={text.removesuffix(';')}")))
    return None if binding.error else (binding.value or "").strip()


def _meant(name: str) -> str | None:
    if name in _MEANT:
        return _MEANT[name]
    close = [] if _NOT_SLIPS.fullmatch(name) else difflib.get_close_matches(name, NAMES, 1, 0.8)
    return close[0] if close else None
