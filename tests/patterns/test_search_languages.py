"""Keyword search finds a word with a prefix, a particle or marks on it, and ranks English as FTS5 does."""

import re
import sqlite3
import unicodedata
from contextlib import closing

import pytest

from course_lib.apps.handbook import FOLDER, QUESTIONS
from course_lib.patterns import KeywordIndex, Passage, read_passages

OTHERS = [
    "식당은 아홉 시에 엽니다.",
    "يفتح المطعم في التاسعة",
    "המסעדה נפתחת בתשע",
    "ร้านอาหารเปิดเก้าโมง",
    "दान की पेटी कम है",
    "L'école ouvre à l'aube, d'après l'avis.",
    "食堂は九時に開きます。",
    "Столовая открыта с девяти",
]


def search(question, *texts):
    index = KeywordIndex(Passage("a.md", "", text) for text in [*OTHERS, *texts])
    return [each.text for each in index.search(question, k=20)]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("주차장", "주차장은 건물 뒤에 있습니다."),
        ("موقف", "يقع الموقف خلف المبنى"),
        ("חניה", "הרכב נמצא בחניה"),
        ("ที่จอดรถ", "มีที่จอดรถหลังตึก"),
        ("น้ำ", "ดื่มน้ำได้"),
        ("ចំណត", "មានចំណតរថយន្ត"),
        ("猫", "うちの猫は黒い。"),
        ("ホテル", "駅前のﾎﾃﾙです。"),
        ("दिन", "आज अच्छा दिन था"),
        ("주차장", unicodedata.normalize("NFD", "주차장은 뒤에")),
    ],
)
def test_a_word_is_found_in_its_sentence_and_in_no_other(question, text):
    assert search(question, text) == [text]


@pytest.mark.parametrize(
    "forms",
    [
        "주차장 주차장은 주차장에서는 주차장입니다 지하주차장이",
        "집 집에 집은 집에서도",
        "API API를 API는",
        "موقف الموقف بالموقف وللموقف موقفنا مَوْقِف المـوقف",
        "سيارة السيارة سيارتي السيارات",
        "إدارة الادارة",
        "חניה בחניה החניה ולחניה כשהחניה חֲנָיָה",
        "גן בגן לגן",
        "מלון המלונות",
        "hôtel l'hôtel L’Hotel d'hôtel lʼhôtel qu'hôtel",
        "cœur coeur",
        "किताब किताबें किताबों",
        "घर घरों",
        "বাড়ি বাড়িতে",
        "парковка парковке Парковку",
        "καφές ΚΑΦΕΣ",
    ],
)
def test_every_form_finds_every_other(forms):
    for question in forms.split():
        assert sorted(search(question, *forms.split())) == sorted(forms.split()), question


@pytest.mark.parametrize(
    ("word", "near"),
    [("주차장", "주차장은"), ("주차장은", "주차장"), ("موقف", "الموقف"), ("בחניה", "חניה"), ("ที่จอดรถ", "รถจอดที่จอด")],
)
def test_the_word_as_typed_comes_before_its_other_forms_however_often_they_occur(word, near):
    exact, often = f"{word} {'and more ' * 60}", f"{near} {near} {near}"
    assert search(word, often, exact) == [exact, often]


def test_two_words_with_particles_count_for_more_than_one_without():
    both = "주차장은 요금이 없다"
    assert search("주차장 요금", "주차장 안내 지도", "세탁 요금 안내", both)[0] == both


def test_english_is_ranked_as_by_fts5_alone():
    passages = read_passages(FOLDER)
    index = KeywordIndex(passages)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE book USING fts5(text, tokenize='porter')")
        db.executemany("INSERT INTO book VALUES (?)", [(str(each),) for each in passages])
        for question in [each.question for each in QUESTIONS] + [each.text[:80] for each in passages[::4]]:
            query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            rows = db.execute("SELECT rowid FROM book(?) ORDER BY round(rank, 9), rowid", (query,))
            assert index.search(question, len(passages)) == [passages[row - 1] for (row,) in rows]
