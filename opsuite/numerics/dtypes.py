"""The number formats of cases and tensors, and converting to the ones that array code computes in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import ml_dtypes
import numpy as np

# A NumPy, CuPy or PyTorch array. The libraries share no type, and CuPy ships none.
Array = Any


@dataclass(frozen=True)
class DType:
    name: str
    storage: np.dtype[Any]
    accumulator: np.dtype[Any]

    @property
    def is_float(self) -> bool:
        return is_float(self.storage)

    @cached_property
    def roundoff(self) -> float:
        """The largest relative error of rounding a normal number to nearest."""
        return float(ml_dtypes.finfo(self.storage).eps) / 2

    @cached_property
    def accumulator_roundoff(self) -> float:
        # Doubled for float64, because the reference then rounds as much as the kernel does.
        return float(np.finfo(self.accumulator).eps) / (1 if self.accumulator == np.float64 else 2)

    @cached_property
    def smallest(self) -> float:
        return float(ml_dtypes.finfo(self.storage).smallest_subnormal)

    @cached_property
    def flushed_below(self) -> float:
        """The size below which GPU code may flush a value to zero. CuPy compiles every kernel that way."""
        return float(np.finfo(self.accumulator).smallest_normal)

    @cached_property
    def underflow(self) -> float:
        """An intermediate below this may become zero."""
        return max(self.smallest, self.flushed_below)

    @cached_property
    def largest(self) -> float:
        return float(ml_dtypes.finfo(self.storage).max) if self.is_float else np.inf


def is_float(storage: np.dtype[Any]) -> bool:
    """Whether this is a float format. It rules out the other kinds, since most ml_dtypes formats lack kind "f"."""
    return storage.kind not in "iubc"


def words_of(storage: np.dtype[Any]) -> np.dtype[Any]:
    """The integer dtype of the same width, used to compare and copy bits, because NaN equals nothing."""
    return np.dtype(f"i{storage.itemsize}")


def widen(host: Array, upload: Callable[[Array], Array] | None = None) -> Array:
    """A host array as float64, on the GPU if there is an `upload`."""
    with np.errstate(invalid="ignore"):
        return (upload(in_numpy_dtype(host)) if upload else host).astype(np.float64)


def in_numpy_dtype(host: Array) -> Array:
    """Convert an ml_dtypes array to float32, which is exact, since CuPy and .npz files barely support them."""
    return host if host.dtype.type.__module__ == "numpy" else host.astype(np.float32)


_F64, _F32 = np.dtype(np.float64), np.dtype(np.float32)

# The dtypes that a case can ask for.
DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("float32", _F32, _F32),
        DType("float64", _F64, _F64),
        DType("tf32", _F32, _F32),
        DType("float16", np.dtype(np.float16), _F32),
        DType("bfloat16", np.dtype(ml_dtypes.bfloat16), _F32),
    )
}

_FLOAT8: tuple[str, ...] = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz")
_FLOAT8 += ("float8_e8m0fnu",) * hasattr(ml_dtypes, "float8_e8m0fnu")  # an old environment under `bisect` may lack it
_INTEGERS = ("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
# The dtypes that a single tensor can have, whatever its case's dtype. The names are NumPy's and PyTorch's.
TENSOR_DTYPES = DTYPES | {name: DType(name, np.dtype(name), _F32) for name in (*_FLOAT8, *_INTEGERS)}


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
