TOOL = """
def python_tool(run):
    def cut(value):
        text = str(value)
        return text[:200] + " [cut]" * (len(text) > 200)

    @function_tool(failure_error_function=lambda context, error: cut(error))
    async def run_python(code: str):
        return cut(await run(code))

    return run_python
"""

EDIT = """
def edit_tool(files):
    async def edit_file(path: str, old: str, new: str):
        if path == "tests.py" or path not in files or files[path].count(old) != 1:
            return "Error. That edit is not possible."
        before, _, after = files[path].partition(old)
        files[path] = before + new + after
        return "Saved."

    return function_tool(edit_file, needs_approval=True)
"""

REVIEWED = """
async def run_reviewed(agent, task, review):
    result = await Runner.run(agent, task)
    if not result.interruptions:
        return result.final_output
    state = result.to_state()
    for each in result.interruptions:
        (state.approve if review(json.loads(each.arguments)) else state.reject)(each)
    return await run_reviewed(agent, state, review)
"""

UNTIL = """
async def until_tests_pass(agent, task, test, rounds):
    items, runs = [{"role": "user", "content": task}], 0
    while failure := await test():
        if runs == rounds:
            return False
        if runs:
            items.append({"role": "user", "content": failure})
        result = await Runner.run(agent, items, max_turns=4, error_handlers={"max_turns": lambda data: "Stopped."})
        items, runs = result.to_input_list(), runs + 1
    return True
"""

ANSWERS = {
    "python_tool": {
        "right": [TOOL],
        "wrong": [
            (TOOL.replace("cut(error)", "str(error)"), "a very long error"),
            (TOOL.replace("> 200", ">= 200"), "exactly 200"),
            (TOOL.replace("cut(error)", '"It failed."'), "raised an error"),
            (TOOL.replace("await run(code)", "42"), "Pass the code"),
        ],
    },
    "edit_tool": {
        "right": [EDIT],
        "wrong": [
            (EDIT.replace(", needs_approval=True", ""), "before anyone approved"),
            (EDIT.replace("!= 1", "== 0"), "occurs twice"),
            (EDIT.replace('path == "tests.py" or ', ""), "an edit of the tests"),
            (EDIT.replace("path not in files or ", ""), "a file that is not there"),
        ],
    },
    "review_every_change": {
        "right": [REVIEWED],
        "wrong": [
            (REVIEWED.replace("json.loads(each.arguments)", "each.arguments"), "Give it a dictionary"),
            (REVIEWED.replace("else state.reject", "else state.approve"), "I had approved"),
            (REVIEWED.replace("else state.reject", "else str"), "keeps coming back"),
            (
                REVIEWED.replace(
                    "await run_reviewed(agent, state, review)", "(await Runner.run(agent, state)).final_output"
                ),
                "three stops",
            ),
        ],
    },
    "until_tests_pass": {
        "right": [UNTIL],
        "wrong": [
            (UNTIL.replace(', error_handlers={"max_turns": lambda data: "Stopped."}', ""), "Use error_handlers"),
            (UNTIL.replace("result.to_input_list()", "items"), "the whole history"),
            (UNTIL.replace('"content": failure', '"content": "Try again."'), "the newest failure"),
            (UNTIL.replace("runs + 1", "runs + 1\n        if runs == rounds: return False"), "third and last"),
            (UNTIL.replace("runs == rounds", "runs == 3"), "rounds=2"),
        ],
    },
}
