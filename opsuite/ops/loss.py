"""Binary and categorical cross-entropy, from logits.

`cross_entropy` has its classes along axis 1. Where a case gives `ignore_index`, a third of the targets have that value.
They add nothing to the loss and do not count in its mean. If every target is ignored, the mean may be anything.
"""

import math

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops.activation import sigmoid
from opsuite.ops.softmax import log_softmax
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape


def _loss_tensor(shape: Shape, reduction: str, split: int | None) -> Tensor:
    return Tensor("loss", shape, split=split) if reduction == "none" else Tensor("loss", ())


def _reduce(losses: Bounded, reduction: str) -> Bounded:
    if reduction == "none":
        return losses
    axes = tuple(range(len(losses.shape)))
    reduced = losses.stored().mean(axes) if reduction == "mean" else losses.stored().sum(axes)
    return reduced.moved(lambda array: array.reshape(()))


def _bce_signature(logits: Shape, reduction: str) -> Signature:
    split = longest_axis(logits, list(range(len(logits))))
    reduced = () if reduction == "none" else tuple(range(len(logits)))
    inputs = (Tensor("logits", logits, split=split, reduced=reduced), Tensor("targets", logits, "probability", split))
    size = math.prod(logits)
    return Signature(inputs, (_loss_tensor(logits, reduction, split),), 6 * size, constants={"count": size})


def _bce(logits: Bounded, targets: Bounded, reduction: str, count: int) -> Expected:
    x = logits.value
    softplus = ((logits.exact(-np.abs(x)).exp().stored() + 1).log()).stored() + np.maximum(-x, 0.0)
    losses = ((1 - targets).stored() * logits).stored() + softplus.stored()
    # At an infinite logit, each way to write the loss meets ∞ − ∞ on one side or the other.
    free = np.isinf(x) if reduction == "none" else np.any(np.isinf(x)) & ~np.any(np.isnan(x))
    return Expected(_reduce(losses.cancelling(x), reduction), free)


def _bce_backward(logits: Bounded, targets: Bounded, dy: Bounded, reduction: str, count: int) -> Bounded:
    gradient = (sigmoid(logits) - targets).cancelling(1.0).stored() * dy
    return gradient.stored() / float(count) if reduction == "mean" else gradient


def _cross_entropy_signature(logits: Shape, reduction: str, ignore_index: int | None) -> Signature:
    require_rank("logits", logits, 2, or_more=True)
    require(logits[1] > 0, "logits", "needs at least one class along its second axis")
    targets = (logits[0], *logits[2:])
    # The mean's divisor depends on all the targets, so the batch cannot be split.
    split = None if reduction == "mean" and ignore_index is not None else 0
    inputs = (
        Tensor("logits", logits, split=split, reduced=(1,), maskable=True),
        Tensor("targets", targets, "index", split, classes=logits[1], ignored=ignore_index),
    )
    outputs = (_loss_tensor(targets, reduction, 0),)
    return Signature(inputs, outputs, 5 * math.prod(logits), constants={"count": math.prod(targets)})


def _one_hot(logits: Bounded, targets: Bounded) -> Array:
    shape = (1, logits.shape[1], *(1 for _ in logits.shape[2:]))
    classes = np.cumsum(np.ones_like(logits.value, shape=shape), axis=1) - 1
    return targets.value[:, None] == classes


def _kept(targets: Bounded, ignore_index: int | None, count: int) -> tuple[Array, float]:
    """Which targets count, and how many do in the whole batch."""
    kept = targets.value != (-1 if ignore_index is None else ignore_index)
    return kept, float(count - np.count_nonzero(~kept))


def _cross_entropy(logits: Bounded, targets: Bounded, reduction: str, ignore_index: int | None, count: int) -> Expected:
    kept, counted = _kept(targets, ignore_index, count)
    chosen = _one_hot(logits, targets) & kept[:, None]
    losses = -log_softmax(logits, 1).moved(lambda a: np.sum(np.where(chosen, a, 0.0), axis=1))
    if reduction != "mean":
        return Expected(_reduce(losses, reduction))
    return Expected(_reduce(losses, "sum") / counted, free=~np.any(kept) if count else None)


def _cross_entropy_backward(
    logits: Bounded, targets: Bounded, dy: Bounded, reduction: str, ignore_index: int | None, count: int
) -> Expected:
    kept, counted = _kept(targets, ignore_index, count)
    chosen = logits.exact(np.where(_one_hot(logits, targets), 1.0, 0.0))
    scale = dy[:, None] if reduction == "none" else dy
    scale = (scale / counted).stored() if reduction == "mean" else scale
    probabilities = log_softmax(logits, 1).stored().exp().stored()
    gradient = (probabilities - chosen) * scale
    # A kernel may skip an ignored row or multiply it by zero. The two differ only if its softmax is NaN, so allow both.
    spoilable = ~kept[:, None] & np.isnan(probabilities.value)
    return Expected(gradient.moved(lambda array: np.where(kept[:, None], array, 0.0)), spoilable=spoilable)


def _cross_entropy_space(sizes: Sizes, reduction: str, ignore_index: int | None) -> dict[str, Shape | int | None]:
    logits = (sizes.size("rows"), sizes.size("classes", least=1), *sizes.shape("image", least_rank=0, most_rank=2))
    # PyTorch's default lies outside the classes, and a padding token's index lies among them.
    return {"logits": logits, "ignore_index": -100 if ignore_index and ignore_index % 2 else ignore_index}


_PARAMS = {"reduction": Param("choice", "mean", choices=("mean", "sum", "none"))}
_SMOKE = [{"logits": [64, 100]}]
_BCE = Op(
    "bce_with_logits", ("logits",), _PARAMS, _bce_signature, _bce, "Binary cross-entropy with logits", smoke=_SMOKE
)
_CROSS_ENTROPY = Op(
    "cross_entropy",
    ("logits",),
    _PARAMS | {"ignore_index": Param("int", optional=True, late=True)},
    _cross_entropy_signature,
    _cross_entropy,
    "Cross-entropy with class indices",
    _cross_entropy_space,
    smoke=[*_SMOKE, {"logits": [64, 100], "ignore_index": -100}],
)

OPS = [*with_gradient(_BCE, _bce_backward, "logits"), *with_gradient(_CROSS_ENTROPY, _cross_entropy_backward, "logits")]
