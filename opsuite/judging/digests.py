"""Short digests of arrays, which tell whether two runs had the same inputs and gave the same bits.

CRC-32 reads several gigabytes a second. Nobody forges these, and a chance match is one in four billion.
"""

import math
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from opsuite.numerics.dtypes import Array, is_float, words_of

_BLOCK = 2**17  # elements; one block stays in the cache between the search for NaN and the sum


def digest(arrays: Iterable[Array], description: str = "") -> str:
    """A CRC-32 of the arrays. Every NaN counts as the same, whatever its sign and payload."""
    total = zlib.crc32(description.encode(errors="replace"))
    for array in arrays:
        total = zlib.crc32(f"{array.dtype.name}{array.shape}".encode(), total)
        for index in slices_of(array.shape, _BLOCK):
            total = zlib.crc32(_with_one_nan(np.ascontiguousarray(array[index]).reshape(-1)).view(np.uint8).data, total)
    return f"{total:08x}"


def same_bits(a: Array, b: Array) -> bool:
    if a is b or (a.shape, a.dtype) != (b.shape, b.dtype):
        return a is b
    a, b = a.view(words_of(a.dtype)), b.view(words_of(b.dtype))
    return all(np.array_equal(a[index], b[index]) for index in slices_of(a.shape, 8 * _BLOCK))


def slices_of(shape: tuple[int, ...], most: int) -> Iterator[tuple[Any, ...]]:
    """Indices that split an array, in order, into blocks of at most `most` elements."""
    inner = math.prod(shape[1:])
    if 0 in shape:
        return
    if not shape:
        yield (...,)
    elif inner * shape[0] <= most:
        yield (slice(0, shape[0]),)
    elif inner <= most:
        yield from ((slice(first, first + most // inner),) for first in range(0, shape[0], most // inner))
    else:
        yield from ((row, *rest) for row in range(shape[0]) for rest in slices_of(shape[1:], most))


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
