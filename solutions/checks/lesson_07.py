"""Checks for lesson 07, Variables."""

import re
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

from agents import Agent, FunctionTool, Runner

from course_lib import scripted
from course_lib.exercises import Wrong, attempted, exercise, expect
from course_lib.patterns import TeamError, Template, check_team
from course_lib.testing import call


@dataclass
class _Variables:
    username: str | None = None


async def _use(agent: Agent[Any], context: object, tool: str, **arguments: str) -> tuple[str, str]:
    """Have a scripted model call one tool. Returns its result, and the instructions that were sent after it."""
    with scripted(call(tool, **arguments), "Done.") as script:
        await Runner.run(agent, "Please.", context=context)
    messages = script.requests[-1]["messages"]
    return str(messages[-1]["content"]), "".join(each["content"] for each in messages if each["role"] == "system")


@exercise(
    "remember_home",
    defines=("Profile", "update_home_city"),
    hints=[
        "Declare the variable just as `username` is declared, with a type and a starting value.",
        "The wrapper is not your object. Your object is wrapper.context.",
        "Add `home_city: str | None = None` to the class, and `wrapper.context.home_city = city` to the tool.",
    ],
    praise="The city is declared, starts unset, and belongs to one conversation alone.",
)
async def remember_home(profile: Any, update_home_city: Any) -> None:
    expect(is_dataclass(profile), "Profile should be a dataclass. Keep @dataclass above it.")
    expect(
        "home_city" in asdict(profile()),
        "Profile declares no variable home_city. A dataclass counts a line only if it has a type, after a colon.",
    )
    expect(profile().home_city is None, f"home_city starts as {profile().home_city!r}; I expected None.")
    expect(isinstance(update_home_city, FunctionTool), "Keep @function_tool above update_home_city.")
    agent, mine = Agent(name="Root", tools=[update_home_city]), profile(username="Frank")
    for city in ("Leeds", "Tokyo"):
        await _use(agent, mine, update_home_city.name, city=city)
        expect(
            mine.home_city == city,
            f"After a call with {city!r}, the context's home_city is {mine.home_city!r}. Set it on wrapper.context.",
        )
    expect(mine.username == "Frank", "Your tool changed username too. It should set home_city alone.")


@exercise(
    "mend_references",
    defines="make_reception",
    hints=[
        "There are three wrong references. Compare each with Variables, and with the last two lines of the function.",
        "One of them is wrong twice over: the agent has another name, and an agent is not marked with @TOOL.",
        "You need {username}, {@TOOL: update_username} and {@AGENT: Forecaster}.",
    ],
    praise="Every name in the instructions now exists, and check_team will notice if one stops existing.",
)
def mend_references(make_reception: Any) -> None:
    agent = attempted(make_reception())
    expect(
        isinstance(agent, Agent) and isinstance(agent.instructions, Template),
        "I expected an Agent whose instructions are a Template. A plain string is neither filled in nor checked.",
    )
    try:
        check_team(agent, _Variables)
    except TeamError as error:
        raise Wrong(str(error)) from None
    found = [str(reference) for reference in agent.instructions.references]
    for wanted in ("{username}", "{@TOOL: update_username}", "{@AGENT: Forecaster}"):
        expect(wanted in found, f"Your template has no reference {wanted}. A name without its marks is never checked.")


@exercise(
    "choose_a_unit",
    defines=("make_thermometer", "Preferences"),
    hints=[
        "Model both tools on update_username: each begins with `wrapper: RunContextWrapper[Preferences]`.",
        "set_unit tests its argument before it sets wrapper.context.unit, and get_temperature reads that variable.",
        'Return Agent(name="Thermometer", instructions=Template("... {unit} ..."), tools=[set_unit, get_temperature]).',
    ],
    praise="One tool sets the variable, another obeys it, and the instructions keep the model informed.",
)
async def choose_a_unit(make_thermometer: Any, preferences: Any) -> None:
    agent = attempted(make_thermometer())
    expect(isinstance(agent, Agent), f"You returned a {type(agent).__name__}; I expected an Agent.")
    tools = {tool.name: tool for tool in agent.tools if isinstance(tool, FunctionTool)}
    for name, parameter in (("set_unit", "unit"), ("get_temperature", "city")):
        expect(
            name in tools, f"Your agent has no tool named {name}. Make it with @function_tool, and list it in tools."
        )
        asked = list(tools[name].params_json_schema["properties"])
        expect(
            asked == [parameter],
            f"{name} asks the model for {asked}; I expected only {parameter!r}. "
            "Put the wrapper first, annotated as RunContextWrapper[Preferences].",
        )

    async def reads(context: Any, city: str, degrees: int) -> str:
        result, instructions = await _use(agent, context, "get_temperature", city=city)
        expect(
            degrees in [float(number) for number in re.findall(r"\d+(?:\.\d+)?", result)],
            f"With the unit {context.unit}, get_temperature({city!r}) gave {result}; I expected {degrees} in it.",
        )
        return instructions

    mine = preferences()
    in_celsius = await reads(mine, "London", 15)
    await _use(agent, mine, "set_unit", unit="F")
    expect(mine.unit == "F", f"After set_unit('F') the variable is {mine.unit!r}. Save it in wrapper.context.unit.")
    await reads(mine, "New York", 77)
    in_fahrenheit = await reads(mine, "London", 59)
    await reads(preferences(), "Tokyo", 18)
    for other in ("K", "CF", "", "Centimetres"):
        await _use(agent, mine, "set_unit", unit=other)
        expect(mine.unit == "F", f"set_unit({other!r}) changed the variable to {mine.unit!r}. Save nothing but C or F.")
    await _use(agent, mine, "set_unit", unit="C")
    expect(mine.unit == "C", "set_unit('C') did not change the unit back.")
    expect(
        in_celsius != in_fahrenheit,
        "The instructions were the same for both units. Make them a Template, with {unit} in its text.",
    )
