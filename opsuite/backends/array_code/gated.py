"""Gated linear units."""

from collections.abc import Callable
from typing import Any

from opsuite.backends.array_code.pointwise import gelu, gelu_backward, silu, silu_backward
from opsuite.dtypes import Array
from opsuite.schema import Shape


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
    "swiglu": _swiglu,
    "swiglu.backward": _swiglu_backward,
    "geglu": _geglu,
    "geglu.backward": _geglu_backward,
}
