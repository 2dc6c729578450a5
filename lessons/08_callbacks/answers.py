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

HIDING = """
def hide_addresses(context, request):
    book = context.context.addresses
    for item in request.input:
        key = "output" if "output" in item else "content" if item.get("role") == "user" else None
        if key:
            book += [each for each in dict.fromkeys(EMAIL.findall(item[key])) if each not in book]
            item[key] = EMAIL.sub(lambda found: f"[email {book.index(found[0]) + 1}]", item[key])

async def restore_addresses(context, call):
    book = context.context.addresses
    for name in [name for name in call.arguments if type(call.arguments[name]) is str]:
        for each in STAND_IN.findall(call.arguments[name]):
            if not 1 <= (number := int(each[7:-1])) <= len(book):
                return "Error: no such address."
            call.arguments[name] = call.arguments[name].replace(each, book[number - 1])
"""

ANSWERS = {
    "invite_unless_unresolved": {
        "right": [inviting(f"{ENDS} and {HAPPY}")],
        "wrong": [
            (inviting(f"{ENDS} and call.arguments.get('reason') == 'success'"), 'reason="goodbye"'),
            (inviting(HAPPY), "another tool"),
            (inviting(f"{ENDS} and call.arguments.get('reason', '-') not in 'unresolved'"), 'reason="resolved"'),
            (inviting(f"{ENDS} and {HAPPY}").replace("(response))", "(response)[:1])"), "tool, and end_session"),
            (
                "from dataclasses import replace\nfrom course_lib.patterns import saying\n"
                + inviting(f"{ENDS} and {HAPPY}", "replace(response, output=response.output + saying(SURVEY).output)"),
                "between a call and its result",
            ),
            (inviting(f"{ENDS} and {HAPPY}", "SURVEY"), "replaces its whole response"),
        ],
    },
    "fix_the_cache": {
        "right": [caching(WHOLE_CALL)],
        "wrong": [
            (caching(WHOLE_CALL, "True"), "An error was kept"),
            (caching("str(call.arguments)"), "tool's name"),
            (caching(WHOLE_CALL, "'error' not in str(result)"), "Terror Bay"),
            (caching("(call.name, *call.arguments.values())"), "each argument's name"),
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
            (
                """
def confirm_first(context):
    context.context.asked_if_done = not context.context.asked_if_done
    return "Anything else?" if context.context.asked_if_done else None
""",
                "one more question",
            ),
        ],
    },
    "hide_the_addresses": {
        "right": [HIDING],
        "wrong": [
            (HIDING.replace('"output" if "output" in item else ', ""), "result can hold addresses"),
            (HIDING.replace("in request.input", "in request.input[-1:]"), "in every user message"),
            (HIDING.replace("    for item in", "    book.clear()\n    for item in"), "must keep its number"),
            (HIDING.replace("not 1 <= (", "not ("), "invented [email 0], and the tool ran"),
            (HIDING.replace("<= len(book)", "<= 99"), "invented [email 4], and your callback failed"),
            (HIDING.replace("type(call.arguments[name]) is str", "name == 'to'"), "every string argument"),
            (HIDING.replace("each[7:-1]", "each[7]"), "For [email 11]"),
            (HIDING + "    return call.arguments", "the tool did not run"),
        ],
    },
}
