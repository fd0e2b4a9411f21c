"""Attention (dense, packed and paged) and RoPE. Inside, tensors are batch × heads × length × depth."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from opsuite.backends.array_code.dense import _flip, _unbroadcast
from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape

_MOST_SCORES = 2**26


def _weights(
    xp: Any,
    q: Array,
    keys: Array,
    rows: slice,
    *,
    causal: bool,
    window_size: Shape = (-1, -1),
    scale: float | None = None,
    softcap: float = 0,
    align: str = "top_left",
    bias: Array | None = None,
    mask: Array | None = None,
    **_: Any,
) -> tuple[Array, Array]:
    """The weights of some rows, and the slope of their scores with respect to the products."""
    shape, slope = (*q.shape[:3], keys.shape[2]), 1 / math.sqrt(q.shape[-1]) if scale is None else scale
    scores = xp.matmul(q[:, :, rows], _flip(keys)) * slope
    if softcap:
        squashed = xp.tanh(scores / softcap)
        scores, slope = squashed * softcap, (1 - squashed * squashed) * slope
    ahead = xp.arange(shape[3]) - xp.arange(shape[2])[rows, None] - (align == "bottom_right") * (shape[3] - shape[2])
    left, right = (math.inf if side < 0 else side for side in window_size)
    hidden = (ahead < -left) | (ahead > (0 if causal else right))
    if bias is not None:
        added = xp.broadcast_to(bias, shape)[:, :, rows]
        scores, hidden = scores + added, hidden | (added == -math.inf)
    if mask is not None:
        hidden = hidden | ~xp.broadcast_to(mask, shape)[:, :, rows]
    if scores.size == 0:
        return scores, slope
    xp.copyto(scores, -math.inf, where=hidden)
    weights = xp.exp(scores - scores.max(axis=-1, keepdims=True))
    weights = weights / weights.sum(axis=-1, keepdims=True)
    xp.copyto(weights, 0, where=hidden.all(axis=-1, keepdims=True))
    return weights, slope


def _attention(xp: Any, _: Shape, q: Array, k: Array, v: Array, **params: Any) -> Array:
    keys, values = (xp.repeat(t, q.shape[1] // k.shape[1], axis=1) for t in (k, v))
    step = max(_MOST_SCORES // max(q.shape[0] * q.shape[1] * k.shape[2], 1), 1)
    tiles = (slice(start, start + step) for start in range(0, max(q.shape[2], 1), step))
    return xp.concatenate([xp.matmul(_weights(xp, q, keys, rows, **params)[0], values) for rows in tiles], axis=2)


def _attention_backward(xp: Any, _: Shape, q: Array, k: Array, v: Array, dy: Array, **params: Any) -> Any:
    sharing = q.shape[1] // k.shape[1]
    keys, values = (xp.repeat(t, sharing, axis=1) for t in (k, v))
    (weights, slope), dweights = _weights(xp, q, keys, slice(None), **params), xp.matmul(dy, _flip(values))
    dscores = weights * (dweights - (weights * dweights).sum(axis=-1, keepdims=True))
    dproducts = dscores * slope
    per_head = xp.matmul(_flip(dproducts), q), xp.matmul(_flip(weights), dy)
    dk, dv = (t.reshape(*k.shape[:2], sharing, *t.shape[2:]).sum(axis=2) for t in per_head)
    dbias = [_unbroadcast(dscores, params["bias"].shape)] if params.get("bias_grad") else []
    return xp.matmul(dproducts, keys), dk, dv, *dbias


def _equal_lengths(xp: Any, cu_seqlens_q: Array, cu_seqlens_k: Array) -> Iterator[tuple[Array, Array]]:
    """The tokens of the queries and of the keys, for each set of sequences that make a dense batch."""
    queries, keys = xp.diff(cu_seqlens_q), xp.diff(cu_seqlens_k)
    for rows, columns in set(zip(queries.tolist(), keys.tolist(), strict=True)):
        alike = (queries == rows) & (keys == columns)
        yield cu_seqlens_q[:-1][alike, None] + xp.arange(rows), cu_seqlens_k[:-1][alike, None] + xp.arange(columns)


def _varlen(xp: Any, shape: Shape, q: Array, k: Array, v: Array, *offsets: Array, **params: Any) -> Array:
    y = xp.zeros(shape, q.dtype)
    for rows, keys in _equal_lengths(xp, *offsets):
        dense = (t.swapaxes(1, 2) for t in (q[rows], k[keys], v[keys]))
        y[rows] = _attention(xp, shape, *dense, align="bottom_right", **params).swapaxes(1, 2)
    return y


def _varlen_backward(xp: Any, shape: Shape, *inputs: Array, **params: Any) -> Any:
    q, k, v, cu_seqlens_q, cu_seqlens_k, dy = inputs
    dq, dk, dv = (xp.zeros(t.shape, t.dtype) for t in (q, k, v))
    for rows, keys in _equal_lengths(xp, cu_seqlens_q, cu_seqlens_k):
        dense = (t.swapaxes(1, 2) for t in (q[rows], k[keys], v[keys], dy[rows]))
        gradients = _attention_backward(xp, shape, *dense, align="bottom_right", **params)
        dq[rows], dk[keys], dv[keys] = (gradient.swapaxes(1, 2) for gradient in gradients)
    return dq, dk, dv


def _paged(xp: Any, shape: Shape, q: Array, *inputs: Array, **params: Any) -> Array:
    k_cache, v_cache, block_table, cache_seqlens, *scales = inputs
    (k_scale, v_scale), y = (scale.astype(q.dtype) for scale in scales) if scales else (1, 1), xp.zeros(shape, q.dtype)
    for length in set(cache_seqlens.tolist()):
        alike, tokens = cache_seqlens == length, xp.arange(length)
        slots = block_table[alike][:, tokens // k_cache.shape[1]], tokens % k_cache.shape[1]
        dense = (t.swapaxes(1, 2) for t in (q[alike], k_cache[slots] * k_scale, v_cache[slots] * v_scale))
        y[alike] = _attention(xp, shape, *dense, align="bottom_right", **params).swapaxes(1, 2)
    return y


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
    "attention": _attention,
    "attention.backward": _attention_backward,
    "varlen_attention": _varlen,
    "varlen_attention.backward": _varlen_backward,
    "paged_attention": _paged,
    "rope": _rope,
    "rope.backward": lambda xp, shape, x, cos, sin, dy, **params: _rope(xp, shape, dy, cos, -sin, **params),
}
