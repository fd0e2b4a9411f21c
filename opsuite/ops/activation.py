"""Elementwise activations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import Expected, Op, Signature, Tensor, longest_axis, with_gradient
from opsuite.spec.schema import Param, Shape

_TANH_GELU_SCALE, _TANH_GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def _signature(x: Shape, **_: str) -> Signature:
    split = longest_axis(x, list(range(len(x))))
    return Signature((Tensor("x", x, split=split),), (Tensor("y", x, split=split),), math.prod(x))


def _relu(x: Bounded) -> Bounded:
    return x.exact(np.maximum(x.value, 0.0))


def _relu_backward(x: Bounded, dy: Bounded) -> Expected:
    flushable = (x.value > 0) & (x.value < x.arithmetic.dtype.flushed_below)
    return Expected(x.exact(np.where(x.value > 0, dy.value, 0.0)), free=np.isnan(x.value) | flushable)


def sigmoid(x: Bounded) -> Bounded:
    y = (x.exact(1.0) / ((-x).exp().stored() + 1).stored()).stored()
    if x.arithmetic.approximations("tanh"):
        # (1 + tanh(x / 2)) / 2 takes one approximate instruction, where this formula takes two.
        return y.loosened((x * 0.5).tanh().bound / 2)
    return y


def _sigmoid_backward(x: Bounded, dy: Bounded) -> Bounded:
    y = sigmoid(x)
    return (dy * (1 - y).stored()).stored() * y


def _tanh_backward(x: Bounded, dy: Bounded) -> Bounded:
    y = x.tanh().stored()
    return dy * (1 - (y * y).stored()).stored()


def silu(x: Bounded) -> Expected:
    return Expected(x * sigmoid(x), free=x.value == -np.inf)


def silu_backward(x: Bounded, dy: Bounded) -> Expected:
    gate = sigmoid(x)
    return Expected(dy * (gate * (1 + x * (1 - gate))).stored(), free=np.isinf(x.value))


def _erf(x: Array) -> Array:
    if isinstance(x, np.ndarray):
        return np.vectorize(math.erf, otypes=[np.float64])(x)
    from cupyx.scipy.special import erf

    return erf(x)


def _gelu_gate(x: Bounded, approximate: str) -> tuple[Bounded, Bounded]:
    """The factor Φ(x) by which GELU multiplies x, and its derivative."""
    if approximate == "tanh":
        odd = ((x + x * x * x * _TANH_GELU_CUBIC) * _TANH_GELU_SCALE).tanh()
        slope = (1 - odd * odd) * (1 + x * x * (3 * _TANH_GELU_CUBIC)) * (_TANH_GELU_SCALE / 2)
    else:
        slope = (x * x * -0.5).exp() / math.sqrt(2 * math.pi)
        # Polynomial approximations of erf have an absolute error.
        odd = (x / math.sqrt(2)).through(_erf(x.value / math.sqrt(2)), slope.value * math.sqrt(8)).cancelling(2.0)
    return ((1 + odd) * 0.5).stored(), slope


def gelu(x: Bounded, approximate: str) -> Expected:
    return Expected(x * _gelu_gate(x, approximate)[0], free=x.value == -np.inf)


def gelu_backward(x: Bounded, dy: Bounded, approximate: str) -> Expected:
    gate, slope = _gelu_gate(x, approximate)
    return Expected(dy * (gate + x * slope).stored(), free=np.isinf(x.value))


def _pair(
    name: str, summary: str, forward: Callable[..., Any], backward: Callable[..., Any], **params: Param
) -> tuple[Op, Op]:
    return with_gradient(
        Op(name, ("x",), params, _signature, forward, summary, smoke=[{"x": [32, 256]}]), backward, "x"
    )


APPROXIMATE = Param("choice", "none", choices=("none", "tanh"))

OPS = [
    *_pair("relu", "Rectified linear unit", _relu, _relu_backward),
    *_pair("gelu", "Gaussian error linear unit", gelu, gelu_backward, approximate=APPROXIMATE),
    *_pair("silu", "Sigmoid linear unit", silu, silu_backward),
    *_pair("sigmoid", "Logistic sigmoid", sigmoid, _sigmoid_backward),
    *_pair("tanh", "Hyperbolic tangent", Bounded.tanh, _tanh_backward),
]
