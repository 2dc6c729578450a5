import json

import pytest

from course_lib.patterns.routing.follow_ups import FollowUpRouter
from course_lib.patterns.routing.router import Message, Route
from course_wire.connection.script_block import scripted

pytestmark = pytest.mark.anyio
ROUTER = FollowUpRouter(
    {"totals": "asks for a total"},
    [(Message("Total for May"), Route("totals"))],
    [
        (Message("and June?", "Total for May, please"), Route("totals", "Total for June, please")),
        (Message("去年は？", "今週いくら払った？"), Route("totals", "去年いくら払った？")),
    ],
)


async def routed(text, earlier, new, replaces):
    with scripted(json.dumps({"intent": "totals", "follow_up": {"new": new, "replaces": replaces}})) as script:
        return (await ROUTER.route(Message(text, earlier))).standalone, script.requests[0]


async def test_examples_are_shown_as_what_changes():
    _, request = await routed("Tea", "Cake", "", "")
    shown = [json.loads(each["content"])["follow_up"] for each in request["messages"] if each["role"] == "assistant"]
    assert shown == [{"new": "June", "replaces": "May"}, {"new": "去年", "replaces": "今週"}]
    assert list(request["response_format"]["json_schema"]["schema"]["properties"]) == ["intent", "follow_up"]


@pytest.mark.parametrize(
    ("text", "earlier", "new", "replaces", "standalone"),
    [
        ("and last month?", "Food this month?", "last month", "this month", "Food last month?"),
        ("and tea?", "Steak or Tea today?", "cake", "tea", None),
        ("and cake?", "Steak or Tea today?", "cake", "tea", "Steak or cake today?"),
        ("先月は？", "今月いくら使った？", "先月", "今月", "先月いくら使った？"),
        ("and June?", "Total for tea?", "June", "this year", "Total for tea June"),
        ("700", "I bought stamps", "700", "", "I bought stamps 700"),
        (r"and \1?", "Find tea (hot)", r"\1", "tea (hot)", r"Find \1"),
        ("Taxi 900", "Lunch 800", "900", "800", None),  # It would have made a second lunch.
        ("Taxi 900", "Lunch 800", "Taxi", "Lunch", None),
        ("And on food?", "The bill for health in May?", "food", "health", "The bill for food in May?"),
        ("before March?", "Total for May", "March", "May", None),
        ("and not food?", "Total for fun", "food", "fun", None),
        ("and food?", "Food this month?", "Food", "food", None),
        ("and June?", None, "June", "May", None),
    ],
)
async def test_a_change_is_made_only_if_the_message_survives_it(text, earlier, new, replaces, standalone):
    assert (await routed(text, earlier, new, replaces))[0] == standalone


async def test_a_whole_request_is_sorted_without_the_one_before():
    with scripted('{"intent": "totals", "standalone": null}') as script:
        assert await ROUTER.route(Message("look up my ramen", "Food this month?")) == Route("totals")
    assert [each["content"] for each in script.requests[0]["messages"][1:]] == [
        "Message: Total for May",
        '{"intent": "totals", "standalone": null}',
        "Message: look up my ramen",
    ]


async def test_a_reply_in_a_plain_routers_form_is_still_read():
    with scripted('{"intent": "totals", "standalone": "Total for June"}'):
        assert await ROUTER.route(Message("and June?", "Total for May")) == Route("totals", "Total for June")
