import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from course_lib.apps.ledger import Unclear, read_amount
from course_lib.apps.ledger.amounts import AMOUNT, LARGEST

quick = settings(database=None, deadline=None)


@seed(10)
@quick
@given(st.integers(1, 9999), st.integers(1, 9), st.integers(10, 999), st.sampled_from(["", " "]))
def test_japanese_units_add_up(man, sen, rest, gap):
    assert read_amount(f"{man}万{gap}{sen}千{gap}{rest}円") == man * 10000 + sen * 1000 + rest


@seed(10)
@quick
@given(st.integers(1, 99_999))
def test_a_decimal_with_a_scale_is_exact(hundreds):
    assert read_amount(f"{hundreds // 100}.{hundreds % 100:02}万") == 100 * hundreds


@seed(10)
@quick
@given(st.text("0123456789,.-¥円万千k yen$", max_size=14) | st.text(max_size=20))
def test_any_text_gives_a_possible_amount_or_a_question(text):
    try:
        amounts = [read_amount(words) for words in [*(each[0] for each in AMOUNT.finditer(text)), text]]
    except Unclear as question:
        assert "?" in str(question)
    else:
        assert all(type(yen) is int and 0 < yen <= LARGEST for yen in amounts)


@pytest.mark.parametrize(
    ("typed", "yen"),
    [(800, 800), ("￥１，２００", 1200), ("1.5k", 1500), ("twelve hundred", 1200), ("千円", 1000), ("1万2千3円", 12003)]
    + [("3 hundred yen", 300), ("1億円", 10**8), ("78 000", 78000)],
)
def test_one_amount(typed, yen):
    assert read_amount(typed) == yen


@pytest.mark.parametrize(
    "typed", ["800 each", "800 and a tip", "25 CHF", "78 00", "1.200", "-5", "1k500", "9" * 5000, "", None, True, 1.5]
)
def test_anything_more_or_less_gets_a_question(typed):
    with pytest.raises(Unclear, match=r"\?"):
        read_amount(typed)
