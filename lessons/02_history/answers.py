def story(*messages):
    return f"dog_story = {[{'role': role, 'content': text} for role, text in messages]}"


TOLD, REPLY, ASKED = ("user", "Meet biscuit, my beagle."), ("assistant", "Woof."), ("user", "What is my dog called?")

SQUEEZE = """
def squeeze(items, room):
    if size(items) <= room:
        return items
    opening, middle, tail = split_turns(items)[0], split_turns(items)[1:], []
    if size(opening + [gap(len(middle))]) > room:
        raise ValueError("No room.")
    while middle and size(opening + [gap(len(middle) - 1)] + middle[-1] + tail) <= room:
        tail = middle.pop() + tail
    return opening + [gap(len(middle))] + tail
"""
SKIPPING = """
def squeeze(items, room):
    if size(items) <= room:
        return items
    (opening, *rest), tail, count = split_turns(items), [], 0
    for turn in reversed(rest):
        if size(opening + [gap(1)] + turn + tail) <= room:
            tail = turn + tail
        else:
            count += 1
    return opening + [gap(count)] + tail
"""

ANSWERS = {
    "write_a_past": {
        "right": [story(TOLD, REPLY, ASKED)],
        "wrong": [
            (story(TOLD, ("system", "Woof."), ASKED), "user, assistant, user"),
            (story(ASKED, REPLY, TOLD), "answers the last one"),
            (story(("user", "I have a dog."), REPLY, ASKED), "does not mention Biscuit"),
            ("dog_story = ['My dog is Biscuit.', 'Nice.', 'What is my dog called?']", "expected a dictionary"),
        ],
    },
    "keep_history": {
        "right": [
            """
async def chat_turn(agent, history, text):
    items = [*history, {"role": "user", "content": text}]
    result = await Runner.run(agent, items)
    return [*items, *(item.to_input_item() for item in result.new_items)]
"""
        ],
        "wrong": [
            (
                """
async def chat_turn(agent, history, text):
    return history + (await Runner.run(agent, history + [{"role": "user", "content": text}])).to_input_list()[-2:]
""",
                "had four items",
            ),
            (
                """
async def chat_turn(agent, history, text):
    result = await Runner.run(agent, history + [{"role": "user", "content": text}])
    return history + [item for item in result.to_input_list() if item not in history]
""",
                "After turn 3",
            ),
            (
                """
async def chat_turn(agent, history, text):
    return history + (await Runner.run(agent, text)).to_input_list()
""",
                "only knows what you send it",
            ),
            (
                """
async def chat_turn(agent, history, text):
    history.append({"role": "user", "content": text})
    return (await Runner.run(agent, history)).to_input_list()
""",
                "changed the list",
            ),
            (
                """
async def chat_turn(agent, history, text):
    items = history + [{"role": "user", "content": text}]
    await Runner.run(agent, items)
    return items
""",
                "reply is missing",
            ),
        ],
    },
    "keep_both_ends": {
        "right": [
            """
def keep_ends(items, count):
    turns = split_turns(items)
    return [item for n, turn in enumerate(turns) if n == 0 or n >= len(turns) - count for item in turn]
"""
        ],
        "wrong": [
            ("def keep_ends(items, count): return items[:2] + items[2:][-2 * count:]", "four items each"),
            ("def keep_ends(items, count): return split_turns(items)[0] + last_turns(items, count)", "appear twice"),
            ("def keep_ends(items, count): return split_turns(items)[:1] + split_turns(items)[-count:]", "flatten"),
            (
                """
def keep_ends(items, count):
    turns = split_turns(items)
    return sum(turns[:1] + turns[1:][-count:], [])
""",
                "count of 0",
            ),
            (
                """
def keep_ends(items, count):
    opening = split_turns(items)[0]
    return opening + last_turns(items[len(opening):], count)
""",
                "no first turn",
            ),
            (
                """
def keep_ends(items, count):
    opening = sum(split_turns(items)[:1], [])
    return opening + [item for item in last_turns(items, count) if item not in opening]
""",
                "repeats the words",
            ),
            (
                """
def keep_ends(items, count):
    length = len(split_turns(items)[0]) if items else 0
    return items[:length] + items[max(length, len(items) - length * count):]
""",
                "differ in length",
            ),
        ],
    },
    "mind_the_gap": {
        "right": [SQUEEZE],
        "wrong": [
            (SQUEEZE.replace(" + [gap(len(middle) - 1)]", ""), "The note takes up room"),
            (SQUEEZE.replace("gap(len(middle) - 1)", "gap(1)"), "With 13 turns"),
            (SQUEEZE.replace("gap(len(middle) - 1)", "gap(len(middle))"), "the exact note"),
            (SQUEEZE.replace("size(items) <= room", "size(items) < room"), "exactly the size"),
            (SQUEEZE.replace("[gap(len(middle))] + tail", "[gap(len(sum(middle, [])))] + tail"), "turns, not items"),
            (SQUEEZE.replace('raise ValueError("No room.")', "return []"), "Raise ValueError"),
            (SKIPPING, "Stop at the first turn that is too big"),
        ],
    },
}
