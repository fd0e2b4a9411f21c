"""Embedding, gather and top-k."""

from collections.abc import Callable
from typing import Any

from opsuite.dtypes import Array
from opsuite.schema import Shape


def _add_at(xp: Any, shape: Shape, where: Any, dy: Array) -> Array:
    gradient = xp.zeros(shape, dy.dtype)
    xp.add.at(gradient, where, dy)
    return gradient


def _coordinates(xp: Any, index: Array, axis: int) -> tuple[Array, ...]:
    coordinates = list(xp.ix_(*map(xp.arange, index.shape)))
    coordinates[axis] = index
    return tuple(coordinates)


def _gather_backward(xp: Any, shape: Shape, x: Array, index: Array, dy: Array, *, axis: int) -> Array:
    return _add_at(xp, shape, _coordinates(xp, index, axis), dy)


def _topk(xp: Any, _: Shape, x: Array, *, k: int, axis: int) -> tuple[Array, Array]:
    indices = xp.take(xp.argsort(x, axis=axis), x.shape[axis] - 1 - xp.arange(k), axis=axis)
    return x[_coordinates(xp, indices, axis)], indices


KERNELS: dict[str, Callable[..., Any]] = {
    "embedding": lambda xp, _, weight, indices: weight[indices],
    "embedding.backward": lambda xp, shape, weight, indices, dy: _add_at(xp, shape, indices, dy),
    "gather": lambda xp, _, x, index, *, axis: x[_coordinates(xp, index, axis)],
    "gather.backward": _gather_backward,
    "topk": _topk,
}
