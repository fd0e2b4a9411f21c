"""Converting between a tensor's own dtype and the one that array code computes in."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from opsuite.dtypes import Array


def widened(xp: Any, array: Array, accumulator: Any) -> Array:
    """Cast a float array to the accumulator's dtype, as a GPU kernel does in registers. Integers pass through."""
    if array.dtype.kind in "iub":
        return array
    if _needs_table(xp, array):
        array = _float8_values(xp, array.dtype)[array.view(np.uint8)]
    return array.astype(accumulator, copy=False)


def store(xp: Any, outputs: Sequence[Array], results: Array | tuple[Array, ...]) -> None:
    for output, result in zip(outputs, results if isinstance(results, tuple) else [results], strict=True):
        if _needs_table(xp, output):
            output.view(np.uint8)[...] = _nearest_float8(xp, result, output.dtype)
        else:
            output[...] = result


def _needs_table(xp: Any, array: Array) -> bool:
    """Whether a cast needs a lookup table: CuPy can hold a float8 array, but compiles no kernel for one."""
    return str(array.dtype).startswith("float8") and bool(xp.__name__ == "cupy")


@cache
def _float8_values(xp: Any, dtype: Any) -> Array:
    return xp.asarray(np.arange(256, dtype=np.uint8).view(dtype).astype(np.float32))


def _nearest_float8(xp: Any, values: Array, dtype: Any) -> Array:
    """Round to the nearest float8 by table lookup. The index is 16 bits rounded to odd, which keeps ties right."""
    bits = values.astype(np.float32).view(np.uint32)
    return _float8_codes(xp, dtype)[(bits >> 16) | ((bits & 0xFFFF) != 0)]


@cache
def _float8_codes(xp: Any, dtype: Any) -> Array:
    with np.errstate(all="ignore"):
        return xp.asarray((np.arange(2**16, dtype=np.uint32) << 16).view(np.float32).astype(dtype).view(np.uint8))
