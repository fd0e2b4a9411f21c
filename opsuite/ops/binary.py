"""Elementwise ops on two tensors.

`a` and `b` broadcast as in NumPy. The gradient of an operand is summed over the axes along which it was broadcast.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from opsuite.numerics.bounded import Bounded
from opsuite.spec.op import Op, Role, Signature, Sizes, Tensor, longest_axis, require, with_gradient
from opsuite.spec.schema import Shape, format_shape


def _with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _signature(role_of_b: Role, a: Shape, b: Shape) -> Signature:
    rank = max(len(a), len(b))
    pairs = list(zip(_with_rank(a, rank), _with_rank(b, rank), strict=True))
    fits = all(p == q or 1 in (p, q) for p, q in pairs)
    require(fits, "b", f"{format_shape(b)} does not broadcast with a, which is {format_shape(a)}")
    y = tuple(q if p == 1 else p for p, q in pairs)
    split = longest_axis(y, list(range(rank))) or 0

    def operand(name: str, shape: Shape, role: Role) -> Tensor:
        axis = split - rank + len(shape)
        return Tensor(name, shape, role, axis if axis >= 0 and shape[axis] == y[split] else None)

    return Signature(
        (operand("a", a, "data"), operand("b", b, role_of_b)), (Tensor("y", y, split=split),), math.prod(y)
    )


def _summed_to(operand: Bounded, terms: Bounded) -> Bounded:
    sizes = _with_rank(operand.shape, len(terms.shape))
    axes = tuple(axis for axis, size in enumerate(terms.shape) if sizes[axis] != size)
    return (terms.sum(axes) if axes else terms).moved(lambda array: array.reshape(operand.shape))


def _add_backward(a: Bounded, b: Bounded, dy: Bounded) -> tuple[Bounded, Bounded]:
    return _summed_to(a, dy), _summed_to(b, dy)


def _mul_backward(a: Bounded, b: Bounded, dy: Bounded) -> tuple[Bounded, Bounded]:
    # Frameworks store the products, and add them up in a second kernel.
    return _summed_to(a, (dy * b).stored()), _summed_to(b, (dy * a).stored())


def _space(sizes: Sizes) -> dict[str, Shape]:
    y = sizes.shape("y", most_rank=5)
    form = sizes.one_of("form", {"same": 2, "trailing": 2, "ones in b": 2, "ones in a": 1, "outer": 1})
    if form == "same":
        return {"a": y, "b": y}
    # Bit n of the pattern stands for the nth axis from the end.
    pattern = sizes.small("pattern")
    if form == "trailing":
        return {"a": y, "b": y[min(pattern, len(y) - 1) :]}
    kept, others = (
        tuple(1 if bits >> (len(y) - 1 - axis) & 1 else size for axis, size in enumerate(y))
        for bits in (pattern, ~pattern)
    )
    return {"a": kept, "b": y} if form == "ones in a" else {"a": others if form == "outer" else y, "b": kept}


def _pair(name: str, summary: str, b: Role, forward: Callable[..., Any], backward: Callable[..., Any]) -> tuple[Op, Op]:
    smoke = [{"a": [4, 32, 64], "b": [32, 1]}]
    op = Op(name, ("a", "b"), {}, partial(_signature, b), forward, summary, _space, smoke=smoke)
    return with_gradient(op, backward, "a", "b")


OPS = [
    *_pair("add", "Sum, with broadcasting", "data", Bounded.__add__, _add_backward),
    *_pair("mul", "Product, with broadcasting", "weight", Bounded.__mul__, _mul_backward),
]
