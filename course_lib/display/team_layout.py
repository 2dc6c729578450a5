"""A team's members and links, read from the live agents and laid out for drawing."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from agents import Agent

from ..patterns.sdk_internals import agent_of_tool, handoff_target
from ..patterns.team import walk
from .view import clip

GAP, ROW_GAP, MARGIN = 22, 44, 4


@dataclass(frozen=True)
class Member:
    """An agent at its shortest distance from the root. `handoffs` and `helpers` are indexes in the team's list."""

    name: str
    depth: int
    tools: tuple[str, ...]
    handoffs: tuple[int, ...]
    helpers: tuple[int, ...]  # The agents that it uses as tools.


@dataclass(frozen=True)
class Box:
    member: Member
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Arrow:
    """`path` and `heads` are SVG path data."""

    path: str
    heads: str
    dashed: bool


def describe_team(root: Agent[Any]) -> list[Member]:
    """Every agent that can be reached from `root`, by a handoff or as a tool, nearest first."""
    found = walk(root, lambda agent: [*_targets(agent), *_helpers(agent)])
    indexes = {id(agent): index for index, (agent, _) in enumerate(found)}
    return [
        Member(
            str(getattr(agent, "agent_name", None) or agent.name),
            depth,
            tuple(_tool_name(tool) for tool in getattr(agent, "tools", []) if agent_of_tool(tool) is None),
            tuple(indexes[id(target)] for target in _targets(agent)),
            tuple(indexes[id(helper)] for helper in _helpers(agent)),
        )
        for agent, depth in found
    ]


def layout(members: list[Member]) -> tuple[list[Box], list[Arrow], int, int]:
    """A centred row for each depth, the arrows, and the width and height of the whole."""
    rows = [[member for member in members if member.depth == depth] for depth in range(members[-1].depth + 1)]
    widths = [sum(_width(member) + GAP for member in row) - GAP for row in rows]
    boxes, y = [], MARGIN
    for row, width in zip(rows, widths, strict=True):
        x, height = MARGIN + (max(widths) - width) // 2, 32 + 19 * max(len(member.tools) for member in row)
        for member in row:
            boxes.append(Box(member, x, y, _width(member), height))
            x += _width(member) + GAP
        y += height + ROW_GAP

    right, bottom, arrows = MARGIN + max(widths), y - ROW_GAP, []
    for index, box in enumerate(boxes):
        links = [(to, False) for to in box.member.handoffs] + [(to, True) for to in box.member.helpers]
        for to, dashed in dict.fromkeys(links):
            both = not dashed and index in members[to].handoffs
            if both and to < index:
                continue  # One arrow with two heads has been drawn already.
            climb = box.member.depth - members[to].depth
            right += 12 * (climb > 1)
            if climb == 0 or climb > 1:
                bottom = max(bottom, box.y + box.height + 26)
            arrows.append(_arrow(box, boxes[to], right, both, dashed))
    return boxes, arrows, right + MARGIN, bottom + MARGIN


def _arrow(start: Box, end: Box, lane: int, both: bool, dashed: bool) -> Arrow:
    """An arrow, which keeps to the gaps between rows. One that climbs past a row goes round by `lane`, on the right."""
    climb = start.member.depth - end.member.depth
    (x1, y1, sign1), (x2, y2, sign2) = _port(start, end, climb == 1, dashed), _port(end, start, climb < 0, dashed)
    if start is end:
        x1, x2 = x1 - 12, x2 + 12
    if climb > 1:
        middle = f"v14H{lane}V{y2 + 20}H{x2}V{y2 + 7}"
    else:
        bend = 30 if climb == 0 else 26
        middle = f"C{x1} {y1 + bend * sign1} {x2} {y2 + bend * sign2} {x2} {y2 + 7 * sign2}"
    tips = [(x2, y2, sign2), (x1, y1, sign1)] if both else [(x2, y2, sign2)]
    heads = "".join(f"M{x} {y}l-4 {8 * sign}h8z" for x, y, sign in tips)
    return Arrow(f"M{x1} {y1 + 7 * sign1 * both}{middle}", heads, dashed)


def _port(box: Box, other: Box, top: bool, dashed: bool) -> tuple[int, int, int]:
    """Where an arrow meets a box, leaning towards its other end, and which way is out: -1 up, 1 down."""
    centre, reach = box.x + box.width // 2, box.width // 2 - 18
    lean = max(-reach, min(reach, (other.x + other.width // 2 - centre) // 5))
    x = centre + lean + 9 * dashed
    return (x, box.y, -1) if top else (x, box.y + box.height, 1)


def _width(member: Member) -> int:
    lines = [clip(member.name, 28), *(clip(tool, 28) + "()" for tool in member.tools)]
    letters = max(sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line) for line in lines)
    return max(96, round(letters * 7.6) + 28)


def _targets(agent: object) -> list[object]:
    return [handoff_target(entry) for entry in getattr(agent, "handoffs", [])]


def _helpers(agent: object) -> list[object]:
    return [helper for tool in getattr(agent, "tools", []) if (helper := agent_of_tool(tool))]


def _tool_name(tool: object) -> str:
    return str(getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__))
