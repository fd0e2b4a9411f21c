"""Top-k.

The values come in descending order, and NaN counts as the largest. Equal values may be taken in any order, but no index
may appear twice. The gradient is `gather.backward` on the indices that were chosen.
"""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, longest_axis, require
from opsuite.spec.schema import Param, Shape


def _signature(x: Shape, k: int, axis: int) -> Signature:
    require(k <= x[axis], "k", f"must be at most the size of the axis, {x[axis]}")
    axis %= len(x)
    y, split = (*x[:axis], k, *x[axis + 1 :]), longest_axis(x, [a for a in range(len(x)) if a != axis])
    outputs = (Tensor("values", y, split=split), Tensor("indices", y, split=split, dtype="int64"))
    inputs = (Tensor("x", x, split=split, reduced=(axis,), maskable=True),)
    # Finding ties compares each pair of the values taken, at a byte for each.
    return Signature(inputs, outputs, math.prod(x), scratch=math.prod(y) * k // 8)


def _topk(x: Bounded, k: int, axis: int) -> tuple[Bounded, Expected]:
    # Ranks order the values as a kernel does: NaN above infinity, and subnormals level with zero.
    ranks = np.moveaxis(np.where(np.isnan(x.value), np.inf, np.minimum(x.value, np.finfo(np.float64).max)), axis, -1)
    order = np.argsort(-ranks, axis=-1)
    indices = np.moveaxis(order[..., :k], -1, axis)
    ranks = np.where(np.abs(ranks) < x.arithmetic.dtype.flushed_below, 0.0, ranks)
    ties = _ties(np.take_along_axis(ranks, order, -1), order, indices, axis)
    return (
        x.exact(np.take_along_axis(x.value, indices, axis)),
        Expected(x.exact(indices.astype(np.float64)), alternatives=ties, distinct_axis=axis % len(x.shape)),
    )


def _ties(descending: Array, order: Array, indices: Array, axis: int) -> Array:
    """For each output position, every index whose value ties with the expected one, as `Expected.alternatives`."""
    k = indices.shape[axis]
    within_reach = int(np.max(np.sum(descending >= descending[..., k - 1 : k], axis=-1))) if indices.size else 0
    *row, place, other = np.nonzero(descending[..., :k, None] == descending[..., None, :within_reach])
    flat = np.moveaxis(np.cumsum(np.ones_like(indices)).reshape(indices.shape) - 1, axis, -1)
    return np.stack([flat[(*row, place)], order[(*row, other)], np.zeros_like(place)], axis=1).astype(np.float64)


def _space(sizes: Sizes, k: int, axis: int) -> dict[str, Shape | int]:
    x = list(sizes.shape("x", most_rank=3))
    axis = max(axis, -len(x))
    x[axis] = max(x[axis], 1)
    if sizes.one_of("taken", {"few": 3, "many": 1}) == "many":
        k = sizes.size("count", least=1)
        x[axis] += k - 1
    return {"x": tuple(x), "k": min(k, x[axis]), "axis": axis}


OPS = [
    Op(
        "topk",
        ("x",),
        {"k": Param("int", minimum=1), "axis": Param("axis", -1)},
        _signature,
        _topk,
        "The k largest values along one axis, and their indices",
        _space,
        smoke=[{"x": [32, 128], "k": 8, "dtype": dtype} for dtype in ("float32", "bfloat16")],
    )
]
