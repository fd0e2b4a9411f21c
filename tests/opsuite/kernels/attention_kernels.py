"""Attention as FlashAttention and split-KV decoding compute it, and the faults that such kernels have."""

import math
from functools import partial
from itertools import pairwise

import ml_dtypes
import numpy as np

from opsuite import Backend, Unsupported
from tests.opsuite.kernels.mutants import mutant
from tests.opsuite.kernels.sound import wide
from tests.opsuite.kernels.tensor_cores import CHIPS

TILE = 16


def product(a, b, dtype):
    """The operands are rounded to the case's dtype, and go through an H100's tensor cores where it has them."""
    core = CHIPS["H100"].get(dtype.name)
    a, b = (wide(x.astype(dtype)) for x in (a, b))
    return core.matmul(a, b) if core and a.size and b.size else a @ b


def for_each_head(q, *shared):
    return [np.repeat(t, q.shape[1] // t.shape[1], axis=1) for t in shared]


def scores_of(q, k, *, causal, window_size, scale, softcap, align="bottom_right", bias=None, mask=None):
    """The scores in base 2, and their slope. Masking adds −∞, where the references select."""
    slope = q.shape[-1] ** -0.5 if scale is None else scale
    scores = product(q, k.swapaxes(-1, -2), q.dtype) * slope
    if softcap:
        capped = np.tanh(scores / softcap)
        scores, slope = softcap * capped, slope * (1 - capped**2)
    row, column = np.indices(scores.shape[-2:])
    row += k.shape[2] - q.shape[2] if align == "bottom_right" else 0
    left, right = window_size[0], 0 if causal else window_size[1]
    visible = ((left < 0) | (column >= row - left)) & ((right < 0) | (column <= row + right))
    penalty = np.where(visible if mask is None else visible & mask, 0, -np.inf).astype(scores.dtype)
    return (scores + (0 if bias is None else wide(bias)) + penalty) * math.log2(math.e), slope


def online_softmax(scores, v, dtype, guards_masked_tiles=True):
    """The output and each row's log-sum-exp, a tile of keys at a time."""
    peak = np.full((*scores.shape[:-1], 1), -np.inf, scores.dtype)
    total, y = np.zeros_like(peak), np.zeros((*scores.shape[:-1], v.shape[-1]), scores.dtype)
    for start in range(0, scores.shape[-1], TILE):
        tile = scores[..., start : start + TILE]
        new_peak = np.maximum(peak, tile.max(axis=-1, keepdims=True))
        shift = np.where(np.isneginf(new_peak) & guards_masked_tiles, 0, new_peak)
        weights, decay, peak = np.exp2(tile - shift), np.exp2(peak - shift), new_peak
        total = total * decay + weights.sum(axis=-1, keepdims=True)
        y = y * decay + product(weights, v[..., start : start + TILE, :], dtype)
    return y / np.where(total == 0, 1, total), peak + np.log2(total)


def flash(q, k, v, **scoring):
    k, v = for_each_head(q, k, v)
    return online_softmax(scores_of(q, k, **scoring)[0], v, q.dtype)[0]


def split_kv(q, k, v, merges_evenly=False, **scoring):
    """Three runs of keys apart, merged by their log-sum-exps."""
    k, v = for_each_head(q, k, v)
    runs = zip(np.array_split(scores_of(q, k, **scoring)[0], 3, -1), np.array_split(v, 3, -2), strict=True)
    outputs, sums = map(np.stack, zip(*(online_softmax(*run, q.dtype) for run in runs), strict=True))
    shares = np.where(np.isneginf(sums), 0, np.exp2(sums - sums.max(axis=0)))
    shares = np.ones_like(shares) if merges_evenly else shares
    return (outputs * shares).sum(axis=0) / np.where(shares.sum(axis=0) == 0, 1, shares.sum(axis=0))


def flash_backward(q, k, v, dy, bias_grad=False, capped_slope=True, **scoring):
    """Recomputes the weights from the saved log-sum-exp, and takes each row's correction from the rounded output."""
    keys, values = for_each_head(q, k, v)
    (scores, slope), multiply = scores_of(q, keys, **scoring), partial(product, dtype=q.dtype)
    slope = slope if capped_slope else q.shape[-1] ** -0.5
    y, sums = online_softmax(scores, values, q.dtype)
    weights = np.exp2(scores - np.where(np.isneginf(sums), np.inf, sums))
    correction = (wide(y.astype(q.dtype)) * wide(dy)).sum(axis=-1, keepdims=True)
    dscores = weights * (multiply(dy, values.swapaxes(-1, -2)) - correction)
    per_head = multiply((dscores * slope).swapaxes(-1, -2), q), multiply(weights.swapaxes(-1, -2), dy)
    groups = (*k.shape[:2], q.shape[1] // k.shape[1])
    dk, dv = (wide(t.astype(q.dtype)).reshape(*groups, *t.shape[2:]).sum(axis=2) for t in per_head)
    gradients = [multiply(dscores * slope, keys), dk, dv]
    if bias_grad:
        shape = scoring["bias"].shape
        axes = tuple(axis for axis, size in enumerate((1,) * (4 - len(shape)) + shape) if size == 1)
        gradients.append(wide(dscores.astype(q.dtype)).sum(axis=axes).reshape(shape))
    return gradients


def dense(compute):
    """A kernel names the parameters that it heeds."""

    def kernel(*inputs, out, causal, window_size, scale, softcap, align, bias, mask, v_depth, bias_grad=False):
        scoring = {"causal": causal, "window_size": window_size, "scale": scale, "softcap": softcap, "align": align}
        results = compute(*inputs, **scoring, bias=bias, mask=mask, **{"bias_grad": True} if bias_grad else {})
        for output, result in zip(out, results, strict=True) if isinstance(out, tuple) else [(out, results)]:
            output[...] = result

    return kernel


def require_few(sequences):
    if len(sequences) > 300:
        raise Unsupported("a Python loop over so many sequences would take minutes")


def heads_first(tokens):
    return tokens.swapaxes(0, 1)[None]


def varlen(compute, offsets=lambda cu_q, cu_k: (cu_q, cu_k)):
    def kernel(q, k, v, cu_q, cu_k, *dy, out, causal, window_size, scale, softcap, v_depth):
        scoring = {"causal": causal, "window_size": window_size, "scale": scale, "softcap": softcap}
        require_few(cu_q)
        spans = ([slice(*ends) for ends in pairwise(cu)] for cu in offsets(cu_q, cu_k))
        for rows, keys in zip(*spans, strict=True):
            results = compute(*map(heads_first, (q[rows], k[keys], v[keys], *(t[rows] for t in dy))), **scoring)
            places = (out[0][rows], out[1][keys], out[2][keys]) if dy else [out[rows]]
            for place, result in zip(places, results if dy else [results], strict=True):
                heads_first(place)[...] = result

    return kernel


def gather(cache, pages, length):
    return cache[pages].reshape(-1, *cache.shape[2:])[:length]


def paged(compute, read=gather, scaled=lambda k_scale, v_scale: (k_scale, v_scale)):
    """The cache is scaled and rounded to the case's dtype as it is read."""

    def kernel(
        q, k, v, table, lengths, *scales, out, causal, window_size, scale, softcap, v_depth, cache_dtype, unused
    ):
        scoring = {"causal": causal, "window_size": window_size, "scale": scale, "softcap": softcap}
        require_few(lengths)
        for n, (pages, length) in enumerate(zip(table, lengths, strict=True)):
            caches = zip((k, v), scaled(*scales) if scales else (1, 1), strict=True)
            keys, values = ((read(c, pages, length).astype(np.float64) * s).astype(q.dtype) for c, s in caches)
            heads_first(out[n])[...] = compute(*map(heads_first, (q[n], keys, values)), **scoring)

    return kernel


tiled, split = Backend("flash tiles"), Backend("split KV")
for backend, forward in ((tiled, flash), (split, split_kv)):
    backend.kernel("attention")(dense(forward))
    backend.kernel("varlen_attention")(varlen(forward))
    backend.kernel("paged_attention")(paged(forward))
tiled.kernel("attention.backward")(dense(flash_backward))
tiled.kernel("varlen_attention.backward")(varlen(flash_backward))

SOUND = [tiled, split]


def faulty(op, name, kernel, fault="wrong_value", **only):
    kernel.__name__ = name
    mutant("semantics", op, fault, **only)(kernel)


def altering(compute=flash, **changes):
    """Each change is a function of all the parameters."""
    return lambda *inputs, **given: compute(*inputs, **given | {key: new(given) for key, new in changes.items()})


def nan_after_a_masked_first_tile(q, k, v, **scoring):
    k, v = for_each_head(q, k, v)
    scores = scores_of(q, k, **scoring)[0]
    return np.where(np.isneginf(scores).all(-1, keepdims=True), 0, online_softmax(scores, v, q.dtype, False)[0])


def averages_where_no_key_is_visible(q, k, v, **scoring):
    k, v = for_each_head(q, k, v)
    return online_softmax(np.maximum(scores_of(q, k, **scoring)[0], -1e30), v, q.dtype)[0]


def caps_the_bias_too(q, k, v, *, softcap, **scoring):
    k, v = for_each_head(q, k, v)
    scores, cap = scores_of(q, k, softcap=0, **scoring)[0], softcap * math.log2(math.e)
    return online_softmax(np.where(np.isneginf(scores), scores, cap * np.tanh(scores / cap)), v, q.dtype)[0]


def keeps_one_batchs_bias_gradient(q, k, v, dy, **params):
    first_only = dy * (np.arange(len(dy)) == 0).reshape(-1, 1, 1, 1)
    return [*flash_backward(q, k, v, dy, **params)[:3], flash_backward(q, k, v, first_only, **params)[3]]


def drops_the_last_of_many_keys(q, k, v, **scoring):
    keys = np.arange(k.shape[2])
    return flash(q, k, v, **scoring, mask=(keys < keys.size - 1) | (keys.size < 1024))


def multiplies_the_last_page_by_zero(cache, pages, length):
    slots = gather(cache, pages, length + -length % cache.shape[1]).astype(np.float64)
    return slots[:length] + 0 * slots[length:].sum(axis=0)


def takes_pages_as_consecutive(cache, pages, length):
    return gather(cache, (pages[0] + np.arange(len(pages))) % len(cache), length)


def in_float8(q, k, v, **scoring):
    return flash(q.astype(ml_dtypes.float8_e4m3fn).astype(q.dtype), k, v, **scoring)


def _first(tensor, axis):
    return tensor.take([0], axis) if tensor.ndim >= -axis else tensor


def _wider(params):
    left, right = params["window_size"]
    return left + (left >= 0), right


def _before_an_empty_sequence(cu_q, cu_k):
    count = 1 + np.argmin([*np.diff(cu_q), 0])
    return cu_q[:count], cu_k[:count]


_dense = partial(faulty, "attention", values="normal")
_dense("ignores_the_scale", dense(altering(scale=lambda p: None)), scale=...)
_dense("scales_the_bias", dense(altering(bias=lambda p: wide(p["bias"]) / 4)), bias=...)
_dense("takes_the_first_heads_bias", dense(altering(bias=lambda p: _first(p["bias"], -3))), bias=...)
_dense("takes_the_first_batchs_mask", dense(altering(mask=lambda p: _first(p["mask"], -4))), mask=...)
_dense("ignores_the_soft_cap", dense(altering(softcap=lambda p: 0)), softcap=...)
_dense("caps_the_bias_too", dense(caps_the_bias_too), softcap=..., bias=...)
_dense("aligns_at_the_top_left", dense(altering(align=lambda p: "top_left")), align=...)
_dense("widens_the_window_by_one", dense(altering(window_size=_wider)), window_size=...)
_dense("nan_after_a_masked_first_tile", dense(nan_after_a_masked_first_tile), mask=...)
_dense("averages_where_no_key_is_visible", dense(averages_where_no_key_is_visible), mask=...)
_dense("merges_splits_evenly", dense(partial(split_kv, merges_evenly=True)))

_gradient = partial(faulty, "attention.backward", values="normal")
_gradient("forgets_the_soft_caps_slope", dense(partial(flash_backward, capped_slope=False)), softcap=..., scale=None)
_gradient("keeps_one_batchs_bias_gradient", dense(keeps_one_batchs_bias_gradient), bias_grad=True)

_varlen = partial(faulty, "varlen_attention", values="normal")
_varlen("aligns_each_sequence_at_the_top_left", varlen(partial(flash, align="top_left")), seqlens_k=...)
_varlen("takes_the_queries_offsets_for_the_keys", varlen(flash, lambda q, k: (q, q)), seqlens_k=...)
_varlen("stops_at_an_empty_sequence", varlen(flash, _before_an_empty_sequence), "unwritten_output")

_paged = partial(faulty, "paged_attention", values="normal")
_paged("drops_the_last_of_many_keys", paged(drops_the_last_of_many_keys), dtype="bfloat16")
_paged("reads_one_slot_too_many", paged(flash, lambda cache, pages, length: gather(cache, pages, length + 1)))
_paged("takes_pages_as_consecutive", paged(flash, takes_pages_as_consecutive))
_paged("multiplies_unused_slots_by_zero", paged(flash, multiplies_the_last_page_by_zero), unused="nan")
_paged("swaps_the_caches_scales", paged(flash, scaled=lambda k, v: (v, k)), cache_dtype=...)
_paged("leaves_out_the_keys_scale", paged(flash, scaled=lambda k, v: (1, v)), cache_dtype=...)
_paged("rounds_the_queries_to_float8", paged(in_float8), cache_dtype=..., dtype="float16")
_paged("shows_draft_tokens_their_future", paged(altering(causal=lambda p: False)), causal=True)
