"""The simulator's strip above a chat: the team with its active agent lit, and the variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agents import Agent
from markupsafe import Markup

from course_wire.exchanges.messages import as_json
from course_wire.secrets import hide_secrets

from .diagrams import team
from .team_layout import describe_team
from .view import render


@dataclass(frozen=True)
class TeamStrip:
    """The strip's state. `root` is None if there are no agents, and `changed` names the variables just set."""

    root: Agent[Any] | None = None
    active: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)
    changed: frozenset[str] = frozenset()

    def after(self, active: str, variables: Mapping[str, Any]) -> "TeamStrip":
        changed = frozenset(name for name, value in variables.items() if value != self.variables.get(name))
        return replace(self, active=active, variables=dict(variables), changed=changed)

    def html(self, ended: bool = False) -> str:
        """The strip as HTML. It is empty for a lone agent with no variables, which leaves a plain chat."""
        if not self.variables and (self.root is None or len(describe_team(self.root)) == 1):
            return ""
        active = self.active or (self.root.name if self.root else "")
        diagram = Markup(team(self.root, None if ended else active).rich) if self.root else ""
        variables = [
            (name, None if value is None else hide_secrets(as_json(value)), name in self.changed)
            for name, value in self.variables.items()
        ]
        return render("team_strip.html", diagram=diagram, active=active, ended=ended, variables=variables)
