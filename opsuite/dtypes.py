"""The number formats that a case can ask for."""

from dataclasses import dataclass
from functools import cached_property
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
    operand_bits: int | None = None  # fraction bits left to a product's operands, where that is fewer than are stored

    @cached_property
    def roundoff(self) -> float:
        """The largest relative error of rounding a normal number to nearest."""
        return float(ml_dtypes.finfo(self.storage).eps) / 2

    @cached_property
    def accumulator_roundoff(self) -> float:
        # The reference is float64 itself, so there it errs as much as the kernel does.
        return float(np.finfo(self.accumulator).eps) / (1 if self.accumulator == np.float64 else 2)

    @cached_property
    def smallest(self) -> float:
        return float(ml_dtypes.finfo(self.storage).smallest_subnormal)

    @cached_property
    def flushed_below(self) -> float:
        """GPU code may take the accumulator's subnormals for zero; CuPy compiles every kernel that way."""
        return float(np.finfo(self.accumulator).smallest_normal)

    @cached_property
    def largest(self) -> float:
        return float(ml_dtypes.finfo(self.storage).max)

    @property
    def uses_tensor_cores(self) -> bool:
        return self.operand_bits is not None or self.storage.itemsize == 2


_F64, _F32 = np.dtype(np.float64), np.dtype(np.float32)

DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("float32", _F32, _F32),
        DType("float64", _F64, _F64),
        DType("tf32", _F32, _F32, operand_bits=10),
        DType("float16", np.dtype(np.float16), _F32),
        DType("bfloat16", np.dtype(ml_dtypes.bfloat16), _F32),
    )
}
