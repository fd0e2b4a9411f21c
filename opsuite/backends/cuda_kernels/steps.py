"""A case's launches as plain data, which needs neither a GPU nor memory."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from opsuite.errors import Unsupported
from opsuite.numerics.dtypes import Array
from opsuite.spec.placement import Placement
from opsuite.spec.schema import Shape

WORKSPACE = "workspace"
THREADS_PER_BLOCK = 256
MAX_BLOCKS = 2**15  # many times what a GPU runs at once; past this, threads loop

Struct = tuple[int | float, ...]  # the fields of an argument, for `by_value`


@dataclass(frozen=True)
class OperandView:
    """Part of an operand, as batch × channels × depth × height × width. Strides and offset count elements."""

    operand: str
    storage: np.dtype[Any]
    shape: Shape
    strides: Shape
    offset: int = 0

    @classmethod
    def of(cls, placement: Placement) -> Self:
        """View a tensor as five axes. Missing ones get size 1, and any beyond the fifth are merged into it."""
        axes = list(zip(placement.shape, placement.strides, strict=True))
        if len(axes) > 5:
            long = [axis for axis in axes[4:] if axis[0] > 1] or axes[-1:]
            if any(outer != size * inner for (_, outer), (size, inner) in pairwise(long)):
                raise Unsupported(f"the kernels take five axes, and the last ones of {placement.name} do not merge")
            axes[4:] = [(math.prod(placement.shape[4:]), long[-1][1])]
        axes[2:2] = [(1, 0)] * (5 - len(axes))
        shape, strides = zip(*axes, strict=True)
        return cls(placement.name, placement.storage, shape, strides)

    @classmethod
    def scratch_row(cls, storage: np.dtype[Any], count: int, offset: int) -> Self:
        return cls(WORKSPACE, storage, (count, 1, 1, 1, 1), (1, 0, 0, 0, 0), offset)

    def scratch_alike(self, storage: np.dtype[Any]) -> Self:
        """The same shape and layout in the workspace."""
        return replace(self, operand=WORKSPACE, storage=storage)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def end_bytes(self) -> int:
        """How far into its operand the view reaches."""
        return (self.offset + Placement("", self.shape, self.storage, self.strides).span) * self.storage.itemsize

    def pack(self, address: int) -> Array:
        return by_value(*self.shape, *self.strides, address + self.offset * self.storage.itemsize)


@dataclass(frozen=True)
class KernelLaunch:
    """One launch. The kernel's first parameter is the view that it fills, with a thread for each element."""

    kernel: str
    fills: OperandView
    arguments: tuple[OperandView | Struct, ...]

    @property
    def blocks(self) -> int:
        return min(-(-self.fills.count // THREADS_PER_BLOCK), MAX_BLOCKS)

    def pack(self, addresses: Mapping[str, int]) -> tuple[Array, ...]:
        arguments = self.fills, *self.arguments
        return tuple(a.pack(addresses[a.operand]) if isinstance(a, OperandView) else by_value(*a) for a in arguments)


def workspace_bytes(steps: list[KernelLaunch]) -> int:
    return max((step.fills.end_bytes for step in steps if step.fills.operand == WORKSPACE), default=0)


def by_value(*fields: int | float) -> Array:
    """A C struct of `long long` and `double`, as the one-element array that CuPy passes by value."""
    packed = b"".join(struct.pack("d" if isinstance(field, float) else "q", field) for field in fields)
    return np.frombuffer(packed, f"V{len(packed)}")
