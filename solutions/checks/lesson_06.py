"""Checks for lesson 06, A team of agents."""

from typing import Any

from agents import Agent

from course_lib import scripted
from course_lib.exercises import Wrong, attempted, exercise, expect
from course_lib.patterns import TeamError, check_team, members, text_of
from course_lib.patterns.team import handoffs_of
from course_lib.testing import call


@exercise(
    "report_the_wind",
    defines="get_wind",
    hints=[
        "get_weather, a little above, has the shape that you need.",
        "Loop over WIND.items(), and compare plain(name) with plain(city).",
        'Return the report from inside the loop. After the loop, return {"status": "error", "error_message": ...}.',
    ],
    praise="Whatever the model asks for, it now gets something true to say.",
)
def report_the_wind(get_wind: Any) -> None:
    def result_for(city: str) -> dict[str, Any]:
        try:
            result = get_wind(city)
        except KeyError:
            raise Wrong(f"get_wind({city!r}) raised KeyError. It should return a result for any text.") from None
        if city == "London":
            attempted(result)
        expect(isinstance(result, dict), f"get_wind({city!r}) returned {result!r}; I expected a dictionary.")
        return dict(result)

    for city, speed in [("London", 24), ("tokyo", 7), (" NEW  york ", 12), ("NewYork", 12)]:
        result = result_for(city)
        expect(
            result.get("status") == "success",
            f"get_wind({city!r}) returned {result}; I expected the status 'success'. Ignore case and all spaces.",
        )
        expect(str(speed) in str(result.get("report")), f"For {city!r} I expected a 'report' with the speed, {speed}.")
    for city in ("Paris", "York"):
        result = result_for(city)
        expect(
            result.get("status") == "error" and "report" not in result,
            f"{city} is not in the table, yet you returned {result}. I expected the status 'error', and no report.",
        )
        expect(
            city.casefold() in str(result.get("error_message")).casefold(),
            f"For {city} you returned {result}. I expected an 'error_message' that names the city.",
        )


@exercise(
    "follow_the_handoff",
    defines="team_turn",
    hints=[
        "The history is right. Which agent does the function return after a handoff?",
        "`agent` is the one that the run began with. The result knows which one it ended with.",
        "Return result.last_agent in place of agent.",
    ],
    praise="The conversation now stays with whoever has it, and follow-ups need no handoff.",
)
async def follow_the_handoff(team_turn: Any) -> None:
    weather, farewell = Agent(name="Weather"), Agent(name="Farewell")
    agent: Any = Agent(name="Root", handoffs=[weather, farewell])
    weather.handoffs = [agent, farewell]
    history: Any = []
    said = []
    turns: list[tuple[str, list[Any], str]] = [
        ("Hello", ["Hello."], "Root"),
        ("What's the weather?", [call("transfer_to_weather"), "Which city?"], "Weather"),
        ("London", ["Cloudy."], "Weather"),
        ("Bye", [call("transfer_to_farewell"), "Goodbye."], "Farewell"),
    ]
    for text, replies, speaker in turns:
        with scripted(*replies):
            pair = attempted(await team_turn(agent, history, text))
        expect(isinstance(pair, tuple | list) and len(pair) == 2, "I expected a pair: the agent, then the history.")
        agent, history = pair
        expect(
            isinstance(agent, Agent),
            f"The first of your pair is a {type(agent).__name__}; I expected the Agent itself, to run next time.",
        )
        expect(
            agent.name == speaker,
            f"{speaker} answered {text!r}, but you returned {agent.name}, who would get the next message instead.",
        )
        expect(isinstance(history, list), "The second of your pair should be the history, a list of items.")
        said += [text, replies[-1]]
        kept = [text_of(item) for item in history if item.get("role")]
        expect(kept == said, f"After {text!r} your history's messages are {kept}; I expected {said}.")


@exercise(
    "add_a_specialist",
    defines="make_travel_team",
    hints=[
        "Begin with root = build_team(). Then make the new agent, with handoffs=[root] as its way back.",
        "Three agents need the new one added to their handoffs: the root, and the two in root.handoffs.",
        "for member in [root, *root.handoffs]: member.handoffs = [*member.handoffs, packing]. Then return root.",
    ],
    praise="Everyone can reach the new specialist, knows what it is for, and can get the conversation back.",
)
def add_a_specialist(make_travel_team: Any) -> None:
    root = attempted(make_travel_team())
    expect(isinstance(root, Agent) and root.name == "Root", "Return the root agent, where conversations start.")
    try:
        check_team(root)
    except TeamError as error:
        raise Wrong(f"{error} Join up the agents of one build_team(), and not the lesson's earlier ones.") from None
    team = {agent.name: agent for agent in members(root)}
    expect("Packing" in team, f"From the root I can reach {', '.join(team)}, but no agent named Packing.")
    expect(team["Packing"].instructions, "Packing has no instructions, so it does not know its job.")
    expect(
        team["Packing"].handoff_description,
        "Packing has no handoff_description. The others cannot read its instructions, so they have only its name.",
    )
    old = ["Root", "Weather", "Farewell"]
    for name in [*old, "Packing"]:
        targets = [target.name for _, target in handoffs_of(team[name])]
        expect(name not in targets, f"{name} can hand over to itself, which only wastes a request.")
        if name == "Packing":
            expect("Root" in targets, "Packing has no way back to Root, so a conversation could get stuck there.")
            continue
        lost = [other for other in old if other != name and other not in targets]
        expect(not lost, f"{name} has lost its handoff to {' and '.join(lost)}. Add to the list that it had.")
        expect("Packing" in targets, f"{name} cannot hand over to Packing, and may be active when the user asks.")
