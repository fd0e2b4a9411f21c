"""Lookups by index.

`embedding` takes rows of `weight`. `gather` takes elements along `axis`, and `index` may be shorter than `x` along the
other axes. Their gradients add up the shares of a repeated index, and may do so in the case's dtype, as atomics do.
"""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import Op, Signature, Sizes, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape


def _scattered(source: Bounded, places: Array, dy: Bounded) -> Bounded:
    """The gradient of taking the elements at these flat places."""
    flat = places.astype(np.int64).ravel()

    def scatter(shares: Array) -> Array:
        total = np.zeros_like(source.value, shape=math.prod(source.shape))
        np.add.at(total, flat, shares.ravel())
        return total.reshape(source.shape)

    # Two additions are not counted: the first is onto zero, and the last rounding is the output's own.
    shares = scatter(np.ones_like(dy.value))
    total = dy.added(scatter, 2)  # the next line adds the rest, per element
    return total.added_in_place(np.maximum(shares - 2, 0), scatter(np.abs(dy.value)))


def _flat_places(source: Bounded) -> Bounded:
    return source.exact(np.cumsum(np.ones_like(source.value)).reshape(source.shape) - 1)


def _embedding_signature(weight: Shape, indices: Shape) -> Signature:
    require_rank("weight", weight, 2)
    require(weight[0] > 0, "weight", "needs at least one row")
    inputs = (Tensor("weight", weight, split=1, looked_up=True), Tensor("indices", indices, "index", classes=weight[0]))
    return Signature(inputs, (Tensor("y", (*indices, weight[1]), split=len(indices)),))


def _embedding(weight: Bounded, indices: Bounded) -> Bounded:
    return weight[indices.value.astype(np.int64)]


def _embedding_backward(weight: Bounded, indices: Bounded, dy: Bounded) -> Bounded:
    return _scattered(weight, _embedding(_flat_places(weight), indices).value, dy)


def _embedding_space(sizes: Sizes) -> dict[str, Shape]:
    return {
        "weight": (sizes.size("rows", least=1), sizes.size("width")),
        "indices": sizes.shape("indices", most_rank=2),
    }


def _gather_signature(x: Shape, index: Shape, axis: int) -> Signature:
    require_rank("index", index, len(x))
    require(x[axis] > 0, "x", "must not be empty along the axis")
    others = [a for a in range(len(x)) if a != axis % len(x)]
    fits = all(index[a] <= x[a] for a in others)
    require(fits, "index", f"may be longer than x, {format_shape(x)}, only along the axis")
    split = longest_axis(x, [a for a in others if index[a] == x[a]])
    inputs = (Tensor("x", x, split=split), Tensor("index", index, "index", split, classes=x[axis]))
    return Signature(inputs, (Tensor("y", index, split=split),))


def _gather(x: Bounded, index: Bounded, axis: int) -> Bounded:
    reached = tuple(slice(None if a == axis % len(x.shape) else size) for a, size in enumerate(index.shape))
    return x[reached].moved(lambda array: np.take_along_axis(array, index.value.astype(np.int64), axis))


def _gather_backward(x: Bounded, index: Bounded, dy: Bounded, axis: int) -> Bounded:
    return _scattered(x, _gather(_flat_places(x), index, axis).value, dy)


def _gather_space(sizes: Sizes, axis: int) -> dict[str, Shape | int]:
    index = sizes.shape("index")
    axis = max(axis, -len(index))
    spare = sizes.one_of("reach", {"all": 3, "part": 1}) == "part"
    x = [size + spare for size in index]
    x[axis] = sizes.size("choices", least=1)
    return {"x": tuple(x), "index": index, "axis": axis}


_EMBEDDING = Op(
    "embedding",
    ("weight", "indices"),
    {},
    _embedding_signature,
    _embedding,
    "Rows of a table",
    _embedding_space,
    smoke=[{"weight": [100, 64], "indices": [4, 32]}],
)
_GATHER = Op(
    "gather",
    ("x", "index"),
    {"axis": Param("axis", -1)},
    _gather_signature,
    _gather,
    "Elements along one axis",
    _gather_space,
    smoke=[{"x": [32, 100], "index": [32, 24]}],
)

OPS = [*with_gradient(_EMBEDDING, _embedding_backward, "weight"), *with_gradient(_GATHER, _gather_backward, "x")]
