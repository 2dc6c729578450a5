"""What the build runs in a lesson's kernel after a cell that opens a chat."""

from course_lib.display import chat as chatting
from course_wire import request_log


async def play_suggestions() -> None:
    """Play the suggestions of the chats made since the last call, unseen by X-ray, then reset them.

    No card is ever confirmed, since a reset cannot undo what a tool did. The next suggestion makes it lapse.
    """
    while chatting.unplayed:
        conversation, script = chatting.unplayed.pop(0)
        with request_log.capture(hide=True):
            for text in script:
                await conversation.send(text)
            await conversation.reset()
