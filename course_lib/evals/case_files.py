"""An evaluation's files: cases as JSON or from a spreadsheet, and the results of a run."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from course_wire.files import write_atomically

from ..patterns.protocol import Call, Turn
from .cases import Case
from .names import NO_NAME, name_key, plain
from .outcomes import Outcome, as_data

VERSION = 1
_SAVED_TURN_FIELDS = ("agent", "reply", "calls", "variables", "ended", "intent", "refused")


def load_cases(path: str | Path) -> list[Case]:
    """The cases in a JSON file, `{"version": 1, "cases": [...]}`, or in a spreadsheet saved as CSV in UTF-8.

    A sheet has a `text` column, one for each thing expected, and any of `before`, `answer`, `tags` and `notes`.
    """
    with _reading(path) as text:
        if Path(path).suffix.lower() in (".csv", ".tsv"):
            return list(_read_sheet(text))
        return TypeAdapter(list[Case]).validate_python(_json_list(text, "cases"))


def save_results(outcomes: Sequence[Outcome], path: str | Path) -> None:
    """Keep a run's outcomes as JSON, to compare a later run with. It writes over nothing but earlier results."""
    if not all(isinstance(each, Outcome) for each in outcomes):
        raise TypeError('Pass the outcomes of one run. For an experiment, that is results["the arm\'s name"].')
    if (path := Path(path)).exists():
        load_results(path)
    turns = [each.turn and {name: getattr(each.turn, name) for name in _SAVED_TURN_FIELDS} for each in outcomes]
    rows = [vars(each) | {"turn": turn, "observed": ()} for each, turn in zip(outcomes, turns, strict=True)]
    data = {"version": VERSION, "results": as_data(rows)}
    write_atomically(path, json.dumps(data, ensure_ascii=False, indent=1).encode(errors="backslashreplace"))


def load_results(path: str | Path) -> list[Outcome]:
    """The outcomes that `save_results` kept. Their turns have the reply and the calls, but no steps or usage."""
    with _reading(path) as text:
        rows = _json_list(text, "results")
        for turn in filter(None, (row["turn"] for row in rows)):
            turn["calls"] = tuple(Call(**call) for call in turn["calls"])
        return [Outcome(Case(**r["case"]), r["turn"] and Turn(**r["turn"]), r["marks"], r["error"]) for r in rows]


@contextmanager
def _reading(path: str | Path) -> Iterator[str]:
    try:
        yield Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None
    except ValidationError as error:
        problem = error.errors()[0]
        number, *place = problem["loc"]
        where = " ".join([f"case {int(number) + 1}", *map(str, place)])
        raise ValueError(f"{path} cannot be read. Correct {where}: {problem['msg']}.") from None
    except (ValueError, KeyError, TypeError, csv.Error) as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None


def _json_list(text: str, name: str) -> list[Any]:
    data = json.loads(text)
    if not isinstance(data, dict) or data.get("version") != VERSION or not isinstance(data.get(name), list):
        raise ValueError(f'it should be an object with "version": {VERSION} and a list of "{name}"')
    return list(data[name])


def _read_sheet(text: str) -> Iterator[Case]:
    """A sheet's cases. Its header is the first row with a `text` cell, split by the separator that gives most cells."""
    tables = [csv.reader(io.StringIO(text), delimiter=each, skipinitialspace=True) for each in ",;\t"]
    headers = [next((names for names in map(_column_names, rows) if "text" in names), []) for rows in tables]
    header, rows = max(zip(headers, tables, strict=True), key=lambda pair: len(pair[0]))
    if len(named := list(filter(None, header))) < 2 or len(set(named)) < len(named):
        raise ValueError("it needs a row that names each column once: `text`, and what is expected, such as `tool`")
    for row in csv.reader(io.StringIO(text).readlines()[rows.line_num :], rows.dialect, strict=True):
        cells = {name: cell.strip() for name, cell in zip(header, row, strict=False) if name and cell.strip()}
        if len(cells) < sum(bool(cell.strip()) for cell in row) or cells.keys() - {"notes"} and "text" not in cells:
            raise ValueError(f"the row {row} has no text, or has a cell under no heading")
        if "text" in cells and _column_names(row) != header:
            read = {name: _read_cell(name, cell) for name, cell in cells.items() if name != "notes"}
            own = {name: read.pop(name) for name in ("text", "before", "tags", "answer") if name in read}
            yield Case(expect=read, **own)


def _column_names(row: list[str]) -> list[str]:
    return [plain(cell).strip() for cell in row]


def _read_cell(column: str, cell: str) -> Any:
    if column in ("before", "says", "avoids", "tags"):
        return [each.strip() for each in re.split("[,\n]" if column == "tags" else "\n", cell) if each.strip()]
    if column in ("tool", "pending", "intent") and name_key(cell) == NO_NAME:
        return None
    try:
        if column in ("ended", "refused"):
            return TypeAdapter(bool).validate_python(cell)
        if column in ("arguments", "variables"):
            return TypeAdapter(dict[str, Any]).validate_json(cell)
    except ValidationError:
        example = "yes or no" if column in ("ended", "refused") else 'JSON such as {"city": "Tokyo"}'
        raise ValueError(f"the column `{column}` has {cell!r}, and takes {example}") from None
    return plain(cell).strip() if column == "answer" else cell
