"""Records of operator calls. They are plain, hashable data, so that no tensor is kept alive."""

import math
from dataclasses import dataclass, replace
from typing import Any

from opsuite.spec.placement import packed_strides
from opsuite.spec.schema import Shape


class Unmappable(Exception):
    """This call cannot be expressed as a case. The message says why."""


class Detail(str):
    """A minor way in which a call differs from its case, which still computes the call's outputs."""


@dataclass(frozen=True)
class TensorInfo:
    """A tensor, without its values."""

    shape: Shape
    strides: Shape
    dtype: str
    aligned: bool = True  # for vector loads

    @classmethod
    def packed(cls, shape: Shape, dtype: str) -> "TensorInfo":
        return cls(shape, packed_strides(shape), dtype)

    def has_strides(self, strides: Shape) -> bool:
        axes = zip(self.shape, self.strides, strides, strict=True)
        return 0 in self.shape or all(size == 1 or own == other for size, own, other in axes)

    @property
    def is_contiguous(self) -> bool:
        return self.has_strides(packed_strides(self.shape))

    def transposed(self) -> "TensorInfo":
        shape, strides = ((*axes[:-2], axes[-1], axes[-2]) for axes in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)

    def unexpanded(self) -> "TensorInfo":
        """The same tensor with each broadcast axis reduced to size 1."""
        return replace(self, shape=tuple(n if step else 1 for n, step in zip(self.shape, self.strides, strict=True)))

    def with_axis(self, axis: int) -> "TensorInfo":
        """The same memory, with a new axis of size 1."""
        shape, strides = ((*axes[:axis], 1, *axes[axis:]) for axes in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)

    def without_axes(self, dropped: list[int]) -> "TensorInfo":
        kept = [axis for axis in range(len(self.shape)) if axis not in dropped]
        return replace(self, shape=tuple(self.shape[a] for a in kept), strides=tuple(self.strides[a] for a in kept))

    def merged(self, first: int, count: int) -> "TensorInfo":
        """The same memory, with `count` neighbouring axes taken as one."""
        if count == 1:
            return self
        stop = first + count
        shape, strides = self.shape[first:stop], self.strides[first:stop]
        step = min((stride for size, stride in zip(shape, strides, strict=True) if size > 1), default=1)
        even = tuple(step * math.prod(shape[axis + 1 :]) for axis in range(count))
        if not replace(self, shape=shape, strides=strides).has_strides(even):
            raise Unmappable("it works along several axes that are not contiguous in memory")
        return replace(
            self,
            shape=(*self.shape[:first], math.prod(shape), *self.shape[stop:]),
            strides=(*self.strides[:first], step, *self.strides[stop:]),
        )


@dataclass(frozen=True)
class Unrecorded(TensorInfo):
    """An output in a profiler's trace. Only its dtype can be known, and only where an argument sets it."""

    shape: Shape = ()
    strides: Shape = ()
    dtype: str = ""

    def with_axis(self, axis: int) -> TensorInfo:
        return self

    def merged(self, first: int, count: int) -> TensorInfo:
        return self


@dataclass(frozen=True)
class OperatorCall:
    operator: str  # such as aten::addmm
    arguments: tuple[tuple[str, Any], ...] = ()  # by their names in its schema, and what the recorder adds to them
    outputs: tuple[Any, ...] = ()
    refusal: str | None = None  # why it makes no case, where the recorder can tell
    assumed: tuple[Detail, ...] = ()  # what a trace does not record of it
