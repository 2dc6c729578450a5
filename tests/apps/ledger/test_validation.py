"""Messages as people type them, under quotes as a small model gives them. All are model-written and model-labelled."""

import json
import re
from datetime import date, timedelta

import pytest
from agents import ModelResponse, Usage
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from openai.types.responses import ResponseFunctionToolCall

from course_lib.apps.ledger import Ledger, build_tools, read_period, sample_ledger
from course_lib.apps.ledger.messages import UserMessage
from course_lib.apps.ledger.validation import TRY_AGAIN, validate_response

TODAY = date(2026, 3, 18)  # A Wednesday.
LEDGER = sample_ledger(TODAY)
TOOLS = build_tools(Ledger())
ASKS = "a question"
MADE_UP = "2023-04-15"


def settled(said, tool, **arguments):
    """The arguments with which the call goes ahead, or the question."""
    call = ResponseFunctionToolCall(type="function_call", call_id="1", name=tool, arguments=json.dumps(arguments))
    said = UserMessage(said) if isinstance(said, str) else said
    result = validate_response(ModelResponse([call], Usage(), None), TOOLS, said, LEDGER, {})
    if isinstance(result, str):
        assert "?" in result or "For example" in result
        return result
    return json.loads(result.output[0].arguments)


def entry(text, field, **quotes):
    result = settled(text, "add_expense", **{"item": "Thing", "category": "food", "amount": 800} | quotes)
    return ASKS if isinstance(result, str) else result[field]


def period(text, **quotes):
    result = settled(text, "get_spending", **quotes)
    return ASKS if isinstance(result, str) else str(read_period(result.get("period", "this month"), TODAY))


def rows(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("text", "yen"),
    rows("""
    rent ¥78 000 | 78000
    rent, 78 500 JPY | 78500
    Déjeuner 1 200 yens | 1200
    rent 78\u202f500 | 78500
    rent for March 78 000 | 78000
    car 1 250 000 yen | 1250000
    rent 78 k | 78000
    taxi 1.5k | 1500
    tv 50 thousand yen | 50000
    家賃 8万 5000円 | 85000
    家賃 8 万円 | 80000
    家賃 8.2万円 | 82000
    家賃に8万払った | 80000
    家賃 1万2,000円 | 12000
    三千五百円の本 | 3500
    千葉でランチ 900 | 900
    八百屋で600円 | 600
    rent 1'200 yen | 1200
    banana split 600 yen | 600
    pound cake 480 | 480
    eight hundred and fifty yen for lunch | 850
    a thousand yen on socks | 1000
    PS5 680 yen | 680
    7-Eleven 480 at 12:30 | 480
    lunch - 800 yen | 800
    lunch 3 March 2050 yen | 2050
    lunch 2026-03-01 1200 | 1200
    lunch 800 3 March | 800
    a dozen eggs for 300 yen | 300
    Déjeuner huit cents yens | 800
    un café, quatre cent cinquante yens | 450
    loyer soixante-dix-huit mille yens | 78000
    taxi mille deux cent quatre-vingt-dix-neuf yens | 1299
    ארוחת צהריים שמונה מאות ין | 800
    שילמתי אלף מאתיים וחמישים ין על מונית | 1250
    קניתי ספר ב-1,800 ין | 1800
    קניתי נעליים בשמונת אלפים ין | 8000
    a dozen eggs at 30 yen | a question
    bus 23 210 yen | a question
    fifty cents for gum | a question
    50 grand for a tv | a question
    half of 6000 for dinner | a question
    I did not pay 800 for lunch | a question
    lunch 800 yen yestrday | a question
    lunch yestrday 800 yen | a question
    wendesday lunch 800 | a question
    sundae 800 | 800
    deux cafés à 450 yens | a question
    lunch 800.00 | 800
    家賃 1、200円 | a question
    lunch four fifty yen | a question
    tv 50 grand | a question
    car 150 grand | a question
    rent 8 man 5000 yen | a question
    家賃 1万5 | a question
    rent 78.000 yen | a question
    rent 1,20 | a question
    rent 1, 200 yen | a question
    2 coffees at 450 | a question
    two coffees 450 yen each | a question
    coffee x2 450 yen | a question
    3x coffee 450 | a question
    2 coffees for 450 a piece | a question
    coffees 450 yen apiece | a question
    450円のコーヒーを2杯 | a question
    450円のコーヒーを二杯 | a question
    coffee 450 yen and cake 500 | a question
    coffee 450 and cake 450 | a question
    shoes 7500, saved 500 yen with a coupon | a question
    shoes 7500 yen, 10% off | a question
    dinner 6000 yen split with a friend | a question
    lunch 800 or 900 | a question
    lunch 800-900 yen | a question
    a few thousand yen for lunch | a question
    lunch 25 CHF | a question
    lunch chf 25 | a question
    lunch TRY 250 | a question
    קפה 45 ₪ | a question
    קפה 45 שקל | a question
    lunch 120 US dollars | a question
    lunch 9000 Korean won | a question
    lunch 150 baht | a question
    lunch 120, paid in euros | a question
    ランチ 120ドル | a question
    ランチ 120元 | a question
    lunch $12 | a question
    lunch -500 yen | a question
    lunch ¥-500 | a question
    lunch 0円 | a question
    lunch 12.5 | a question
    lunch 1e9 | a question
    lunch 9999999999 | a question
    bought 12 eggs | a question
    lunch 3 days ago | a question
    one more coffee | a question
    """),
)
def test_an_amount_is_read_whole_or_asked_about_whatever_the_model_quotes(text, yen):
    pieces = re.findall(r"[0-9]+", text)
    for quote in [*pieces, *map(int, pieces), 900, text, None]:
        assert str(entry(text, "amount", amount=quote)) == yen, quote


@pytest.mark.parametrize(
    ("words", "part", "day"),
    rows("""
    last Fri | Fri | 2026-03-13
    last Wed | Wed | 2026-03-11
    Fri | Fri | 2026-03-13
    13.03.2026 | 13.03 | 2026-03-13
    13-Mar-2026 | Mar | 2026-03-13
    13/03/26 | 13/03 | 2026-03-13
    14/3 | 14 | 2026-03-14
    hier | hier | 2026-03-17
    avant-hier | hier | 2026-03-16
    le 13 mars | mars | 2026-03-13
    il y a 3 jours | 3 jours | 2026-03-15
    am 13. März | März | 2026-03-13
    el 13 de marzo | marzo | 2026-03-13
    gestern | gestern | 2026-03-17
    wczoraj | wczoraj | 2026-03-17
    어제 | 어제 | 2026-03-17
    אתמול | אתמול | 2026-03-17
    おととい | おととい | 2026-03-16
    3日前 | 3日 | 2026-03-15
    先週の金曜 | 金曜 | 2026-03-13
    twenty-one days ago | one days ago | 2026-02-25
    the day before yesterday | yesterday | 2026-03-16
    13 March 2019 | 13 March | 2019-03-13
    Monday last week | Monday | 2026-03-09
    on the 5th of last month | 5th | 2026-02-05
    yesterday at 7pm | yesterday | 2026-03-17
    2 days back | 2 days | a question
    三日前 | 三日 | 2026-03-15
    hace tres días | días | a question
    3 days before yesterday | yesterday | a question
    a week ago yesterday | yesterday | a question
    the Friday before last | Friday | a question
    vendredi prochain | vendredi | a question
    שלשום | שלשום | 2026-03-16
    אתמול בערב | אתמול | 2026-03-17
    ביום שני | שני | 2026-03-16
    ביום שישי שעבר | שישי | 2026-03-13
    בשבת | שבת | 2026-03-14
    לפני שלושה ימים | ימים | 2026-03-15
    ב-13 במרץ | מרץ | 2026-03-13
    lundi dernier | lundi | 2026-03-16
    mercredi dernier | mercredi | 2026-03-11
    hier soir | hier | 2026-03-17
    ce matin | matin | 2026-03-18
    aujourd'hui | hui | 2026-03-18
    le 1er mars | mars | 2026-03-01
    il y a trois jours | jours | 2026-03-15
    三月五日 | 五日 | 2026-03-05
    thirteenth of March | March | a question
    on the first | first | a question
    the other day | day | a question
    a few days ago | days ago | a question
    last weekend | weekend | a question
    Monday 3 March | 3 March | a question
    yesterday or today | today | a question
    3/4 | 3/4 | a question
    2026-03-155 | 2026-03-15 | a question
    30 February | February | a question
    tomorrow | tomorrow | a question
    """),
)
def test_a_day_is_read_whole_or_asked_about_whatever_the_model_quotes(words, part, day):
    for quote in [words, part, "today", MADE_UP, None]:
        assert entry(f"lunch 800 yen {words}", "date", date=quote) == day, quote


@pytest.mark.parametrize(
    ("text", "item", "part"),
    rows("""
    Lunch at TGI Fridays 1800 yen | Lunch at TGI Fridays | Friday
    Ruby Tuesday 1800 yen | Ruby Tuesday | today
    24/7 gym 6000 yen | gym | 24/7
    1日乗車券 600円 | 乗車券 | 1日
    2nd hand book 500 | book | today
    sun cream 900 | cream | today
    """),
)
def test_a_name_is_not_taken_for_a_date(text, item, part):
    for quote in [part, MADE_UP, None]:
        assert entry(text, "date", item=item, date=quote) in (str(TODAY), ASKS), quote


@pytest.mark.parametrize("tool", ["get_spending", "find_expenses"])
@pytest.mark.parametrize("text", ["Did I spend more this month than last?", "food compared with last month"])
def test_a_comparison_is_never_answered_with_one_period(tool, text):
    assert "Which two periods" in settled(text, tool)


@pytest.mark.parametrize("item", ["Ruby", "Ruby Tuesday", "dinner"])
def test_a_shop_named_after_a_day_is_asked_about_until_the_day_is_given(item):
    assert entry("Ruby Tuesday 1800 yen", "date", item=item, date="Tuesday") == ASKS
    card = settled("Ruby Tuesday 1800 yen today", "add_expense", item=item, amount=1800, category="food")
    assert (card["item"], card["date"]) == ("Ruby Tuesday", str(TODAY))


@pytest.mark.parametrize(
    ("text", "quote", "item"),
    rows("""
    paid 480 for stamps | 480 | stamps
    x-ray 4100 | x-ray | x-ray
    Income tax 12000 | income tax | Income tax
    Earned 5000 yen tutoring | earned money | tutoring
    Earned 5000 yen tutoring | earned 5000 | tutoring
    New jeans ¥6,900 | new jeans | New jeans
    Lunch 800 at Corner Cafe | lunch | Lunch at Corner Cafe
    Bought coffee for 450 yen at Starbucks yesterday | coffee | coffee at Starbucks
    Paid 5400 for the gas bill on Monday | gas bill | gas bill
    Bread, milk and eggs, 1400 yen | bread | Bread, milk and eggs
    昨日おにぎりを150円で買った | onigiri | おにぎり
    J'ai payé 900 yens pour le déjeuner hier | lunch | déjeuner
    """),
)
def test_the_item_is_all_that_the_user_called_it(text, quote, item):
    assert entry(text, "item", item=quote) == item


@pytest.mark.parametrize("text", ["lunch " + "9" * 12_000, "9" * 12_000, "lunch 800" + " a" * 6000])
def test_a_very_long_message_is_refused_before_it_is_read(text):
    assert "over 300 characters" in settled(text, "add_expense", item="lunch", amount=text, category="food")


def test_a_day_that_the_model_may_have_translated_is_asked_about():
    assert (
        entry("lounas 800 eilen", "date", date="yesterday") == entry("lounas 800 eilen", "date", date="eilen") == ASKS
    )


@pytest.mark.parametrize(
    ("words", "part", "expected"),
    rows("""
    le mois dernier | mois | February 2026
    el mes pasado | mes | February 2026
    im Februar | Februar | February 2026
    先月 | 先月 | February 2026
    בחודש שעבר | חודש | February 2026
    בפברואר | פברואר | February 2026
    השבוע | שבוע | 2026-03-16 to 2026-03-22
    la semaine dernière | semaine | 2026-03-09 to 2026-03-15
    ce mois-ci | mois | March 2026
    en février | février | February 2026
    l'année dernière | année | 2025
    during my holiday | holiday | a question
    the month before | month | a question
    in May | May | May 2025
    last March | March | March 2025
    in March last year | March | March 2025
    in 2025 | 2025 | 2025
    since February | February | 2026-02-01 to 2026-03-18
    in the last 7 days | 7 days | 2026-03-12 to 2026-03-18
    last weekend | weekend | 2026-03-14 to 2026-03-15
    from 1 March to 9 March | 9 March | 2026-03-01 to 2026-03-09
    between January and February | January | 2026-01-01 to 2026-02-28
    before March | March | a question
    after February | February | a question
    by last month | last month | a question
    1–10 March | 10 March | a question
    on Mondays | Monday | a question
    from February on | February | a question
    prior to March | March | a question
    up to March | March | a question
    until last week | last week | a question
    apart from March | March | a question
    from February onwards | February | a question
    from February until now | February | a question
    in the first half of March | March | a question
    in mid-February | February | a question
    the week before last | week | a question
    year to date | year | a question
    last quarter | quarter | a question
    in Q1 | Q1 | a question
    from 1 to 10 March | 10 March | a question
    on March 1-10 | March | a question
    in January and February | January | a question
    avant mars | mars | a question
    過去7日間 | 7日 | a question
    3月まで | 3月 | a question
    一昨年 | 昨年 | a question
    """),
)
def test_a_period_is_read_whole_or_asked_about_whatever_the_model_quotes(words, part, expected):
    for quote in [words, part, "this month", "last month", MADE_UP, None]:
        assert period(f"How much did I spend {words}?", period=quote) == expected, quote


@pytest.mark.parametrize("text", ["What did it all come to in January?", "How much did I get through in January?"])
def test_the_end_of_a_verb_is_no_part_of_a_period(text):
    assert period(text, period="January") == "January 2026"


@pytest.mark.parametrize(
    ("text", "yen", "back"),
    rows("""
    Lunch 800 | 800 | 0
    Coffee, 450 yen | 450 | 0
    Bought a jacket for ¥12,800 | 12800 | 0
    Log 320 yen for the bus | 320 | 0
    I paid the dentist 4500 on Monday | 4500 | 2
    Dinner last night was 2,600 yen | 2600 | 1
    2 concert tickets, 15k yen, on 14 March | 15000 | 4
    spent ９８０ yen on ramen today | 980 | 0
    Groceries 5,430 yesterday | 5430 | 1
    Haircut this morning, 4200 yen | 4200 | 0
    Paid 1200 for parking on Sunday | 1200 | 3
    Dinner for two 6800 | 6800 | 0
    900 yen for 2 coffees | 900 | 0
    3 notebooks for 660 yen | 660 | 0
    One more coffee, 450 | 450 | 0
    Water 500ml 120 yen | 120 | 0
    A4 paper 550 | 550 | 0
    gum 80 | 80 | 0
    80 yen for a stamp | 80 | 0
    Taxi back from the airport 7400 | 7400 | 0
    Taxi yesterday after work, 1900 yen | 1900 | 1
    Drinks on Friday night 3500 | 3500 | 5
    Late lunch 950 | 950 | 0
    First aid kit 1500 | 1500 | 0
    Day pass for the metro 600 yen | 600 | 0
    Mother's Day flowers 3000 | 3000 | 0
    Spring rolls 580 | 580 | 0
    Christmas cake 4200 yen | 4200 | 0
    Tuna mayo sandwich 320 | 320 | 0
    Family Mart 640 | 640 | 0
    Pen and paper 400 | 400 | 0
    Cup noodles 210 yen | 210 | 0
    Top up my train card, 3000 | 3000 | 0
    I won 5000 yen | 5000 | 0
    Eating out, 2400 in all | 2400 | 0
    Lunch set 1100 | 1100 | 0
    So I paid 700 for the museum | 700 | 0
    We had sushi at 7pm for 5200 yen | 5200 | 0
    Electricity bill 7400 yen, paid on March 10th | 7400 | 8
    Books 2640 three days ago | 2640 | 3
    Shoes a week ago for 8900 | 8900 | 7
    Rent for March 78,000 | 78000 | 0
    Lunch 800. Thanks! | 800 | 0
    JPY 1,500 cinema | 1500 | 0
    stamps 840yen | 840 | 0
    昨日のランチ 800円 | 800 | 1
    タクシー代 １，５００円 | 1500 | 0
    今朝コーヒー450円 | 450 | 0
    3月15日に本を1,800円で買った | 1800 | 3
    月曜日 電車 320円 | 320 | 2
    日用品 1280円 | 1280 | 0
    友達と一緒に映画 1900円 | 1900 | 0
    キャンドル 700円 | 700 | 0
    Déjeuner hier 1200 yens | 1200 | 1
    Almuerzo ayer 900 | 900 | 1
    """),
)
def test_an_ordinary_entry_needs_no_question(text, yen, back):
    for quotes in [{"amount": int(yen)}, {"amount": yen, "date": "today"}, {"amount": 1, "date": MADE_UP}]:
        quotes["item"] = next(iter(re.findall("Day pass|Mother's Day flowers|First aid kit|mayo|won", text)), "Thing")
        assert entry(text, "amount", **quotes) == int(yen)
        assert entry(text, "date", **quotes) == str(TODAY - timedelta(int(back)))


@pytest.mark.parametrize(
    ("text", "subject", "expected"),
    rows("""
    How much have I spent so far this month? | all | March 2026
    How much did I spend? | spending | March 2026
    May I see last week? | all | 2026-03-09 to 2026-03-15
    What did food cost me last month? | food | February 2026
    how much went on coffee in february | coffee | February 2026
    Break down my March spending by category | all | March 2026
    Add up this week for me | all | 2026-03-16 to 2026-03-22
    What about January? | January | January 2026
    How much went out yesterday? | all | 2026-03-17
    Taxis this year? | taxi | 2026
    What did I pay at Maple Market on 9 March? | Maple Market | 2026-03-09
    What did the train pass cost in December? | train pass | December 2025
    Total for the past week please | total | 2026-03-12 to 2026-03-18
    今月いくら使った？ | all | March 2026
    先月の食費は？ | food | February 2026
    """),
)
def test_an_ordinary_question_needs_no_other(text, subject, expected):
    for quote in ["this month", MADE_UP, None]:
        assert period(text, period=quote, category=subject) == expected


@pytest.mark.parametrize(
    ("text", "first", "second"),
    rows("""
    Did I spend less in February than in January? | february | january
    Compare January and February | january | february
    Compare this week to last week | this week | last week
    Has it gone up since last month? | this month | last month
    Am I spending more? | this month | last month
    """),
)
def test_two_periods_are_compared(text, first, second):
    assert settled(text, "compare_spending", first="this month") == {"first": first, "second": second}


@pytest.mark.parametrize("text", ["Compare January, February and March", "Compare March with before March"])
def test_a_comparison_that_cannot_be_made_is_asked_about(text):
    assert isinstance(settled(text, "compare_spending", first="March"), str)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_spending", {"properties": {"category": "food"}}),
        ("find_expenses", {"search": "ramen", "shop": "Corner Cafe"}),
        ("get_budgets", {"category": "fun"}),
        ("add_expense", {"item": "Ramen", "amount": 800, "category": "food", "currency": "USD"}),
    ],
)
def test_an_unknown_argument_is_never_dropped(tool, arguments):
    assert settled("ramen 800", tool, **arguments) == TRY_AGAIN


@pytest.mark.parametrize(
    ("earlier", "text", "subject", "expected"),
    rows("""
    - | How much did I spend on food this month? | food | March 2026
    - | What did the taxis cost? | taxis | March 2026
    - | How much went on trips last month? | trips | February 2026
    - | Figure out my taxis for January | taxis | January 2026
    - | 今月の食費は？ | food | March 2026
    - | Combien ai-je dépensé en nourriture le mois dernier ? | food | February 2026
    - | כמה הוצאתי על תחבורה בחודש שעבר? | transport | February 2026
    - | כמה כסף הוצאתי על תחבורה בחודש שעבר? | transport | February 2026
    - | Combien d'argent ai-je dépensé en nourriture le mois dernier ? | food | February 2026
    What did food cost last month? | and transport? | transport | February 2026
    What did food cost last month? | what about January? | food | January 2026
    What did food cost last month? | and overall? | - | February 2026
    What did food cost last month? | How much did I spend today? | - | 2026-03-18
    what did transport cost me last month | what about the one before that? | transport | January 2026
    What has food cost me? | and the month before? | food | February 2026
    Coffee last week? | the week before | coffee | 2026-03-02 to 2026-03-08
    先月の食費は？ | その前の月は？ | food | January 2026
    """),
)
def test_a_question_keeps_its_subject_and_period_whatever_the_model_quotes(earlier, text, subject, expected):
    for quote in ["", "all", "food", "cinema"]:
        read = settled(UserMessage(text, earlier.strip("-")), "get_spending", category=quote, period="this month")
        assert read.get("category", "-") == subject
        assert str(read_period(read.get("period", "this month"), TODAY)) == expected


@pytest.mark.parametrize(
    ("earlier", "text"),
    rows("""
    - | Food and transport last month?
    - | How much on everything except food?
    - | What did the yacht cost?
    - | How much did I earn last month?
    - | and the one before that?
    Coffee last week? | and the month before?
    What did the yacht cost? | and last month?
    """),
)
def test_a_question_with_words_that_cannot_be_placed_is_not_answered(earlier, text):
    for quote in ["", "food"]:
        assert isinstance(settled(UserMessage(text, earlier.strip("-")), "get_spending", category=quote), str)


@pytest.mark.parametrize(
    ("tool", "now", "then"),
    [
        ("get_balance", "What is my balance today?", "how much have I got left this week"),
        ("get_budgets", "How are my budgets this month?", "Was I over budget in January?"),
    ],
)
def test_a_tool_with_no_period_does_not_answer_for_one(tool, now, then):
    assert settled(now, tool) == {} and "only as things stand now" in settled(then, tool)


quick = settings(database=None, deadline=None, max_examples=60)
GROUPS = st.sampled_from(["", ",", " ", "\u00a0", "'"])
WIDE = str.maketrans("0123456789,¥", "０１２３４５６７８９，￥")
FORMS = st.sampled_from(["{}円", "¥{}", "{} yen", "{}yen", "JPY {}"])
SENTENCES = st.sampled_from(
    ["Lunch yesterday, {}", "{} for 2 coffees on 3 March", "3月5日に本に{}使った", "Paid {} for tea."]
)


@seed(10)
@quick
@given(st.integers(1, 999_999_999), GROUPS, FORMS, SENTENCES, st.booleans(), st.integers(1, 9))
def test_any_amount_is_read_back_from_any_part_of_it(yen, group, form, sentence, wide, length):
    typed = form.format(f"{yen:,}".replace(",", group)).translate(WIDE if wide else {})
    assert entry(sentence.format(typed), "amount", amount=str(yen)[:length]) == yen


@seed(10)
@quick
@given(st.integers(2, 99_999), st.integers(100, 99_999), st.sampled_from(["{} at {}", "{} and {} yen", "¥{}, ¥{}"]))
def test_one_of_two_numbers_is_never_chosen(one, two, form):
    assert {entry(f"cakes {form.format(one, two)}", "amount", amount=quote) for quote in (one, two)} == {ASKS}


@seed(10)
@quick
@given(
    st.dates(date(2000, 1, 1), TODAY),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y"]),
    st.integers(0, 8),
)
def test_any_day_is_read_back_unless_its_month_and_day_could_swap(day, form, length):
    typed, could_swap = day.strftime(form), form[:4] in ("%d.%", "%m/%") and day.month != day.day <= 12
    assert entry(f"lunch {typed} 800 yen", "date", date=typed[:length]) == (ASKS if could_swap else str(day))


def test_a_shop_may_have_a_number_in_its_name_and_nowhere_else():
    assert settled("Add the shop Daiso 100", "add_shop", name="Daiso 100", category="home")["name"] == "Daiso 100"
    assert "12,000" in settled("Make clothes 12,000 from now on", "add_shop", name="clothes", category="clothes")
