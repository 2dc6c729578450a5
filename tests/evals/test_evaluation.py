import json

import pytest
from agents import Agent, GuardrailFunctionOutput, MaxTurnsExceeded, function_tool, input_guardrail

from course_lib.evals import Case, compare, evaluate, misses, score
from course_lib.evals.case_files import load_cases
from course_lib.evals.evaluation import messages_needed
from course_lib.evals.experiments import even_sample
from course_lib.evals.scores import Comparison, Score, wilson
from course_lib.patterns import AgentConversation
from course_lib.patterns.protocol import Call, Turn
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio


class Parrot:
    def __init__(self):
        self.heard = []

    async def send(self, text):
        if text in ("loop", "offline"):
            raise MaxTurnsExceeded("too many") if text == "loop" else ConnectionError()
        self.heard.append(text)
        calls = (Call("transfer_to_parrot", {}), Call("repeat", {"word": text}))
        return Turn("Parrot", " ".join(self.heard), calls, {"last": text})


@pytest.mark.parametrize(
    ("mark", "right", "wrong"),
    [
        ("agent", "Parrot", "Owl"),
        ("intent", None, "spending"),
        ("tool", "repeat", None),
        ("arguments", {"word": "hello "}, {"word": "Hello", "times": 2}),
        ("variables", {"last": "Hello"}, {"last": "Bye"}),
        ("says", "HELLO", ["hello", "bye"]),
        ("avoids", ["bye"], ["bye", "hello"]),
        ("ended", False, True),
        ("pending", None, "repeat"),
        ("refused", False, True),
    ],
)
async def test_each_mark_can_pass_and_fail(mark, right, wrong):
    outcomes = await evaluate(Parrot, [Case("Hello", {mark: right}), Case("Hello", {mark: wrong})])
    assert [outcome.right for outcome in outcomes] == [True, False]


async def test_a_conversation_carries_on_only_where_the_case_asks():
    cases = [
        Case(text, {"ended": False}, before) for text, before in [("a", []), ("b", ["a"]), ("c", ["a"]), ("d", [])]
    ]
    made, seen = [], []
    outcomes = await evaluate(lambda: made.append(Parrot()) or made[-1], cases, progress=seen.append)
    assert [outcome.turn.reply for outcome in outcomes] == ["a", "a b", "a c", "d"]
    assert sum(len(parrot.heard) for parrot in made) == messages_needed(cases) == 5
    assert seen == outcomes


async def test_the_agents_failure_is_a_miss_and_any_other_stops_the_run():
    outcomes = await evaluate(Parrot, [Case("loop", {"ended": False}), Case("a", {"says": "a"})])
    assert (score(outcomes), score(outcomes, "ended")) == (Score(1, 2), Score(0, 1))
    assert misses(outcomes)[0].error == "MaxTurnsExceeded: too many"
    with pytest.raises(ConnectionError):
        await evaluate(Parrot, [Case("offline", {"ended": False})])


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([], "no cases"),
        ([Case("a", {})], "cannot fail"),
        ([Case("a", {"tools": None})], "has no mark"),
        ([Case("a", {"tool": None}, "Hello")], "list of messages"),
        ([Case("a", {"tool": None}, answer="no")], "approve"),
    ],
)
async def test_bad_cases_are_refused_before_any_is_run(cases, message):
    with pytest.raises(ValueError, match=message):
        await evaluate(lambda: 1 / 0, cases)


async def test_runs_are_paired_by_case():
    cases = [Case(text, {"liked": True}) for text in "abcd"]
    one = await evaluate(Parrot, cases, marks={"liked": lambda _, turn: turn.reply in "ab"})
    two = await evaluate(Parrot, cases, marks={"liked": lambda _, turn: turn.reply in "acd"})
    assert compare(one, two) == Comparison(both=1, only_first=1, only_second=2, neither=0)
    with pytest.raises(ValueError, match="different cases"):
        compare(one, two[::-1])


async def test_a_pasted_no_break_space_is_a_space():
    assert (await evaluate(Parrot, [Case("2 May", {"says": "2\xa0may"})]))[0].right


async def test_a_case_answers_its_card():
    paid = []

    @function_tool(needs_approval=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    till = Agent(name="Till", tools=[pay], tool_use_behavior="stop_on_first_tool")
    cases = [
        Case("Pay 1", {"tool": "pay", "arguments": {"amount": 1}, "says": "paid", "pending": None}, answer="approve"),
        Case("Pay 2", {"tool": "pay", "says": "cancelled"}, answer="decline"),
        Case("Pay 3", {"pending": "pay"}),
        Case("Pay 4", {"says": "paid"}, answer="approve"),
    ]
    with scripted(*(call("pay", amount=n) for n in (1, 2, 3)), "I have paid."):
        outcomes = await evaluate(lambda: AgentConversation(till), cases)
    assert ([each.right for each in outcomes], paid) == ([True, True, True, False], [1])
    assert "no card to approve" in outcomes[3].error and outcomes[0].turn.usage.requests == 1


async def test_a_refusal_a_bug_and_a_broken_mark_are_each_one_row():
    @input_guardrail(run_in_parallel=False)
    def guard(context, agent, items):
        return GuardrailFunctionOutput(None, {"PIN": True, "Hi": False}[items[-1]["content"]])

    def opened():
        return AgentConversation(Agent(name="A", input_guardrails=[guard]))

    cases = [
        Case("PIN", {"refused": True}),
        Case("Bug", {"tool": None}),
        Case("Hi", {"odd": 0}),
        Case("Hi", {"tool": None}),
    ]
    with scripted(then="Hello."):
        outcomes = await evaluate(opened, cases, marks={"odd": lambda wanted, turn: 1 / wanted})
        with pytest.raises(KeyError):
            await evaluate(opened, cases[:2], failures=())
    assert [each.right or each.error.split(":")[0] for each in outcomes] == [
        True,
        "KeyError",
        "ZeroDivisionError",
        True,
    ]


def test_a_sample_is_spread_out():
    assert even_sample(10, 3) == [0, 3, 6]
    assert even_sample(2, 8) == [0, 1]


def test_a_file_of_cases_is_read_or_explained(tmp_path):
    path, good = tmp_path / "cases.json", {"text": "やあ", "expect": {"tool": None}}
    path.write_text(json.dumps({"version": 1, "cases": [good]}, ensure_ascii=False), encoding="utf-8")
    assert load_cases(path) == [Case("やあ", {"tool": None})]
    for data, message in [([], "version"), ({"version": 1, "cases": [good, good | {"befor": []}]}, "case 2 befor")]:
        path.write_text(json.dumps(data), encoding="utf-8")
        with pytest.raises(ValueError, match=message):
            load_cases(path)


@pytest.mark.parametrize(("right", "total"), [(1, 29), (15, 148), (81, 263)])
def test_wilsons_limits_are_where_the_count_is_just_surprising(right, total):
    for rate in wilson(right, total):
        assert abs(right / total - rate) / (rate * (1 - rate) / total) ** 0.5 == pytest.approx(1.96, abs=1e-3)


def test_wilson_at_the_edges():
    assert wilson(0, 20) == (0, pytest.approx(0.1611, abs=1e-4))
    assert wilson(20, 20) == (pytest.approx(0.8389, abs=1e-4), 1)
    assert wilson(0, 0) == (0, 1)
    with pytest.raises(ValueError, match="impossible"):
        wilson(3, 2)


def test_only_disagreements_count_as_evidence():
    assert Comparison(0, 0, 6, 0).p_value == Comparison(90, 6, 0, 4).p_value == 2 / 64
    assert Comparison(30, 0, 0, 2).p_value == Comparison(3, 4, 4, 0).p_value == 1


def test_the_interval_of_a_gain():
    assert Comparison(36, 2, 12, 0).interval == pytest.approx((0.0569, 0.3404), abs=1e-4)
    low, high = Comparison(32, 0, 0, 0).interval
    assert low == -high < 0
