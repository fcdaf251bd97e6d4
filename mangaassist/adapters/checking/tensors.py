"""Read a safetensors file in pieces, without torch. The library's numpy reader cannot do BF16."""

import json
import math
import os
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

MAX_HEADER_BYTES = 8 * 1024 * 1024
CHUNK_BYTES = 1024 * 1024
WIDTHS = {"BF16": 2, "F16": 2, "F32": 4}
"""The number types that an adapter may be saved in, with their bytes."""


class DamagedError(Exception):
    """The message completes a sentence that starts with the file's name."""


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    start: int
    end: int


def read_header(file: BinaryIO, size: int | None = None) -> list[Tensor]:
    """The tensors in file order, if their sizes add up to the file's. A stream needs its `size`."""
    size = os.fstat(file.fileno()).st_size if size is None else size
    if size == 0:
        raise DamagedError("is empty")
    opening = file.read(8)
    if opening == b"version ":
        raise DamagedError("is a Git LFS pointer, not the weights (`git lfs pull` fetches them)")
    if opening.startswith(b"PK\x03\x04"):
        raise DamagedError("is a zip or a PyTorch pickle under another name")
    length = int.from_bytes(opening, "little")
    if length > MAX_HEADER_BYTES:
        raise DamagedError("is not a safetensors file, or its header is over the limit of 8 MiB")
    if 8 + length > size:
        raise DamagedError("is truncated inside its header")
    try:
        header = json.loads(file.read(length).decode())
        metadata = header.pop("__metadata__", None) or {}
        if not all(isinstance(value, str) for value in metadata.values()):
            raise ValueError(metadata)
        tensors = [_tensor(name, entry, 8 + length) for name, entry in header.items()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DamagedError("has a damaged header") from None

    tensors.sort(key=lambda tensor: (tensor.start, tensor.end))
    position = 8 + length
    for tensor in tensors:
        if tensor.start != position:
            raise DamagedError("is damaged: its tensors overlap or leave gaps")
        position = tensor.end
    if position != size:
        state = "truncated" if position > size else "damaged"
        raise DamagedError(f"is {state}: it has {size:,} bytes where its header promises {position:,}")
    return tensors


def peak(file: BinaryIO, tensor: Tensor) -> float:
    """The largest magnitude: NaN if any value is NaN, and 0 if all are zero.

    Without its sign, a float's bits sort as its magnitude does, with infinity and then NaN on top. So
    integer maxima answer every question, and nothing is converted.
    """
    width = WIDTHS[tensor.dtype]
    sign = 1 << (8 * width - 1)
    top = 0
    file.seek(tensor.start)
    for start in range(tensor.start, tensor.end, CHUNK_BYTES):
        wanted = min(CHUNK_BYTES, tensor.end - start)
        if len(chunk := file.read(wanted)) != wanted:
            raise DamagedError("was truncated while it was being read")
        positive = int(np.frombuffer(chunk, f"<i{width}").max())
        negative = int(np.frombuffer(chunk, f"<u{width}").max()) - sign
        top = max(top, positive, negative)
    if tensor.dtype == "F16":
        return float(np.uint16(top).view(np.float16))
    return float(np.uint32(top << 16 if tensor.dtype == "BF16" else top).view(np.float32))


def _tensor(name: str, entry: Any, data_start: int) -> Tensor:
    dtype, shape, (start, end) = entry["dtype"], tuple(entry["shape"]), entry["data_offsets"]
    sound = isinstance(dtype, str) and all(type(n) is int and 0 <= n < 2**63 for n in (*shape, start, end))
    if not sound or len(shape) > 8 or end < start:
        raise ValueError(name)
    if dtype in WIDTHS and math.prod(shape) * WIDTHS[dtype] != end - start:
        raise ValueError(name)
    return Tensor(name, dtype, shape, data_start + start, data_start + end)
