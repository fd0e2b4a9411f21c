"""Activations, gated linear units and binary cross-entropy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape


def _logistic(xp: Any, x: Array) -> Array:
    small = xp.exp(-abs(x))
    return xp.where(x < 0, small, 1) / (1 + small)


def _logistic_slope(xp: Any, x: Array) -> Array:
    small = xp.exp(-abs(x))
    return small / (1 + small) ** 2


def silu(xp: Any, _: Shape, x: Array) -> Array:
    return x * _logistic(xp, x)


def silu_backward(xp: Any, _: Shape, x: Array, dy: Array) -> Array:
    return dy * (_logistic(xp, x) + x * _logistic_slope(xp, x))


def _normal_cdf(xp: Any, x: Array) -> Array:
    if xp is np:
        return np.asarray(np.frompyfunc(math.erfc, 1, 1)(x * -math.sqrt(0.5)), x.dtype) / 2
    from cupyx.scipy.special import ndtr

    return ndtr(x)


def _gelu_logit(x: Array) -> Array:
    """The 2z whose logistic function is tanh-GELU's factor, (1 + tanh z) / 2."""
    return math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)


def gelu(xp: Any, _: Shape, x: Array, *, approximate: str) -> Array:
    return x * (_logistic(xp, _gelu_logit(x)) if approximate == "tanh" else _normal_cdf(xp, x))


def gelu_backward(xp: Any, _: Shape, x: Array, dy: Array, *, approximate: str) -> Array:
    if approximate == "none":
        return dy * (_normal_cdf(xp, x) + x * xp.exp(-x * x / 2) / math.sqrt(2 * math.pi))
    logit, logit_slope = _gelu_logit(x), math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x * x)
    return dy * (_logistic(xp, logit) + x * _logistic_slope(xp, logit) * logit_slope)


def reduce(losses: Array, reduction: str) -> Array:
    if reduction == "none":
        return losses
    return losses.sum() / losses.size if reduction == "mean" else losses.sum()


def _bce(xp: Any, _: Shape, logits: Array, targets: Array, *, reduction: str) -> Array:
    return reduce(xp.maximum(logits, 0) - logits * targets + xp.log1p(xp.exp(-abs(logits))), reduction)


def _bce_backward(xp: Any, _: Shape, logits: Array, targets: Array, dy: Array, *, reduction: str) -> Array:
    return (_logistic(xp, logits) - targets) * (dy / logits.size if reduction == "mean" else dy)


def _operands(xp: Any, x: Array, up: Array | None) -> Any:
    return xp.split(x, 2, axis=-1) if up is None else (x, up)


def _gradients(xp: Any, dgate: Array, dvalue: Array, up: Array | None) -> Any:
    return xp.concatenate([dgate, dvalue], axis=-1) if up is None else (dgate, dvalue)


def _swiglu(xp: Any, shape: Shape, x: Array, *, up: Array | None) -> Array:
    gate, value = _operands(xp, x, up)
    return silu(xp, shape, gate) * value


def _swiglu_backward(xp: Any, shape: Shape, x: Array, dy: Array, *, up: Array | None) -> Any:
    gate, value = _operands(xp, x, up)
    return _gradients(xp, silu_backward(xp, shape, gate, dy * value), dy * silu(xp, shape, gate), up)


def _geglu(xp: Any, shape: Shape, x: Array, *, up: Array | None, **form: str) -> Array:
    gate, value = _operands(xp, x, up)
    return gelu(xp, shape, gate, **form) * value


def _geglu_backward(xp: Any, shape: Shape, x: Array, dy: Array, *, up: Array | None, **form: str) -> Any:
    gate, value = _operands(xp, x, up)
    return _gradients(xp, gelu_backward(xp, shape, gate, dy * value, **form), dy * gelu(xp, shape, gate, **form), up)


KERNELS: dict[str, Callable[..., Any]] = {
    "relu": lambda xp, _, x: xp.maximum(x, 0),
    "relu.backward": lambda xp, _, x, dy: xp.where(x <= 0, 0, dy),
    "sigmoid": lambda xp, _, x: _logistic(xp, x),
    "sigmoid.backward": lambda xp, _, x, dy: dy * _logistic_slope(xp, x),
    "tanh": lambda xp, _, x: xp.tanh(x),
    "tanh.backward": lambda xp, _, x, dy: 4 * dy * _logistic_slope(xp, 2 * x),
    "silu": silu,
    "silu.backward": silu_backward,
    "gelu": gelu,
    "gelu.backward": gelu_backward,
    "bce_with_logits": _bce,
    "bce_with_logits.backward": _bce_backward,
    "swiglu": _swiglu,
    "swiglu.backward": _swiglu_backward,
    "geglu": _geglu,
    "geglu.backward": _geglu_backward,
}
