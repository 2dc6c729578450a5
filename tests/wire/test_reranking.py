"""Reranking through the transport: who answers, what X-ray shows, and what a cassette keeps."""

import pytest

from course_lib import CourseError, client, connect, scripted, xray
from course_lib.testing import cassette, exchanges
from course_model.search import api_of
from course_model.search.files import ModelFiles

pytestmark = pytest.mark.anyio
THEIRS = {"results": [{"index": 0, "relevance_score": 0.75}]}


@pytest.fixture
def local(monkeypatch):
    """The queries given to a scripted stand-in for the built-in reranker. A text's score is its length."""
    seen = []

    class StandIn:
        def score(self, query, texts):
            seen.append(query)
            return [float(len(text)) for text in texts], 7

    monkeypatch.setattr(ModelFiles, "load", StandIn)
    return seen


async def ranked(**fields):
    reply = await client().post("/rerank", body={"query": "Tea?", "documents": ["a", "bcd"]} | fields, cast_to=object)
    return [(row["index"], row["relevance_score"]) for row in reply["results"]]


@pytest.mark.parametrize("fields", [{}, {"model": "ms-marco-MiniLM-L6-v2"}])
async def test_the_built_in_reranker_answers_whatever_the_provider(provider, local, fields):
    assert await ranked(**fields) == [(1, 3), (0, 1)]
    assert provider.seen == []
    assert xray(last=1).text.splitlines() == [
        "Request · 3 texts · Rerank API · live · ms-marco-MiniLM-L6-v2",
        "  query      Tea?",
        "  text 0     a",
        "  text 1     bcd",
        "← scores     text 1: 3.00; text 0: 1.00",
        "  7 in + 0 out = 7 tokens",
    ]


async def test_another_name_goes_to_the_provider_as_written(provider, local):
    provider.replies(THEIRS)
    assert await ranked(model="big") == [(0, 0.75)]
    assert provider.paths == ["/v1/rerank"] and local == []
    assert provider.seen == [{"query": "Tea?", "documents": ["a", "bcd"], "model": "big"}]


@pytest.mark.parametrize(("reply", "advice"), [((404, "Not Found"), "no Rerank API"), ({"results": []}, "no scores")])
async def test_a_providers_failure_is_explained_and_no_other_model_steps_in(provider, local, reply, advice):
    provider.replies(reply)
    with pytest.raises(CourseError, match=advice):
        await ranked(model="big")
    assert local == [] and advice in exchanges()[-1].error


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"model": "big"}, "cannot stand in"),
        ({"query": " "}, "`query` must be a text"),
        ({"query": None}, "`query` must be a text"),
        ({"documents": "a"}, "one or more texts"),
        ({"documents": [{"text": "a"}]}, "one or more texts"),
        ({"documents": ["a"] * 201}, "the most is 200"),
        ({"top_n": 0}, "1 or more"),
    ],
)
async def test_the_built_in_reranker_refuses_what_it_cannot_do(provider, local, fields, problem):
    connect("builtin")
    with pytest.raises(CourseError, match=problem):
        await ranked(**fields)
    assert local == [] and problem in xray(last=1).text


async def test_a_script_reaches_no_reranker(provider, local):
    with scripted("Hi"), pytest.raises(CourseError, match="no vectors or scores"):
        await ranked()


async def test_a_cassette_replays_scores(provider, tmp_path, monkeypatch):
    provider.replies(THEIRS)
    with cassette(tmp_path / "wire.jsonl"):
        await ranked(model="big")
    monkeypatch.setenv("COURSE_MODE", "replay")
    with cassette(tmp_path / "wire.jsonl"):
        assert await ranked(model="big") == [(0, 0.75)]
    assert len(provider.seen) == 1


@pytest.mark.parametrize("history", ["messages", "input"])
def test_a_providers_own_field_does_not_make_a_reranking_of_a_conversation(history):
    assert api_of({history: [], "query": "Tea?", "documents": ["a"]}) is None
