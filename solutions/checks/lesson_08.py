"""Checks for lesson 08, Callbacks and ending."""

from dataclasses import dataclass
from typing import Any

from agents import Agent, FunctionTool, Runner, function_tool

from course_lib import scripted
from course_lib.apps.weather import SURVEY, get_weather
from course_lib.exercises import attempted, exercise, expect
from course_lib.model.scripted_replies import Reply
from course_lib.patterns import AgentConversation, attach, stop_when_ended
from course_lib.patterns.ending import end_session
from course_lib.testing import call


@dataclass
class Leaving:
    asked_if_done: bool = False


def _farewell(**callbacks: Any) -> Agent[Any]:
    agent: Agent[Any] = Agent(name="Farewell", tools=[end_session, get_weather], tool_use_behavior=stop_when_ended)
    return attach(agent, **callbacks)


@exercise(
    "invite_unless_unresolved",
    defines="invite_unless_unresolved",
    hints=[
        "The condition needs a second part, about `call.arguments`.",
        "The tool's default is filled in only when the tool runs. Here, `reason` may simply be absent.",
        'Add: and call.arguments.get("reason") != "unresolved"',
    ],
    praise="The invitation now follows the call's arguments, even when the model leaves one out.",
)
async def invite_unless_unresolved(invite_unless_unresolved: Any) -> None:
    situations: list[tuple[str, Reply, int]] = [
        ('calls end_session(reason="success")', ["Bye.", call("end_session", reason="success")], 1),
        ('calls end_session(reason="unresolved")', ["Bye.", call("end_session", reason="unresolved")], 0),
        ('calls end_session(reason="goodbye")', ["Bye.", call("end_session", reason="goodbye")], 1),
        ("calls end_session with no reason", ["Bye.", call("end_session")], 1),
        ("calls another tool", ["Bye.", call("get_weather", city="London")], 0),
        ("calls nothing", "Bye.", 0),
    ]
    for situation, reply, wanted in situations:
        with scripted(reply, then="Cloudy."):
            turn = await AgentConversation(_farewell(after_model=invite_unless_unresolved)).send("Bye.")
        expect(
            "Bye." in turn.reply and turn.ended == ("end_session" in situation),
            f"When the model {situation}, your value replaces its whole response. Use add_text to keep the rest.",
        )
        found = turn.reply.count(SURVEY)
        expect(found == wanted, f"When the model {situation}, I expected {wanted} invitation(s) and found {found}.")


@exercise(
    "fix_the_cache",
    defines="make_cache",
    hints=[
        "One bug is in `key`: what makes two calls the same? The other is in `keep`: what is worth keeping?",
        "A dictionary cannot be a key, but a tuple of the name and some text made from the arguments can.",
        'Return (call.name, repr(sorted(call.arguments.items()))), and keep only if result["status"] != "error".',
    ],
    praise="Only the same question gets the kept answer, and a failure gets another try.",
)
async def fix_the_cache(make_cache: Any) -> None:
    ran: list[str] = []

    def tool(name: str) -> FunctionTool:
        def look_up(city: str, day: str) -> dict[str, str]:
            ran.append(name)
            return {"status": "error" if city == "Atlantis" else "success", "report": f"{name} in {city} {day}"}

        return function_tool(look_up, name_override=name)

    agent = attach(Agent(name="Weather", tools=[tool("weather"), tool("pollen")]), **attempted(make_cache()))
    for name, city, day, should_run, complaint in [
        ("weather", "London", "today", True, "The very first call did not reach the tool. Return None for a new key."),
        ("weather", "London", "today", False, "The same call ran the tool twice. Its result should have been kept."),
        ("weather", "Tokyo", "today", True, "Tokyo got London's answer. The key must include the arguments."),
        ("weather", "London", "Friday", True, "Friday got today's answer. The key must include every argument."),
        ("pollen", "London", "today", True, "One tool got another's answer. The key must include the tool's name."),
        ("weather", "Atlantis", "today", True, "A new city did not reach the tool."),
        ("weather", "Atlantis", "today", True, 'An error was kept. Look at result["status"] before keeping it.'),
        ("weather", "Tokyo", "today", False, "Tokyo's answer was forgotten. Keep one result for each key."),
    ]:
        ran.clear()
        with scripted(call(name, city=city, day=day), "Done.") as script:
            await Runner.run(agent, "Look it up.")
        expect(bool(ran) == should_run, complaint)
        told = script.requests[1]["messages"][-1]["content"]
        expect(f"{name} in {city} {day}" in told, f"The model was told {told!r}; I expected the tool's own result.")


@exercise(
    "confirm_first",
    defines="confirm_first",
    hints=[
        "Text from a before-callback is the reply, and the agent is skipped. None lets the agent run.",
        "Look at context.context.asked_if_done. If it is False, there are two things to do.",
        "If it is True, return None. Otherwise set it to True, and return your question.",
    ],
    praise="Every user is asked once before the end, and it takes no model call.",
)
async def confirm_first(confirm_first: Any) -> None:
    agent = _farewell(before_agent=confirm_first)
    for user in ("The first user", "A second user"):
        conversation = AgentConversation(agent, Leaving)
        with scripted(then=["Goodbye.", call("end_session")]):
            first = await conversation.send("Thanks, bye.")
            if user == "The first user":  # The stub neither replies nor sets the variable.
                attempted(not first.ended or first.variables["asked_if_done"] or None)
            expect(
                not first.ended,
                f"{user} was not asked. Return your question whenever context.context.asked_if_done was False.",
            )
            expect(
                "?" in first.reply or "\uff1f" in first.reply, f"You replied {first.reply!r}; I expected a question."
            )
            expect(
                first.variables["asked_if_done"],
                "You asked, but context.context.asked_if_done is still False, so this conversation has no note of it.",
            )
            second = await conversation.send("No, that is all.")
        expect(second.ended, f"{user} was asked again, and can never leave. Return None once you have asked.")
