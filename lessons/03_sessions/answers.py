OPEN = "def open_session(database, user, topic): return "

AGAIN = """
async def try_again(agent, session):
    before = await session.get_items()
    if not before:
        raise ValueError("Empty.")
    while (question := await session.pop_item()).get("role") != "user":
        pass
    try:
        return (await Runner.run(agent, [question], session=session)).final_output
    except Exception:
        await session.clear_session()
        await session.add_items(before)
        raise
"""
RESTORE = "await session.clear_session()\n        await session.add_items(before)"

EDIT = """
async def edit_turn(agent, session, index, text):
    items = await session.get_items()
    turns = split_turns(items)
    await session.clear_session()
    await session.add_items(items[: {cut}])
    return (await Runner.run({agent}, text, session=session)).final_output
"""

ANSWERS = {
    "separate_sessions": {
        "right": [OPEN + "SQLiteSession(db_path=str(database), session_id=repr((topic, user)))"],
        "wrong": [
            (OPEN + "SQLiteSession(user, database)", "already holds a message from ada about travel"),
            (OPEN + "SQLiteSession(user + topic, database)", "separator"),
            (OPEN + "SQLiteSession('/'.join(sorted({user, topic})), database)", "chat of art about ann"),
            (OPEN + "SQLiteSession(f'{user}/{topic}')", "lives in memory"),
            ("import uuid\n" + OPEN + "SQLiteSession(uuid.uuid4().hex, database)", "always give the same id"),
        ],
    },
    "undo_turn": {
        "right": [
            """
async def undo_turn(session):
    turns = split_turns(await session.get_items())
    await session.clear_session()
    for turn in turns[:-1]:
        await session.add_items(turn)
"""
        ],
        "wrong": [
            ("async def undo_turn(session): await session.clear_session()", "the session holds nothing"),
            (
                """
async def undo_turn(session):
    while (item := await session.pop_item()) and item["role"] != "user":
        pass
""",
                "Tool items have no",
            ),
            (
                """
async def undo_turn(session):
    while (await session.pop_item()).get("role") != "user":
        pass
""",
                "empty session",
            ),
            (
                """
async def undo_turn(session):
    await session.pop_item()
    while (items := await session.get_items()) and items[-1].get("role") != "assistant":
        await session.pop_item()
""",
                "two questions with no reply",
            ),
            (
                """
async def undo_turn(session):
    for _ in range(4):
        if (await session.pop_item() or {}).get("role") == "user":
            break
""",
                "spoke, then used a tool",
            ),
        ],
    },
    "edit_turn": {
        "right": [
            """
async def edit_turn(agent, session, index, text):
    kept = sum(split_turns(await session.get_items())[:index], [])
    result = await Runner.run(agent, kept + [{"role": "user", "content": text}])
    await session.clear_session()
    await session.add_items(result.to_input_list())
    return result.final_output
"""
        ],
        "wrong": [
            (
                """
async def edit_turn(agent, session, index, text):
    kept = (await session.get_items())[: 2 * index]
    await session.clear_session()
    await session.add_items(kept)
    return (await Runner.run(agent, text, session=session)).final_output
""",
                "turns of four items",
            ),
            (
                """
async def edit_turn(agent, session, index, text):
    kept = sum(split_turns(await session.get_items())[:index], [])
    return (await Runner.run(agent, kept + [{"role": "user", "content": text}])).final_output
""",
                "not stored",
            ),
            (
                """
async def edit_turn(agent, session, index, text):
    for item in sum(split_turns(await session.get_items())[index:], []):
        await session.pop_item()
    return await Runner.run(agent, text, session=session)
""",
                "final_output",
            ),
            (EDIT.format(cut="index * len(turns[0])", agent="agent"), "different lengths"),
            (EDIT.format(cut="items.index(turns[index][0])", agent="agent"), "asked twice"),
            (EDIT.format(cut="sum(map(len, turns[:index]))", agent="assistant"), "another agent"),
        ],
    },
    "try_again": {
        "right": [AGAIN],
        "wrong": [
            (AGAIN.replace(RESTORE, "pass"), "failed at once"),
            (
                AGAIN.replace(RESTORE, "await session.pop_item(); await session.add_items(last_turns(before, 1))"),
                "after a tool had run",
            ),
            (AGAIN.replace("except Exception", "except ConnectionError"), "in another way"),
            (AGAIN.replace("        raise\n", ""), "Let the exception reach the caller"),
            (AGAIN.replace("[question]", "text_of(question)"), "only its words"),
            (AGAIN.replace("    try:", "    await session.add_items([question])\n    try:"), "question 3, question 3"),
            (AGAIN.replace('raise ValueError("Empty.")', "return ''"), "Raise ValueError"),
        ],
    },
}
