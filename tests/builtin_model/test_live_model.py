"""Ask the real model something new. Whole conversations take minutes, and are in benchmarks/weather.py."""

import asyncio

import pytest
from agents import Agent, ModelSettings, Runner

from course_wire import request_log


@pytest.mark.model
def test_the_built_in_model_hands_over_and_answers_through_the_sdk(live_model):
    geographer = Agent(
        name="Geographer",
        handoff_description="Answers questions about countries and cities.",
        instructions="Answer briefly.",
        model_settings=ModelSettings(max_tokens=20),
    )
    desk = Agent(name="Desk", handoffs=[geographer])

    async def ask():
        result = await Runner.run(desk, "Which city is the capital of Italy?")
        return result, request_log.exchanges()[-2:]

    result, exchanges = asyncio.run(ask())
    assert result.last_agent is geographer
    assert "Rome" in result.final_output
    assert [exchange.source for exchange in exchanges] == ["live", "live"]
