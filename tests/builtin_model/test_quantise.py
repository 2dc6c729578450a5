"""The four-bit file, read back by the gguf package's own code."""

import gguf
import numpy as np
import pytest

from course_model.download.quantise import Q4_K, Q8_0, quantise, shrink

WEIGHTS = np.random.default_rng(0).standard_normal((40, 512), dtype=np.float32) / 50


def error(data, kind):
    return np.std(gguf.dequantize(data, kind) - WEIGHTS) / np.std(WEIGHTS)


def test_it_stays_nearer_to_the_weights_than_the_plain_format():
    plain = gguf.GGMLQuantizationType.Q4_0
    assert error(quantise(WEIGHTS), Q4_K) < 0.9 * error(gguf.quantize(WEIGHTS, plain), plain)


@pytest.mark.parametrize("value", [0, 0.5, -0.5])
def test_weights_that_are_all_alike_survive(value):
    same = np.full((1, 256), value, np.float32)
    assert np.allclose(gguf.dequantize(quantise(same), Q4_K), same, atol=0.001)


def test_a_file_keeps_its_description_and_its_embeddings(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "eight.gguf", "llama")
    writer.add_token_list(["a", "é"])
    for name in ("token_embd.weight", "blk.0.ffn_up.weight"):
        writer.add_tensor(name, gguf.quantize(WEIGHTS, Q8_0), raw_dtype=Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    shrink(tmp_path / "eight.gguf", tmp_path / "four.gguf", lambda done, total: None)
    four = gguf.GGUFReader(tmp_path / "four.gguf")
    assert four.fields["tokenizer.ggml.tokens"].contents() == ["a", "é"]
    assert [tensor.tensor_type for tensor in four.tensors] == [Q8_0, Q4_K]
    assert all(error(tensor.data, tensor.tensor_type) < 0.08 for tensor in four.tensors)
