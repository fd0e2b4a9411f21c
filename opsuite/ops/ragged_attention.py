"""Attention over sequences of different lengths.

The tensors are FlashAttention's. `causal`, `window_size`, `scale` and `softcap` are those of `attention`, and the
diagonal ends at each sequence's last key. A query that sees no key gives zeros.

`varlen_attention` packs the sequences: `q` and `k` are tokens × heads × depth. `seqlens_q` and `seqlens_k` list their
lengths, which may be 0, and which repeat until the tokens are used up. `seqlens_k` defaults to `seqlens_q`. The kernel
gets the cumulative offsets as int32, and may also name the two lists, for instance to find the longest.

`paged_attention` decodes: `q` is batch × queries × heads × depth, and the cache is pages × page size × heads × depth.
`seqlens_k` repeats to fill the batch. Each sequence's pages are scattered at random, and a row of `block_table` lists
them. Slots that belong to no sequence hold huge values, so that reading one shows. With `unused = "nan"` they hold NaN,
which also fails a kernel that reads them and multiplies by zero. With a float8 `cache_dtype`, the kernel takes two more
inputs, the float32 scalars `k_scale` and `v_scale`, which multiply the cache. The queries and the weights stay in the
case's dtype. Bandwidth counts the whole cache, so give a timed case no more pages than it fills.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops.attention import SCORING, Scoring, amplified, attend, attend_backward, in_tiles, joined, require_heads
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape

Lengths = tuple[int, ...]

GARBAGE = 2.0**14
INT32_LIMIT = 2**31


def _swapped(tensor: Bounded) -> Bounded:
    """From length × heads to heads × length, or back."""
    return tensor.moved(lambda array: array.swapaxes(1, 2))


def _group_by_length(lengths: Sequence[Any]) -> dict[Any, list[int]]:
    """Group the sequences' indices by length. Each group makes one dense batch."""
    members = defaultdict(list)
    for sequence, length in enumerate(lengths):
        members[length].append(sequence)
    return members


def _scattered(like: Bounded, shape: Shape, places: Sequence[Any], parts: Sequence[Expected]) -> Expected:
    """An output whose first axis is filled from dense batches of heads × length."""

    def scatter(arrays: list[Array]) -> Array:
        whole = np.zeros_like(like.value, arrays[0].dtype, shape=shape)
        for place, array in zip(places, arrays, strict=True):
            whole[place] = array.swapaxes(1, 2)
        return whole

    return joined(scatter, parts) if parts else Expected(like.exact(np.zeros_like(like.value, shape=shape)))


def _arange_like(stop: int, like: Array) -> Array:
    """`arange`, on the device that holds `like`."""
    return np.cumsum(np.ones_like(like, shape=(stop,))) - 1


def _token_batches(cu_seqlens_q: Bounded, cu_seqlens_k: Bounded) -> Iterator[tuple[Array, Array]]:
    """For each dense batch, the tokens of its queries and of its keys, as sequences × length."""
    rows, keys = (offsets.value.astype(np.int64) for offsets in (cu_seqlens_q, cu_seqlens_k))
    lengths = ((offsets[1:] - offsets[:-1]).tolist() for offsets in (rows, keys))
    for (height, width), members in _group_by_length(list(zip(*lengths, strict=True))).items():
        yield rows[members][:, None] + _arange_like(height, rows), keys[members][:, None] + _arange_like(width, keys)


def _scoring(params: Mapping[str, Any]) -> Scoring:
    return Scoring(**{key: params[key] for key in SCORING})


def _varlen(q: Bounded, k: Bounded, v: Bounded, *offsets: Bounded, **params: Any) -> Expected:
    batches = list(_token_batches(*offsets))
    parts = [
        attend(_swapped(q[rows]), _swapped(k[keys]), _swapped(v[keys]), _scoring(params)) for rows, keys in batches
    ]
    return _scattered(q, (*q.shape[:2], v.shape[2]), [rows for rows, _ in batches], parts)


def _varlen_backward(*inputs: Bounded, **params: Any) -> tuple[Expected, ...]:
    q, k, v, cu_seqlens_q, cu_seqlens_k, dy = inputs
    places, parts = [], []
    for rows, keys in _token_batches(cu_seqlens_q, cu_seqlens_k):
        dense = [_swapped(tensor[index]) for tensor, index in ((q, rows), (k, keys), (v, keys), (dy, rows))]
        places.append((rows, keys, keys))
        parts.append(attend_backward(dense[0], dense[1], dense[2], dense[3], _scoring(params)))
    return tuple(
        _scattered(tensor, tensor.shape, [place[n] for place in places], [part[n] for part in parts])
        for n, tensor in enumerate((q, k, v))
    )


def _varlen_signature(
    q: Shape, k: Shape, seqlens_q: Lengths, seqlens_k: Lengths, v_depth: int | None, **scoring: Any
) -> Signature:
    require_rank("q", q, 3)
    require_rank("k", k, 3)
    require(q[2] == k[2] > 0, "k", f"must have the depth of q, {q[2]}, and that must be at least 1")
    require_heads("k", q[1], k[1])
    require(max(q[0], k[0]) < INT32_LIMIT, "q", "int32 offsets reach only 2^31 tokens")
    count = len(seqlens_q)
    require(len(seqlens_k) == count, "seqlens_k", f"must list {count} lengths, as seqlens_q does")
    repeats = (q[0] + k[0]) // (sum(seqlens_q) + sum(seqlens_k)) if any(seqlens_q + seqlens_k) else 1
    for key, shape, lengths in (("q", q, seqlens_q), ("k", k, seqlens_k)):
        problem = f"adds up to {sum(lengths)}, but {key} has {shape[0]} tokens; both lists must repeat equally often"
        require(repeats * sum(lengths) == shape[0], f"seqlens_{key}", problem)
    rules, depth, pairs = Scoring(**scoring), v_depth or q[2], list(zip(seqlens_q, seqlens_k, strict=True))

    def build_inputs(rng: np.random.Generator, drawn: Mapping[str, Array]) -> dict[str, Array]:
        starts_q, starts_k = (np.cumsum([0, *lengths * repeats]) for lengths in (seqlens_q, seqlens_k))
        v = drawn["v"].copy()
        for (queries, keys), members in _group_by_length(pairs * repeats).items():
            edges = starts_k[members, None] + np.array(rules.edges(queries, keys), np.int64)
            v[edges] = amplified(v[edges], keys)
        return {"v": v, "cu_seqlens_q": starts_q, "cu_seqlens_k": starts_k}

    offsets = (
        Tensor(f"cu_seqlens_{key}", (repeats * count + 1,), "index", classes=shape[0] + 1, dtype="int32")
        for key, shape in (("q", q), ("k", k))
    )
    inputs = (
        Tensor("q", q, split=1),
        Tensor("k", k, "weight", 1, reduced=(0,)),
        Tensor("v", (*k[:2], depth), "weight", 1, reduced=(0,)),
        *offsets,
    )
    flops = 2 * repeats * q[1] * sum(rules.pairs(*pair) for pair in pairs) * (q[2] + depth)
    scores = repeats * q[1] * max(math.prod(pair) * len(members) for pair, members in _group_by_length(pairs).items())
    return Signature(inputs, (Tensor("y", (*q[:2], depth), split=1),), flops, scores, build_inputs=build_inputs)


def _ragged(longest: int, count: int) -> Lengths:
    """`count` varied lengths, starting with `longest`. The second is 0, or the fourth if there are over three."""
    others = [longest // 2 + 1, 1, 0, longest - 1, longest, longest // 3] if count > 3 else [0, (longest + 1) // 2]
    return (longest, *(min(max(others[n % len(others)], 0), longest) for n in range(count - 1)))


def _varlen_space(sizes: Sizes, v_depth: int | None, **params: Any) -> dict[str, Any]:
    heads, depth, repeats = (sizes.size(name, least=1) for name in ("heads", "depth", "batch repeats"))
    count = sizes.small("sequences")
    seqlens_q = seqlens_k = _ragged(sizes.size("queries"), count)
    if other := sizes.small("other keys", least=0):
        lengths = _ragged(sizes.size("keys"), count)
        seqlens_k = lengths if other % 2 else lengths[::-1]
    return {
        "q": (repeats * sum(seqlens_q), heads * sizes.small("sharing"), depth),
        "k": (repeats * sum(seqlens_k), heads, depth),
        "seqlens_q": seqlens_q,
        "seqlens_k": seqlens_k,
        "v_depth": sizes.size("value depth", least=1) if v_depth else None,
    }


def _paged(
    q: Bounded,
    k_cache: Bounded,
    v_cache: Bounded,
    block_table: Bounded,
    cache_seqlens: Bounded,
    k_scale: Bounded | None = None,
    v_scale: Bounded | None = None,
    **params: Any,
) -> Expected:
    table, page_size = block_table.value.astype(np.int64), k_cache.shape[1]
    # Kernels may round scaled keys to the case's dtype, which errs as another rounding of the queries does.
    queries = q if k_scale is None else (q * k_scale).stored()
    batches, parts = _group_by_length([int(length) for length in cache_seqlens.value.tolist()]), []
    for length, members in batches.items():
        tokens = _arange_like(length, table)
        slots = table[members][:, tokens // page_size], tokens % page_size
        keys, values = (_swapped(cache[slots]) for cache in (k_cache, v_cache))
        parts.append(attend(_swapped(queries[members]), keys, values, _scoring(params), value_scale=v_scale))
    return _scattered(q, (*q.shape[:3], v_cache.shape[3]), list(batches.values()), parts)


def _repeated_total(numbers: Sequence[int], count: int) -> int:
    """The sum of `count` numbers, where the given ones repeat."""
    return count // len(numbers) * sum(numbers) + sum(numbers[: count % len(numbers)])


def _pages_filled(seqlens_k: Lengths, page_size: int, batch: int) -> int:
    return _repeated_total([-(-length // page_size) for length in seqlens_k], batch)


def _paged_signature(
    q: Shape, k_cache: Shape, seqlens_k: Lengths, cache_dtype: str, unused: str, v_depth: int | None, **scoring: Any
) -> Signature:
    require_rank("q", q, 4)
    require_rank("k_cache", k_cache, 4)
    (batch, queries, heads, depth), (pages, page_size, key_heads, _) = q, k_cache
    require(0 not in k_cache, "k_cache", f"{format_shape(k_cache)} is empty")
    require(depth == k_cache[3], "k_cache", f"must have the depth of q, {depth}")
    require_heads("k_cache", heads, key_heads)
    require(len(seqlens_k) <= max(batch, 1), "seqlens_k", f"lists {len(seqlens_k)} lengths for a batch of {batch}")
    require(max(pages, *seqlens_k) < INT32_LIMIT, "k_cache", "int32 reaches only 2^31 pages or keys")
    filled = _pages_filled(seqlens_k, page_size, batch)
    require(filled <= pages, "k_cache", f"has {pages} pages, but the sequences fill {filled}")
    rules, v_depth, own_dtype = Scoring(**scoring), v_depth or depth, None if cache_dtype == "same" else cache_dtype
    width = max(-(-max(seqlens_k) // page_size), 1)
    inputs = (
        Tensor("q", q, split=2),
        Tensor("k_cache", k_cache, "weight", 2, dtype=own_dtype, reduced=(0, 1), keeps_values=True),
        Tensor("v_cache", (*k_cache[:3], v_depth), "weight", 2, dtype=own_dtype, reduced=(0, 1), keeps_values=True),
        Tensor("block_table", (batch, width), "index", classes=pages, dtype="int32"),
        Tensor("cache_seqlens", (batch,), "index", classes=max(seqlens_k) + 1, dtype="int32"),
        *(Tensor(name, (), "variance", dtype="float32") for name in ("k_scale", "v_scale") if own_dtype),
    )
    flops = 2 * heads * _repeated_total([rules.pairs(queries, keys) for keys in seqlens_k], batch) * (depth + v_depth)
    y, scores = Tensor("y", (*q[:3], v_depth), split=2), heads * queries * _repeated_total(seqlens_k, batch)
    return Signature(inputs, (y,), flops, scores, build_inputs=partial(_fill_pages, rules, seqlens_k, unused))


def _fill_pages(
    scoring: Scoring, seqlens_k: Lengths, unused: str, rng: np.random.Generator, drawn: Mapping[str, Array]
) -> dict[str, Array]:
    k_cache, v_cache, (batch, width) = drawn["k_cache"].copy(), drawn["v_cache"].copy(), drawn["block_table"].shape
    (pages, page_size), lengths = k_cache.shape[:2], np.resize(seqlens_k, batch)
    filled = np.clip(lengths[:, None] - page_size * np.arange(width), 0, page_size)  # slots, for each entry
    order = rng.permutation(pages)
    table = np.full((batch, width), order[-1])  # a spare page, if there is one
    table[filled > 0] = order[: np.count_nonzero(filled)]
    for length, members in _group_by_length(lengths.tolist()).items():
        entries, slots = np.divmod(np.array(scoring.edges(drawn["q"].shape[1], length), np.int64), page_size)
        edges = table[members][:, entries], slots
        v_cache[edges] = amplified(v_cache[edges], length)
    in_use = np.zeros(pages, np.int64)
    in_use[table[filled > 0]] = filled[filled > 0]
    spare = np.arange(page_size) >= in_use[:, None]
    if unused == "nan":
        k_cache[spare] = v_cache[spare] = np.nan
    else:
        v_cache[spare] = min(GARBAGE, float(ml_dtypes.finfo(v_cache.dtype).max))
    # These are far from 1, from each other and from each other's inverse.
    scales = {"k_scale": rng.uniform(0.4, 0.7), "v_scale": rng.uniform(3, 4)} if "k_scale" in drawn else {}
    return {"k_cache": k_cache, "v_cache": v_cache, "block_table": table, "cache_seqlens": lengths, **scales}


def _paged_space(sizes: Sizes, v_depth: int | None, **params: Any) -> dict[str, Any]:
    batch, heads, depth = sizes.size("batch"), sizes.size("heads", least=1), sizes.size("depth", least=1)
    page_size = sizes.size("page size", least=1)
    seqlens_k = _ragged(sizes.size("keys"), min(max(batch, 1), 7))
    pages = max(_pages_filled(seqlens_k, page_size, batch) + sizes.small("spare pages", least=0), 1)
    return {
        "q": (batch, sizes.small("queries"), heads * sizes.small("sharing"), depth),
        "k_cache": (pages, page_size, heads, depth),
        "seqlens_k": seqlens_k,
        "v_depth": sizes.size("value depth", least=1) if v_depth else None,
    }


# A kernel must name each of these that it supports. One that ignored them would fail, rather than be unsupported.
_OPTIONS = {
    key: replace(param, late=key != "causal")
    for key, param in (SCORING | {"v_depth": Param("int", minimum=1, optional=True)}).items()
}
_PACKED = {"dtype": "float16", "q": [72, 4, 64], "k": [72, 2, 64], "seqlens_q": [33, 0, 1, 38], "causal": True}
_VARLEN, _VARLEN_BACKWARD = with_gradient(
    Op(
        "varlen_attention",
        ("q", "k"),
        {"seqlens_q": Param("lengths"), "seqlens_k": Param("lengths", default_from="seqlens_q"), **_OPTIONS},
        _varlen_signature,
        _varlen,
        "Attention over packed sequences",
        _varlen_space,
        smoke=(_PACKED, _PACKED | {"k": [96, 2, 64], "seqlens_k": [70, 5, 0, 21], "window_size": [16, -1]}),
    ),
    _varlen_backward,
    *"qkv",
)
_DECODE = {"dtype": "float16", "q": [4, 1, 4, 64], "k_cache": [12, 16, 2, 64], "seqlens_k": [70, 16, 0, 33]}

OPS = [
    replace(_VARLEN, signature=partial(in_tiles, _varlen_signature)),
    _VARLEN_BACKWARD,
    Op(
        "paged_attention",
        ("q", "k_cache"),
        {
            "seqlens_k": Param("lengths"),
            **_OPTIONS,
            "cache_dtype": Param("choice", "same", choices=("same", "float8_e4m3fn", "float8_e5m2"), late=True),
            "unused": Param("choice", "garbage", choices=("garbage", "nan"), late=True, shapes_inputs=True),
        },
        partial(in_tiles, _paged_signature),
        _paged,
        "Attention over a paged key-value cache",
        _paged_space,
        smoke=(
            _DECODE,
            _DECODE | {"q": [4, 3, 4, 64], "causal": True, "cache_dtype": "float8_e4m3fn", "unused": "nan"},
        ),
    ),
]
