"""A Chat Completions request, checked, and read as the adapter needs it: instructions, turns and tools."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ..api.completions import Json
from ..engine import BadRequest
from .schemas import closed

_HANDOFF = re.compile(r"^Handoff to the (.*?) agent to handle the request\. ?")  # How the Agents SDK describes one.
_SAMPLING = {"temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty"}


class Tool(BaseModel):
    name: str = Field(min_length=1)
    description: str | None = None
    parameters: Json | None = None

    @property
    def is_handoff(self) -> bool:
        return self.agent is not None

    @property
    def agent(self) -> str | None:
        """The name of the agent that it hands off to, if it is a handoff."""
        return found[1] if (found := _HANDOFF.match(self.description or "")) else None

    @property
    def words(self) -> str:
        """The name as plain words, which a small model reads best. For a handoff, it is the agent's."""
        return " ".join(re.sub("(?<=[a-z])(?=[A-Z])|_", " ", self.agent or self.name).lower().split()) or self.name

    @property
    def summary(self) -> str:
        return _HANDOFF.sub("", self.description or "")

    @property
    def closed(self) -> Json:
        """The tool as it was sent, but with no room in its schema for an argument that it does not declare."""
        parameters = closed({"type": "object", "properties": {}} | (self.parameters or {}))
        return self.model_dump(exclude_none=True) | {"parameters": parameters}


class _ToolEntry(BaseModel):
    function: Tool


class _Function(BaseModel):
    name: str
    arguments: str = "{}"


class _Call(BaseModel):
    id: str
    function: _Function


class _NamedChoice(BaseModel):
    function: _Function


class _Part(BaseModel):
    type: Literal["text"]
    text: str


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class _Schema(BaseModel):
    definition: Json = Field(alias="schema")


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


@dataclass(frozen=True)
class PastCall:
    """A call in the history, with its result."""

    name: str
    arguments: str
    result: str

    @property
    def is_handoff(self) -> bool:
        return bool(re.fullmatch(r'\{"assistant": ".*"\}', self.result))

    @property
    def values(self) -> Any:
        try:
            return json.loads(self.arguments)
        except ValueError:
            return self.arguments

    @property
    def result_without_keys(self) -> str:
        """The keys of a result's dictionaries are the programmer's words, and not facts."""
        return re.sub(r"""["']\w+["']: """, "", self.result)

    @property
    def as_code(self) -> str:
        values = self.values
        if not isinstance(values, dict):
            return f"{self.name}({self.arguments})"
        return f"{self.name}({', '.join(f'{k}={json.dumps(v, ensure_ascii=False)}' for k, v in values.items())})"


@dataclass
class Turn:
    """A user's message, and what the assistant did and said about it."""

    message: str
    calls: list[PastCall] = field(default_factory=list)
    reply: str = ""

    @property
    def results(self) -> list[PastCall]:
        return [call for call in self.calls if not call.is_handoff]


class ChatRequest(BaseModel):
    messages: list[Message] = Field(min_length=1)
    tools: list[_ToolEntry] | None = None
    tool_choice: Literal["auto", "none", "required"] | _NamedChoice | None = None
    tool_mode: Literal["guided", "unguided"] = "guided"
    response_format: _Format | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    n: Literal[1] | None = None
    temperature: float | None = Field(0, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = None
    stop: str | list[str] | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None

    @property
    def instructions(self) -> str:
        return "\n\n".join(message.text for message in self.messages if message.role in ("system", "developer"))

    @property
    def reminder(self) -> str:
        """A further system message, just before the user's last one. It was put there to be fresh in mind."""
        place = max((place for place, message in enumerate(self.messages) if message.role == "user"), default=0) - 1
        return self.messages[place].text if place > 0 and self.messages[place].role == "system" else ""

    @property
    def offered(self) -> list[Tool]:
        """The tools that `tool_choice` allows."""
        tools = [] if self.tool_choice == "none" else [entry.function for entry in self.tools or []]
        if isinstance(self.tool_choice, _NamedChoice):
            return [tool for tool in tools if tool.name == self.tool_choice.function.name]
        return tools

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in (None, "auto", "none")

    @property
    def reply_schema(self) -> Json | None:
        if self.response_format is None or self.response_format.type == "text":
            return None
        return self.response_format.json_schema.definition if self.response_format.json_schema else {"type": "object"}

    @property
    def sampling(self) -> Json:
        options = {"temperature": 0} | self.model_dump(include=_SAMPLING, exclude_none=True)
        return options | ({"stop": [self.stop]} if isinstance(self.stop, str) else {})

    def turns(self) -> list[Turn]:
        """The conversation; the last turn is the one being answered."""
        results = {message.tool_call_id: message.text for message in self.messages if message.role == "tool"}
        turns: list[Turn] = []
        for message in self.messages:
            if message.role == "user" or (message.role == "assistant" and not turns):
                turns.append(Turn(message.text if message.role == "user" else ""))
            if message.role == "assistant":
                turn = turns[-1]
                turn.reply = f"{turn.reply}\n{message.text}".strip()
                turn.calls += [
                    PastCall(call.function.name, call.function.arguments, results[call.id])
                    for call in message.tool_calls or []
                ]
        return turns or [Turn("")]


def parse(body: Json) -> ChatRequest:
    """Raises `BadRequest` for what a hosted endpoint would refuse too."""
    try:
        request = ChatRequest.model_validate(body)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda each: len(each["loc"]))
        raise BadRequest(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    waiting: set[str | None] = set()
    for message in [*request.messages, Message(role="user")]:
        if message.role == "tool":
            if message.tool_call_id not in waiting:
                raise BadRequest(f"The tool result {message.tool_call_id!r} follows no tool call with that id.")
            waiting.remove(message.tool_call_id)
        elif waiting:
            raise BadRequest(f"The tool call {min(map(str, waiting))!r} must be followed by its result.")
        else:
            waiting = {call.id for call in message.tool_calls or []}
    if request.must_call and not request.offered:
        raise BadRequest("tool_choice asks for a tool that is not among the request's tools.")
    return request
