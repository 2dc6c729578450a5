SORTED = """
<role>You tell {username} about pollen.</role>
<taskflow>
  <step><trigger>Goodbye</trigger><action>Go to {@AGENT: Farewell}</action></step>
  <step><trigger>Pollen</trigger><action>Use {@TOOL:get_pollen}</action></step>
</taskflow>
<constraints><constraint>No medical advice.</constraint></constraints>
"""


def pollen(old="", new=""):
    return f"pollen_xml = {SORTED.replace(old, new)!r}"


NUMBERS = r"re.findall(r'-?\d+\.?\d*', turn.reply)"


def mark(value):
    return f"gives_number = lambda n, turn: {value}"


def listing(condition):
    return f"""
async def regressions(old, new, cases):
    found = []
    for case in cases:
        (was,), (now,) = await evaluate(old, [case]), await evaluate(new, [case])
        if {condition}:
            found.append(case.text)
    return found
"""


def tossing(key="[*case.before, case.text][0]", total="sum", p="min(1, 2 * tail)", draws="0"):
    return f"""
def p_by_conversation(first, second):
    keys = [{key} for case in (outcome.case for outcome in first)]
    def got(arm, key):
        return {total}(outcome.right for outcome, its in zip(arm, keys) if its == key)
    wins = sum(got(first, key) > got(second, key) for key in set(keys))
    losses = sum(got(first, key) < got(second, key) for key in set(keys))
    n = len(set(keys)) if {draws} else wins + losses
    tail = sum(comb(n, k) for k in range(min(wins, losses) + 1)) / 2**n
    return {p}
"""


ANSWERS = {
    "sort_a_paragraph": {
        "right": [pollen()],
        "wrong": [
            (pollen("</role>", "<role>"), "not well-formed"),
            (pollen("{username}", "the user"), "{username} is missing"),
            (pollen("<trigger>Pollen</trigger>"), "Step 2 has no <trigger>"),
            (
                pollen(
                    "Goodbye</trigger><action>Go to {@AGENT: Farewell}",
                    "{@AGENT: Farewell}</trigger><action>{@TOOL: get_pollen}",
                ),
                "one in each step",
            ),
        ],
    },
    "fix_a_mark": {
        "right": [r"gives_number = lambda n, turn: re.search(rf'(?<![\d.-]){n}(?!\.?\d)', turn.reply)"],
        "wrong": [
            ("gives_number = lambda n, turn: str(n) in turn.reply.split()", "5°C"),
            (r"gives_number = lambda n, turn: str(n) in re.findall(r'\d+', turn.reply)", "-5 °C"),
            (mark(r"n in map(float, re.findall(r'-?\d+\.?\d?', turn.reply))"), "2.25 °C"),
            (mark(f"n in [float(each) for each in {NUMBERS}[-1:]]"), "For 15 and the reply 'London"),
            (mark(f"any(float(each) for each in {NUMBERS} if float(each) == n)"), "It is 0 °C"),
            (mark(f"any(float(each) in (n, abs(n)) for each in {NUMBERS})"), "For -5 and the reply 'It is 5"),
        ],
    },
    "find_regressions": {
        "right": [listing("was.right > now.right")],
        "wrong": [
            (listing("was.right != now.right"), "an improvement"),
            (listing("not now.right"), "both got wrong"),
            (listing("was.right > now.right and case.text not in found"), "List each case"),
        ],
    },
    "p_by_conversation": {
        "right": [tossing()],
        "wrong": [
            (
                "from course_lib.evals import compare\np_by_conversation = lambda *arms: compare(*arms).p_value",
                "the same start",
            ),
            (tossing(p="tail"), "either direction"),
            (tossing(p="2 * tail"), "one each"),
            (tossing(draws="1"), "two ties"),
            (tossing(key="case.before[-1] if case.before else case.text"), "three cases have the same start"),
            (tossing(total="all"), "had a miss"),
        ],
    },
}
