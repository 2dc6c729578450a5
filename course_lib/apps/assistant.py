"""The plain assistant of the first lessons: `course chat assistant`."""

from agents import Agent

from ..patterns.conversation import AgentConversation


def conversation() -> AgentConversation:
    return AgentConversation(Agent(name="Assistant", instructions="Reply very concisely."))
