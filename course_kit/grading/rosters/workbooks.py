"""The cells of a workbook (.xlsx, .xls or .ods), as text."""

import io
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from course_wire.errors import CourseError

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # How the files begin.
MOST_BYTES = 50_000_000  # Unpacked.
MOST_CELLS = 2_000_000  # From A1 to the last cell in use, in all sheets together.

_ADVICE = 'Copy the list of students into a new workbook, or save it as "CSV UTF-8".'


def read_sheets(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, by the sheet's name."""
    too_large = CourseError(f"The workbook {path} is too large for a roster. {_ADVICE}")
    sheets, cells = {}, 0
    try:
        if data.startswith(ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                    raise too_large
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in workbook.sheets_metadata:
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                if (cells := cells + (last_row + 1) * (last_column + 1)) > MOST_CELLS:
                    raise too_large
                sheets[each.name] = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    except PasswordError:
        raise CourseError(f"The workbook {path} needs a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise CourseError(f"The roster {path} cannot be read as a workbook ({error}). {_ADVICE}") from None
    return sheets


def _text(cell: object) -> str:
    """The cell as text. A workbook keeps the id 123 as 123.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
