"""How a tensor lies in memory."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.spec.schema import Shape

ALIGNMENT = 256  # bytes, as cudaMalloc gives


def packed_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Placement:
    """Strides and offset count elements."""

    name: str
    shape: Shape
    storage: np.dtype[Any]
    strides: Shape
    offset: int = 0  # from an aligned address
    mutated: bool = False  # an input that the op changes
    indexes: bool = False  # its values are indices into other tensors
    scratch: bool = False  # an input that the kernel may overwrite with anything

    @property
    def may_change(self) -> bool:
        return self.mutated or self.scratch

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_expanded(self) -> bool:
        return any(size > 1 and not stride for size, stride in zip(self.shape, self.strides, strict=True))

    @cached_property
    def span(self) -> int:
        """Elements from the first to the last, gaps included."""
        if 0 in self.shape:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    @property
    def alignment(self) -> int:
        return self.storage.itemsize if self.offset else ALIGNMENT
