"""Turn the publisher's safetensors file into an eight-bit GGUF file, which llama.cpp can run.

Tensors are read a block of rows at a time, so the 3.4 GB of weights never sit in memory at once.
"""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from numpy.typing import NDArray

BLOCK_ROWS = 2048  # A whole number of attention heads, and all of a q or k matrix.


def convert(source: Path, target: Path, report: Callable[[int, int], None]) -> None:
    """Write `target` from the hub's files in `source`, calling `report(tensors done, total)`."""
    config = _read_json(source / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _describe_model(writer, config)
        _describe_tokenizer(writer, source, config)
        with (source / "model.safetensors").open("rb") as file:
            (header_size,) = struct.unpack("<Q", file.read(8))
            tensors = json.loads(file.read(header_size))
            tensors.pop("__metadata__", None)
            kinds = {name: _kind(info["shape"]) for name, info in tensors.items()}
            for name, info in tensors.items():
                shape = gguf.quant_shape_to_byte_shape(info["shape"], kinds[name])
                gguf_name = str(names.get_name(name, try_suffixes=(".weight",)))
                writer.add_tensor_info(gguf_name, shape, np.dtype(np.uint8), int(np.prod(shape)), kinds[name])
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for done, (name, info) in enumerate(tensors.items(), start=1):
                file.seek(8 + header_size + info["data_offsets"][0])
                heads = config["num_attention_heads"] if name.endswith(("q_proj.weight", "k_proj.weight")) else 0
                writer.write_tensor_data(_quantise(file, info["shape"], kinds[name], heads))
                report(done, len(tensors))
    finally:
        writer.close()


def _kind(shape: list[int]) -> gguf.GGMLQuantizationType:
    """The type that a tensor is stored as. Norms stay exact."""
    return gguf.GGMLQuantizationType.F32 if len(shape) == 1 else gguf.GGMLQuantizationType.Q8_0


def _quantise(file: BinaryIO, shape: list[int], kind: gguf.GGMLQuantizationType, heads: int) -> NDArray[Any]:
    rows, columns = shape if len(shape) == 2 else (1, shape[0])
    blocks = []
    for start in range(0, rows, BLOCK_ROWS):
        count = min(BLOCK_ROWS, rows - start)
        bfloat16 = np.frombuffer(file.read(count * columns * 2), dtype="<u2")
        block = (bfloat16.astype(np.uint32) << 16).view(np.float32).reshape(count, columns)
        if heads:  # llama.cpp interleaves the two halves of each head's rotary embedding.
            block = block.reshape(heads, 2, count // heads // 2, columns).swapaxes(1, 2).reshape(count, columns)
        blocks.append(gguf.quantize(block, kind))
    return np.concatenate(blocks)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name("SmolLM2-1.7B-Instruct")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(source / "tokenizer_config.json")["chat_template"])


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
