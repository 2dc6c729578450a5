import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from course_lib.apps.ledger.amounts import LARGEST, amount_in, read_amount
from course_lib.apps.ledger.user_text import Unclear

WIDE = str.maketrans("0123456789,¥", "０１２３４５６７８９，￥")
FORMS = ["{}円", "¥{}", "¥{:,}", "{:,} yen", "{}yen", "JPY {:,}", "{:,}円"]
SENTENCES = ["Lunch yesterday, {}", "{} for 2 coffees on 3 March", "昨日のランチ {}", "3月5日に{}使った", "Paid {}."]
quick = settings(database=None, deadline=None)


@seed(10)
@quick
@given(st.integers(1, LARGEST), st.sampled_from(FORMS), st.sampled_from(SENTENCES), st.booleans(), st.integers())
def test_any_amount_is_read_back_whatever_the_model_made_of_it(yen, form, sentence, wide, hint):
    typed = form.format(yen).translate(WIDE if wide else {})
    assert read_amount(typed) == yen
    assert amount_in(sentence.format(typed), hint) == yen


@seed(10)
@quick
@given(st.integers(1, 9999), st.integers(1, 9), st.integers(1, 999))
def test_japanese_units_add_up(man, sen, rest):
    assert read_amount(f"{man}万{sen}千{rest}円") == man * 10000 + sen * 1000 + rest


@seed(10)
@quick
@given(st.text("0123456789,.-¥円万千k yen$", max_size=14) | st.text(max_size=20))
def test_any_text_gives_a_possible_amount_or_a_question(text):
    for read in (read_amount, amount_in):
        try:
            yen = read(text)
        except Unclear as question:
            assert "?" in str(question)
        else:
            assert yen is None or (type(yen) is int and 0 < yen <= LARGEST)


@pytest.mark.parametrize(
    ("message", "yen"),
    [
        ("taxi 1.5k", 1500),
        ("家賃 8.2万円", 82000),
        ("三千五百円の本", 3500),
        ("千葉でランチ 900", 900),
        ("eight hundred and fifty yen for lunch", 850),
        ("a thousand yen on socks", 1000),
        ("two coffees 900", 900),
        ("12 eggs 300", 300),
        ("PS5 game 6800", 6800),
        ("7-Eleven 480 at 12:30", 480),
        ("lunch - 800 yen", 800),
        ("rent for March 80,000", 80000),
        ("3 March 2050 yen", 2050),
        ("2026-03-01 1200", 1200),
        ("1 200 yen", 1200),
        ("800.00", 800),
        ("Netflix 1490 yen each month", 1490),
        ("lunch 3 days ago", None),
        ("one more coffee", None),
    ],
)
def test_amounts_in_sentences(message, yen):
    assert amount_in(message) == yen


@pytest.mark.parametrize(
    "typed",
    ["-500 yen", "¥-500", "0円", "12.5", "1.200", "1,20", "$12", "5 euros", "800 or 900", "800-900 yen", "1e9"]
    + ["9999999999", "3 at 400 yen each", "a few thousand yen", "800 yen and 300 yen", "9" * 5000],
)
def test_what_is_impossible_or_unclear_gets_a_question(typed):
    with pytest.raises(Unclear, match=r"\?"):
        amount_in(f"lunch {typed}")


def test_the_model_says_which_of_two_amounts_is_meant():
    assert amount_in("Raise it from 30,000 to 40,000", hint=40000) == 40000
