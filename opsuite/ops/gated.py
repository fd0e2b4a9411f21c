"""Gated linear units.

The result is the activation of a gate, times a value. By default both are packed in `x`: the gate is the first half of
its last axis and the value is the second. A case that gives `up` the shape of `x` has the gate in `x` and the value in
`up`, and its gradient has a second output, `dup`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops import activation
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, longest_axis, require, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape


def _signature(x: Shape, up: Shape | None, **_: str) -> Signature:
    require(up in (None, x), "up", f"must have the shape of x, {format_shape(x)}")
    require(bool(up) or x[-1] % 2 == 0, "x", "its last size must be even, to split into a gate and a value")
    y = x if up else (*x[:-1], x[-1] // 2)
    split = longest_axis(x, list(range(len(x) - 1)))
    inputs = tuple(Tensor(name, x, split=split) for name in (("x", "up") if up else ("x",)))
    return Signature(inputs, (Tensor("y", y, split=split),), 6 * math.prod(y))


def _halves(x: Bounded) -> tuple[Any, Any]:
    middle = x.shape[-1] // 2
    return np.s_[..., :middle], np.s_[..., middle:]


def _gate_and_value(x: Bounded, up: Bounded | None) -> tuple[Bounded, Bounded]:
    first, second = _halves(x)
    return (x[first], x[second]) if up is None else (x, up)


def _underflow(gate: Bounded) -> Array:
    """The activation's error if its sigmoid or Φ factor is flushed to zero. A large value then magnifies it."""
    return np.abs(gate.value) * gate.arithmetic.dtype.flushed_below


@dataclass(frozen=True)
class _GatedUnit:
    activate: Callable[..., Expected]
    gradient: Callable[..., Expected]

    def forward(self, x: Bounded, up: Bounded | None, **params: str) -> Expected:
        gate, value = _gate_and_value(x, up)
        active = self.activate(gate, **params)
        factor = active.values.stored().loosened(_underflow(gate))
        # A factor that may be rounded or flushed to zero makes either NaN or infinity of an infinite one.
        free = active.free
        for small, other in ((factor, value), (value, factor)):
            vanishes = np.abs(small.value) <= small.bound + x.arithmetic.dtype.flushed_below
            free = free | (vanishes & np.isinf(other.value))
        return Expected(factor * value, free=free)

    def backward(self, x: Bounded, dy: Bounded, up: Bounded | None, **params: str) -> tuple[Expected, ...]:
        gate, value = _gate_and_value(x, up)
        active, through = self.activate(gate, **params), self.gradient(gate, (dy * value).stored(), **params)
        dgate = Expected(
            through.values.stored().loosened(_underflow(gate) * np.abs(dy.value * value.value)),
            free=through.free | np.isinf(value.value),
        )
        dvalue = Expected(active.values.stored().loosened(_underflow(gate)) * dy, free=active.free)
        if up is not None:
            return dgate, dvalue
        first, second = _halves(x)
        dx = x.replaced(first, dgate.values).replaced(second, dvalue.values)
        return (Expected(dx, free=np.concatenate([dgate.free, dvalue.free], axis=-1)),)


def _space(sizes: Sizes, **_: Any) -> dict[str, Shape | None]:
    y = sizes.shape("y", most_rank=3)
    separate = sizes.one_of("form", {"packed": 1, "separate": 1}) == "separate"
    return {"x": y, "up": y} if separate else {"x": (*y[:-1], 2 * y[-1])}


def _pair(name: str, summary: str, unit: _GatedUnit, **params: Param) -> tuple[Op, Op]:
    params["up"] = Param("shape", optional=True)
    smoke: list[dict[str, Any]] = [{"x": [32, 512]}, {"x": [32, 256], "up": [32, 256], "dtype": "bfloat16"}]
    op = Op(name, ("x",), params, _signature, unit.forward, summary, _space, smoke=smoke)
    return with_gradient(op, unit.backward, "x", "up")


OPS = [
    *_pair("swiglu", "SiLU of the gate, times the value", _GatedUnit(activation.silu, activation.silu_backward)),
    *_pair(
        "geglu",
        "GELU of the gate, times the value",
        _GatedUnit(activation.gelu, activation.gelu_backward),
        approximate=activation.APPROXIMATE,
    ),
]
