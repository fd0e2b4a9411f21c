"""Softmax and its logarithm."""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.spec.op import Op, Signature, Tensor, longest_axis, with_gradient
from opsuite.spec.schema import Param, Shape


def _signature(x: Shape, axis: int) -> Signature:
    split = longest_axis(x, [a for a in range(len(x)) if a != axis % len(x)])
    logits = Tensor("x", x, split=split, reduced=(axis,), maskable=True)
    return Signature((logits,), (Tensor("y", x, split=split),), 5 * math.prod(x))


def below_peak(x: Bounded, axis: int) -> Bounded:
    """x minus its maximum, allowing for kernels that subtract log-sum-exp in one step and so round at its size."""
    if x.shape[axis] == 0:
        return x
    peak = np.max(x.value, axis=axis, keepdims=True)
    return (x - x.exact(peak)).cancelling(peak)


def softmax(x: Bounded, axis: int) -> Bounded:
    powers = below_peak(x, axis).stored().exp()
    return powers.stored() / powers.sum(axis).stored()


def log_softmax(x: Bounded, axis: int) -> Bounded:
    shifted = below_peak(x, axis).stored()
    return shifted - shifted.exp().sum(axis).stored().log().stored()


def _softmax_backward(x: Bounded, dy: Bounded, axis: int) -> Bounded:
    y = softmax(x, axis).stored()
    weighted = y.dot(lambda a, b: np.sum(a * b, axis=axis, keepdims=True), dy, x.shape[axis]).stored()
    return y * (dy - weighted).cancelling(dy.value).stored()


def _log_softmax_backward(x: Bounded, dy: Bounded, axis: int) -> Bounded:
    return dy - log_softmax(x, axis).stored().exp().stored() * dy.sum(axis).stored()


_PARAMS = {"axis": Param("axis", -1)}
_WIDE_ROWS = [{"x": [64, 1000], "dtype": dtype} for dtype in ("float32", "float16")]
_ROWS = [{"x": [32, 256]}]
_SOFTMAX = Op("softmax", ("x",), _PARAMS, _signature, softmax, "Softmax", smoke=_WIDE_ROWS)
_LOG_SOFTMAX = Op("log_softmax", ("x",), _PARAMS, _signature, log_softmax, "Logarithm of softmax", smoke=_ROWS)

OPS = [
    *with_gradient(_SOFTMAX, _softmax_backward, "x", smoke=_ROWS),
    *with_gradient(_LOG_SOFTMAX, _log_softmax_backward, "x"),
]
