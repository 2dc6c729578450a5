"""What the next call is for, in the model's own words, and what the instructions say of each tool."""

import re
from dataclasses import dataclass

from .prompter import Prompter
from .prompts import as_json, clip, note, paragraph
from .request import ChatRequest, Tool, Turn
from .text_replies import format_results


@dataclass(frozen=True)
class Task:
    """What the next tool call is for, with the conversation that led to it."""

    request: ChatRequest
    turns: list[Turn]
    purpose: str
    follows_a_result: bool = False

    @property
    def message(self) -> str:
        return self.turns[-1].message

    @property
    def wanted(self) -> str:
        """Only what is wanted now. Shown the turns before, the model answers one of those again."""
        return self.purpose if self.follows_a_result else note("purpose", message=self.message, purpose=self.purpose)

    @property
    def wanted_without_note(self) -> str:
        """`wanted`, with none of the adapter's own words: the "user" of "The user is" is nobody's name."""
        return self.purpose if self.follows_a_result else f"{self.message}\n{self.purpose}"

    @property
    def summary(self) -> str:
        """The purpose, as a whole sentence."""
        return note("next_step" if self.follows_a_result else "doing", purpose=self.purpose)

    @property
    def stands_alone(self) -> bool:
        """Whether this is a first message, which needs no summary to be understood."""
        return len(self.turns) == 1 and not self.follows_a_result

    def instructions_on(self, tools: list[Tool]) -> str:
        """The instructions, up to the last mention of a tool. The rest is about replies, and would start one."""
        text = self.request.instructions
        naming = [each for each in self.sentences if any(mentions(each, tool) for tool in tools)]
        return "".join(text.rpartition(naming[-1])[:2]) if naming else text

    def instructions_for(self, tool: Tool) -> str:
        """The instructions, without the sentences about other tools alone, which only cost time to read."""
        others = [other for other in self.request.offered if not other.is_handoff]
        kept = [text for text in self.sentences if mentions(text, tool) or not any(mentions(text, o) for o in others)]
        return " ".join(kept) if kept != self.sentences else self.request.instructions

    def rules_for(self, tool: Tool) -> list[str]:
        """The sentences of the instructions that name this tool. Of one that names others too, only its clauses."""
        rules: list[str] = []
        for text in (text for text in self.sentences if mentions(text, tool)):
            is_shared = sum(mentions(text, each) for each in self.request.offered) > 1
            rules += re.split(",? and |[,;] ", text) if is_shared else [text]
        return [text for text in rules if mentions(text, tool)]

    @property
    def sentences(self) -> list[str]:
        """The instructions, without any markup."""
        text = re.sub(r"</?\w[^<>]*>", "\n", self.request.instructions)
        return [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def mentions(sentence: str, tool: Tool) -> bool:
    """Case counts: an agent named Post is not mentioned by every sentence about the post."""
    return any(re.search(rf"\b{re.escape(name)}\b", sentence) for name in (tool.name, tool.agent) if name)


async def summarise(prompter: Prompter, request: ChatRequest) -> Task:
    """The message, and what it means after the turn before, if there was one."""
    turns = request.turns()
    earlier = {"User": turns[-2].message, "Assistant": turns[-2].reply} if len(turns) > 1 else {}
    turn = " ".join(f"{speaker}: {clip(text, 240)}" for speaker, text in earlier.items() if text)
    values = {"earlier": paragraph(turn and note("earlier", turn=turn)), "message": turns[-1].message}
    purpose = await prompter.ask_phrase("purpose", values)
    return Task(request, turns, purpose)


async def left_to_do(prompter: Prompter, turn: Turn) -> str:
    """After a result: "nothing", "error", or the next step. That can name only what this turn has named."""
    values = {"message": turn.message, "results": clip(format_results(turn), 1500)}
    found = re.findall(r"\w+(?:[.:@]\w+)*", " ".join(values.values()))  # 2.5 and 9:15 are one word each.
    named = "".join(f" | {as_json(word)}" for word in sorted(set(found)))
    grammar = f'root ::= " " (word | [ ,\'"/-])+ "."\nword ::= [a-z]{named}'
    return await prompter.ask_phrase("left", values, grammar=grammar)
