def wind(key="plain", missing="{'status': 'error', 'error_message': f'No wind for {city}.'}"):
    return f"""
def get_wind(city):
    speeds = {{{key}(name): speed for name, speed in WIND.items()}}
    if {key}(city) not in speeds:
        return {missing}
    return dict(status="success", report=str(speeds[{key}(city)]) + " km/h")
"""


def turn(returned):
    return f"""
async def team_turn(agent, history, text):
    result = await Runner.run(agent, [*history, dict(role="user", content=text)])
    return {returned}
"""


def travel(joining, settings="handoff_description='Packing advice.', handoffs=[root]"):
    return f"""
def make_travel_team():
    root = build_team()
    first, second = root.handoffs
    packing = Agent(name="Packing", instructions="Say what to pack.", {settings})
    {joining}
    return root
"""


EVERYONE = "for each in (root, first, second): each.handoffs.append(packing)"

ANSWERS = {
    "report_the_wind": {
        "right": [wind()],
        "wrong": [
            (wind(key="str.lower"), "Ignore case and all spaces"),
            (wind(missing="None"), "expected a dictionary"),
            (wind(missing="{'status': 'success', 'report': 'Calm.'}"), "not in the table"),
            (wind(missing="{'status': 'error'}"), "names the city"),
        ],
    },
    "follow_the_handoff": {
        "right": [turn("[result.new_items[-1].agent, result.to_input_list()]")],
        "wrong": [
            (turn("result.last_agent.name, result.to_input_list()"), "the Agent itself"),
            (turn("agent.handoffs[0], result.to_input_list()"), "Root answered"),
            (turn("result.last_agent, history"), "your history's messages"),
        ],
    },
    "add_a_specialist": {
        "right": [
            travel(EVERYONE),
            "from agents import handoff\n" + travel(EVERYONE, "handoff_description='Bags.', handoffs=[handoff(root)]"),
        ],
        "wrong": [
            (travel("root.handoffs.append(packing)"), "Weather cannot hand over"),
            (travel("root.handoffs = [packing]"), "has lost its handoff"),
            (travel(EVERYONE, "handoffs=[root]"), "no handoff_description"),
            (travel(EVERYONE, "handoff_description='Bags.'"), "no way back"),
            (travel(EVERYONE, "handoff_description='Bags.', handoffs=[one_way]"), "one build_team()"),
        ],
    },
}
