"""Products with a bias, an activation or groups.

`linear` is x × wᵀ + bias, where `w` is outputs × inputs and `bias`, if given, is [outputs]. Its gradient gives that of
the bias last. `fused_conv2d` is `conv2d`, plus a bias for each filter, through an `activation`. Both may round the
product to the case's dtype before they add the bias.

`grouped_mm` serves mixtures of experts. The rows of `a` fall into consecutive groups, whose `group_sizes` may be 0, and
each group is multiplied by its own matrix of `b`. The kernel gets `offs`, the row at which each group ends. The
gradient of an empty group's matrix is zero.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from opsuite.numerics.accumulation import sum_error
from opsuite.numerics.bounded import Bounded
from opsuite.ops import activation, conv
from opsuite.ops.linear import product, transposed
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import MAX_LENGTHS, Param, Shape

_CONV = next(op for op in conv.OPS if op.name == "conv2d")
_SMOOTH = {op.name: op.reference for op in activation.OPS}
_STEEPEST = 1.13  # gelu's largest slope, which also exceeds silu's


def biased(products: Bounded, bias: Bounded | None, terms: int) -> Bounded:
    """Add a bias, allowing for kernels that add it to the rounded product and for those that start the sum from it."""
    if bias is None:
        return products
    roundoff = products.arithmetic.dtype.accumulator_roundoff
    return products.stored() + bias.loosened(sum_error(terms, bias.value, np.abs(bias.value), roundoff))


def bias_of(bias: Shape | None, outputs: int) -> list[Tensor]:
    require(bias in (None, (outputs,)), "bias", f"must be [{outputs}], one number for each output")
    return [] if bias is None else [Tensor("bias", bias, "weight")]


def _linear_signature(x: Shape, w: Shape, bias: Shape | None) -> Signature:
    require_rank("w", w, 2)
    require(x[-1] == w[1], "w", f"takes {w[1]} inputs, but x has {x[-1]}")
    split, y = longest_axis(x, list(range(len(x) - 1))), (*x[:-1], w[0])
    inputs = (Tensor("x", x, split=split), Tensor("w", w, "weight", reduced=(1,)), *bias_of(bias, w[0]))
    return Signature(inputs, (Tensor("y", y, split=split),), 2 * math.prod(y) * w[1])


def _linear(x: Bounded, w: Bounded, bias: Bounded | None) -> Bounded:
    return biased(product(x, transposed(w)), bias, x.shape[-1])


def _linear_backward(x: Bounded, w: Bounded, dy: Bounded, bias: Bounded | None) -> tuple[Bounded, ...]:
    rows, drows = (t.moved(lambda a: a.reshape(math.prod(a.shape[:-1]), a.shape[-1])) for t in (x, dy))
    dbias = [] if bias is None else [drows.sum(0).moved(lambda array: array[0])]
    return product(dy, w), product(transposed(drows), rows), *dbias


def _linear_space(sizes: Sizes, **_: Any) -> dict[str, Any]:
    inputs, outputs = sizes.size("inputs", least=1), sizes.size("outputs", least=1)
    x = (*sizes.shape("rows", most_rank=2), inputs)
    return {"x": x, "w": (outputs, inputs), "bias": None if sizes.small("no bias", least=0) else (outputs,)}


def _conv_signature(activation: str, **case: Any) -> Signature:
    plain = _CONV.signature(**case)
    return replace(plain, inputs=(*plain.inputs, Tensor("bias", case["w"][:1], "weight")))


def _conv(x: Bounded, w: Bounded, bias: Bounded, activation: str, **params: Any) -> Expected:
    convolved: Any = _CONV.reference(x, w, **params)
    total = biased(convolved.values, bias.moved(lambda array: array[:, None, None]), math.prod(w.shape[1:]))
    if activation == "none":
        return Expected(total, spoilable=convolved.spoilable)
    total = total.stored()
    if activation == "relu":
        error = np.where(total.value + total.bound < 0, 0.0, total.bound)
        # The hardware's maximum turns NaN into 0.
        y = Expected(Bounded(np.maximum(total.value, 0.0), x.arithmetic, error), np.isnan(total.value))
    else:
        # A rounded sum may be too far off for the activation's slope at one point to carry its error.
        smooth: Any = _SMOOTH[activation](
            x.exact(total.value), **{"approximate": "none"} if activation == "gelu" else {}
        )
        y = Expected(smooth.values.loosened(_STEEPEST * total.bound), smooth.free)
    return replace(y, free=y.free if convolved.spoilable is None else y.free | convolved.spoilable)


def _conv_space(sizes: Sizes, activation: str, **params: Any) -> Any:
    return _CONV.space and _CONV.space(sizes, **params)


def _grouped_signature(a: Shape, b: Shape, group_sizes: Shape, transpose_b: bool) -> Signature:
    require_rank("a", a, 2)
    require_rank("b", b, 3)
    inner, columns = (2, 1) if transpose_b else (1, 2)
    require(a[1] == b[inner], "b", f"its inner size is {b[inner]}, but that of a is {a[1]}")
    require(len(group_sizes) == b[0], "group_sizes", f"must list {b[0]} sizes, one for each matrix of b")
    require(sum(group_sizes) == a[0] < 2**31, "group_sizes", f"must add up to the {a[0]} rows of a, and below 2^31")
    inputs = (
        Tensor("a", a),
        Tensor("b", b, "weight", columns, reduced=(inner,)),
        Tensor("offs", b[:1], "index", classes=a[0] + 1, dtype="int32"),
    )
    y, flops = Tensor("y", (a[0], b[columns]), split=1), 2 * math.prod(a) * b[columns]
    return Signature(inputs, (y,), flops, build_inputs=lambda rng, drawn: {"offs": np.cumsum(group_sizes)})


def _groups(offs: Bounded, b: Bounded, transpose_b: bool, *by_row: Bounded) -> Iterator[list[Bounded]]:
    """Each group's matrix, as inner × columns, and its rows of the other tensors."""

    def part(tensor: Bounded, index: int | slice) -> Bounded:
        return tensor.exact(tensor.value[index])

    for group, rows in enumerate(pairwise([0, *map(int, offs.value.tolist())])):
        yield [transposed(part(b, group), transpose_b), *(part(tensor, slice(*rows)) for tensor in by_row)]


def _joined(join: Any, parts: list[Bounded]) -> Bounded:
    return Bounded(join([part.value for part in parts]), parts[0].arithmetic, join([part.bound for part in parts]))


def _grouped(a: Bounded, b: Bounded, offs: Bounded, group_sizes: Shape, transpose_b: bool) -> Bounded:
    return _joined(np.concatenate, [product(rows, matrix) for matrix, rows in _groups(offs, b, transpose_b, a)])


def _grouped_backward(*inputs: Bounded, group_sizes: Shape, transpose_b: bool) -> tuple[Bounded, Bounded]:
    a, b, offs, dy = inputs
    groups = list(_groups(offs, b, transpose_b, a, dy))
    da = _joined(np.concatenate, [product(drows, transposed(matrix)) for matrix, _, drows in groups])
    db = _joined(np.stack, [product(transposed(rows), drows) for _, rows, drows in groups])
    return da, transposed(db, transpose_b)


def _grouped_space(sizes: Sizes, transpose_b: bool, **_: Any) -> dict[str, Any]:
    rows, inner, columns = sizes.size("rows"), sizes.size("inner", least=1), sizes.size("columns", least=1)
    groups, skew = min(sizes.size("groups", least=1), MAX_LENGTHS // 16), sizes.small("skew", least=0)
    # Without skew the groups are even. With it they are ragged, and the first, the last or some others are empty.
    shares = [(group + skew - 1) * skew % 5 * (skew > 0) + (skew == 0) for group in range(groups)]
    ends = [rows * end // sum(shares) for end in accumulate(shares)] if any(shares) else [0] * (groups - 1) + [rows]
    b = (groups, columns, inner) if transpose_b else (groups, inner, columns)
    return {"a": (rows, inner), "b": b, "group_sizes": [stop - start for start, stop in pairwise([0, *ends])]}


_LINEAR = {"dtype": "float16", "x": [2, 16, 64], "w": [48, 64]}
_EXPERTS = {"dtype": "bfloat16", "a": [56, 64], "b": [5, 64, 32], "group_sizes": [16, 0, 37, 3, 0]}

OPS = [
    *with_gradient(
        Op(
            "linear",
            ("x", "w"),
            {"bias": Param("shape", optional=True)},
            _linear_signature,
            _linear,
            "Linear layer",
            _linear_space,
            smoke=[_LINEAR | {"bias": [48]}, _LINEAR],
        ),
        _linear_backward,
        "x",
        "w",
        "bias",
    ),
    Op(
        "fused_conv2d",
        ("x", "w"),
        {**_CONV.params, "activation": Param("choice", "relu", choices=("relu", "none", "silu", "gelu"))},
        _conv_signature,
        _conv,
        "2-D convolution, bias and activation",
        _conv_space,
        smoke=[{"dtype": "float16", "layout": "channels_last", "x": [4, 8, 16, 16], "w": [16, 8, 3, 3], "padding": 1}],
    ),
    *with_gradient(
        Op(
            "grouped_mm",
            ("a", "b"),
            {"group_sizes": Param("lengths"), "transpose_b": Param("bool", False)},
            _grouped_signature,
            _grouped,
            "A matrix product for each group of rows",
            _grouped_space,
            smoke=[_EXPERTS, _EXPERTS | {"b": [5, 32, 64], "transpose_b": True}],
        ),
        _grouped_backward,
        "a",
        "b",
    ),
]
