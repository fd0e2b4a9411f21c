"""The number formats that a sound kernel may compute in, and what rounding to them costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import torch
from torch import Tensor

from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import DTYPES
from opsuite.pytorch.tracing.estimate import Estimate, discrete

NARROW = {torch.bfloat16: DTYPES["bfloat16"], torch.float16: DTYPES["float16"]}


def accumulator_roundoff(dtype: torch.dtype) -> float:
    return DTYPES["float64" if dtype == torch.float64 else "float32"].accumulator_roundoff


def storage_error(value: Tensor, dtype: torch.dtype) -> Tensor:
    """The most that rounding to a 16-bit dtype changes a value."""
    size = value.abs()
    return torch.maximum(size * NARROW[dtype].roundoff, size.clamp_(max=NARROW[dtype].smallest / 2))


def stored(estimate: Estimate, dtype: torch.dtype) -> Estimate:
    """Add the rounding of a 16-bit result. PyTorch computes such ops in float32, and rounds once."""
    return estimate.loosened(storage_error(estimate.value, dtype)) if dtype in NARROW else estimate


@dataclass(frozen=True)
class Precision:
    arithmetic: Arithmetic
    operands: torch.dtype | None  # the 16-bit dtype to which a product's operands may be rounded
    float8: bool = False

    @classmethod
    def of(cls, tensors: Sequence[Tensor], arithmetic: Arithmetic) -> "Precision":
        used = {tensor.dtype for tensor in tensors}
        narrow = (dtype for dtype, ours in NARROW.items() if dtype in used or ours == arithmetic.dtype)
        return reduce(cls.after, used, cls(arithmetic, next(narrow, None)))

    @property
    def is_coarse(self) -> bool:
        """Whether a kernel may round anything to fewer bits than float32 has."""
        arithmetic = self.arithmetic
        declared = {arithmetic.dtype.name, (arithmetic.intermediates or arithmetic.dtype).name}
        return bool(self.operands or self.float8 or arithmetic.approximate or declared - {"float32", "float64"})

    def after(self, dtype: torch.dtype) -> "Precision":
        """The precision after the reference makes a tensor of this dtype. After float8, products may use float8."""
        return replace(self, float8=True) if dtype.is_floating_point and dtype.itemsize == 1 else self

    def multiplier(self, dtype: torch.dtype) -> str:
        """The key in `MULTIPLIERS` for a product that the reference computes in this dtype."""
        if discrete(dtype):
            return "int8"
        if dtype == torch.float64:
            return "float64"
        if self.arithmetic.dtype.name == "tf32":
            return "tf32"
        return "fp8" if self.float8 else NARROW.get(self.operands or dtype, DTYPES["float32"]).name
