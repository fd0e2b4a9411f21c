"""Short digests of arrays, which tell whether two runs had the same inputs and gave the same bits.

CRC-32 reads several gigabytes a second. Nobody forges these, and a chance match is one in four billion.
"""

import zlib
from collections.abc import Iterable

import numpy as np

from opsuite.dtypes import Array, is_float

_BLOCK = 2**17  # elements; one block stays in the cache between the search for NaN and the sum


def digest(arrays: Iterable[Array], description: str = "") -> str:
    """Every NaN counts as the same, whatever its sign and payload."""
    total = zlib.crc32(description.encode(errors="replace"))
    for array in arrays:
        total = zlib.crc32(f"{array.dtype.name}{array.shape}".encode(), total)
        flat = np.ascontiguousarray(array).reshape(-1)
        for start in range(0, flat.size, _BLOCK):
            total = zlib.crc32(_with_one_nan(flat[start : start + _BLOCK]).view(np.uint8).data, total)
    return f"{total:08x}"


def _with_one_nan(block: Array) -> Array:
    if not is_float(block.dtype):
        return block
    words = block.view(f"u{block.itemsize}")
    if block.itemsize > 1:
        # A NaN's bits lie above those of the infinity of its sign. Two maxima cost far less than `isnan` on 16 bits.
        above, below = np.array([np.inf, -np.inf]).astype(block.dtype).view(words.dtype)
        if words.max() <= below and int(block.view(f"i{block.itemsize}").max()) <= int(above):
            return block
    with np.errstate(invalid="ignore"):
        return np.where(np.isnan(block), np.array(np.nan).astype(block.dtype).view(words.dtype), words)
