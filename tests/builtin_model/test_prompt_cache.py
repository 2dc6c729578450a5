"""The cache, with a stand-in for llama.cpp that saves and restores plain text."""

import pytest

from course_model import prompt_cache

pytestmark = pytest.mark.anyio

FIRST, SECOND, THIRD = (letter * 400 for letter in "abc")


class Reader:
    def __init__(self, folder, model=""):
        self.cache = prompt_cache.PromptCache(folder, model)
        self.memory = ""
        self.refuses = None

    async def slot_action(self, action, name):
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
            await self.cache.prepare(prompt, self.slot_action)
            costs.append(len(prompt) - prompt_cache._common_length(prompt, self.memory))
            self.memory = self.cache.in_memory = prompt
        return costs

    async def learn(self, kind, text):
        prefix = prompt_cache.Prefix(kind, text)
        if self.cache.needs(prefix):
            await self.read(text)
            await self.cache.save_prefix(prefix, self.slot_action)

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


async def test_a_prompt_that_is_quick_to_read_again_makes_room_before_an_older_one(reader, monkeypatch):
    monkeypatch.setattr(prompt_cache, "CACHE_BYTES", 2500)
    await reader.learn("step", SECOND)
    await reader.read(FIRST * 2, *(SECOND + letter * 160 for letter in "xyz"), "hello")
    assert await reader.read(FIRST * 2 + "?", SECOND + "x" * 160) == [1, 160]


async def test_a_long_prompt_that_is_no_longer_used_gives_way_to_shorter_ones_that_are(reader, monkeypatch):
    monkeypatch.setattr(prompt_cache, "CACHE_BYTES", 2100)
    await reader.read(FIRST * 4, *[SECOND, THIRD] * 6)
    assert await reader.read(SECOND, THIRD) == [0, 0] and FIRST * 4 not in reader.saved()


async def test_a_nearly_full_disk_is_left_alone(reader, monkeypatch):
    monkeypatch.setattr(prompt_cache, "CACHE_BYTES", 10**18)
    assert await reader.read(FIRST, SECOND, FIRST) == [400, 400, 400]
    assert reader.saved() == []


@pytest.mark.parametrize("action", ["save", "restore"])
async def test_a_file_that_fails_is_dropped_and_costs_only_time(reader, action):
    reader.refuses = action
    assert await reader.read(FIRST, "hello", FIRST) == [400, 5, 400]
    assert reader.saved() == []


async def test_a_prefix_outlasts_the_server_and_holds_no_users_words(reader, tmp_path):
    await reader.learn("choose", FIRST)
    await reader.read(FIRST + "my secret " * 20, SECOND, THIRD, "hello")
    assert [file.read_text(encoding="utf-8") for file in tmp_path.glob(f"{prompt_cache.PERSISTENT}*")] == [FIRST]
    later = Reader(tmp_path)
    await later.learn("choose", FIRST)
    assert later.memory == "" and await later.read(FIRST + "12") == [2]


async def test_more_than_the_prefix_is_never_kept_for_good(reader):
    await reader.read(FIRST + "my secret")
    await reader.cache.save_prefix(prompt_cache.Prefix("choose", FIRST), reader.slot_action)
    assert reader.saved() == []


@pytest.mark.parametrize(("model", "text"), [("another", FIRST), ("", SECOND)])
async def test_another_model_or_new_examples_replace_a_prefix(reader, tmp_path, model, text):
    await reader.learn("choose", FIRST)
    await (later := Reader(tmp_path, model)).learn("choose", text)
    assert later.memory == text and later.saved() == [text]
