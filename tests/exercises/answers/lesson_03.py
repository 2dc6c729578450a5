OPEN = "def open_session(database, user, topic): return "

ANSWERS = {
    "separate_sessions": {
        "right": [OPEN + "SQLiteSession(db_path=str(database), session_id=repr((topic, user)))"],
        "wrong": [
            (OPEN + "SQLiteSession(user, database)", "already holds a message from ada about travel"),
            (OPEN + "SQLiteSession(user + topic, database)", "separator"),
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
        ],
    },
}
