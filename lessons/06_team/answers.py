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

SETTLED = """
async def settled_turn(root, agent, history, text, limit):
    asked = [*history, dict(role="user", content=text)]
    try:
        result = await Runner.run(agent, asked, max_turns=limit)
        agent = result.last_agent
    except MaxTurnsExceeded as error:
        alone = Agent(name=root.name, instructions=root.instructions, tools=root.tools)
        result, agent = await Runner.run(alone, asked), root
    return agent, result.to_input_list()
"""
ALONE = "Agent(name=root.name, instructions=root.instructions, tools=root.tools)"

ANSWERS = {
    "report_the_wind": {
        "right": [wind()],
        "wrong": [
            (wind(key="str.lower"), "Ignore case and all spaces"),
            (wind(missing="None"), "expected a dictionary"),
            (wind(key="(lambda name: plain(name)[:5])"), "Londonderry is not in the table"),
            (wind().replace("speeds[plain(city)]", "WIND"), "that city's speed"),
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
            (
                turn(
                    "next((i.target_agent for i in result.new_items if i.type == 'handoff_output_item'), agent), "
                    "result.to_input_list()"
                ),
                "Weather answered 'And Leeds?'",
            ),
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
            (travel(f"{EVERYONE}; each.tools = []"), "lost its tool"),
            (travel(EVERYONE, "handoffs=[root]"), "no handoff_description"),
            (travel(EVERYONE, "handoff_description='Bags.'"), "no way back"),
            (travel(EVERYONE, "handoff_description='Bags.', handoffs=[one_way]"), "one build_team()"),
        ],
    },
    "stop_the_buck": {
        "right": [SETTLED],
        "wrong": [
            (SETTLED.replace("asked), root", "asked), alone"), "stuck with it for ever"),
            (SETTLED.replace("asked), root", "asked), agent"), "you returned Weather"),
            (SETTLED.replace(ALONE, "root"), "no handoff"),
            (SETTLED.replace(", tools=root.tools", ""), "its own tool"),
            (SETTLED.replace(ALONE, "root; root.handoffs = []"), "other conversations are using"),
            (SETTLED.replace(ALONE, "agent.clone(handoffs=[])"), "the root's instructions"),
            (SETTLED.replace("run(alone, asked)", "run(alone, text)"), "The root was sent"),
            (SETTLED.replace("run(agent,", "run(root,"), "Weather was the active agent"),
            (SETTLED.replace("max_turns=limit", "max_turns=2"), "With limit=3"),
            (SETTLED.replace("except MaxTurnsExceeded", "except Exception"), "Catch only"),
        ],
    },
}
