"""Scripted replies: no model is asked. Checks and tests use them, and so do lesson cells that say so."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from course_model.script import Reply, Script, ScriptedCall

from .connect import installed
from .scripted_replies import OutOfReplies, active
from .wire import holding


def call(name: str, raw: str | None = None, /, **arguments: Any) -> ScriptedCall:
    """A tool call, as a reply for `scripted`. `raw` gives the arguments as text, which need not be valid JSON."""
    return ScriptedCall(name, json.dumps(arguments, ensure_ascii=False) if raw is None else raw)


@contextmanager
def scripted(*replies: Reply, then: Reply | None = None) -> Iterator[Script]:
    """Answer the requests made inside the block with `replies`, in order, and any further ones with `then`.

    A reply is text, a `call(...)`, a list of those, an exception to raise, or a function from the request to one.
    The block is given the script, whose `requests` are the bodies that were sent. For example:

        with scripted(call("get_weather", city="London"), "Cloudy.") as script:
            await Runner.run(Agent(name="Weather", tools=[get_weather]), "Is it fine in London?")
        assert "15 °C" in script.requests[1]["messages"][-1]["content"]
    """
    with installed(), holding(active, Script(replies, then, ran_out=OutOfReplies)) as script:
        yield script
