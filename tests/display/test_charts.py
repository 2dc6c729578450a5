import re

import pytest

from course_lib.display.charts import bar_chart, line_chart, stacked_chart
from course_lib.display.tables import table
from course_lib.evals import Score
from course_lib.evals.charts import tradeoff_chart
from course_wire.errors import CourseError


def test_the_text_forms_hold_the_figures():
    assert repr(bar_chart({"a": 1200}, unit="tokens", limit=2400)).split() == [
        *("a", "█" * 12, "1,200", "tokens"),
        *("limit:", "2,400", "tokens"),
    ]
    assert repr(stacked_chart({"a": {"x": 1, "y": 2}})).endswith("3 (x 1, y 2)")
    assert repr(line_chart({"a": [5, 7], "b": [9]}, x_label="turn")).splitlines()[2:] == ["   1  5  9", "   2  7"]


def test_zeros_and_single_points_can_be_drawn():
    assert 'width="0.0"' in bar_chart({"a": 0}).rich
    assert line_chart({"a": [0]}).rich.count("<circle") == 1


@pytest.mark.parametrize("values", [{}, {"a": None}, {"a": float("nan")}, {"a": -1}])
def test_what_cannot_be_drawn_is_refused(values):
    with pytest.raises(CourseError):
        bar_chart(values)


def test_a_table_takes_uneven_rows():
    assert repr(table([{"a": "x"}, {"n": 10}])).splitlines() == ["a   n", "-  --", "x", "   10"]
    assert repr(table([])) == "(no rows)"


def test_a_long_figure_has_room_beside_its_bar():
    figure = "12,345,678.5 Japanese yen"
    (start,) = re.findall(rf'<text x="([\d.]+)"[^>]*>{figure}', bar_chart({"a": 12345678.5}, unit="Japanese yen").rich)
    assert float(start) + 7 * len(figure) <= 660


def test_a_dearer_and_better_score_is_drawn_further_right_and_higher():
    chart = tradeoff_chart({"a": Score(1, 10), "b": Score(9, 10)}, {"b": 700, "a": 0}, unit="tokens")
    (ax, ay), (bx, by) = [map(float, dot) for dot in re.findall(r'<circle cx="(.+?)" cy="(.+?)"', chart.rich)]
    assert ax < bx <= 660 and by < ay
    assert repr(chart).splitlines()[-1].split() == f"b 700 {Score(9, 10)}".split()


@pytest.mark.parametrize("costs", [{}, {"b": 1}, {"a": -1}, {"a": None}])
def test_a_score_without_a_proper_cost_is_refused(costs):
    with pytest.raises(CourseError):
        tradeoff_chart({"a": Score(1, 2)}, costs)
