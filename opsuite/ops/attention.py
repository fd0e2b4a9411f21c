"""Attention.

Tensors are batch × heads × length × depth, and `k` may have fewer heads than `q`. A score is q·k × `scale`, which is 1
/ √depth by default. A `softcap` of c turns it into c × tanh(score / c), and then the bias is added. `bias` and `mask`
are shapes that broadcast to batch × heads × queries × keys. A query sees a key where the mask is true and the bias is
not −∞.

`window_size` is how many keys a query sees to the left and to the right of the diagonal, where −1 means all, and
`causal` makes the second 0. `align` says in which corner the diagonal lies. A query that sees no key gives zeros.
`v_depth` is the depth of `v` and of the output. With `bias_grad`, the gradient of the bias follows those of `q`, `k`
and `v`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops.linear import product, summed_to, transposed
from opsuite.ops.softmax import below_peak
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape

TILE_SCORES = 2**24  # the forward reference works on tiles of queries with at most this many scores
SCORING = {
    "causal": Param("bool", False),
    "window_size": Param("spatial", -1, minimum=-1, rank=2),
    "scale": Param("float", optional=True),
    "softcap": Param("float", 0, minimum=0),
}


@dataclass(frozen=True)
class Scoring:
    """Which keys each query attends to, and how q·k becomes a score."""

    causal: bool
    window_size: tuple[int, int]  # keys to the left and to the right of the diagonal; -1 is all of them
    scale: float | None
    softcap: float
    align: str = "bottom_right"

    def band(self, queries: int, keys: int) -> tuple[int, int]:
        """Query i sees the keys from i + the first number to i + the second."""
        diagonal = keys - queries if self.align == "bottom_right" else 0
        left, right = self.window_size[0], 0 if self.causal else self.window_size[1]
        return diagonal - left if left >= 0 else -queries, diagonal + right if right >= 0 else keys

    def pairs(self, queries: int, keys: int) -> int:
        """How many pairs of a query and a key are in the band."""

        def ramp(stop: int) -> int:  # the sum of min(n, keys) for 0 ≤ n < stop
            rising = min(max(stop, 0), keys)
            return rising * (rising - 1) // 2 + max(stop - keys, 0) * keys

        first, last = self.band(queries, keys)
        return ramp(last + 1 + queries) - ramp(last + 1) - ramp(first + queries) + ramp(first)

    def edges(self, queries: int, keys: int) -> list[int]:
        """The keys where an off-by-one would show: the first, the last, and those at the last query's band edges."""
        first, last = (queries - 1 + end for end in self.band(queries, keys))
        return [key for key in {0, keys - 1, first - 1, first, last, last + 1} if 0 <= key < keys]

    def scaled(self, x: Bounded, depth: int) -> Bounded:
        scale = depth**-0.5 if self.scale is None else self.scale
        return x.through(x.value * scale, slope=scale)


@dataclass(frozen=True)
class _Softmax:
    weights: Bounded
    slope: Bounded | None  # the soft cap's derivative
    indeterminate: Array  # rows with a non-finite query, whose result depends on how a kernel masks or caps
    masks: bool


def _softmax(
    q: Bounded, k: Bounded, scoring: Scoring, band: tuple[int, int], bias: Bounded | None, mask: Bounded | None
) -> _Softmax:
    # Kernels fold the scale into q, and round the weights to the case's dtype for the second product.
    scores, slope = product(scoring.scaled(q, q.shape[-1]).stored(), transposed(k)), None
    if scoring.softcap:
        squashed = (scores / scoring.softcap).tanh()
        scores, slope = squashed * scoring.softcap, 1.0 - squashed * squashed
    ones = np.ones_like(scores.value, bool, shape=scores.shape[-2:])
    visible = np.triu(np.tril(ones, band[1]), band[0])
    if bias is not None:
        scores, visible = scores + bias.through(bias.value, slope=1.0), visible & (bias.value != -np.inf)
    if mask is not None:
        visible = visible & (mask.value != 0)
    blind, masks = ~np.any(visible, axis=-1, keepdims=True), not np.all(visible)
    if masks:
        hidden = np.where(blind, 0.0, -np.inf)
        scores = Bounded(np.where(visible, scores.value, hidden), q.arithmetic, np.where(visible, scores.bound, 0.0))
    powers = below_peak(scores, -1).exp()
    weights = (powers / powers.sum(-1)).stored().moved(lambda array: np.where(blind, 0.0, array))
    non_finite = ~np.all(np.isfinite(q.value), axis=-1, keepdims=True)
    infinite = np.any(np.isinf(q.value), axis=-1, keepdims=True)
    unbounded = infinite if scoring.softcap else np.all(scores.value == -np.inf, axis=-1, keepdims=True) & non_finite
    return _Softmax(weights, slope, unbounded | (blind & non_finite), masks)


def _by_group(groups: int, tensor: Bounded) -> Bounded:
    """Reshape heads into key heads × the query heads that share each. A bias or a mask may have a single head."""
    batch, heads, *rest = _as_4d(tensor.shape)
    return _reshaped(tensor, (batch, min(groups, heads), heads // min(groups, heads), *rest))


def _as_4d(shape: Shape) -> Shape:
    return (1,) * (4 - len(shape)) + shape


def _reshaped(tensor: Bounded, shape: Shape) -> Bounded:
    return tensor.moved(lambda array: array.reshape(shape))


def _rows(tensor: Bounded, rows: slice) -> Bounded:
    return tensor if tensor.shape[-2] == 1 else tensor.moved(lambda array: array[..., rows, :])


def joined(join: Callable[[list[Array]], Array], parts: Sequence[Expected]) -> Expected:
    """Combine the parts of an output with `join`, applied to their values, bounds and `free` masks."""
    value, error = join([part.values.value for part in parts]), join([part.values.bound for part in parts])
    free = join([np.zeros_like(part.values.value, bool) | part.free for part in parts])
    return Expected(Bounded(value, parts[0].values.arithmetic, error), free)


def attend(
    q: Bounded,
    k: Bounded,
    v: Bounded,
    scoring: Scoring,
    bias: Bounded | None = None,
    mask: Bounded | None = None,
    value_scale: Bounded | None = None,
) -> Expected:
    """The forward reference, computed in tiles of queries. A query that sees no key gives zeros."""
    (batch, heads, count, _), groups = q.shape, k.shape[1]
    queries, keys, values = (_by_group(groups, tensor) for tensor in (q, k, v))
    first, last = scoring.band(count, k.shape[2])
    step, tiles = max(1, TILE_SCORES // max(batch * heads * k.shape[2], 1)), []
    for start in range(0, max(count, 1), step):
        rows = slice(start, start + step)
        extras = (None if tensor is None else _rows(_by_group(groups, tensor), rows) for tensor in (bias, mask))
        softmax = _softmax(_rows(queries, rows), keys, scoring, (first + start, last + start), *extras)
        # Kernels may round scaled values to the case's dtype, which errs as another rounding of the weights does.
        weights = softmax.weights if value_scale is None else softmax.weights.stored()
        y = product(weights, values)
        tiles.append(Expected(y if value_scale is None else y * value_scale, softmax.indeterminate))
    return joined(lambda arrays: np.concatenate(arrays, axis=-2).reshape(batch, heads, count, v.shape[3]), tiles)


def _underflowing_product(dproducts: Bounded, operand: Bounded) -> Bounded:
    """A product whose bound counts underflowed terms in full: they correlate with the operand, so need not cancel."""
    size = np.abs(dproducts.value)
    lost = np.where(size < dproducts.arithmetic.dtype.underflow, size, 0.0)
    return product(dproducts, operand).loosened(np.matmul(lost, np.abs(operand.value)))


def attend_backward(
    q: Bounded,
    k: Bounded,
    v: Bounded,
    dy: Bounded,
    scoring: Scoring,
    bias: Bounded | None = None,
    mask: Bounded | None = None,
    bias_grad: bool = False,
) -> tuple[Expected, ...]:
    queries, keys, values, gradient = (_by_group(k.shape[1], tensor) for tensor in (q, k, v, dy))
    extras = (None if tensor is None else _by_group(k.shape[1], tensor) for tensor in (bias, mask))
    softmax = _softmax(queries, keys, scoring, scoring.band(q.shape[2], k.shape[2]), *extras)
    weights = softmax.weights
    # Kernels take each row's correction from the stored output.
    y = product(weights, values).stored()
    correction = y.dot(lambda a, b: np.sum(a * b, axis=-1, keepdims=True), gradient, v.shape[-1])
    dscores = weights * (product(gradient, transposed(values)) - correction)
    dproducts = scoring.scaled((dscores if softmax.slope is None else dscores * softmax.slope).stored(), q.shape[-1])
    dproducts = dproducts.loosened(q.arithmetic.dtype.underflow)  # a kernel may round after the scale
    dq = _reshaped(_underflowing_product(dproducts, keys), q.shape)
    dk = _reshaped(summed_to(keys.shape, _underflowing_product(transposed(dproducts), queries)), k.shape)
    dv = _reshaped(summed_to(values.shape, product(transposed(weights), gradient)), v.shape)
    # How far a non-finite query spreads depends on which masked tiles a kernel skips.
    doubtful = np.any(np.isinf(queries.value) | (softmax.masks & np.isnan(queries.value)), axis=-1, keepdims=True)
    tainted = np.any(doubtful, axis=(2, 3))[..., None]
    infinite = np.any(np.isinf(queries.value), axis=-1, keepdims=True)
    free = (infinite | softmax.indeterminate).reshape(*q.shape[:3], 1)
    gradients = Expected(dq, free), Expected(dk, tainted), Expected(dv, tainted)
    if bias is None or not bias_grad:
        return gradients
    scores = (*q.shape[:3], k.shape[2])
    spread = summed_to(bias.shape, q.exact(np.broadcast_to(doubtful, dscores.shape).reshape(scores).astype(float)))
    return *gradients, Expected(summed_to(bias.shape, _reshaped(dscores, scores)), spread.value > 0)


def _forward(
    q: Bounded, k: Bounded, v: Bounded, bias: Bounded | None, mask: Bounded | None, v_depth: int | None, **scoring: Any
) -> Expected:
    return attend(q, k, v, Scoring(**scoring), bias, mask)


def _backward(
    *tensors: Bounded, bias: Bounded | None, mask: Bounded | None, bias_grad: bool, v_depth: int | None, **scoring: Any
) -> tuple[Expected, ...]:
    q, k, v, dy = tensors
    return attend_backward(q, k, v, dy, Scoring(**scoring), bias, mask, bias_grad)


def amplified(values: Array, keys: int) -> Array:
    """Scale values up so that one key's weighs as much as all the others, whose mean is about 1 / √keys."""
    largest = float(ml_dtypes.finfo(values.dtype).max)
    return np.clip(values.astype(np.float64) * min(math.isqrt(keys), 64), -largest, largest).astype(values.dtype)


def require_heads(key: str, query_heads: int, key_heads: int) -> None:
    divides = query_heads > 0 and key_heads > 0 and query_heads % key_heads == 0
    require(divides, key, f"its {key_heads} heads do not divide the {query_heads} heads of q")


def _signature(
    q: Shape,
    k: Shape,
    bias: Shape | None,
    mask: Shape | None,
    v_depth: int | None,
    bias_grad: bool = False,
    **scoring: Any,
) -> Signature:
    require_rank("q", q, 4)
    require_rank("k", k, 4)
    require(0 not in k[1:], "k", f"{format_shape(k)} is empty; only the batch may be")
    require((q[0], q[3]) == (k[0], k[3]), "k", f"must have the batch and depth of q, {q[0]} and {q[3]}")
    require_heads("k", q[1], k[1])
    require(bias is not None or not bias_grad, "bias_grad", "needs a bias")
    scores, depth = (*q[:3], k[2]), v_depth or q[3]
    # A bias's gradient is summed over the axes that it is broadcast along, so those give no independent pieces.
    axes = [axis for axis in (1, 0) if not (bias and bias_grad and _as_4d(bias)[axis] < q[axis])]
    split = max(axes, key=k.__getitem__, default=None)
    inputs = [
        Tensor("q", q, split=split),
        Tensor("k", k, "weight", split, reduced=(2,)),
        Tensor("v", (*k[:3], depth), "weight", split, reduced=(2,)),
    ]
    for name, shape, dtype in (("bias", bias, None), ("mask", mask, "bool")):
        if shape is not None:
            fits = len(shape) <= 4 and all(n in (1, size) for n, size in zip(_as_4d(shape), scores, strict=True))
            require(fits, name, f"{format_shape(shape)} does not broadcast to the scores, {format_shape(scores)}")
            own_split = None if split is None or _as_4d(shape)[split] == 1 else split + len(shape) - 4
            inputs.append(Tensor(name, shape, "weight", own_split, dtype=dtype, reduced=(-1,), maskable=True))
    rules = Scoring(**scoring)
    flops = 2 * q[0] * q[1] * rules.pairs(q[2], k[2]) * (q[3] + depth)
    y = Tensor("y", (*q[:3], depth), split=split)
    return Signature(tuple(inputs), (y,), flops, math.prod(scores), build_inputs=partial(_build_inputs, rules))


def in_tiles(signature: Callable[..., Signature], /, **case: Any) -> Signature:
    """The signature of a forward op, whose reference never holds all of a long sequence's scores."""
    whole = signature(**case)
    units = min((tensor.shape[tensor.split] for tensor in whole.inputs if tensor.split is not None), default=1)
    return replace(whole, scratch=min(whole.scratch, units * TILE_SCORES))


def _backward_signature(**case: Any) -> Signature:
    wanted = ("q", "k", "v", *(["bias"] if case["bias_grad"] else []))
    return with_gradient(_ATTENTION, _backward, *wanted)[1].signature(**case)


def _build_inputs(scoring: Scoring, rng: np.random.Generator, drawn: Mapping[str, Array]) -> dict[str, Array]:
    built = {"mask": _build_mask(rng, drawn["mask"])} if "mask" in drawn else {}
    if max(scoring.window_size) >= 0:
        v, keys = drawn["v"].copy(), drawn["v"].shape[2]
        edges = scoring.edges(drawn["q"].shape[2], keys)
        v[:, :, edges] = amplified(v[:, :, edges], keys)
        built["v"] = v
    return built


def _build_mask(rng: np.random.Generator, tosses: Array) -> Array:
    """Build a mask whose rows have holes, one-sided padding, or no keys. Random bits would hide no whole tile."""
    *_, width = shape = tosses.shape
    rows = math.prod(shape[:-1])
    kinds = rng.permutation(rows)[:, None] % 8
    edge, column = rng.integers(max(width, 1), size=(rows, 1)), np.arange(width)
    holes = tosses.reshape(rows, width) | (column == edge)
    padded = np.where(kinds % 3 == 1, column >= edge, column <= edge)
    return (np.where(kinds % 3 == 0, holes, padded) & (kinds != 3)).reshape(shape)


def _space(sizes: Sizes, causal: bool, bias_grad: bool = False, **params: Any) -> dict[str, Any]:
    batch, heads, depth = sizes.size("batch"), sizes.size("heads", least=1), sizes.size("depth", least=1)
    form = sizes.one_of("form", {"any": 50, "self": 32, "decode": 18})
    keys = sizes.size("keys", least=1)
    queries = sizes.size("queries") if form == "any" else keys if form == "self" else 1
    q = (batch, heads * sizes.small("sharing"), queries, depth)
    shapes: dict[str, Any] = {"q": q, "k": (batch, heads, keys, depth)}
    # Many kernels take none of the later parameters, so a good share of the cases must use none.
    if sizes.one_of("extras", {"none": 6, "some": 4}) == "none":
        return shapes | dict.fromkeys(params) | ({"bias_grad": None} if bias_grad else {})
    for name, needed in (("bias", bias_grad), ("mask", False)):
        if spread := sizes.small(f"{name} axes", least=0) or needed:
            shapes[name] = _broadcast((*q[:3], keys), spread)
    return shapes | {"v_depth": sizes.size("value depth", least=1) if params["v_depth"] else None}


def _broadcast(scores: Shape, choice: int) -> Shape:
    """The shape of a bias or mask for the given choice. The patterns that models use come first."""
    patterns = ("b1qk", "bhqk", "qk", "b11k", "1hqk", "h1k", "k", "bhq1")
    size = dict(zip("bhqk", scores, strict=True))
    return tuple(size.get(axis, 1) for axis in patterns[(choice - 1) % len(patterns)])


_LATE_PARAMS = {
    **{key: param for key, param in SCORING.items() if key != "causal"},
    "align": Param("choice", "top_left", choices=("top_left", "bottom_right")),
    "v_depth": Param("int", minimum=1, optional=True),
    "bias": Param("shape", optional=True),
    "mask": Param("shape", optional=True),
}
_PARAMS = {"causal": SCORING["causal"], **{key: replace(param, late=True) for key, param in _LATE_PARAMS.items()}}
_PLAIN = {"dtype": "float16", "q": [2, 4, 32, 64], "k": [2, 2, 32, 64], "causal": True}
_SMOKE = (
    _PLAIN,
    _PLAIN | {"k": [2, 2, 48, 64], "align": "bottom_right", "window_size": [20, -1], "scale": 0.1, "v_depth": 32},
    _PLAIN | {"causal": False, "bias": [1, 4, 32, 32]},
    _PLAIN | {"causal": False, "mask": [2, 1, 32, 32], "softcap": 2},
)
_ATTENTION = Op(
    "attention", ("q", "k"), _PARAMS, _signature, _forward, "Scaled dot-product attention", _space, smoke=_SMOKE
)

OPS = [
    replace(_ATTENTION, signature=partial(in_tiles, _signature)),
    replace(
        with_gradient(_ATTENTION, _backward, "q", "k", "v")[1],
        params=_PARAMS | {"bias_grad": Param("bool", False, late=True)},
        signature=_backward_signature,
        smoke=(*_SMOKE, _PLAIN | {"bias": [1, 4, 32, 32], "bias_grad": True}),
    ),
]
