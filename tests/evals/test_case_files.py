import json

import pytest

from course_lib.evals import Case, Comparison, compare, evaluate, load_cases, load_results, regressions, save_results
from course_lib.patterns.conversation import FunctionConversation
from course_lib.patterns.protocol import Call, Pending, Turn
from course_lib.show import miss_table

pytestmark = pytest.mark.anyio

SHEET = """text,tool,arguments,says,before,answer,refused,tags,notes
"Renew ""Emma""; now, please",renew,"{""book"": ""Émma""}","Due 2 May, 2026
renewed","Hello
I am Ada",Approve,,"write, loans",Any words
My PIN is 1234,none,,,,,TRUE,,
"""
CASES = [
    Case(
        'Renew "Emma"; now, please',
        {"tool": "renew", "arguments": {"book": "Émma"}, "says": ["Due 2 May, 2026", "renewed"]},
        ["Hello", "I am Ada"],
        ["write", "loans"],
        "approve",
    ),
    Case("My PIN is 1234", {"tool": None, "refused": True}),
]


def loaded(tmp_path, content):
    (tmp_path / "cases.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_cases(tmp_path / "cases.csv")


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        "Desk cases,,\n\n" + SHEET + ",,,,\n\n",
        SHEET.replace("text,tool", " Text ,TOOL"),
    ],
)
def test_a_sheet_is_read_as_it_is_saved(tmp_path, sheet):
    assert loaded(tmp_path, sheet) == CASES


@pytest.mark.parametrize(
    "sheet", ["text;says\nHi, you;Hello\n", "sep=;\nsays;text;\nHello;Hi, you;\n", "text\tsays\nHi, you\tHello"]
)
def test_other_separators(tmp_path, sheet):
    assert loaded(tmp_path, sheet) == [Case("Hi, you", {"says": ["Hello"]})]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("", "names each column"),
        ("question,tool\nHi,none", "names each column"),
        ("text,says,says\nHi,a,b", "names each column once"),
        ("text,tool\nHi, you,none", "under no heading"),
        ("text,tool\n,renew", "no text"),
        ('text,tool\n"Hi,none\nBye,none', "end of data"),
        ("text,ended\nHi,maybe", "'maybe', and takes yes or no"),
        ("text,arguments\nHi,city=Oslo", "takes JSON"),
        ("text,says\nHi,café".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_sheet_that_could_be_misread_is_explained(tmp_path, sheet, message):
    with pytest.raises(ValueError, match=message):
        loaded(tmp_path, sheet)


async def run(reply, cases):
    return await evaluate(lambda: FunctionConversation(reply), cases)


async def test_saved_results_are_compared_with_a_later_run(tmp_path):
    cases = [Case("やあ\ud83d", {"says": ("やあ",)}), Case("ab", {"says": "ab"}, ("x",)), Case("c", {"says": "d"})]
    path = tmp_path / "runs" / "before.json"
    for _ in range(2):
        save_results(await run(str, cases), path)
    earlier, now = load_results(path), await run(lambda text: text[::-1].replace("c", "d"), cases)
    assert compare(earlier, now) == Comparison(both=0, only_first=2, only_second=1, neither=0)
    assert "Assistant: c" in miss_table({"earlier": earlier}).text
    grown = await run(lambda text: text[:1], [Case("new", {"says": "new"}), *cases[:0:-1]])
    assert [each.case.text for each in regressions(earlier, grown)] == ["ab"]
    with pytest.raises(ValueError, match="no case in common"):
        regressions(earlier, grown[:1])


@pytest.mark.parametrize("content", [{"version": 2, "results": []}, {"version": 1, "cases": []}])
async def test_another_file_is_neither_read_as_results_nor_written_over(tmp_path, content):
    path = tmp_path / "file.json"
    path.write_text(json.dumps(content))
    with pytest.raises(ValueError, match='"version": 1 and a list of "results"'):
        save_results(await run(str, [Case("a", {"says": "a"})]), path)
    assert json.loads(path.read_text()) == content


class Desk:
    async def send(self, text):
        if text == "Hello":
            return Turn("Reception", "Hello", intent="none")
        call = Call("find_book", {"title": "Émma"})
        return Turn("Café desk", "Voilà", (call,), intent="look_up", pending=Pending("1", "renew_loan", {}))


@pytest.mark.parametrize(
    ("text", "column", "right", "wrong"),
    [
        ("Hello", "agent", "reception", "receptionist"),
        ("Hello", "agent", "\u200eＲＥＣＥＰＴＩＯＮ\u200b", "none"),
        ("Hello", "intent", "None", "look_up"),
        ("Hello", "tool", "NONE\u200b", "find_book"),
        ("Hello", "pending", "ｎｏｎｅ", "renew_loan"),
        ("Emma", "agent", "cafe\u0301\u00a0 Desk\u3000", "Cafe desk"),
        ("Emma", "intent", "Look up", "none"),
        ("Emma", "tool", "Find_Book", "find_books"),
        ("Emma", "tool", "find book", "none"),
        ("Emma", "pending", "RENEW_LOAN", "none"),
        ("Emma", "arguments", '{"Title": "E\u0301mma"}', '{"name": "Émma"}'),
        ("Emma", "says", "voila\u0300", "voici"),
    ],
)
async def test_a_name_matches_however_a_spreadsheet_wrote_it(tmp_path, text, column, right, wrong):
    cases = loaded(tmp_path, f"text\t{column}\u200b\n{text}\t{right}\n{text}\t{wrong}\n")
    assert [each.right for each in await evaluate(Desk, cases)] == [True, False]


async def test_a_case_is_the_same_case_when_its_name_is_respelt(tmp_path):
    save_results(await evaluate(Desk, [Case("Hello", {"agent": "Reception"})]), tmp_path / "before.json")
    now = await run(str, [Case("Hello", {"agent": "reception"})])
    assert regressions(load_results(tmp_path / "before.json"), now) == now
