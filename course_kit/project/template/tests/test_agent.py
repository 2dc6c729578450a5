"""These test the code round the model. Every reply is scripted, by the test itself: no model is asked.

To learn what a real model does, run evaluate.py, or record a cassette as README.md shows.
"""

import pytest

from agent import open_conversation, sample_loans
from course_lib.evals import load_cases
from course_lib.testing import call, scripted
from evaluate import CASES

pytestmark = pytest.mark.anyio


@pytest.fixture
def loans():
    return sample_loans()


@pytest.fixture
def ada(loans):
    return open_conversation(user="ada", loans=loans)


def last_tool_result(script):
    return script.requests[-1]["messages"][-1]["content"]


async def test_the_model_is_told_the_shelf(ada):
    with scripted(call("find_book", title="middlemarch"), "A scripted reply.") as script:
        await ada.send("Where is Middlemarch?")
    assert last_tool_result(script) == "Middlemarch is on shelf A7."


async def test_loans_takes_over_and_sees_only_the_members_own(ada):
    with scripted(call("transfer_to_loans"), call("list_loans"), "A scripted reply.") as script:
        turn = await ada.send("What have I borrowed?")
    assert turn.agent == "Loans"
    assert last_tool_result(script) == "Loan 102: Persuasion. Days left: 5."


@pytest.mark.parametrize(("approve", "days_left"), [(True, 19), (False, 5)])
async def test_a_renewal_waits_for_a_yes(ada, loans, approve, days_left):
    with scripted(call("transfer_to_loans"), call("renew_loan", number=102), "A scripted reply."):
        turn = await ada.send("Renew loan 102")
        assert loans[102].days_left == 5
        await ada.resolve(turn.pending.id, approve)
    assert loans[102].days_left == days_left


async def test_no_card_is_offered_for_someone_elses_loan(ada):
    with scripted(call("transfer_to_loans"), call("renew_loan", number=103), "A scripted reply.") as script:
        turn = await ada.send("Renew loan 103")
    assert turn.pending is None
    assert "no such loan" in last_tool_result(script)


async def test_a_card_cannot_be_edited_into_someone_elses_loan(ada, loans):
    with scripted(call("transfer_to_loans"), call("renew_loan", number=102), "A scripted reply."):
        turn = await ada.send("Renew loan 102")
        await ada.resolve(turn.pending.id, True, {"number": 103})
    assert loans == sample_loans()


def test_the_evaluation_cases_can_be_read():
    assert load_cases(CASES)
