"""Local response normalisation across channels.

An even window looks back (size − 1) // 2 channels, as in cuDNN and ONNX.
"""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import SHORTEST_ROW, Op, Signature, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape


def _signature(x: Shape, size: int, k: float, **_: float) -> Signature:
    require_rank("x", x, 3, or_more=True)
    require(k > 0, "k", "must be above 0")
    split = longest_axis(x, [0, *range(2, len(x))])
    flops = math.prod(x) * (2 * min(size, x[1]) + 4)
    reduced = (1,) if size >= SHORTEST_ROW else ()
    return Signature((Tensor("x", x, split=split, reduced=reduced),), (Tensor("y", x, split=split),), flops)


def _window_sum(terms: Bounded, back: int, ahead: int) -> Bounded:
    channels = terms.shape[1]

    def add(values: Array) -> Array:
        total = np.zeros_like(values)
        for shift in range(-min(back, channels - 1), min(ahead, channels - 1) + 1):
            first, stop = max(0, -shift), min(channels, channels - shift)
            total[:, first:stop] += values[:, first + shift : stop + shift]
        return total

    return terms.added(add, min(back + ahead + 1, channels))


def _scale(x: Bounded, size: int, alpha: float, k: float) -> Bounded:
    # An even window reaches further ahead than back, as in cuDNN and ONNX. PyTorch has it the other way round.
    squares = _window_sum((x * x).stored(), (size - 1) // 2, size // 2)
    return ((squares.stored() * (alpha / size)).stored() + k).stored()


def _forward(x: Bounded, size: int, alpha: float, beta: float, k: float) -> Bounded:
    return x / (_scale(x, size, alpha, k) ** beta).stored()


def _backward(x: Bounded, dy: Bounded, size: int, alpha: float, beta: float, k: float) -> Bounded:
    scale = _scale(x, size, alpha, k)
    power = (scale**beta).stored()
    ratios = dy * (x / power).stored() / scale
    through_scale = x * _window_sum(ratios, size // 2, (size - 1) // 2) * (2 * alpha * beta / size)
    return (dy / power).stored() - through_scale.stored()


_PARAMS = {
    "size": Param("int", minimum=1),
    "alpha": Param("float", 1e-4, minimum=0),
    "beta": Param("float", 0.75, minimum=0),
    "k": Param("float", 1.0),
}
_SMOKE = [{"x": [4, 16, 8, 8], "size": 5, "alpha": 0.5}]
_LRN = Op("lrn", ("x",), _PARAMS, _signature, _forward, "Local response normalisation", smoke=_SMOKE)

OPS = with_gradient(_LRN, _backward, "x")
