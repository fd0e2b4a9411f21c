"""Rotary position embedding, as x × cos + partner × ±sin."""

from collections.abc import Callable
from typing import Any

from opsuite.dtypes import Array
from opsuite.schema import Shape


def _rope(
    xp: Any, _: Shape, x: Array, cos: Array, sin: Array, *, interleaved: bool, positions: Array | None, **sizes: Any
) -> Array:
    pairs = cos.shape[1]
    element = xp.arange(2 * pairs)
    pair, is_second = (element // 2, element % 2) if interleaved else (element % pairs, element // pairs)
    partner = element + (1 - 2 * is_second) * (1 if interleaved else pairs)
    rows = (xp.arange(x.shape[2]) if positions is None else positions[:, None])[..., None]
    signed = xp.where(is_second, sin[rows, pair], -sin[rows, pair])
    y = x.copy()
    y[..., : 2 * pairs] = x[..., : 2 * pairs] * cos[rows, pair] + x[..., partner] * signed
    return y


KERNELS: dict[str, Callable[..., Any]] = {
    "rope": _rope,
    "rope.backward": lambda xp, shape, x, cos, sin, dy, **params: _rope(xp, shape, dy, cos, -sin, **params),
}
