"""The embedding model and the reranker, against what other runtimes give for the same weights."""

import pytest

from course_model.errors import ModelError
from course_model.search import embeddings, reranking
from course_model.search.files import EMBEDDER, RERANKER

# The first numbers that ONNX Runtime gives for the publisher's weights, averaged over tokens and scaled to length 1.
REFERENCE = {
    "Is alcohol served?": [0.027, 0.0189, -0.0162, 0.0091, -0.0847],
    "Café E-41: the Fulmar may not go out in a wind of more than 25 knots. 東京": [
        0.1013,
        0.1009,
        0.0344,
        0.009,
        0.0676,
    ],
}


@pytest.fixture
def real_model(require):
    tensors = [model.folder / model.tensors.name for model in (EMBEDDER, RERANKER)]
    require(all(path.is_file() for path in tensors), "needs `course model pull --embeddings`")


def vectors(*texts):
    return [row["embedding"] for row in embeddings.answer({"input": list(texts)})["data"]]


@pytest.mark.model
def test_its_vectors_are_the_publishers(real_model):
    for vector, wanted in zip(vectors(*REFERENCE), REFERENCE.values(), strict=True):
        assert len(vector) == embeddings.DIMENSIONS
        assert vector[: len(wanted)] == pytest.approx(wanted, abs=3e-4)


@pytest.mark.model
def test_a_long_text_is_read_whole_or_refused(real_model):
    wind, soup = vectors("word " * 505 + "wind", "word " * 505 + "soup")
    assert wind != soup
    with pytest.raises(ModelError, match="Text 2 of 2 has 513 tokens"):
        vectors("word", "word " * 511)


@pytest.mark.model
def test_the_rerankers_scores_are_those_on_its_model_card(real_model):
    documents = [
        "Berlin is well known for its museums.",
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    ]
    results = reranking.answer({"query": "How many people live in Berlin?", "documents": documents})["results"]
    assert [row["index"] for row in results] == [1, 0]
    assert [row["relevance_score"] for row in results] == pytest.approx([8.607, -4.320], abs=0.02)
    with pytest.raises(ModelError, match="Text 1 of 1 has 513 tokens with the query"):
        reranking.answer({"query": "word " * 10, "documents": ["word " * 500]})
