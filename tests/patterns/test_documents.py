"""Passages from a learner's own folder, and keyword search over them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.apps.handbook import FOLDER, QUESTIONS, TEST_QUESTIONS
from course_lib.patterns import KeywordIndex, Passage, read_passages

NOTES = (
    "# Café\n\nOpen daily.\n\n## Refunds\n\nWithin 30 days.\n\n```sh\n# not a heading\n```\n\n## Hours\nNine to five.\n"
)


def read(folder, text, name="notes.md", encoding="utf-8", **options):
    (folder / name).write_bytes(text.encode(encoding))
    return read_passages(folder, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_section_is_a_passage_however_the_file_was_saved(tmp_path, encoding, line_end):
    assert read(tmp_path, NOTES.replace("\n", line_end), encoding=encoding) == [
        Passage("notes.md", "Café", "Open daily."),
        Passage("notes.md", "Refunds", "Within 30 days.\n\n```sh\n# not a heading\n```", ("Café",)),
        Passage("notes.md", "Hours", "Nine to five.", ("Café",)),
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Before.\n\nTitle\n=====\nAfter.", ["notes\nBefore.", "Title\nAfter."]),
        ("# A\n## B\n### C\nDeep.\n## D\nBack.", ["A > B > C\nDeep.", "A > D\nBack."]),
        ("## Buy milk\n## Call Bob", ["Buy milk\nBuy milk", "Call Bob\nCall Bob"]),
        ("---\ntags: food\n---\n# A\nText.", ["notes\n---\ntags: food\n---", "A\nText."]),
    ],
)
def test_no_words_are_lost_between_headings(tmp_path, text, wanted):
    assert list(map(str, read(tmp_path, text))) == wanted


def test_a_long_section_is_cut_between_paragraphs_then_words(tmp_path):
    passages = read(tmp_path, "one two\n\nthree\n\n# four five six seven eight nine", "NOTES.TXT", size=16)
    assert [each.text for each in passages] == ["one two\n\nthree", "# four five six", "seven eight nine"]
    assert {each.heading for each in passages} == {"NOTES"}


def test_what_is_left_out_is_named(tmp_path):
    for name, data in {"a.pdf": b"%PDF", "old.txt": b"caf\xe9", ".git/b.md": b"x", "sub/c.md": b"Deep."}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with pytest.warns(match=r"^Left out: a.pdf \(not a Markdown or text file\); old.txt \(save it as UTF-8\).$"):
        assert read_passages(tmp_path) == [Passage("sub/c.md", "c", "Deep.")]


def test_a_folder_with_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="no folder"):
        read_passages(tmp_path / "missing")
    with pytest.raises(ValueError, match="holds no text.*a.docx"):
        read(tmp_path, "PK", "a.docx")


PASSAGES = [
    Passage("a.md", "Overview", "You have thirty days.", ("Refunds",)),
    Passage("b.md", "Codes", "Fault E-41 is ice. Fault E-14 is not."),
    Passage("c.md", "天気", "明日の東京は雨です。"),
    Passage("d.md", "Café", "Feeding is at nine."),
    Passage("e.md", "Café", "Feeding is at five."),
]
INDEX = KeywordIndex(PASSAGES)


@pytest.mark.parametrize(
    ("question", "sources"),
    [
        ("refund?", "a"),
        ('"Ｅ-４１" OR', "b"),
        ("NOT", "b"),
        ("東京の天気は？", "c"),
        ("cafe", "de"),
        ("feed five", "ed"),
        ("?!", ""),
        ("zebra", ""),
    ],
)
def test_search_takes_a_question_as_it_was_typed(question, sources):
    assert "".join(each.source[0] for each in INDEX.search(question)) == sources


@settings(derandomize=True, database=None, deadline=None)
@given(st.text())
def test_a_question_is_never_read_as_a_query(question):
    assert INDEX.search(f"{question} thirty", k=5).count(PASSAGES[0]) == 1


def test_search_keeps_to_k_from_any_thread():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: INDEX.search("feeding", k=1), range(40))) == [[PASSAGES[3]]] * 40
    with pytest.raises(ValueError, match="1 or more"):
        INDEX.search("feeding", k=-1)


@pytest.mark.parametrize("questions", [QUESTIONS, TEST_QUESTIONS], ids=["tuning", "test"])
def test_the_handbooks_labels_are_true_of_it(questions):
    passages = read_passages(FOLDER)
    texts = {each.heading: " ".join(each.text.lower().split()) for each in passages}
    assert len(texts) == len(passages) and "fiction" in passages[0].text
    answerable = [each for each in questions if each.kind != "unanswerable"]
    assert len(answerable) >= 40 and all(each.answer[0].lower() in texts[each.section] for each in answerable)
    assert {(each.section, each.answer) for each in questions if each not in answerable} == {(None, None)}


def test_no_held_out_question_is_a_tuning_one():
    assert not {each.question for each in QUESTIONS} & {each.question for each in TEST_QUESTIONS}
