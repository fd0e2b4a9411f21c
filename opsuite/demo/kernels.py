"""Three releases of a small NumPy kernel library. The second breaks softmax, and the third slows matmul down."""

import numpy as np
from numpy.typing import NDArray

from opsuite import Backend

RELEASE = 1

Array = NDArray[np.floating]


def softmax(x: Array, *, out: Array, axis: int) -> None:
    powers = np.exp(x - x.max(axis, keepdims=True))
    out[...] = powers / powers.sum(axis, keepdims=True)


def softmax_that_overflows(x: Array, *, out: Array, axis: int) -> None:
    powers = np.exp(x)
    out[...] = powers / powers.sum(axis, keepdims=True)


def matmul(a: Array, b: Array, *, out: Array) -> None:
    np.matmul(a, b, out=out)


def matmul_row_by_row(a: Array, b: Array, *, out: Array) -> None:
    for row in range(len(a)):
        out[row] = a[row] @ b


demo = Backend("demo", arrays="numpy")
demo.kernel("softmax")(softmax_that_overflows if RELEASE >= 2 else softmax)
demo.kernel("matmul")(matmul_row_by_row if RELEASE >= 3 else matmul)
