"""A plugin that adds an op, and two variants of a kernel for it.

opwatch check --suite examples/swiglu.toml --plugin examples/new_op.py --backend mine --all-plans
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opsuite import Backend, Bounded, InputError, Op, Param, Signature, Tensor

Array = NDArray[Any]


def signature(x: tuple[int, ...], beta: float) -> Signature:
    if x[-1] % 2:
        raise InputError("x", "its last size must be even, to split into a gate and a value")
    y = (*x[:-1], x[-1] // 2)
    return Signature(inputs=(Tensor("x", x),), outputs=(Tensor("y", y),), flops=5 * math.prod(y))


def reference(x: Bounded, beta: float) -> Bounded:
    """The formula alone: `Bounded` works out the error bound from it."""
    half = x.shape[-1] // 2
    gate, value = x.moved(lambda a: a[..., :half]), x.moved(lambda a: a[..., half:])
    return gate / (1 + (gate * -beta).exp()) * value


swiglu = Op("swiglu", ("x",), {"beta": Param("float", 1.0)}, signature, reference)
mine = Backend("mine", arrays="numpy")


@mine.kernel(swiglu, variant="whole")
def whole(x: Array, *, out: Array, beta: float) -> None:
    gate, value = np.split(x.astype(np.float64), 2, axis=-1)
    out[...] = gate / (1 + np.exp(-beta * gate)) * value


@mine.kernel(swiglu, variant="row by row")
def row_by_row(x: Array, *, out: Array, beta: float) -> None:
    for row in np.ndindex(x.shape[:-1]):
        whole(x[row], out=out[row], beta=beta)
