"""Checks for lesson 03, Sessions."""

from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agents import Agent, SQLiteSession, function_tool

from course_lib import scripted
from course_lib.exercises import Wrong, attempted, exercise, expect
from course_lib.patterns import text_of
from course_lib.testing import call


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
        "SQLiteSession takes the id first and the path second. The id is any string that you choose.",
        'Join the user and the topic with a character that neither can contain, as in f"{user}/{topic}".',
    ],
    praise="Each conversation was still in the file when I opened it again, and none could see another.",
)
async def separate_sessions(open_session: Any) -> None:
    chats = [("ada", "travel"), ("ada", "work"), ("ben", "travel"), ("ann", "art"), ("anna", "rt"), ("art", "ann")]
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
                glued = " The two ids are the same: add a separator after the user." if user == "anna" else ""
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
    praise="One whole turn is removed, whatever its length, and the rest stays.",
)
async def undo_turn(undo_turn: Any) -> None:
    earlier = _turn(1) + _turn(2)
    cases = [
        ("an ordinary turn", earlier, _turn(3)),
        ("a turn that used a tool", earlier, _turn(3, with_tool=True)),
        ("a question with no reply", earlier, _turn(3)[:1]),
        ("the second of two questions with no reply", earlier + _turn(3)[:1], _turn(4)[:1]),
        ("a turn in which the agent spoke, then used a tool", earlier, _turn(3) + _turn(4, with_tool=True)[1:]),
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
        "There are two steps: remove turn `index` and all later turns, then run an ordinary turn.",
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
    plain = [_turn(number) for number in range(3)]
    for index, turns, kind in [
        (1, plain, ""),
        (0, plain, ""),
        (2, plain, ""),
        (1, [_turn(number, with_tool=True) for number in range(3)], " and turns of four items"),
        (2, [_turn(0, with_tool=True), _turn(1), _turn(2), _turn(3)[:1]], " and turns of different lengths"),
        (2, [_turn(0), _turn(1), _turn(0)], " and a question that was asked twice"),
    ]:
        kept = [item for turn in turns[:index] for item in turn]
        case = f"With index={index}{kind}"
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
        expect(
            "Be brief." in _names(script.requests[0]["messages"]), "You ran another agent. Use the one you are given."
        )
        asked = [each for each in script.requests[0]["messages"] if each["role"] == "user"]
        wanted = [item for item in kept + new if item.get("role") == "user"]
        expect(
            _names(asked) == _names(wanted),
            f"{case}, the model saw {_names(asked)}; I expected {_names(wanted)}. Cut the session before you run.",
        )
        expect(reply == "new answer", f"You returned a {type(reply).__name__}; I expected the result's final_output.")


@exercise(
    "try_again",
    defines="try_again",
    hints=[
        "A run with session= stores items while it runs. Does this run need the session at all?",
        "Make the list to send from split_turns: every turn but the last, and then the first item of the last.",
        (
            "Run the agent on that list, with no session. Only once it has succeeded, pop the last turn's "
            "items and add the new ones from result.to_input_list(). Then a failed run has nothing to undo."
        ),
    ],
    praise="The new answer takes the old one's place, and a run that fails, early or late, loses nothing.",
    challenge=True,
)
async def try_again(try_again: Any) -> None:
    @function_tool
    def get_time() -> str:
        return "Noon"

    agent, earlier = Agent(name="Assistant", tools=[get_time]), _turn(1) + _turn(2)
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"}
    with_picture = [{"role": "user", "content": [{"type": "input_text", "text": "question 3"}, picture]}, _turn(3)[1]]
    for what, kept, last in [
        ("an ordinary turn", earlier, _turn(3)),
        ("a turn that used a tool", earlier, _turn(3, with_tool=True)),
        ("a question with no reply", earlier, _turn(3)[:1]),
        ("a question with a picture", [], with_picture),
    ]:
        with closing(SQLiteSession("check")) as session, scripted(call("get_time"), "new answer") as script:
            await session.add_items(kept + last)
            reply = await try_again(agent, session)
            left = await session.get_items()
        if not script.requests:
            attempted(reply)
        expect(script.requests, "You made no request. The agent has to answer again.")
        seen, wanted = _names(script.requests[0]["messages"]), _names(kept + last[:1])
        expect(seen == wanted, f"To redo {what}, the model was sent {seen}; I expected {wanted}.")
        expect(
            ("image_url" in str(script.requests[0])) == (last is with_picture),
            "The question held a picture, and the model got only its words. Send the whole item.",
        )
        wanted += ", function_call, function_call_output, new answer"
        expect(
            _names(left) == wanted and left[: len(kept) + 1] == kept + last[:1],
            f"After redoing {what}, the session holds {_names(left)}; I expected {wanted}, as whole items.",
        )
        expect(reply == "new answer", f"You returned a {type(reply).__name__}; I expected the result's final_output.")

    before = earlier + _turn(3, with_tool=True)
    failures: list[tuple[str, list[Any]]] = [
        ("at once", [ConnectionError("The network is down.")]),
        ("after a tool had run", [call("get_time"), ConnectionError("The network is down.")]),
        ("in another way", [RuntimeError("Out of credit.")]),
    ]
    for when, replies in failures:
        with closing(SQLiteSession("check")) as session, scripted(*replies):
            await session.add_items(before)
            with suppress(type(replies[-1])):
                await try_again(agent, session)
                raise Wrong("The run failed, and you returned normally. Let the exception reach the caller.")
            left = await session.get_items()
        expect(left == before, f"The run failed {when}, which left {_names(left)}; I expected {_names(before)}.")
    with closing(SQLiteSession("check")) as session, scripted(then="new answer"), suppress(ValueError):
        with suppress(IndexError):
            await try_again(agent, session)
        raise Wrong("An empty session has no message to answer again. Raise ValueError for it.")
