"""MiniLM, a six-layer BERT, run with numpy. The embedding model and the reranker differ in their weights and last step.

It is small enough to need no engine, and neither llama.cpp nor ONNX Runtime has a wheel for every system that the
course supports.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from ..errors import InvalidRequest

LAYERS = 6
HEADS = 12
MAX_TOKENS = 512  # The positions that it has weights for.

Array = NDArray[np.float32]


class Bert:
    def __init__(self, name: str, tokenizer: Path, tensors: Path) -> None:
        self._name = name
        self._tensors = {key.removeprefix("bert."): tensor for key, tensor in load_file(tensors).items()}
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_truncation()  # As published, it drops the end of a long text, in silence.
        self._tokenizer.no_padding()

    def embed(self, texts: Sequence[str]) -> tuple[list[Array], int]:
        """A vector of length 1 for each text, and the number of tokens read."""
        encoded = self._encode([(text,) for text in texts])
        means = [self._read(each).mean(axis=0) for each in encoded]
        return [np.asarray(mean / np.linalg.norm(mean), dtype="<f4") for mean in means], sum(map(len, encoded))

    def score(self, query: str, texts: Sequence[str]) -> tuple[list[float], int]:
        """How well each text answers the query, from about -11 to 11, and the number of tokens read."""
        encoded = self._encode([(query, text) for text in texts])
        pooled = [np.tanh(self._linear(self._read(each)[0], "pooler.dense")) for each in encoded]
        return [float(self._linear(each, "classifier")[0]) for each in pooled], sum(map(len, encoded))

    def _encode(self, inputs: Sequence[tuple[str, ...]]) -> list[Encoding]:
        """The tokens of each input, which is one text, or a query and a text."""
        encoded = []
        for number, texts in enumerate(inputs, start=1):
            first, *second = [text.encode(errors="replace").decode() for text in texts]
            encoded.append(self._tokenizer.encode(first, second[0] if second else None))
            if (length := len(encoded[-1])) > MAX_TOKENS:
                raise InvalidRequest(
                    f"Text {number} of {len(inputs)} has {length:,} tokens{' with the query' * (len(texts) > 1)}, and "
                    f"{self._name} reads at most {MAX_TOKENS}. Cut it into shorter passages."
                )
        return encoded

    def _read(self, tokens: Encoding) -> Array:
        """The last layer's state, with a row for each token."""
        word, place, kind = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        state = self._layer_norm(word[tokens.ids] + place[: len(tokens)] + kind[tokens.type_ids], "embeddings")
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            attended = self._linear(self._attention(state, layer), f"{layer}.attention.output.dense")
            state = self._layer_norm(state + attended, f"{layer}.attention.output")
            widened = _gelu(self._linear(state, f"{layer}.intermediate.dense"))
            state = self._layer_norm(state + self._linear(widened, f"{layer}.output.dense"), f"{layer}.output")
        return state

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
