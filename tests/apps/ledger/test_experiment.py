import pytest

from course_lib.apps.ledger import ARMS, ROUTER, finished
from course_lib.apps.ledger.experiment import CASES, MARKS, failure, flat, flat_instructions, routed, saved_by_insurance
from course_lib.evals.cases import Case
from course_lib.evals.evaluation import evaluate
from course_wire import request_log
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio
FEBRUARY = Case(
    "What did I spend last month?", {"tool": "get_spending", "arguments": {"period": "February 2026", "about": ""}}
)
RIGHT = call("get_spending", period="last month")


async def test_the_flat_agent_has_every_example_and_no_case_is_one():
    examples = {message.text for message, _ in ROUTER.examples}
    assert all(text in flat_instructions() for text in examples)
    assert len(CASES) >= 60 and not set(map(str.lower, examples)) & {case.text.lower() for case in CASES}


async def test_the_flat_agent_sees_its_earlier_turns_with_their_replies():
    chat = flat()
    with scripted(RIGHT, RIGHT) as script:
        first = await chat.send("Last month?")
        await chat.send("Again?")
    assert [message["content"] for message in script.requests[1]["messages"][-2:]] == [first.reply, "Again?"]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (RIGHT, None),
        (call("get_spending", month="February"), "wrong arguments"),
        (call("get_balance"), "wrong tool"),
        (call("get_total"), "invented a tool"),
        ([RIGHT, RIGHT], "repeated a call"),
        ('<tool_call>[{"name": "get_spending", "arguments": {', "call written as text"),
        ("<tool_response>{'total': 5}</tool_response>", "invented a result"),
        ("Nothing much.", "no call"),
    ],
)
async def test_each_failure_is_named(reply, kind):
    with scripted(reply):
        [outcome] = await evaluate(flat, [FEBRUARY], marks=MARKS, observe=request_log.capture)
    assert failure(outcome) == kind


@pytest.mark.parametrize(("intent", "saved"), [("find", True), ("spending", False), ("add_shop", False)])
async def test_insurance_counts_only_a_misrouted_turn_that_came_right(intent, saved):
    with scripted(f'{{"intent": "{intent}"}}', RIGHT):
        [outcome] = await evaluate(routed, [FEBRUARY], marks=MARKS)
    assert saved_by_insurance(outcome) == saved


async def test_both_designs_must_call_a_tool():
    with scripted(RIGHT, '{"intent": "spending"}', RIGHT) as script:
        await evaluate(flat, [FEBRUARY])
        await evaluate(routed, [FEBRUARY])
    assert [request.get("tool_choice") for request in script.requests] == ["required", None, "required"]


@pytest.mark.parametrize(("case", "kind"), [(Case("Hello", {"tool": None}), None), (FEBRUARY, "no call")])
async def test_doing_nothing_counts_as_no_call(case, kind):
    with scripted(call("do_nothing")):
        [outcome] = await evaluate(flat, [case], marks=MARKS, observe=request_log.capture)
    assert (outcome.right, failure(outcome)) == (kind is None, kind)
    assert outcome.turn.reply.endswith("Which would you like?")


@pytest.mark.parametrize("arm", [*ARMS.values(), finished])
async def test_every_arm_has_saved_the_earlier_entry_when_it_is_corrected(arm):
    case = Case("no, 900", {"tool": "correct_entry", "arguments": {"item": "Tea", "amount": 900}}, before=["Tea 300"])

    def reply(request):
        is_first = "Tea 300" in str(request["messages"][-1]) and "900" not in str(request["messages"][-1])
        if "response_format" in request:
            return '{"intent": "add_expense"}' if is_first else '{"intent": "change"}'
        return call("add_expense", item="Tea", amount="300", category="food") if is_first else call("correct_entry")

    with scripted(then=reply):
        [outcome] = await evaluate(arm, [case], marks=MARKS)
    assert outcome.right
