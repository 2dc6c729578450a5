"""all-MiniLM-L6-v2: its vectors, against those of ONNX Runtime."""

import pytest

from course_model import embeddings
from course_model.embeddings import files
from course_model.errors import ModelError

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
    require((files.folder() / files.TENSORS.name).is_file(), "needs `course model pull --embeddings`")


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
