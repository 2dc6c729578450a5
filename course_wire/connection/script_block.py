"""Scripted replies: no model is asked. Checks and tests use them, and so do lesson cells that say so."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..hooks import set_context_var
from ..scripted_replies import Reply, Script, active_script
from .connect import installed


@contextmanager
def scripted(*replies: Reply, then: Reply | None = None) -> Iterator[Script]:
    """Answer the requests made inside the block with `replies`, in order, and any further ones with `then`.

    A reply is text, a `call(...)`, a list of those, an exception to raise, or a function from the request to one.
    The block is given the script, whose `requests` are the bodies that were sent. For example:

        with scripted(call("get_weather", city="London"), "Cloudy.") as script:
            await Runner.run(Agent(name="Weather", tools=[get_weather]), "Is it fine in London?")
        assert "15 °C" in script.requests[1]["messages"][-1]["content"]
    """
    with installed(), set_context_var(active_script, Script(replies, then)) as script:
        yield script
