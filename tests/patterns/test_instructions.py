from dataclasses import dataclass
from xml.etree import ElementTree

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from course_lib.patterns.instructions.template import Reference, Template, TemplateError

PIECES = ["{", "}", "{username}", "{city}", "{@TOOL: x}", "</role>", "<b>", "&", "\\1", "|", "é", "名", " ", "a"]
VALUES = st.lists(st.sampled_from(PIECES), min_size=1).map("".join)
repeatable = settings(database=None, deadline=None, max_examples=60)


@dataclass
class Variables:
    username: str | None = None
    city: str = "Oslo"
    visits: int = 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The name is {username}.", "The name is not known yet."),
        ("Greet {username|the guest} in { city|town }.", "Greet the guest in Oslo."),
        ("Hello{username|}!", "Hello!"),
        ("{visits} visits", "0 visits"),
        ("Call {@TOOL: look_up} or ask {@AGENT: Help Desk }.", "Call look_up or ask Help Desk."),
        ('{{username}} {"a": {"b": 1}} {}', '{username} {"a": {"b": 1}} {}'),
    ],
)
def test_rendering(text, expected):
    assert Template(text).render(Variables()) == expected


def test_references_come_once_and_in_order():
    found = Template("{@AGENT: B} {a} {@TOOL:c} {a|x} {{d}}").references
    assert found == (Reference("agent", "B"), Reference("variable", "a"), Reference("tool", "c"))


@pytest.mark.parametrize("text", ["{@TOOLS: a}", "{@TOOL a}", "{@AGENT: }", "{@tool: a}"])
def test_a_malformed_reference_fails_at_once(text):
    with pytest.raises(TemplateError, match="Write {@TOOL: name}"):
        Template(text)


def test_a_forgotten_context_is_explained():
    with pytest.raises(TemplateError, match="context="):
        Template("{username}").render(None)


@seed(7)
@repeatable
@given(VALUES | st.text(min_size=1))
def test_a_value_is_never_read_as_a_template(value):
    assert Template("[{username}] {city}").render(Variables(value)) == f"[{value}] Oslo"


@seed(7)
@repeatable
@given(VALUES)
def test_a_value_adds_no_element_to_xml(value):
    role = ElementTree.fromstring(Template("<role>{username}</role>").render({"username": value}))
    assert (role.text, list(role)) == (value, [])


@seed(7)
@repeatable
@given(st.text(st.characters(exclude_characters="{")))
def test_text_without_blanks_is_unchanged(text):
    assert Template(text).render() == text
