"""For tests of the notebook's chat: open a `ChatBox`, press its buttons, and read its log."""

import asyncio

from course_lib.display.chat_box import ChatBox


async def opened(conversation, suggestions=()):
    box = ChatBox(conversation, suggestions)
    await box.loading
    return box


async def press(box, *buttons):
    for button in buttons:
        button.click()
    await asyncio.sleep(0)
    while box.task or box.pause:
        await asyncio.sleep(0.005)


def log_of(box):
    return "".join(row.value for row in box.log.children)
