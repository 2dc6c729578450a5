import pytest
from agents import function_tool

from course_lib.apps.weather import SURVEY, Variables, build_team, conversation
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.protocol import ConversationEnded
from course_lib.patterns.storage.sql_store import SqlStore
from course_lib.patterns.team import TeamError
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio


async def look_up(chat, city):
    with scripted(call("transfer_to_weather"), call("get_weather", city=city), "There."):
        return (await chat.send("Weather?")).steps[1].result


@pytest.mark.parametrize(
    ("city", "words"), [(" NEW  york", "sunny, 25 °C"), ("newyork", "25"), ("london", "cloudy, 15"), ("Tokyo", "18")]
)
async def test_the_table_ignores_case_and_spaces(city, words):
    result = await look_up(conversation(), city)
    assert result["status"] == "success"
    assert words in result["report"]


@pytest.mark.parametrize(
    ("city", "written"),
    [
        ("Tokyo", ["Tokyo, Japan", "tokyo JP", "Tokyo (Japan)"]),
        ("New York", ["New York, NY", "New York City", "NYC", "New York City, New York, U.S.A."]),
        ("London", ["London, UK", "London, U.K.", "London, England, United Kingdom"]),
    ],
)
async def test_a_city_may_come_with_its_region(city, written):
    plain = await look_up(conversation(), city)
    assert city in plain["report"]
    assert [await look_up(conversation(), each) for each in written] == [plain] * len(written)


@pytest.mark.parametrize(
    "city", ["Paris", "London, Ontario", "London, KY, USA", "New London", "New York State", "Tokyo, London", "Japan"]
)
async def test_an_unknown_city_is_an_error(city):
    result = await look_up(conversation(), city)
    assert (result["status"], list(result)) == ("error", ["status", "error_message"])
    assert city in result["error_message"]


async def test_the_name_and_the_end_survive_a_restart(tmp_path):
    def restarted():
        return conversation(SqlStore(f"sqlite+aiosqlite:///{tmp_path / 'chats.db'}"), "frank")

    goodbye = [call("transfer_to_farewell"), ["Bye.", call("end_session")]]
    with scripted(call("update_username", username=" Frank\n"), "Hello.", *goodbye) as script:
        await restarted().send("I am Frank")
        turn = await restarted().send("Bye")
        with pytest.raises(ConversationEnded):
            await restarted().send("Wait")
    assert ["Frank" in request["messages"][0]["content"] for request in script.requests] == [False, True, True, True]
    assert (turn.reply.split(), turn.variables) == (["Bye.", *SURVEY.split()], {"username": "Frank"})
    assert [step.kind for step in turn.steps] == ["callback", "handoff", "callback", "message", "tool"]
    assert 'Begin your answer with "Nice to meet you, Frank".' in str(script.requests[1])
    reminded = ['Begin your answer with "Frank' in str(request) for request in script.requests[2:]]
    assert reminded == [True, False]  # Root is reminded; the reminder is not stored, so Farewell does not see it.


@pytest.mark.parametrize("name", [" ", "x" * 61])
async def test_what_cannot_be_a_name_is_not_saved(name):
    with scripted(call("update_username", username=name), "Pardon?"):
        assert (await conversation().send("Hello")).variables == {"username": None}


@pytest.mark.parametrize(
    ("reply", "count"),
    [("Anything else?", 0), (call("end_session"), 1), ([SURVEY, call("end_session")], 1)],
)
async def test_the_survey_comes_once_and_only_with_the_end(reply, count):
    pieces = []
    with scripted(call("transfer_to_farewell"), reply):
        turn = await conversation().send("Bye", pieces.append)
    assert (turn.reply.count(SURVEY), "".join(pieces).count(SURVEY), turn.ended) == (count, count, bool(count))


async def test_instructions_and_the_tool_can_be_swapped():
    tool = function_tool(lambda city: "Hail", name_override="get_weather")
    team = build_team({"Root": "Help {username}."}, tool)
    assert team.instructions.text == "Help {username}."
    assert await look_up(AgentConversation(team, Variables), "Oslo") == "Hail"
    with pytest.raises(TeamError, match="Did you mean get_weather"):
        build_team({"Weather": "Call {@TOOL: getweather}."})
    with pytest.raises(TeamError, match="no agent named 'Wether'"):
        build_team({"Wether": ""})
