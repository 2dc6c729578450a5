"""Checks for lesson 03, Sessions."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agents import Agent, SQLiteSession

from course_lib import scripted
from course_lib.exercises import attempted, exercise, expect
from course_lib.patterns import text_of


def _turn(number: int, with_tool: bool = False) -> list[Any]:
    tool = [
        {"type": "function_call", "call_id": f"call_{number}", "name": "get_weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": f"call_{number}", "output": "Sunny"},
    ]
    question = {"role": "user", "content": f"question {number}"}
    return [question, *(tool if with_tool else []), {"role": "assistant", "content": f"answer {number}"}]


def _names(items: list[Any]) -> str:
    return ", ".join(text_of(item) or str(item.get("type")) for item in items) or "nothing"


@exercise(
    "separate_sessions",
    defines="open_session",
    hints=[
        "Two things are missing: the session is not in the file, and its id ignores the topic.",
        "SQLiteSession takes the id first and the path second. The id is any string that you care to build.",
        'Join the user and the topic with a character that neither can contain, as in f"{user}/{topic}".',
    ],
    praise="Every conversation survives a restart, and none can see another.",
)
async def separate_sessions(open_session: Any) -> None:
    chats = [("ada", "travel"), ("ada", "work"), ("ben", "travel"), ("ann", "art"), ("anna", "rt")]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        database = Path(folder) / "chats.db"

        def opened(user: str, topic: str) -> Any:
            session = attempted(open_session(database, user, topic))
            expect(isinstance(session, SQLiteSession), f"You returned a {type(session).__name__}, not a SQLiteSession.")
            return closing(session)

        for user, topic in chats:
            with opened(user, topic) as session:
                expect(
                    str(session.db_path) != ":memory:",
                    "Your session lives in memory, so a restart would lose it. Give it the file `database`.",
                )
                expect(
                    Path(session.db_path).resolve() == database.resolve(),
                    "Your session is stored in some other file. Use the path in `database`, as it is.",
                )
                found = await session.get_items()
                glued = " Run together, those spell the same id: put a separator between." if user == "anna" else ""
                expect(not found, f"The new chat of {user} about {topic} already holds {_names(found)}.{glued}")
                await session.add_items([{"role": "user", "content": f"a message from {user} about {topic}"}])
        for user, topic in chats:
            with opened(user, topic) as session:
                expect(
                    len(await session.get_items()) == 1,
                    f"I opened the chat of {user} about {topic} again, and its message was gone. "
                    "The same user and topic must always give the same id.",
                )


@exercise(
    "undo_turn",
    defines="undo_turn",
    hints=[
        "You cannot know beforehand how many items to pop. But pop_item() returns the item that it removed.",
        'Pop in a loop, and stop after the user\'s message. Tool items have no role, so use item.get("role").',
        'In a `while True:` loop, pop an item, and break if it is None or its role is "user".',
    ],
    praise="One whole turn goes, whatever its length, and the rest stays.",
)
async def undo_turn(undo_turn: Any) -> None:
    earlier = _turn(1) + _turn(2)
    cases = [
        ("an ordinary turn", earlier, _turn(3)),
        ("a turn that used a tool", earlier, _turn(3, with_tool=True)),
        ("a question with no reply", earlier, _turn(3)[:1]),
        ("the only turn", [], _turn(1)),
        ("an empty session", [], []),
    ]
    for what, kept, last in cases:
        with closing(SQLiteSession("check")) as session:
            await session.add_items(kept + last)
            try:
                await undo_turn(session)
            except KeyError as error:
                expect(
                    error.args != ("role",), 'Tool items have no "role", so item["role"] fails. Use item.get("role").'
                )
                raise
            except (AttributeError, TypeError, IndexError):
                expect(
                    bool(last), "Your code failed on an empty session. There, pop_item() returns None: stop at that."
                )
                raise
            left = await session.get_items()
        expect(left == kept, f"After undoing {what}, the session holds {_names(left)}; I expected {_names(kept)}.")


@exercise(
    "edit_turn",
    defines="edit_turn",
    hints=[
        "There are two steps: cut the session back to the turns before `index`, then run an ordinary turn.",
        "With turns = split_turns(await session.get_items()), the ones to remove are turns[index:].",
        (
            "Call `await session.pop_item()` once for each item of each turn in turns[index:]. "
            "Then use Runner.run(agent, text, session=session), and return its final_output."
        ),
    ],
    praise="The past is rewritten from that turn on, with nothing left to contradict it.",
)
async def edit_turn(edit_turn: Any) -> None:
    agent = Agent(name="Assistant", instructions="Be brief.")
    new = [{"role": "user", "content": "new question"}, {"role": "assistant", "content": "new answer"}]
    for index, with_tool in [(1, False), (0, False), (2, False), (1, True)]:
        turns = [_turn(number, with_tool) for number in range(3)]
        kept = [item for turn in turns[:index] for item in turn]
        case = f"With index={index}" + (" and turns of four items" if with_tool else "")
        with closing(SQLiteSession("check")) as session, scripted(then="new answer") as script:
            await session.add_items([item for turn in turns for item in turn])
            reply = await edit_turn(agent, session, index, "new question")
            left = await session.get_items()
        if not script.requests:
            attempted(reply)
        expect(
            len(script.requests) == 1, f"You made {len(script.requests)} requests; I expected one, for the new text."
        )
        expect(
            "new answer" in _names(left),
            f"{case}, the new turn was not stored in the session. Pass session=session to Runner.run.",
        )
        expect(
            _names(left) == _names(kept + new),
            f"{case}, the session ends up holding {_names(left)}; I expected {_names(kept + new)}.",
        )
        asked = [each for each in script.requests[0]["messages"] if each["role"] == "user"]
        wanted = [item for item in kept + new if item.get("role") == "user"]
        expect(
            _names(asked) == _names(wanted),
            f"{case}, the model saw {_names(asked)}; I expected {_names(wanted)}. Cut the session before you run.",
        )
        expect(reply == "new answer", f"You returned a {type(reply).__name__}; I expected the result's final_output.")
