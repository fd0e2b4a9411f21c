"""Other ways to describe the same memory. Nothing here moves an element."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import DType
from opsuite.spec.placement import ALIGNMENT, Placement, packed_strides
from opsuite.spec.schema import Shape

Axes = Sequence[int]


@dataclass(frozen=True)
class Part(Placement):
    """Some columns of one of the case's tensors."""

    whole: str = ""
    start: int = 0

    @property
    def alignment(self) -> int:
        return math.gcd(ALIGNMENT, self.offset * self.storage.itemsize)


def columns(tensor: Placement, start: int, stop: int) -> Part:
    name, shape = f"{tensor.name}_from_{start}", (*tensor.shape[:-1], stop - start)
    start *= tensor.strides[-1]
    return Part(name, shape, tensor.storage, tensor.strides, tensor.offset + start, whole=tensor.name, start=start)


def by_name(problem: Problem) -> dict[str, Placement]:
    return {tensor.name: tensor for tensor in (*problem.inputs, *problem.outputs)}


def folded(tensor: Placement, *groups: Axes) -> Placement:
    """One axis for each group of the tensor's axes. An empty group makes an axis of size 1."""
    shape: list[int] = []
    strides: list[int] = []
    for group in reversed(groups):
        # cuDNN reads the layout from all strides, even those of axes of size 1, so these must look packed too.
        beyond = max((size * stride for size, stride in zip(shape, strides, strict=True)), default=1)
        shape.insert(0, math.prod(tensor.shape[axis] for axis in group))
        strides.insert(0, _joint_stride(tensor, group) if group else beyond)
    return replace(tensor, shape=tuple(shape), strides=tuple(strides))


def can_fold(tensor: Placement, group: Axes) -> bool:
    long_axes = [axis for axis in group if tensor.shape[axis] > 1]
    return all(
        tensor.strides[outer] == tensor.shape[inner] * tensor.strides[inner]
        for outer, inner in itertools.pairwise(long_axes)
    )


def _joint_stride(tensor: Placement, group: Axes) -> int:
    reason = f"cuDNN needs axes {list(group)} of {tensor.name} as one, which this layout does not allow"
    refuse_unless(can_fold(tensor, group), reason)
    steps = [tensor.strides[axis] for axis in group if tensor.shape[axis] > 1]
    return steps[-1] if steps else max(tensor.strides[axis] for axis in group)


def each(axes: Axes) -> list[Axes]:
    """One group per axis, for axes that `folded` should leave unmerged."""
    return [[axis] for axis in axes]


def by_rows(tensor: Placement) -> Placement:
    """1 × rows × columns, where the last axis is the columns."""
    *rows, last = range(len(tensor.shape))
    return folded(tensor, [], rows, [last])


def with_rank(tensor: Placement, rank: int) -> Placement:
    """Add leading axes of size 1, as broadcasting does."""
    return folded(tensor, *[[]] * (rank - len(tensor.shape)), *each(range(len(tensor.shape))))


def memory_order(tensor: Placement) -> list[int]:
    """The axes, outermost first."""
    return sorted(range(len(tensor.shape)), key=lambda axis: (-tensor.strides[axis], tensor.shape[axis] == 1))


def as_image(tensor: Placement, max_rank: int = 5) -> Placement:
    """Batch, channels and two or three axes of pixels. Any other number of those becomes a single row."""
    rank = len(tensor.shape)
    return tensor if 4 <= rank <= max_rank else folded(tensor, [0], [1], [], range(2, rank))


def per_channel(vector: Placement, rank: int = 4) -> Placement:
    """A vector as 1 × channels × 1 × 1, or with more axes of size 1."""
    return folded(vector, [], [0], *[[]] * (rank - 2))


def saved_like(tensor: Placement, name: str) -> Placement:
    """What a forward pass saves, laid out as its gradient is."""
    return replace(tensor, name=name, offset=0)


def packed(name: str, shape: Shape, storage: np.dtype[Any]) -> Placement:
    """A tensor that one call leaves in the workspace for another."""
    return Placement(name, shape, storage, packed_strides(shape))


def statistic(name: str, shape: Shape, dtype: DType) -> Placement:
    """A workspace tensor in the accumulator's dtype, such as a saved mean."""
    return packed(name, shape, dtype.accumulator)
