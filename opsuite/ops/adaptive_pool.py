"""Adaptive average pooling.

Along an axis of n pixels, output i of m is the mean of the pixels from ⌊i × n / m⌋ up to ⌈(i + 1) × n / m⌉.
"""

import math
from functools import partial

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import (
    SHORTEST_ROW,
    Op,
    Signature,
    Sizes,
    Tensor,
    longest_axis,
    require,
    require_rank,
    with_gradient,
)
from opsuite.spec.schema import Param, Shape, format_shape


def _signature(x: Shape, output_size: Shape) -> Signature:
    require_rank("x", x, len(output_size) + 2)
    require(0 not in x[2:], "x", f"the image {format_shape(x[2:])} is empty; only the batch may be")
    split = longest_axis(x, [0, 1])
    reduced = tuple(range(2, len(x))) if _most_terms(x[2:], output_size) >= SHORTEST_ROW else ()
    y = Tensor("y", (*x[:2], *output_size), split=split)
    between = math.prod((*x[:2], *map(max, x[2:], output_size)))
    return Signature((Tensor("x", x, split=split, reduced=reduced),), (y,), between, between)


def _most_terms(source: Shape, target: Shape) -> int:
    return math.prod(min(n, -(-n // m) + 1) for n, m in zip(source, target, strict=True))


def _window_sums(size: Shape, array: Array) -> Array:
    """Sum over each adaptive window. The same map also serves the gradient, since overlap is symmetric."""
    for axis, m in enumerate(size, start=2):
        cells, n = np.moveaxis(array, axis, 0), array.shape[axis]
        if m > n:
            sums = np.zeros_like(cells, shape=(m, *cells.shape[1:]))
            for i in range(n):
                sums[i * m // n : -(-(i + 1) * m // n)] += cells[i]
        else:
            sums = np.stack([np.sum(cells[i * n // m : -(-(i + 1) * n // m)], axis=0) for i in range(m)])
        array = np.moveaxis(sums, 0, axis)
    return array


def _divisor(x: Bounded, output_size: Shape) -> Bounded:
    return x.exact(_window_sums(output_size, np.ones_like(x.value, shape=(1, 1, *x.shape[2:]))))


def _forward(x: Bounded, output_size: Shape) -> Bounded:
    totals = x.added(partial(_window_sums, output_size), _most_terms(x.shape[2:], output_size))
    return totals.stored() / _divisor(x, output_size)


def _backward(x: Bounded, dy: Bounded, output_size: Shape) -> Bounded:
    shares, spread = (dy / _divisor(x, output_size)).stored(), partial(_window_sums, x.shape[2:])
    overlap = spread(np.ones_like(dy.value, shape=(1, 1, *output_size)))
    total = shares.added(spread, _most_terms(output_size, x.shape[2:]))
    return total.added_in_place(overlap, spread(np.abs(shares.value)))


def _space(sizes: Sizes, output_size: Shape) -> dict[str, Shape]:
    image = (sizes.size(f"image{axis}", least=1) for axis in range(len(output_size)))
    return {"x": (sizes.size("batch"), sizes.size("channels", least=1), *image)}


def _pair(rank: int) -> tuple[Op, Op]:
    params = {"output_size": Param("spatial", minimum=1, rank=rank)}
    smoke = [{"x": [2, 8, *(16, 9, 7)[:rank]], "output_size": 5}]
    summary = f"{rank}-D average pooling to a given size"
    op = Op(f"adaptive_avg_pool{rank}d", ("x",), params, _signature, _forward, summary, _space, smoke=smoke)
    return with_gradient(op, _backward, "x")


OPS = [*_pair(2), *_pair(3)]
