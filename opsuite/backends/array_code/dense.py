"""Softmax, cross-entropy, norms, matrix products and indexing."""

import math
from collections.abc import Callable
from typing import Any

from opsuite.backends.array_code.pointwise import reduce
from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape


def _shifted(x: Array, axis: int) -> Array:
    return x - x.max(axis=axis, keepdims=True) if x.size else x


def _softmax(xp: Any, _: Shape, x: Array, *, axis: int) -> Array:
    powers = xp.exp(_shifted(x, axis))
    return powers / powers.sum(axis=axis, keepdims=True)


def _log_softmax(xp: Any, _: Shape, x: Array, *, axis: int) -> Array:
    shifted = _shifted(x, axis)
    return shifted - xp.log(xp.exp(shifted).sum(axis=axis, keepdims=True))


def _softmax_backward(xp: Any, shape: Shape, x: Array, dy: Array, *, axis: int) -> Array:
    y = _softmax(xp, shape, x, axis=axis)
    return y * (dy - (y * dy).sum(axis=axis, keepdims=True))


def _log_softmax_backward(xp: Any, shape: Shape, x: Array, dy: Array, *, axis: int) -> Array:
    return dy - _softmax(xp, shape, x, axis=axis) * dy.sum(axis=axis, keepdims=True)


def _cross_entropy(
    xp: Any, shape: Shape, logits: Array, targets: Array, *, reduction: str, ignore_index: int | None = None
) -> Array:
    kept = _kept(targets, ignore_index)
    chosen = xp.take_along_axis(_log_softmax(xp, shape, logits, axis=1), (targets * kept)[:, None], axis=1)
    losses = xp.where(kept, -chosen[:, 0], 0)
    return losses.sum() / _count(xp, kept, losses) if reduction == "mean" else reduce(losses, reduction)


def _cross_entropy_backward(
    xp: Any, shape: Shape, logits: Array, targets: Array, dy: Array, *, reduction: str, ignore_index: int | None = None
) -> Array:
    classes, kept = xp.arange(shape[1]).reshape(-1, *(1 for _ in shape[2:])), _kept(targets, ignore_index)
    scale = dy[:, None] if reduction == "none" else dy / _count(xp, kept, dy) if reduction == "mean" else dy
    return xp.where(kept[:, None], (_softmax(xp, shape, logits, axis=1) - (targets[:, None] == classes)) * scale, 0)


def _count(xp: Any, kept: Array, like: Array) -> Array:
    return xp.asarray(xp.count_nonzero(kept), like.dtype)


def _kept(targets: Array, ignore_index: int | None) -> Array:
    return targets >= 0 if ignore_index is None else targets != ignore_index


def _average(x: Array, axes: Shape) -> Array:
    return x.sum(axis=axes, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def _normalise(xp: Any, x: Array, axes: Shape, eps: float, *, centre: bool) -> tuple[Array, Array]:
    centred = x - _average(x, axes) if centre else x
    deviation = xp.sqrt(_average(centred * centred, axes) + eps)
    return centred / deviation, deviation


def _normalise_backward(
    xp: Any, x: Array, weight: Array, dy: Array, axes: Shape, shared: Shape, eps: float, *, centre: bool
) -> tuple[Array, ...]:
    (unit, deviation), dunit = _normalise(xp, x, axes, eps, centre=centre), dy * weight
    dx = (dunit - unit * _average(dunit * unit, axes) - (_average(dunit, axes) if centre else 0)) / deviation
    dweight = (dy * unit).sum(axis=shared)
    return (dx, dweight, dy.sum(axis=shared)) if centre else (dx, dweight)


def _layer_norm(xp: Any, _: Shape, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _normalise(xp, x, (-1,), eps, centre=True)[0] * weight + bias


def _layer_norm_backward(xp: Any, _: Shape, x: Array, weight: Array, bias: Array, dy: Array, *, eps: float) -> Any:
    return _normalise_backward(xp, x, weight, dy, (-1,), tuple(range(x.ndim - 1)), eps, centre=True)


def _rms_norm(xp: Any, _: Shape, x: Array, weight: Array, *, eps: float) -> Array:
    return _normalise(xp, x, (-1,), eps, centre=False)[0] * weight


def _rms_norm_backward(xp: Any, _: Shape, x: Array, weight: Array, dy: Array, *, eps: float) -> Any:
    return _normalise_backward(xp, x, weight, dy, (-1,), tuple(range(x.ndim - 1)), eps, centre=False)


def _add_rms_norm(xp: Any, shape: Shape, x: Array, residual: Array, weight: Array, *, eps: float) -> Any:
    total = x + residual
    return _rms_norm(xp, shape, total, weight, eps=eps), total


def _add_rms_norm_backward(
    xp: Any, shape: Shape, x: Array, residual: Array, weight: Array, dy: Array, dtotal: Array, *, eps: float
) -> Any:
    dx, dweight = _rms_norm_backward(xp, shape, x + residual, weight, dy, eps=eps)
    dx = dx + dtotal
    return dx, dx, dweight


def _in_groups(x: Array, groups: int) -> Array:
    return x.reshape(x.shape[0], groups, x.shape[1] // groups, math.prod(x.shape[2:]))


def _group_norm(xp: Any, _: Shape, x: Array, weight: Array, bias: Array, *, groups: int, eps: float) -> Array:
    unit, _deviation = _normalise(xp, _in_groups(x, groups), (2, 3), eps, centre=True)
    return unit.reshape(x.shape) * _per_channel(weight, x) + _per_channel(bias, x)


def _group_norm_backward(
    xp: Any, shape: Shape, x: Array, weight: Array, bias: Array, dy: Array, *, groups: int, eps: float
) -> Any:
    x, weight, dy = (_in_groups(each, groups) for each in (x, weight[None], dy))
    dx, dweight, dbias = _normalise_backward(xp, x, weight, dy, (2, 3), (0, 3), eps, centre=True)
    return dx.reshape(shape), dweight.ravel(), dbias.ravel()


def _per_channel(vector: Array, x: Array) -> Array:
    return vector[(slice(None), *(None for _ in x.shape[2:]))]


def _batch_norm(xp: Any, _: Shape, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    unit, _deviation = _normalise(xp, x, (0, *range(2, x.ndim)), eps, centre=True)
    return unit * _per_channel(weight, x) + _per_channel(bias, x)


def _batch_norm_backward(xp: Any, _: Shape, x: Array, weight: Array, bias: Array, dy: Array, *, eps: float) -> Any:
    axes = (0, *range(2, x.ndim))
    return _normalise_backward(xp, x, _per_channel(weight, x), dy, axes, axes, eps, centre=True)


def _batch_norm_inference(xp: Any, _: Shape, x: Array, *vectors: Array, eps: float) -> Array:
    weight, bias, mean, variance = (_per_channel(vector, x) for vector in vectors)
    return (x - mean) * (weight / xp.sqrt(variance + eps)) + bias


def _flip(matrices: Array, really: bool = True) -> Array:
    return matrices.swapaxes(-1, -2) if really else matrices


def _matmul(xp: Any, _: Shape, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return xp.matmul(_flip(a, transpose_a), _flip(b, transpose_b))


def _unbroadcast(gradient: Array, shape: Shape) -> Array:
    extra = gradient.ndim - len(shape)
    axes = tuple(a for a in range(gradient.ndim) if a < extra or gradient.shape[a] != shape[a - extra])
    return gradient.sum(axis=axes).reshape(shape) if axes else gradient


def _matmul_backward(xp: Any, _: Shape, a: Array, b: Array, dy: Array, *, transpose_a: bool, transpose_b: bool) -> Any:
    da = _flip(xp.matmul(dy, _flip(b, not transpose_b)), transpose_a)
    db = _flip(xp.matmul(_flip(a, not transpose_a), dy), transpose_b)
    return _unbroadcast(da, a.shape), _unbroadcast(db, b.shape)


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
    "softmax": _softmax,
    "softmax.backward": _softmax_backward,
    "log_softmax": _log_softmax,
    "log_softmax.backward": _log_softmax_backward,
    "cross_entropy": _cross_entropy,
    "cross_entropy.backward": _cross_entropy_backward,
    "layer_norm": _layer_norm,
    "layer_norm.backward": _layer_norm_backward,
    "rms_norm": _rms_norm,
    "rms_norm.backward": _rms_norm_backward,
    "add_rms_norm": _add_rms_norm,
    "add_rms_norm.backward": _add_rms_norm_backward,
    "group_norm": _group_norm,
    "group_norm.backward": _group_norm_backward,
    "batch_norm": _batch_norm,
    "batch_norm.backward": _batch_norm_backward,
    "batch_norm.inference": _batch_norm_inference,
    "matmul": _matmul,
    "matmul.backward": _matmul_backward,
    "add": lambda xp, _, a, b: a + b,
    "add.backward": lambda xp, _, a, b, dy: (_unbroadcast(dy, a.shape), _unbroadcast(dy, b.shape)),
    "mul": lambda xp, _, a, b: a * b,
    "mul.backward": lambda xp, _, a, b, dy: (_unbroadcast(dy * b, a.shape), _unbroadcast(dy * a, b.shape)),
    "sum": lambda xp, _, x, *, axis: x.sum(axis=axis),
    "embedding": lambda xp, _, weight, indices: weight[indices],
    "embedding.backward": lambda xp, shape, weight, indices, dy: _add_at(xp, shape, indices, dy),
    "gather": lambda xp, _, x, index, *, axis: x[_coordinates(xp, index, axis)],
    "gather.backward": _gather_backward,
    "topk": _topk,
}
