def inviting(condition, value="add_text(response, SURVEY)"):
    return f"""
def invite_unless_unresolved(context, response):
    if any({condition} for call in calls_of(response)):
        return {value}
"""


def caching(key, worth="result['status'] == 'success'"):
    return f"""
def make_cache():
    kept = {{}}
    async def keep(context, call, result):
        if {worth}:
            kept[{key}] = result
    return dict(before_tool=lambda context, call: kept.get({key}), after_tool=keep)
"""


ENDS = "call.name == 'end_session'"
HAPPY = "'unresolved' not in call.arguments.values()"
WHOLE_CALL = "(call.name, frozenset(call.arguments.items()))"

ANSWERS = {
    "invite_unless_unresolved": {
        "right": [inviting(f"{ENDS} and {HAPPY}")],
        "wrong": [
            (inviting(f"{ENDS} and call.arguments.get('reason') == 'success'"), 'reason="goodbye"'),
            (inviting(HAPPY), "another tool"),
            (inviting(f"{ENDS} and {HAPPY}", "SURVEY"), "replaces its whole response"),
        ],
    },
    "fix_the_cache": {
        "right": [caching(WHOLE_CALL)],
        "wrong": [
            (caching(WHOLE_CALL, "True"), "An error was kept"),
            (caching("str(call.arguments)"), "tool's name"),
            (caching("(call.name, call.arguments['city'])"), "every argument"),
        ],
    },
    "confirm_first": {
        "right": [
            """
async def confirm_first(context):
    asked, context.context.asked_if_done = context.context.asked_if_done, True
    return None if asked else "Any more questions?"
"""
        ],
        "wrong": [
            ("confirm_first = lambda context: 'Anything else?'", "still False"),
            (
                """
def confirm_first(context):
    context.context.asked_if_done = True
    return "Anything else?"
""",
                "can never leave",
            ),
            (
                """
def confirm_first(context):
    context.context.asked_if_done = True
    if not context.context.asked_if_done:
        return "Anything else?"
""",
                "was not asked",
            ),
        ],
    },
}
