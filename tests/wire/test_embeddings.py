"""Embeddings through the transport: who answers, what X-ray shows, and what a cassette keeps."""

import numpy as np
import pytest
from openai import AsyncOpenAI

from course_lib import MODEL, CourseError, client, connect, scripted, xray
from course_lib.testing import cassette, exchanges
from course_model.search import embeddings
from course_model.search.files import ModelFiles
from course_wire.recordings import lesson_recordings

pytestmark = pytest.mark.anyio
THEIRS = {"model": "big-vectors", "data": [{"index": 0, "embedding": [0.5, 0.25]}], "usage": {"prompt_tokens": 2}}
PASSAGES = ["x" * length for length in range(1, 161)]


@pytest.fixture
def local(monkeypatch):
    """The texts given to a scripted stand-in for the built-in embedding model. A vector begins with their length."""
    seen = []

    class StandIn:
        def embed(self, texts):
            seen.extend(texts)
            return [np.array([len(text), 0.5], dtype="<f4") for text in texts], 7

    monkeypatch.setattr(ModelFiles, "load", StandIn)
    return seen


def taking(most, rows=lambda rows: rows):
    """A service that embeds up to `most` texts at once, and 300,000 characters. A vector is its text's length."""

    def answer(body):
        texts = body["input"]
        if len(texts) > most or sum(map(len, texts)) > 300_000 or "" in texts:
            return 400, {"error": {"message": f"at most {most} requests can be in one batch, and none may be empty"}}
        data = [{"index": index, "embedding": [len(text)]} for index, text in enumerate(texts)]
        return {"data": rows(data), "usage": {"prompt_tokens": len(texts), "total_tokens": len(texts)}}

    return answer


async def vectors(texts, model=embeddings.NAME, through=None, **options):
    reply = await (through or client()).embeddings.create(model=model, input=texts, **options)
    return [row.embedding for row in reply.data]


@pytest.mark.parametrize("options", [{}, {"model": MODEL}, {"encoding_format": "float"}])
async def test_the_built_in_model_answers_to_its_name_whatever_the_provider(provider, local, options):
    assert await vectors(["a", "bcd"], **options) == [[1, 0.5], [3, 0.5]]
    assert provider.seen == []
    assert xray(last=1).text.splitlines() == [
        "Request · 2 texts · Embeddings API · live · all-MiniLM-L6-v2",
        "  text       a",
        "  text       bcd",
        "← vectors    2 vectors of 2 numbers. The first: 1.000, 0.500, …",
        "  7 in + 0 out = 7 tokens",
    ]


async def test_another_name_goes_to_the_provider_as_written(provider, local):
    provider.replies(THEIRS)
    assert await vectors("Hello", "big-vectors") == [[0.5, 0.25]]
    assert provider.paths == ["/v1/embeddings"] and local == []
    assert provider.seen == [{"model": "big-vectors", "input": "Hello", "encoding_format": "base64"}]


async def test_a_shared_server_answers_for_the_built_in_model(provider, local):
    provider.use(provider="builtin", model="")
    provider.replies(THEIRS)
    assert await vectors("Hello") == [[0.5, 0.25]] and local == []


@pytest.mark.parametrize(
    ("reply", "advice"),
    [((404, "Not Found"), "no Embeddings API"), ({"data": []}, "sent no vectors"), ((401, {}), "accept the key")],
)
async def test_a_providers_failure_is_explained_and_no_other_model_steps_in(provider, local, reply, advice):
    provider.replies(reply)
    with pytest.raises(CourseError, match=advice):
        await vectors("Hello", "big-vectors")
    assert local == [] and advice in exchanges()[-1].error


@pytest.mark.parametrize(
    ("texts", "options", "problem"),
    [
        ("Hello", {"model": "text-embedding-3-small"}, "cannot stand in"),
        ("Hello", {"dimensions": 64}, "no other size"),
        (["a", " "], {}, "Text 2 of 2 is empty"),
        ([], {}, "one or more texts"),
        ([[101, 102]], {}, "one or more texts"),
    ],
)
async def test_the_built_in_model_refuses_what_it_cannot_do(provider, local, texts, options, problem):
    connect("builtin")
    with pytest.raises(CourseError, match=problem):
        await vectors(texts, **options)


async def test_a_lessons_vectors_answer_only_for_the_model_that_made_them(provider, local):
    texts = next(each.request["input"] for each in lesson_recordings.loaded() if embeddings.is_request(each.request))
    assert len((await vectors(texts))[0]) == embeddings.DIMENSIONS
    assert exchanges()[-1].source == "recorded" and local == []
    provider.answer = taking(100)
    assert await vectors(texts, "big-vectors") == [[len(text)] for text in texts]


async def test_a_script_reaches_no_embedding_model(provider, local):
    with scripted("Hi"), pytest.raises(CourseError, match="A script has no vectors"):
        await vectors("Hello")


@pytest.mark.misses
@pytest.mark.parametrize("own_client", [False, True])
async def test_a_cassette_replays_vectors_to_the_same_model_only(provider, tmp_path, monkeypatch, own_client):
    provider.replies(THEIRS)
    through = AsyncOpenAI(base_url=provider.url, api_key="unused") if own_client else None
    with cassette(tmp_path / "wire.jsonl"):
        await vectors("Hello", "big-vectors", through)
    monkeypatch.setenv("COURSE_MODE", "replay")
    with cassette(tmp_path / "wire.jsonl"):
        with pytest.raises(CourseError, match="differs in `model`"):
            await (through or client()).embeddings.create(model="other-vectors", input="Hello")
        assert await vectors("Hello", "big-vectors", through) == [[0.5, 0.25]]
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    "rows",
    [
        lambda rows: rows,
        lambda rows: rows[::-1],
        lambda rows: [{"embedding": rows[0]["embedding"]}, *rows[1:]],
        lambda rows: [row | {"index": None} for row in rows],
    ],
    ids=["in order", "reversed", "no index of 0", "no index"],
)
async def test_many_texts_go_in_batches_and_come_back_as_one_reply(provider, rows):
    provider.answer = taking(100, rows)
    reply = await client().embeddings.create(model="big-vectors", input=PASSAGES, dimensions=1)
    assert [(len(body["input"]), body["dimensions"]) for body in provider.seen] == [(100, 1), (60, 1)]
    assert [(row.index, row.embedding) for row in reply.data] == [(index, [index + 1]) for index in range(160)]
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens) == (160, 160)
    assert "160 texts" in xray(last=1).text and "sent in 2 batches" in xray(last=1).text


async def test_a_batch_is_limited_in_tokens_too(provider):
    provider.answer = taking(2048)
    assert await vectors(["x" * 8000] * 90, "big-vectors") == [[8000]] * 90
    assert [len(body["input"]) for body in provider.seen] == [37, 37, 16]


async def test_a_service_that_takes_fewer_gets_smaller_batches(provider):
    provider.answer = taking(32)
    assert await vectors(PASSAGES, "big-vectors") == [[length] for length in range(1, 161)]
    assert [len(body["input"]) for body in provider.seen] == [100, 50, *[25] * 6, 10]


async def test_one_text_written_as_tokens_is_not_cut_into_batches(provider):
    provider.replies(THEIRS)
    assert await vectors(list(range(250)), "big-vectors") == [[0.5, 0.25]]
    assert [body["input"] for body in provider.seen] == [list(range(250))]


@pytest.mark.parametrize(
    ("texts", "rows", "advice"),
    [([*PASSAGES, ""], lambda rows: rows, "none may be empty"), (PASSAGES, lambda rows: rows[1:], "not one for each")],
)
async def test_a_batch_that_fails_fails_the_whole_request(provider, texts, rows, advice):
    provider.answer = taking(100, rows)
    with pytest.raises(CourseError, match=advice):
        await vectors(texts, "big-vectors")


async def test_a_cassette_holds_the_batches_as_one_request(provider, tmp_path, monkeypatch):
    provider.answer = taking(100)
    with cassette(path := tmp_path / "wire.jsonl"):
        first = await vectors(PASSAGES, "big-vectors")
    monkeypatch.setenv("COURSE_MODE", "replay")
    with cassette(path):
        assert await vectors(PASSAGES, "big-vectors") == first
    assert len(provider.seen) == 2 and len(path.read_bytes().splitlines()) == 1
