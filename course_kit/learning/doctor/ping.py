"""`course doctor --ping`: try each thing that the lessons need of a model, in the way that they ask for it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from agents import Agent, AgentsException, ModelBehaviorError, Runner, function_tool
from pydantic import BaseModel

from course_wire import request_log
from course_wire.connection.connect import connect
from course_wire.errors import CourseError
from course_wire.providers.builtin import at_local_server
from course_wire.settings import Settings

TIMEOUT = 600  # The built-in model reads a few thousand tokens before its first tool call.


@dataclass(frozen=True)
class TrialResult:
    """The result of one trial request. `notes` say what the transport had to change or repair to make it work."""

    name: str
    problem: str | None
    notes: tuple[str, ...] = ()
    window: int | None = None  # The one that its requests were held to.


class Sky(BaseModel):
    colour: Literal["blue", "green", "red"]


async def _reply() -> None:
    if not (await Runner.run(Agent(name="Probe"), "Reply with only the word OK.")).final_output.strip():
        raise CourseError("The model's reply was empty.")


async def _tool_call() -> None:
    cities = []

    @function_tool
    def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        cities.append(city)
        return "Cloudy, 15 degrees."

    agent = Agent(name="Probe", instructions="Use your tool, then reply in a few words.", tools=[get_weather])
    await Runner.run(agent, "What is the weather in London?", max_turns=4)
    if not cities:
        raise CourseError("The model was offered a tool, and did not call it. Choose one that is trained for tools.")


async def _schema() -> None:
    try:
        await Runner.run(Agent(name="Probe", output_type=Sky), "What colour is a clear sky?", max_turns=1)
    except ModelBehaviorError:
        raise CourseError("The model did not keep to a schema, whether sent as response_format or in words.") from None


async def _stream() -> None:
    result = Runner.run_streamed(Agent(name="Probe"), "Count from one to three.")
    kinds = {event.data.type async for event in result.stream_events() if event.type == "raw_response_event"}
    if "response.output_text.delta" not in kinds:
        raise CourseError("The stream held no text.")


# Each trial, and what would fail without it.
TRIALS: dict[str, tuple[Callable[[], Awaitable[None]], str]] = {
    "reply": (_reply, ""),
    "tool call": (_tool_call, "Lessons from 05 on need tool calls. "),
    "schema": (_schema, "Lessons such as 04 and 10 need a reply in a schema. "),
    "stream": (_stream, "Every chat needs a stream. "),
}


def run_trials(settings: Settings) -> Iterator[TrialResult]:
    """Yield each trial's result. If there is not even a reply, the others are not tried."""
    try:
        if settings.replay:
            raise CourseError("No request was sent, because COURSE_MODE=replay is set. Unset it to try a live model.")
        if settings.base_url is None:
            at_local_server(settings, settings.gguf)
        connect()
    except CourseError as error:
        yield TrialResult("reply", str(error))
        return
    for name in TRIALS:
        yield (found := asyncio.run(_run_trial(name)))
        if name == "reply" and found.problem:
            return


async def _run_trial(name: str) -> TrialResult:
    attempt, needed = TRIALS[name]
    with request_log.capture(hide=True) as sent:
        try:
            await asyncio.wait_for(attempt(), TIMEOUT)
        except TimeoutError:
            return TrialResult(name, f"{needed}There was no reply in {TIMEOUT} seconds. Try again later.")
        except (CourseError, AgentsException) as error:
            return TrialResult(name, f"{needed}{error}")
    changes = [f"In requests, {change}." for each in sent for change in each.changes]
    repairs = [f"Repaired in a reply: {repair}." for each in sent for repair in each.repairs]
    return TrialResult(name, None, tuple(dict.fromkeys([*changes, *repairs])), sent[-1].window)
