import pytest
from agents import Agent, GuardrailFunctionOutput, function_tool, output_guardrail

from course_lib.patterns import AgentConversation
from course_lib.testing import call, scripted


@pytest.mark.anyio
@pytest.mark.parametrize(("values", "is_shown"), [({"rice": 3}, True), ({"caviar": 1}, False), ({"rice": 4321}, False)])
async def test_an_output_guardrail_reads_a_charts_labels_and_figures(values, is_shown):
    @function_tool
    def count() -> dict:
        return {"jars": 2, "chart": {"title": "Jars", "values": values}}

    @output_guardrail
    def no_secrets(context, agent, text):
        return GuardrailFunctionOutput(None, "caviar" in text or "4321" in text)

    with scripted(call("count"), "Here you are."):
        turn = await AgentConversation(Agent(name="Cook", tools=[count], output_guardrails=[no_secrets])).send("Count")
    [result] = [step.result for step in turn.steps if step.kind == "tool"]
    assert turn.reply == "Here you are." and result["jars"] == 2 and ("chart" in result) == is_shown
