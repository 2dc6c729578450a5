"""A library's help desk. Reception looks books up, and hands over to Loans, which renews one after the member's yes."""

import json
from dataclasses import dataclass

from agents import (
    Agent,
    RunConfig,
    RunContextWrapper,
    ToolExecutionConfig,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    function_tool,
    tool_input_guardrail,
)

from course_lib.patterns import AgentConversation

SHELVES = {"Emma": "A3", "Frankenstein": "B1", "Middlemarch": "A7"}


@dataclass
class Loan:
    member: str
    title: str
    days_left: int


def sample_loans() -> dict[int, Loan]:
    return {101: Loan("guest", "Dracula", 3), 102: Loan("ada", "Persuasion", 5), 103: Loan("ben", "Moby-Dick", 1)}


LOANS = sample_loans()  # In memory, so it starts afresh with each process. Your database goes here.


@dataclass
class Visit:
    """The run context. Tools can read it, but it is not stored, and neither the model nor the browser is sent it."""

    member: str
    loans: dict[int, Loan]

    def own_loans(self) -> dict[int, Loan]:
        return {number: loan for number, loan in self.loans.items() if loan.member == self.member}


@function_tool
def find_book(title: str) -> str:
    """Find which shelf a book is on."""
    found = [f"{name} is on shelf {shelf}." for name, shelf in SHELVES.items() if title.lower() in name.lower()]
    return " ".join(found) or f"{title} is not on our shelves."


@function_tool
def list_loans(wrapper: RunContextWrapper[Visit]) -> str:
    """List the books that the member has borrowed, with their loan numbers."""
    loans = wrapper.context.own_loans().items()
    lines = [f"Loan {number}: {loan.title}. Days left: {loan.days_left}." for number, loan in loans]
    return "\n".join(lines) or "The member has no loans."


@tool_input_guardrail
def own_loans_only(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    """A yes shows that the member wants it. This decides whether they may, before the card and again after it."""
    try:
        is_theirs = json.loads(data.context.tool_arguments)["number"] in data.context.context.own_loans()
    except (ValueError, KeyError, TypeError):  # The arguments are whatever the model wrote.
        is_theirs = False
    if is_theirs:
        return ToolGuardrailFunctionOutput.allow()
    return ToolGuardrailFunctionOutput.reject_content("There is no such loan on this member's account.")


@function_tool(needs_approval=True, tool_input_guardrails=[own_loans_only])
def renew_loan(wrapper: RunContextWrapper[Visit], number: int) -> str:
    """Renew a loan for 14 more days."""
    loan = wrapper.context.loans[number]
    loan.days_left += 14
    return f"Renewed {loan.title}. Days left: {loan.days_left}."


loans_desk = Agent[Visit](
    name="Loans",
    handoff_description="Lists and renews the member's loans.",
    instructions="You look after a library member's loans. Use your tools, invent nothing, and reply in one sentence.",
    tools=[list_loans, renew_loan],
)
reception = Agent[Visit](
    name="Reception",
    handoff_description="Finds books on the shelves.",
    instructions="You work at a library's help desk. Use find_book to say where a book is. Reply in one sentence.",
    tools=[find_book],
    handoffs=[loans_desk],
)
loans_desk.handoffs = [reception]  # Whoever spoke last gets the next message, so there must be a way back.


def open_conversation(store=None, id="default", user="guest", loans=LOANS) -> AgentConversation:
    """`course chat` and `course serve` call this. The service passes `user` when someone has signed in."""
    config = RunConfig(tool_execution=ToolExecutionConfig(pre_approval_tool_input_guardrails=True))
    return AgentConversation(reception, store=store, id=id, context=Visit(user, loans), run_config=config)
