"""The scorer of tool calls, and the maker of its cases, on invented rows in the public data's formats."""

import json

import pytest

BREW = {"name": "brew", "arguments": {"tea": ["Earl Grey"], "cups": [2], "milk": ["", False]}}
INTENTS = ["weather", "goodbye", "change_user_name", "greeting", "tell_joke", "are_you_a_bot", "what_can_i_ask_you"]
INTENTS += ["report_lost_card", "pay_bill", "report_fraud"]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return str(path)


def calling(*arguments, name="brew"):
    return {"tool_calls": [{"function": {"name": name, "arguments": each}} for each in arguments]}


def case(number, expect, suite="tea"):
    messages = [{"role": "user", "content": f"Message {number}"}]
    return {"id": f"case_{number}", "suite": suite, "messages": messages, "tools": [], "expect": expect}


@pytest.fixture
def scorer(benchmark_module):
    return benchmark_module("tool_calls")


@pytest.mark.parametrize(
    ("message", "expect", "fault"),
    [
        (calling('{"cups": 2.0, "tea": "earl-grey"}'), BREW, None),
        (calling('{"cups": 2, "tea": "Earl Grey", "milk": false}'), BREW, None),
        (calling('{"cups": 2, "tea": "Earl Grey", "milk": true}'), BREW, "wrong arguments"),
        (calling('{"cups": 2, "tea": "Earl Grey", "sugar": 1}'), BREW, "wrong arguments"),
        (calling('{"cups": "2", "tea": "Earl Grey"}'), BREW, "wrong arguments"),
        (calling('{"tea": "Earl Grey"}'), BREW, "wrong arguments"),
        (calling('{"tea": '), BREW, "arguments are not JSON"),
        (calling('{"tea": '), {"name": "brew"}, None),
        (calling("{}", "{}"), {"name": "brew"}, "several calls"),
        (calling("{}", name="pour"), BREW, "wrong tool"),
        ({"content": "No."}, BREW, "no call"),
        ({"content": "No."}, None, None),
        ({"content": ""}, None, "said nothing"),
        (calling("{}") | {"content": "Yes."}, None, "called a tool"),
    ],
)
def test_verdicts(scorer, message, expect, fault):
    assert scorer.fault(message, expect) == fault


def test_lists_keep_their_order_and_inner_objects_have_choices(scorer):
    right = {"pots": [[{"size": [1, 2]}, "Big"]]}
    assert scorer.matches({"pots": [{"size": 2}, "big"]}, right)
    assert not scorer.matches({"pots": ["big", {"size": 2}]}, right)
    assert not scorer.matches({"pots": [{"size": 2}]}, right)


def test_a_run_lists_its_misses_and_ends_in_json(scorer, stand_in, tmp_path, capsys):
    rows = [case(0, None), case(1, {"name": "brew"}), case(2, None), case(3, None), case(4, None, "coffee")]
    stand_in.replies += [("brew", "{}"), 400, "Hello"]
    scorer.main([write_rows(tmp_path / "cases", rows), "--url", stand_in.url, "--suite", "tea", "--skip", "1"])
    miss, _, summary = capsys.readouterr().out.splitlines()
    assert miss.startswith("case_2: refused")
    assert [(name, each["right"], each["of"]) for name, each in json.loads(summary).items()] == [("tea", 2, 3)]
    assert stand_in.got[0]["messages"] == rows[1]["messages"] and stand_in.got[0]["temperature"] == 0


def test_every_order_is_scored_and_the_worst_is_reported(scorer, stand_in, tmp_path, capsys):
    tools = [{"function": {"name": name}} for name in ("brew", "pour")]
    stand_in.replies += [("brew", "{}"), ("pour", "{}")]
    cases = write_rows(tmp_path / "cases", [case(0, {"name": "brew"}) | {"tools": tools}])
    scorer.main([cases, "--url", stand_in.url, "--every-order"])
    assert json.loads(capsys.readouterr().out.splitlines()[-1]) == {"tea": {"right": 0, "of": 1, "by_order": [1, 0]}}
    assert [sent["tools"] for sent in stand_in.got] == [tools, tools[::-1]]


def test_a_wrong_key_a_bad_file_and_a_missing_model_are_explained_and_not_scored(
    scorer, stand_in, tmp_path, any_engine
):
    stand_in.replies.append(401)
    cases = write_rows(tmp_path / "cases", [case(0, None)])
    with pytest.raises(SystemExit, match="COURSE_API_KEY"):
        scorer.main([cases, "--url", stand_in.url])
    with pytest.raises(SystemExit, match="model pull"):
        scorer.main([cases])
    with pytest.raises(SystemExit, match="Line 2"):
        scorer.main([write_rows(tmp_path / "cases", [case(0, None), {"suite": "tea"}])])


@pytest.fixture
def make(benchmark_module, scorer, tmp_path):
    maker = benchmark_module("make_tool_cases")
    others = "book_flight book_hotel lost_luggage tire_pressure directions oil_change_when gas recipe calories"
    intents = [*INTENTS, *others.split(), "restaurant_reservation"]
    splits = {
        split: [[f"{split} {intent} {n}", intent] for intent in intents for n in range(20)] for split in ("val", "test")
    }
    write_rows(tmp_path / maker.CLINC_FILE, [splits])
    properties = {"type": {"type": "tuple", "items": {"type": "float"}, "optional": True}}
    tool = {"name": "tea.brew", "description": "Brews.", "parameters": {"type": "dict", "properties": properties}}
    folder = tmp_path / maker.BERKELEY_FOLDER
    for category, size in {"multiple": 200, "irrelevance": 3}.items():
        question = [[{"role": "user", "content": "Tea, please"}]]
        rows = [{"id": f"{category}_{n}", "question": question, "function": [tool]} for n in range(size)]
        write_rows(folder / f"BFCL_v4_{category}.json", rows)
    answers = [{"id": f"multiple_{n}", "ground_truth": [{"tea.brew": {"type": [[n]]}}]} for n in range(200)]
    write_rows(folder / "possible_answer" / "BFCL_v4_multiple.json", answers)

    def make(*options):
        maker.main([str(tmp_path / "cases"), "--clinc", str(tmp_path), "--gorilla", str(tmp_path), *options])
        return scorer.read_suites(tmp_path / "cases")

    return make


def test_cases_are_made_standard_and_labelled(make):
    suites = make()
    assert {name: len(cases) for name, cases in suites.items()} == {
        "delegate": 100,
        **dict.fromkeys(["delegate_bank", "delegate_travel", "delegate_car", "delegate_kitchen"], 40),
        "choose": 60,
        "decline": 3,
    }
    second_round = suites["delegate"][5:10]
    assert second_round[0]["messages"][-1]["content"] == "val weather 1"
    offered = [{"name": tool["function"]["name"]} for tool in second_round[0]["tools"]]
    assert [each["expect"] for each in second_round] == [*offered, None, None]
    chosen = suites["choose"][1]
    assert chosen["expect"] == {"name": "tea_brew", "arguments": {"type": [[74]]}}
    properties = {"type": {"type": "array", "items": {"type": "number"}}}
    assert chosen["tools"][0]["function"]["parameters"] == {"type": "object", "properties": properties}
    assert suites["decline"][0]["expect"] is None


def test_another_draw_shares_no_row(make):
    def rows(suites):
        texts = {each["messages"][-1]["content"] for each in suites["delegate"] + suites["delegate_bank"]}
        return texts | {each["id"] for each in suites["choose"]}

    assert not rows(make()) & rows(make("--offset", "1", "--split", "test"))


def test_a_folder_that_is_no_clone_is_explained(make, tmp_path):
    with pytest.raises(SystemExit, match="top folder"):
        make("--clinc", str(tmp_path / "data"))
