"""A conversation's row in format 2, as a service wrote it before rows kept charts. Its reply was scripted."""

from dataclasses import replace
from pathlib import Path

import pytest

from course_lib.patterns import MemoryStore, State
from tests.apps.service.clients import client_of

STORED = Path(__file__).parent / "state-2" / "row.json"


@pytest.mark.anyio
async def test_it_is_served_whole_with_no_charts_and_nothing_to_undo():
    store, id = MemoryStore(), "a" * 32
    await store.save(id, replace(State.loads(STORED.read_text(encoding="utf-8")), revision=0))
    read = (await client_of(store=store).get(f"/conversations/{id}?message_id=first")).json()
    assert [line["text"] for line in read["transcript"]] == ["Hello", "Hello, Zoë."]
    assert (read["turn"]["reply"], read["charts"], read["undo"]) == ("Hello, Zoë.", [], None)
