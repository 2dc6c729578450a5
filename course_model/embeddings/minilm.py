"""all-MiniLM-L6-v2, a six-layer BERT, run with numpy.

It is small enough to need no engine, and neither llama.cpp nor ONNX Runtime has a wheel for every system that the
course supports.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from . import NAME, InvalidRequest, files

LAYERS = 6
HEADS = 12
MAX_TOKENS = 512  # The positions that it has weights for.

Array = NDArray[np.float32]


class MiniLM:
    def __init__(self, folder: Path) -> None:
        self._tensors = load_file(folder / files.TENSORS.name)
        self._tokenizer = Tokenizer.from_file(str(folder / files.TOKENIZER.name))
        self._tokenizer.no_truncation()  # As published, it drops everything after 128 tokens, in silence.
        self._tokenizer.no_padding()

    def embed(self, texts: Sequence[str]) -> tuple[list[Array], int]:
        """A vector of length 1 for each text, and the number of tokens read."""
        encoded = [self._tokenizer.encode(text.encode(errors="replace").decode()).ids for text in texts]
        for number, tokens in enumerate(encoded, start=1):
            if len(tokens) > MAX_TOKENS:
                raise InvalidRequest(
                    f"Text {number} of {len(texts)} has {len(tokens):,} tokens, and {NAME} reads at most {MAX_TOKENS}. "
                    "Cut it into shorter passages."
                )
        return [self._vector(tokens) for tokens in encoded], sum(map(len, encoded))

    def _vector(self, tokens: list[int]) -> Array:
        word, place, kind = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        state = self._layer_norm(word[tokens] + place[: len(tokens)] + kind[0], "embeddings")
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            attended = self._linear(self._attention(state, layer), f"{layer}.attention.output.dense")
            state = self._layer_norm(state + attended, f"{layer}.attention.output")
            widened = _gelu(self._linear(state, f"{layer}.intermediate.dense"))
            state = self._layer_norm(state + self._linear(widened, f"{layer}.output.dense"), f"{layer}.output")
        mean = state.mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype="<f4")

    def _attention(self, state: Array, layer: str) -> Array:
        query, key, value = (
            self._linear(state, f"{layer}.attention.self.{name}").reshape(len(state), HEADS, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1).reshape(state.shape)

    def _linear(self, state: Array, name: str) -> Array:
        return np.asarray(state @ self._tensors[f"{name}.weight"].T + self._tensors[f"{name}.bias"])

    def _layer_norm(self, state: Array, name: str) -> Array:
        standard = (state - state.mean(axis=-1, keepdims=True)) / np.sqrt(state.var(axis=-1, keepdims=True) + 1e-12)
        scale, shift = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(standard * scale + shift)


def _gelu(x: Array) -> Array:
    """The usual approximation, since numpy has no error function."""
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))))


@cache
def load() -> MiniLM:
    return MiniLM(files.fetch())
