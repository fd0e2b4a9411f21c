"""Attention.

Tensors are batch × heads × length × depth. `k` may have fewer heads than `q`, and `v` has the shape of `k`.
"""

import math

import numpy as np

from opsuite.bounded import Bounded
from opsuite.dtypes import Array
from opsuite.op import Expected, Op, Signature, Sizes, Tensor, require, require_rank, with_gradient
from opsuite.ops.linear import product, summed_to, transposed
from opsuite.ops.softmax import below_peak
from opsuite.schema import Param, Shape, format_shape


def _signature(q: Shape, k: Shape, causal: bool) -> Signature:
    require_rank("q", q, 4)
    require_rank("k", k, 4)
    require(0 not in k[1:], "k", f"{format_shape(k)} is empty; only the batch may be")
    require((q[0], q[3]) == (k[0], k[3]), "k", f"must have the batch and depth of q, {q[0]} and {q[3]}")
    require(q[1] > 0 and q[1] % k[1] == 0, "k", f"its {k[1]} heads do not divide the {q[1]} heads of q")
    split = 0 if k[0] > k[1] else 1
    inputs = (
        Tensor("q", q, split=split),
        Tensor("k", k, "weight", split, reduced=(2,)),
        Tensor("v", k, "weight", split, reduced=(2,)),
    )
    diagonal = min(q[2], k[2])
    pairs = diagonal * (diagonal + 1) // 2 + (q[2] - diagonal) * k[2] if causal else q[2] * k[2]
    return Signature(inputs, (Tensor("y", q, split=split),), 4 * q[0] * q[1] * pairs * q[3], math.prod(q[:3]) * k[2])


def _by_group(groups: int, *tensors: Bounded) -> list[Bounded]:
    """Give the heads that share a key an axis of their own."""
    return [t.moved(lambda a: a.reshape(a.shape[0], groups, a.shape[1] // groups, *a.shape[2:])) for t in tensors]


def _probabilities(q: Bounded, k: Bounded, causal: bool) -> tuple[Bounded, Array]:
    """The attention weights, and the rows in which they are indeterminate."""
    # Kernels fold the scale into q, and round the weights to the case's dtype for the second product.
    scores = product((q / math.sqrt(q.shape[-1])).stored(), transposed(k))
    if causal:
        visible = np.tril(np.ones_like(scores.value, shape=scores.shape[-2:])) > 0
        scores = Bounded(np.where(visible, scores.value, -np.inf), q.arithmetic, np.where(visible, scores.bound, 0.0))
    powers = below_peak(scores, -1).exp()
    return (powers / powers.sum(-1)).stored(), np.all(scores.value == -np.inf, axis=-1, keepdims=True)


def _forward(q: Bounded, k: Bounded, v: Bounded, causal: bool) -> Expected:
    queries, keys, values = _by_group(k.shape[1], q, k, v)
    weights, blind = _probabilities(queries, keys, causal)
    y = product(weights, values).moved(lambda array: array.reshape(q.shape))
    return Expected(y, free=blind.reshape(*q.shape[:3], 1))


def _backward(q: Bounded, k: Bounded, v: Bounded, dy: Bounded, causal: bool) -> tuple[Expected, ...]:
    queries, keys, values, gradient = _by_group(k.shape[1], q, k, v, dy)
    weights, _ = _probabilities(queries, keys, causal)
    # Kernels take each row's correction from the stored output.
    y = product(weights, values).stored()
    correction = y.dot(lambda a, b: np.sum(a * b, axis=-1, keepdims=True), gradient, q.shape[-1])
    dscores = (weights * (product(gradient, transposed(values)) - correction)).stored() / math.sqrt(q.shape[-1])
    dq = product(dscores, keys).moved(lambda array: array.reshape(q.shape))
    dk = summed_to(keys.shape, product(transposed(dscores), queries)).moved(lambda array: array.reshape(k.shape))
    dv = summed_to(keys.shape, product(transposed(weights), gradient)).moved(lambda array: array.reshape(k.shape))
    # How far a non-finite query spreads depends on which masked tiles a kernel skips.
    tainted = np.any(np.isinf(queries.value) | (causal & np.isnan(queries.value)), axis=(2, 3, 4))[..., None, None]
    return Expected(dq, np.any(np.isinf(q.value), axis=-1, keepdims=True)), Expected(dk, tainted), Expected(dv, tainted)


def _space(sizes: Sizes, causal: bool) -> dict[str, Shape]:
    batch, heads, depth = sizes.size("batch"), sizes.size("heads", least=1), sizes.size("depth", least=1)
    queries, keys = sizes.size("queries"), sizes.size("keys", least=1)
    return {"q": (batch, heads * sizes.small("sharing"), queries, depth), "k": (batch, heads, keys, depth)}


_ATTENTION = Op(
    "attention",
    ("q", "k"),
    {"causal": Param("bool", False)},
    _signature,
    _forward,
    "Scaled dot-product attention",
    _space,
    smoke=[{"dtype": "float16", "q": [2, 4, 32, 64], "k": [2, 2, 32, 64], "causal": True}],
)

OPS = with_gradient(_ATTENTION, _backward, "q", "k", "v")
