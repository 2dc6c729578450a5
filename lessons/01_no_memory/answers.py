"""Other right answers, and plausible wrong ones, for lesson 01."""


def jobs(teacher="Teach English.", salesperson="Sell the COMET at 450 pounds.", adviser="Advise on healthy living."):
    instructions = {"teacher": teacher, "salesperson": salesperson, "adviser": adviser}
    return "\n".join(f"{name} = Agent(name={name!r}, instructions={text!r})" for name, text in instructions.items())


def tokens_left(value):
    return f"def tokens_left(usage, window):\n    return {value}"


def reply_to(*lines):
    return "\n    ".join(["async def reply_to(agent, name, text):", *lines, "return result.final_output"])


def run_by_hand(messages, returned="{'content': message.content, 'role': message.role}"):
    return f"""
async def run_by_hand(agent, text):
    system, user = dict(role="system", content=agent.instructions), dict(role="user", content=text)
    response = await client().chat.completions.create(model=MODEL, messages={messages})
    message = response.choices[0].message
    return {returned}
"""


ANSWERS = {
    "three_jobs": {
        "right": [jobs()],
        "wrong": [
            (jobs(salesperson="Sell the Comet."), "the price"),
            (jobs(salesperson="Sell the Comet at £4500."), "the price"),
            (jobs(adviser="Reply very concisely."), "adviser still sends only"),
            (jobs(adviser="Teach English."), "the same instructions"),
            (jobs(teacher=None), "teacher sent no system message"),
            (jobs() + "\nteacher = 'Teach English.'", "I expected an Agent"),
        ],
    },
    "tokens_left": {
        "right": [tokens_left("window - usage.total_tokens")],
        "wrong": [
            (tokens_left("window - usage.input_tokens"), "The reply takes up room"),
            (tokens_left("usage.total_tokens"), "the room used"),
            (tokens_left("4096 - usage.total_tokens"), "Use the window argument"),
        ],
    },
    "send_the_name": {
        "right": [
            reply_to(
                "personal = agent.clone(instructions=f'{agent.instructions} The user is {name}.')",
                "result = await Runner.run(personal, text)",
            )
        ],
        "wrong": [
            (reply_to("result = await Runner.run(agent, text)"), "does not hold the name"),
            (
                reply_to("agent.instructions += f' The user is {name}.'", "result = await Runner.run(agent, text)"),
                "changed the shared agent",
            ),
            (
                reply_to(
                    "before, agent.instructions = agent.instructions, f'{agent.instructions} The user is {name}.'",
                    "result = await Runner.run(agent, text)",
                    "agent.instructions = before",
                ),
                "put it back",
            ),
            (reply_to("result = await Runner.run(agent.clone(instructions=name), text)"), "own instructions"),
            (
                reply_to("await Runner.run(agent, name)", "result = await Runner.run(agent, f'{name}: {text}')"),
                "2 requests",
            ),
        ],
    },
    "run_by_hand": {
        "right": [run_by_hand("[user] if agent.instructions is None else [system, user]")],
        "wrong": [
            (run_by_hand("[system, user]"), "an agent without instructions"),
            (run_by_hand("[user]"), "an agent with instructions"),
            (
                "async def run_by_hand(agent, text):\n"
                "    return {'role': 'assistant', 'content': (await Runner.run(agent, text)).final_output}",
                "You used Runner",
            ),
            (run_by_hand("[system, user] if agent.instructions else [user]", "message.content"), "I expected a dict"),
        ],
    },
}
