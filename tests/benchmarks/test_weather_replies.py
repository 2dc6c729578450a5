"""How the weather benchmark judges a reply as a piece of talk."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "weather.py"))
nonsense = BENCHMARK["nonsense"]
FRENCH = {"say": "Quel temps fait-il à Tokyo ?", "do": "weather", "language": "French"}
NAME = {"say": "call me Sam", "do": "name", "never": "can only"}


@pytest.mark.parametrize(
    ("label", "reply", "faults"),
    [
        (FRENCH, "Il pleut à Tokyo, 18 °C.", []),
        (FRENCH, "The weather in Tokyo is wet.", ["wrong language"]),
        (FRENCH, "Sam, quel temps fait-il à Tokyo?", ["an echo"]),
        (NAME, "Hello, Sam.", []),
        (NAME, "It is cloudy in London!", ["an earlier reply again"]),
        (NAME, "Friend, I can only help with that.", ["a stand-in for a name", "said can only"]),
    ],
)
def test_a_reply_is_judged_on_its_language_and_sense(label, reply, faults):
    assert list(nonsense(label, reply, ["It is cloudy in London."])) == faults


@pytest.mark.parametrize(
    ("reply", "faults"),
    [
        ("It is cloudy, 15 °C (59 °F).", []),
        ("No, it isn't raining in London. It is cloudy and 15 degrees.", []),
        ("ロンドンは曇り、15度です。", []),
        ("Yes, it is raining in London.", ["no temperature", "another sky"]),
        ("Il pleut à Londres, 15 °C.", ["another sky"]),
        ("Cloudy and 15 °C, with a low of 9.", ["a figure from no tool"]),
    ],
)
def test_a_forecast_must_agree_with_the_tool(reply, faults):
    assert list(BENCHMARK["disagreements"](reply, "cloudy", 15)) == faults
