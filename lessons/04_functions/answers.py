def steps(*lines, start="history = []"):
    body = [start, "await say(history, request)", *lines]
    return "shared = []\nasync def french_slogan(request):\n" + "".join(f"    {line}\n" for line in body)


IMPROVE, FRENCH, BOLD = "await say(history, IMPROVE)", "await say(history, 'In french!')", "await say(history, BOLD)"

INSIST = """
async def insist(request, complain, tries):
    history = []
    reply = await say(history, request)
    while complaint := complain(reply):
        tries -= 1
        if tries == 0:
            raise ValueError(complaint)
        reply = await say(history, f"Try again. {complaint}")
    return reply
"""

REVIEWED = """
async def reviewed_slogan(request):
    past = []
    slogan = await say(past, request)
    result = await Runner.run(reviewer, [{"role": "user", "content": slogan}])
    if not result.final_output.approved:
        slogan = await say(past, f"A reviewer says: {result.final_output.advice}")
    return slogan
"""

PANEL = """
async def panel_approves(judges, slogan):
    waiting, yes, no = list(judges), 0, 0
    while waiting and (yes + len(waiting) > no) != (yes > no + len(waiting)):
        try:
            result = await Runner.run(waiting.pop(0), slogan)
            yes, no = yes + result.final_output.approved, no + (not result.final_output.approved)
        except ModelBehaviorError:
            pass
    return yes > no
"""
UNSETTLED = "(yes + len(waiting) > no) != (yes > no + len(waiting))"

ANSWERS = {
    "add_a_step": {
        "right": [steps(IMPROVE, FRENCH, f"return {BOLD}")],
        "wrong": [
            (steps(FRENCH, IMPROVE, f"return {BOLD}"), "French in step 2"),
            (steps(IMPROVE, "await say([], 'In French.')", f"return {BOLD}"), "same history"),
            (steps(IMPROVE, "await say(history, 'Translate it.')", f"return {BOLD}"), "which language"),
            (steps(IMPROVE, FRENCH, f"return {BOLD}", start="history = shared"), "new, empty history"),
            (steps(IMPROVE, FRENCH, "return say(history, BOLD)"), "coroutine"),
        ],
    },
    "retry_with_feedback": {
        "right": [INSIST],
        "wrong": [
            (INSIST.replace(" {complaint}", ""), "expected the complaint"),
            (INSIST.replace("say(history, f", "say([], f"), "keep one history"),
            (INSIST.replace("raise ValueError(complaint)", "break"), "Raise ValueError"),
            (INSIST.replace("tries == 0", "tries < 0"), "gave up after 3 requests"),
            (INSIST.replace("tries == 0", "tries == 1"), "was good, but you raised"),
            (INSIST.replace("history = []", "history, tries = [], max(tries, 2)"), "With tries=1"),
        ],
    },
    "second_opinion": {
        "right": [REVIEWED],
        "wrong": [
            (REVIEWED.replace('[{"role": "user", "content": slogan}]', "past"), "the draft alone"),
            (REVIEWED.replace("not result.final_output.approved", "result.final_output.advice"), "you continued"),
            (REVIEWED.replace("final_output.approved", "final_output"), "never asked the writer"),
            (REVIEWED.replace("say(past, f", "say([], f"), "in the draft's history"),
            (REVIEWED.replace("slogan = await say(past, f", "await say(past, f"), "rewritten slogan"),
        ],
    },
    "ask_the_panel": {
        "right": [PANEL],
        "wrong": [
            (PANEL.replace(UNSETTLED, "True"), "you asked 3, but the result was certain after 2"),
            (PANEL.replace(UNSETTLED, "max(yes, no) <= len(judges) / 2"), "[no, no, yes, yes], you asked 4"),
            (PANEL.replace(UNSETTLED, "max(yes, no) < 2"), "[yes, yes, no, no], you returned True"),
            (PANEL.replace("return yes > no", "return yes >= no"), "[yes, no], you returned True"),
            (PANEL.replace("pass", "no += 1"), "[prose, prose, yes], you returned False"),
            (PANEL.replace("except ModelBehaviorError", "except ValueError"), "abstains"),
            (PANEL.replace("except ModelBehaviorError", "except Exception"), "Catch only"),
            (PANEL.replace("pop(0)", "pop()"), "in order"),
        ],
    },
}
