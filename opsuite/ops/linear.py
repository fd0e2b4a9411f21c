"""Matrix products and sums.

The shapes of `a` and `b` are as stored, before any transposition. Their batch axes broadcast.
"""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.spec.op import Op, Signature, Sizes, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape


def transposed(matrices: Bounded, really: bool = True) -> Bounded:
    return matrices.moved(lambda array: array.swapaxes(-1, -2)) if really else matrices


def product(a: Bounded, b: Bounded) -> Bounded:
    return a.dot(np.matmul, b, terms=a.shape[-1])


def summed_to(shape: Shape, gradient: Bounded) -> Bounded:
    """The gradient of an operand that was broadcast. Frameworks store each copy's gradient, then add them up."""
    padded = (1,) * (len(gradient.shape) - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(gradient.shape) if padded[axis] != size)
    return (gradient.stored().sum(axes) if axes else gradient).moved(lambda array: array.reshape(shape))


def _matmul_signature(a: Shape, b: Shape, transpose_a: bool, transpose_b: bool) -> Signature:
    require_rank("a", a, 2, or_more=True)
    require_rank("b", b, 2, or_more=True)
    rows, inner = a[:-3:-1] if transpose_a else a[-2:]
    b_inner, columns = b[:-3:-1] if transpose_b else b[-2:]
    require(inner == b_inner, "b", f"its inner size is {b_inner}, but that of a is {inner}")
    rank = max(len(a), len(b))
    pairs = list(zip(*((1,) * (rank - len(shape)) + shape[:-2] for shape in (a, b)), strict=True))
    fits = all(p == q or 1 in (p, q) for p, q in pairs)
    require(fits, "b", f"its batch {format_shape(b[:-2])} does not broadcast with that of a, {format_shape(a[:-2])}")
    y = (*(q if p == 1 else p for p, q in pairs), rows, columns)
    if len(a) == len(b) > 2 and a[0] == b[0] > 1:
        a_split, b_split, y_split = 0, 0, 0
    else:
        a_split, b_split, y_split = len(a) - (1 if transpose_a else 2), None, len(y) - 2
    inputs = (Tensor("a", a, split=a_split, reduced=(-2 if transpose_a else -1,)), Tensor("b", b, "weight", b_split))
    return Signature(inputs, (Tensor("y", y, split=y_split),), 2 * math.prod(y) * inner)


def _matmul(a: Bounded, b: Bounded, transpose_a: bool, transpose_b: bool) -> Bounded:
    return product(transposed(a, transpose_a), transposed(b, transpose_b))


def _matmul_backward(a: Bounded, b: Bounded, dy: Bounded, transpose_a: bool, transpose_b: bool) -> tuple[Bounded, ...]:
    left, right = transposed(a, transpose_a), transposed(b, transpose_b)
    da = summed_to(left.shape, product(dy, transposed(right)))
    db = summed_to(right.shape, product(transposed(left), dy))
    return transposed(da, transpose_a), transposed(db, transpose_b)


def _matmul_space(sizes: Sizes, transpose_a: bool, transpose_b: bool) -> dict[str, Shape]:
    rows, inner, columns = (sizes.size(name) for name in ("rows", "inner", "columns"))
    batch = sizes.shape("batch", least_rank=0, most_rank=2)
    a = (*batch, *((inner, rows) if transpose_a else (rows, inner)))
    b = (*batch[sizes.small("broadcast", least=0) :], *((columns, inner) if transpose_b else (inner, columns)))
    return {"a": a, "b": b}


def _sum_signature(x: Shape, axis: int) -> Signature:
    kept = [a for a in range(len(x)) if a != axis % len(x)]
    split = longest_axis(x, kept)
    y = Tensor("y", tuple(x[a] for a in kept), split=None if split is None else kept.index(split))
    return Signature((Tensor("x", x, split=split, reduced=(axis,)),), (y,), math.prod(x))


def _sum(x: Bounded, axis: int) -> Bounded:
    return x.sum(axis).moved(lambda array: np.squeeze(array, axis=axis))


_TRANSPOSES = {"transpose_a": Param("bool", False), "transpose_b": Param("bool", False)}
_MATMUL = Op(
    "matmul",
    ("a", "b"),
    _TRANSPOSES,
    _matmul_signature,
    _matmul,
    "Matrix product, batched and transposed",
    _matmul_space,
    smoke=[{"a": [4, 32, 64], "b": [4, 64, 48], "dtype": dtype} for dtype in ("float32", "float16")],
)

OPS = [
    *with_gradient(_MATMUL, _matmul_backward, "a", "b"),
    Op(
        "sum", ("x",), {"axis": Param("axis", -1)}, _sum_signature, _sum, "Sum along one axis", smoke=[{"x": [32, 256]}]
    ),
]
