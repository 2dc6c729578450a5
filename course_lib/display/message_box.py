"""The box that a chat's messages are written in. Its other half, in the browser, is templates/message_box.js.

Only the browser changes the box's text, since a change from the kernel would erase the keys pressed while it was on its
way. The two halves talk through lists that only grow, so an update that is late or repeated does no harm:

    the browser writes `outbox`:    {"sent": [every message], "restored": how many returned texts it has put back}
    the kernel writes `receipts`:   {"taken": how many messages it has taken, "returned": [every text to put back]}
"""

import json
from collections.abc import Callable

import ipywidgets as widgets

from .view import render


class MessageBox:
    """A box of several lines. `on_message` is called when a message may be waiting, perhaps on another thread."""

    def __init__(self, on_message: Callable[[], None]) -> None:
        self.taken = 0
        self.returned: list[str] = []
        self.text = widgets.Textarea(rows=1, layout={"flex": "1 1 auto", "width": "auto"}).add_class("wu-draft")
        self.outbox = widgets.Text(layout={"display": "none"}).add_class("wu-outbox")
        self.outbox.observe(lambda _: on_message(), "value")
        self.receipts = widgets.HTML(layout={"display": "none"})
        self.queue = widgets.HTML().add_class("wu-queue")  # The browser shows here what has not been taken yet.
        self._write_receipts()

    @property
    def waiting(self) -> list[str]:
        """The messages that have been sent and not yet taken, oldest first."""
        sent: list[str] = json.loads(self.outbox.value)["sent"] if self.outbox.value else []
        return sent[self.taken :]

    def take(self) -> str:
        """The oldest message that waits. In a front end that runs no script, it is the text of the box."""
        if waiting := self.waiting:
            self.taken += 1
            self._write_receipts()
            return waiting[0]
        text: str = self.text.value.strip()
        self.text.value = ""
        return text

    def put_back(self, text: str = "") -> None:
        """Return `text`, and then every message that waits, to the front of the box."""
        waiting = self.waiting
        if not (lines := "\n".join(filter(None, [text, *waiting]))):
            return
        if self.outbox.value:
            self.taken += len(waiting)
            self.returned.append(lines)
            self._write_receipts()
        else:
            self.text.value = "\n".join(filter(None, [lines, self.text.value]))

    def _write_receipts(self) -> None:
        receipts = json.dumps({"taken": self.taken, "returned": self.returned})
        self.receipts.value = render("receipts.html", receipts=receipts)
