"""The platforms' exports, with downloads to match, and workbooks to save them in."""

import csv
import io
from xml.sax.saxutils import escape

from tests.kit.grading.samples import FIRST, SOLVED, zipped

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (7),Week 1 (8),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,10.00,(read only)
"Lovelace, Ada",11,00123,ada,A,18.50,,92.50
"Lovelace, Ada",12,00124,ada2,B,EX,1.00,
"Müller, Zoë",13,00125,zoe,A,,,
"Kay, Alan",14,00126,kay,A,,EX,
"Student, Test",15,,3fa9,A,,,
"""
FROM_CANVAS = {
    "lovelaceada_11_100_a.ipynb": SOLVED,
    "lovelaceada_11_101_b.ipynb": FIRST,
    "lovelaceada_LATE_12_102_a.ipynb": SOLVED,
    "droppedout_99_103_a.ipynb": SOLVED,
}
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,Last modified (grade),Comments
Participant 11,Ada Lovelace,a@x.org,Submitted for grading,,100.00,Yes,-,"Two
lines"
Participant 12,Ada Lovelace,b@x.org,Submitted for grading - 2 hours late,,100.00,Yes,-,
Participant 13,Zoë Müller,z@x.org,No submission - Assignment is overdue by: 1 day,,100.00,Yes,-,
Participant 14,Alan Kay,k@x.org,Submitted for grading,,100.00,Yes,-,
"""
FROM_MOODLE = {
    "Ada Lovelace_11_assignsubmission_file/a.ipynb": SOLVED,
    "Ada Lovelace_12_assignsubmission_file/a.ipynb": FIRST,
}
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,Essay Points Grade <Numeric MaxPoints:20>,\
Week 1 Points Grade <Numeric MaxPoints:10 Weight:5>,Week 1 Scheme Symbol,End-of-Line Indicator
#00123,#ada,Lovelace,Ada,ada@x.org,18,,,#
#00125,#zoe,Müller,Zoë,zoe@x.org,,,,#
#00126,#kay,Kay,Alan,kay@x.org,,Exempt,,#
"""


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def xlsx(sheets):
    def cell(value):
        return (
            f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
            if isinstance(value, str)
            else f"<c><v>{value}</v></c>"
        )

    def sheet(rows):
        body = "".join(f'<row r="{at}">{"".join(map(cell, row))}</row>' for at, row in enumerate(rows, 1))
        return f"<worksheet><sheetData>{body}</sheetData></worksheet>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(targets):
        body = "".join(f'<Relationship Id="{id}" Type="{kind}/{of}" Target="{to}"/>' for id, of, to in targets)
        return f"<Relationships>{body}</Relationships>"

    names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    return zipped(
        {
            "_rels/.rels": links([("book", "officeDocument", "xl/workbook.xml")]),
            "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": links((name, "worksheet", f"worksheets/{name}.xml") for name in sheets),
            **{f"xl/worksheets/{name}.xml": sheet(rows) for name, rows in sheets.items()},
        }
    )


def ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(cell.format(escape(c)) for c in row)}</table:table-row>" for row in rows)
    table = f'<table:table table:name="Class">{body}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>",
        }
    )
