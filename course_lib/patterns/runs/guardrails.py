"""A conversation's guardrails.

The SDK runs the first agent's input guardrails, beside the first request, and the last agent's output guardrails, on
the final output alone. A conversation runs input guardrails before anything else, and the root's whoever answers. It
gives output guardrails every word that the user would see.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from agents import (
    Agent,
    InputGuardrail,
    InputGuardrailTripwireTriggered,
    OutputGuardrail,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    RunContextWrapper,
    UserError,
    exceptions,
)

from ..sdk_internals import patch_in_task
from ..team import members, reachable_agents
from .options import Options
from .steps import Result

TRIPWIRE_ERRORS = (
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    exceptions.ToolInputGuardrailTripwireTriggered,
    exceptions.ToolOutputGuardrailTripwireTriggered,
)
_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)  # From a guardrail that expected another form.


def on_input(options: Options) -> list[InputGuardrail[Any]]:
    """The guardrails that every message must pass, whoever answers it."""
    return _unique(*(owner.input_guardrails for owner in (options.root, options.run_config) if owner))


def on_output(options: Options) -> list[OutputGuardrail[Any]]:
    """The guardrails that every word must pass, whoever says it."""
    return _unique(*(owner.output_guardrails for owner in (options.root, options.run_config) if owner))


def checks_output(agent: Agent[Any], options: Options) -> bool:
    """Whether a guardrail might refuse the words of a run that starts with this agent."""
    return bool(on_output(options)) or any(each.output_guardrails for each in members(agent))


@contextmanager
def blocking_input(agent: Agent[Any], config: RunConfig | None = None) -> Iterator[None]:
    """Inside the block, every input guardrail that a run can meet finishes before its agent's first request."""
    with ExitStack() as stack:
        owners = (*reachable_agents(agent), config)
        for guardrail in _unique(*(owner.input_guardrails for owner in owners if owner)):
            stack.enter_context(patch_in_task(guardrail, "run_in_parallel", False))
        yield


@dataclass
class InputCheck:
    """Runs input guardrails on one turn's `items`, which end with the user's message. None runs twice."""

    items: list[Any]
    passed: list[InputGuardrail[Any]] = field(default_factory=list)

    async def run(
        self, guardrails: Sequence[InputGuardrail[Any]], context: RunContextWrapper[Any], agent: Agent[Any]
    ) -> None:
        for guardrail in guardrails:
            if not any(guardrail.guardrail_function is each.guardrail_function for each in self.passed):
                verdict = await guardrail.run(agent, self.items, context)
                if verdict.output.tripwire_triggered:
                    raise InputGuardrailTripwireTriggered(verdict)
                self.passed.append(guardrail)

    async def before_handoff(self, context: RunContextWrapper[Any], agent: Agent[Any]) -> None:
        await self.run(agent.input_guardrails, context, agent)


Paragraphs = list[tuple[Agent[Any], str]]  # Those of a reply, each with its speaker.


@dataclass(frozen=True)
class OutputCheck:
    """Runs output guardrails on what the SDK has not shown them of one run."""

    result: Result
    options: Options

    async def reply(self, said: Paragraphs) -> Paragraphs:
        """The paragraphs that may be shown. If a guardrail trips, the SDK's exception is raised.

        A guardrail that was written for an `output_type` may be unable to read text. Words beside a tool call are then
        left out, since they cannot be checked.
        """
        final, last, shared = self.result.final_output, self.result.last_agent, on_output(self.options)
        is_object = last.output_type not in (None, str) and not isinstance(final, str | None)
        is_roots_type = self.options.root is not None and self.options.root.output_type == last.output_type
        for guardrail in _unique(shared, *(agent.output_guardrails for agent, _ in said)):
            covered = [each for each in said if guardrail in (*shared, *each[0].output_guardrails)]
            seen = [each.agent_output for each in self.result.output_guardrail_results if each.guardrail is guardrail]
            if is_object and not seen and is_roots_type and guardrail in shared:
                await self._run(guardrail, final)
                seen = [final]
            covered = covered[:-1] if is_object and seen else covered  # The last paragraph is that object, as JSON.
            text = "\n\n".join(words for _, words in covered)
            try:
                if text and text not in seen:
                    await self._run(guardrail, text)
            except _UNREADABLE as error:
                if final is not None and covered[-1] is said[-1]:
                    raise UserError(
                        f"The output guardrail {guardrail.get_name()} must check {last.name}'s reply, and could not "
                        "read it as text. Let it take a str, or give the agents the same output_type."
                    ) from error
                said = [each for each in said if not any(each is other for other in covered)]
        return said

    async def tripwire_for(self, data: Any, agent: Agent[Any], known: str) -> OutputGuardrailTripwireTriggered | None:
        """Check the words and numbers in a call's arguments, or other `data` that is shown, but for the `known` ones.

        A rule about a reply's form, such as that it is JSON or is signed, says nothing about these. Such a rule is
        recognised because it refuses a harmless word too.
        """
        if not (guardrails := _unique(on_output(self.options), agent.output_guardrails)):
            return None
        known = known.casefold()
        text = "\n".join(each for each in _texts_in(data) if each.casefold() not in known)
        for guardrail in guardrails if text else ():
            if (tripped := await self._trips(guardrail, text)) and not await self._trips(guardrail, "OK"):
                return tripped
        return None

    async def _trips(self, guardrail: OutputGuardrail[Any], text: str) -> OutputGuardrailTripwireTriggered | None:
        try:
            with suppress(*_UNREADABLE):
                await self._run(guardrail, text)
        except OutputGuardrailTripwireTriggered as tripped:
            return tripped
        return None

    async def _run(self, guardrail: OutputGuardrail[Any], output: Any) -> None:
        verdict = await guardrail.run(self.result.context_wrapper, self.result.last_agent, output)
        if verdict.output.tripwire_triggered:
            raise OutputGuardrailTripwireTriggered(verdict)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts_in(each)
    elif not isinstance(value, bool | None):
        yield str(value)


def _unique(*lists: Sequence[Any] | None) -> list[Any]:
    return list({id(each): each for guardrails in lists for each in guardrails or ()}.values())
