from course_lib.apps.weather.cases import CASES
from course_lib.apps.weather.tools import WEATHER
from course_lib.evals.cases import MARKS, check_cases
from course_lib.evals.evaluation import messages_needed


def test_the_cases_can_be_marked_and_no_message_is_sent_twice():
    check_cases(CASES, MARKS)
    assert messages_needed(CASES) == len(CASES) >= 30


def test_the_labels_agree_with_the_weather_table():
    asked = [case for case in CASES if case.expect["tool"] == "get_weather"]
    assert asked
    for case in asked:
        city = case.expect["arguments"]["city"]
        assert (city not in WEATHER) == ("unknown city" in case.tags)
        assert all(phrase in str(WEATHER[city]) for phrase in case.expect.get("says", []))
