"""Make the four-bit model from the eight-bit one. It is the same file, whether that one is new or was here already.

The format is llama.cpp's Q4_K, which the gguf package can read but not write: each 32 weights are 16 evenly spaced
levels, with a spacing and a floor of their own. It runs as fast as the plainer Q4_0, and stays nearer to the weights.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Q8_0, Q4_K = gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.Q4_K
KEPT_AT_EIGHT_BITS = ("token_embd", "attn_v")  # The embeddings (also the output layer), and attention's values.
ROWS_AT_ONCE = 32  # Few enough to stay in the processor's cache.


def shrink(source: Path, target: Path, report: Callable[[int, int], None]) -> None:
    """Write `target` from the Q8_0 file `source`, calling `report(tensors done, total)`."""
    reader, writer = gguf.GGUFReader(source), gguf.GGUFWriter(target, "llama")
    try:
        for name, field in reader.fields.items():
            if name == gguf.Keys.General.FILE_TYPE:
                writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_K_S)
            elif not name.startswith("GGUF.") and name != gguf.Keys.General.ARCHITECTURE:
                writer.add_key_value(name, field.contents(), *field.types)
        kinds = [Q4_K if _shrinks(tensor) else tensor.tensor_type for tensor in reader.tensors]
        for tensor, kind in zip(reader.tensors, kinds, strict=True):
            shape = gguf.quant_shape_to_byte_shape(tensor.shape[::-1].tolist(), kind)
            writer.add_tensor_info(tensor.name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (tensor, kind) in enumerate(zip(reader.tensors, kinds, strict=True), start=1):
            data = tensor.data
            if kind == Q4_K:
                rows = (data[start : start + ROWS_AT_ONCE] for start in range(0, len(data), ROWS_AT_ONCE))
                data = np.concatenate([quantise(gguf.dequantize(each, Q8_0)) for each in rows])
            writer.write_tensor_data(data)
            report(done, len(kinds))
    finally:
        writer.close()


def _shrinks(tensor: gguf.ReaderTensor) -> bool:
    fits = tensor.tensor_type == Q8_0 and tensor.shape[0] % 256 == 0
    return fits and not any(part in tensor.name for part in KEPT_AT_EIGHT_BITS)


def quantise(rows: NDArray[Any]) -> NDArray[Any]:
    """Each row of weights as the bytes of its Q4_K blocks."""
    # A group of 32 is a column. numpy sums columns in one order on every computer, so the file's checksum holds.
    weights = np.ascontiguousarray(rows.reshape(-1, 32).T)
    depth = np.maximum(-weights.min(axis=0), 0)  # How far below zero the lowest level lies.
    spacing = (weights.max(axis=0) + depth) / 15
    mean = weights.mean(axis=0)
    for _ in range(2):  # Fit a line through the levels that were chosen, and choose again.
        levels = _nearest(weights + depth, spacing, 15)
        centre = levels.mean(axis=0)
        levels -= centre
        spread = (levels * levels).sum(axis=0)
        spacing = np.where(spread > 0, (levels * weights).sum(axis=0) / np.maximum(spread, 1e-9), spacing)
        depth = np.maximum(spacing * centre - mean, 0)
    (spacing_unit, spacings, spacing), (depth_unit, depths, depth) = _six_bits(spacing), _six_bits(depth)
    pairs = _nearest(weights + depth, spacing, 15).astype(np.uint8).T.reshape(-1, 4, 2, 32)
    parts = [
        spacing_unit.view(np.uint8),
        depth_unit.view(np.uint8),
        spacings[:, :4] | spacings[:, 4:] >> 4 << 6,
        depths[:, :4] | depths[:, 4:] >> 4 << 6,
        spacings[:, 4:] & 15 | depths[:, 4:] << 4,
        (pairs[:, :, 0] | pairs[:, :, 1] << 4).reshape(-1, 128),
    ]
    return np.concatenate(parts, axis=1).reshape(len(rows), -1)


def _six_bits(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each eight values as multiples of one unit: the units, the multiples, and the values that they come to."""
    eights = values.reshape(-1, 8)
    unit = (eights.max(axis=1, keepdims=True) / 63).astype(np.float16)
    multiples = _nearest(eights, unit.astype(np.float32), 63)
    return unit, multiples.astype(np.uint8), (multiples * unit).reshape(-1)


def _nearest(values: NDArray[Any], unit: NDArray[Any], most: int) -> NDArray[Any]:
    multiples: NDArray[Any] = values / np.where(unit > 0, unit, np.inf)
    np.rint(multiples, out=multiples).clip(0, most, out=multiples)
    return multiples
