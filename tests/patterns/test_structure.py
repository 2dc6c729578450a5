import json
from xml.etree import ElementTree

import pytest

from course_lib.patterns.instructions.structure import StructureError, reference_problems, restructure
from course_lib.patterns.instructions.template import Template, TemplateError
from course_wire.connection.script_block import scripted

pytestmark = pytest.mark.anyio

PLAIN = "You help {username|a guest}. For rain, call {@TOOL: look}."


def draft(role="You help {username|a guest}.", action="Call {@TOOL: look}.", **more):
    steps = [{"trigger": "Rain", "action": action}]
    return json.dumps({"role": role, "constraints": [], "taskflow": steps, "examples": []} | more)


async def test_code_writes_the_tags_and_markup_stays_text():
    rule = "Keep </constraints> & {<b>} short"
    with scripted(draft(constraints=[rule], examples=[{"user": "Hi", "agent": "Hello"}])):
        xml = await restructure(Template(PLAIN))
    tree = ElementTree.fromstring(f"<all>{xml}</all>")
    assert [part.tag for part in tree] == ["role", "constraints", "taskflow", "examples"]
    assert tree.findtext("constraints/constraint") == rule
    assert Template(xml).references == Template(PLAIN).references


async def test_a_name_with_an_ampersand_survives():
    with scripted(draft("Desk", "Ask {@AGENT: R&D}.")):
        assert "{@AGENT: R&D}" in await restructure("Ask {@AGENT: R&D}.")


async def test_the_request_lists_the_references_if_there_are_any():
    with scripted(draft(), draft("Desk", "Look.")) as script:
        await restructure(PLAIN)
        await restructure("Look.")
    listed, bare = (request["messages"][-1]["content"] for request in script.requests)
    assert listed.startswith(PLAIN) and listed.endswith(": {username|a guest}, {@TOOL: look}")
    assert bare == "Look."


async def test_each_retry_says_what_was_wrong():
    with scripted("not JSON", draft(action="Look."), draft()) as script:
        xml = await restructure(PLAIN)
    assert "did not fit the schema" in script.requests[1]["messages"][-1]["content"]
    assert "{@TOOL: look} is missing" in script.requests[2]["messages"][-1]["content"]
    assert "{@TOOL: look}" in xml and "<examples>" not in xml


async def test_giving_up_keeps_the_draft():
    with scripted(then=draft(action="Look.")) as script, pytest.raises(StructureError, match="is missing") as caught:
        await restructure(PLAIN, tries=2)
    assert len(script.requests) == 2
    assert "<action>Look.</action>" in caught.value.draft


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        (PLAIN + " {city}", "{city} is not in the original."),
        (PLAIN.replace("|a guest", ""), "{username|a guest} is missing."),
        (PLAIN.replace("{@TOOL: look}", "{{@TOOL: look}}"), "{@TOOL: look} is missing."),
        (PLAIN.replace("TOOL", "TOL"), "is not a reference"),
    ],
)
def test_a_changed_reference_is_noticed(changed, problem):
    assert problem in reference_problems(PLAIN, changed)[0]


async def test_bad_input_costs_no_call():
    with scripted():
        with pytest.raises(ValueError, match="needs some instructions"):
            await restructure("  ")
        with pytest.raises(TemplateError):
            await restructure("{@TOL: look}")
