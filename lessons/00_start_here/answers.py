"""Other right answers, and plausible wrong ones, for lesson 00."""


def ask(*lines):
    return "\n    ".join(["async def ask(agent, question):", *lines])


ANSWERS = {
    "first_question": {
        "right": [ask("return (await Runner.run(starting_agent=agent, input=question)).final_output")],
        "wrong": [
            (ask("return Runner.run(agent, question)"), "Put await before"),
            (ask("return await Runner.run(agent, question)"), "the whole result"),
            (ask("return (await Runner.run(assistant, question)).final_output"), "a different agent"),
            (ask("return (await Runner.run(agent, 'question')).final_output"), "Send the question unchanged"),
            (ask("result = await Runner.run(agent, question)", "result.final_output"), "returned None"),
        ],
    },
}
