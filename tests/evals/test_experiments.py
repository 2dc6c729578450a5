from xml.etree import ElementTree

import pytest
from agents import Agent

from course_lib.evals import Case
from course_lib.evals.charts import confusion_table, interval_chart
from course_lib.evals.experiments import experiment
from course_lib.evals.reports import comparison_card, cost_table, miss_table, score_table
from course_lib.evals.scores import Score
from course_lib.patterns.conversation import AgentConversation
from course_lib.testing import capture
from course_model.api import completions
from course_wire.connection import connect
from course_wire.connection.script_block import scripted
from course_wire.providers.advice import ProviderError
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording
from course_wire.settings import Settings

pytestmark = pytest.mark.anyio

CASES = [Case(f"Question {number}", {"says": "yes"}) for number in range(10)]
ARMS = {name: lambda name=name: AgentConversation(Agent(name="Helper", instructions=name)) for name in ("old", "new")}


@pytest.fixture
def live(monkeypatch, capsys):
    """A stand-in for the built-in model, outside replay. It notes what had been printed at each request."""
    connect.install()
    monkeypatch.delenv("COURSE_MODE")
    monkeypatch.setattr(connect.TRANSPORT, "settings", Settings(base_url="unused"))
    printed = []

    async def post(endpoint, request):
        printed.append(capsys.readouterr().out)
        if request["messages"][-1]["content"] == "Fail":
            raise ProviderError("No credit.")
        return completions.completion("yes", [])

    monkeypatch.setattr("course_wire.providers.client.post", post)
    return printed


@pytest.mark.parametrize(("options", "size"), [({}, 8), ({"sample": None}, 10)])
async def test_a_live_run_gives_notice_first_and_takes_a_sample(live, options, size):
    results = await experiment(ARMS, CASES, **options)
    assert [len(outcomes) for outcomes in results.values()] == [size, size]
    assert len(live) == 2 * size
    assert f"{size} of 10 cases" in live[0] and f"{2 * size} messages" in live[0]
    assert live[1] == f"1 of {2 * size}\n"


async def test_a_recorded_run_is_whole_and_silent(live, monkeypatch, capsys):
    found = Recording("key", {}, completions.completion("yes", []), {"seconds": 2})
    monkeypatch.setattr(lesson_recordings, "find", lambda key: found)
    results = await experiment(ARMS, CASES)
    assert (len(results["new"]), live, capsys.readouterr().out) == (10, [], "")
    assert cost_table(results).text.splitlines()[-1].split() == ["new", "1.0", "0", "0", "2.0"]


@pytest.mark.parametrize("first_live", [("old", 0), ("old", 4), ("new", 0), ("new", 9)])
async def test_no_case_is_played_twice_and_only_the_sample_is_paid_for(live, monkeypatch, first_live):
    order = [(arm, number) for arm in ARMS for number in range(10)]
    recorded = order[: order.index(first_live)]

    def key_of(request):
        return request["messages"][0]["content"], int(request["messages"][-1]["content"].split()[-1])

    found = Recording("key", {}, completions.completion("yes", []), {"seconds": 2})
    monkeypatch.setattr(lesson_recordings, "key_of", key_of)
    monkeypatch.setattr(lesson_recordings, "find", lambda key: found if key in recorded else None)
    with capture() as sent:
        results = await experiment(ARMS, CASES, sample=3)
    asked = [key_of(each.request) for each in sent]
    assert len(asked) == len(set(asked)) and "3 of 10 cases" in live[0]
    old, new = ([outcome.case for outcome in outcomes] for outcomes in results.values())
    assert old == new and len(old) == 3
    assert {CASES[number].text for _, number in asked[len(recorded) :]} <= {case.text for case in old}


async def test_a_providers_failure_keeps_what_was_paid_for(live, capsys):
    results = await experiment(ARMS, [*CASES[:2], Case("Fail", {"says": "yes"})])
    assert [outcome.right for outcome in results["old"]] == [True, True]
    assert "Stopped after 2 of 6" in capsys.readouterr().out


async def test_the_tables_tell_what_happened():
    with scripted(*["yes"] * 3, *["<b>no</b>"] * 7, then="yes"):
        results = await experiment(ARMS, CASES)
    assert "3/10 = 30% (11% to 60%)" in score_table(results).text
    assert (
        "The new arm did better" in comparison_card(results).text and "+70 percentage" in comparison_card(results).text
    )
    assert "No clear difference" in comparison_card({arm: run[:5] for arm, run in results.items()}).text
    assert miss_table(results).text.count("Helper: <b>no</b>") == 7
    assert "<b>" not in miss_table(results).rich


def test_the_chart_is_valid_and_holds_its_figures():
    chart = interval_chart({"a < b": Score(5, 10)})
    assert "5/10 = 50% (24% to 76%)" in chart.text
    assert "a < b" in "".join(ElementTree.fromstring(chart.rich).itertext())


def test_right_answers_lie_on_the_diagonal():
    lines = confusion_table([("a", "b"), ("a", "a"), ("a", "a"), ("b", "none")], title="").text.splitlines()
    assert [lines[0].split(), lines[2].split()] == [["a", "b", "none"], ["a", "2", "1"]]
