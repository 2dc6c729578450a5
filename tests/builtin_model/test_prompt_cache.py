"""The cache, with a stand-in for llama.cpp that saves and restores plain text."""

import pytest

from course_model import prompt_cache

pytestmark = pytest.mark.anyio

FIRST, SECOND, THIRD = (letter * 400 for letter in "abc")


class Reader:
    def __init__(self, folder):
        self.cache = prompt_cache.PromptCache(folder)
        self.memory = ""
        self.refuses = None

    async def move(self, action, name):
        file = self.cache.folder / name
        if action == "save":
            file.write_text(self.memory, encoding="utf-8")
        elif action != self.refuses:
            self.memory = file.read_text(encoding="utf-8")
        return action != self.refuses

    async def read(self, *prompts):
        """How many characters of each prompt had to be read."""
        costs = []
        for prompt in prompts:
            await self.cache.prepare(prompt, self.move)
            costs.append(len(prompt) - prompt_cache._shared(prompt, self.memory))
            self.memory = self.cache.in_memory = prompt
        return costs

    def saved(self):
        return sorted(file.read_text(encoding="utf-8") for file in self.cache.folder.iterdir())


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setattr(prompt_cache, "CACHE_BYTES", 1000)
    return Reader(tmp_path)


async def test_prompts_that_take_turns_are_each_read_once(reader):
    assert await reader.read(FIRST + "1", SECOND + "1", FIRST + "22", SECOND + "22") == [401, 401, 2, 2]
    assert reader.saved() == [FIRST + "1", SECOND + "1"]


async def test_a_longer_history_replaces_the_one_that_it_grew_from(reader):
    await reader.read(FIRST, "hello", FIRST + THIRD, "hello")
    assert reader.saved() == [FIRST + THIRD]


async def test_the_least_recently_used_prompt_makes_room(reader):
    await reader.read(FIRST, SECOND, FIRST, THIRD, "hello")
    assert reader.saved() == [FIRST, THIRD]


async def test_a_nearly_full_disk_is_left_alone(reader, monkeypatch):
    monkeypatch.setattr(prompt_cache, "CACHE_BYTES", 10**18)
    assert await reader.read(FIRST, SECOND, FIRST) == [400, 400, 400]
    assert reader.saved() == []


@pytest.mark.parametrize("action", ["save", "restore"])
async def test_a_file_that_fails_is_dropped_and_costs_only_time(reader, action):
    reader.refuses = action
    assert await reader.read(FIRST, "hello", FIRST) == [400, 5, 400]
    assert reader.saved() == []
