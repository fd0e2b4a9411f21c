"""Binary and categorical cross-entropy, from logits.

`cross_entropy` has its classes along axis 1.
"""

import math

import numpy as np

from opsuite.bounded import Bounded
from opsuite.dtypes import Array
from opsuite.op import Expected, Op, Signature, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.ops.activation import sigmoid
from opsuite.ops.softmax import log_softmax
from opsuite.schema import Param, Shape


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


def _cross_entropy_signature(logits: Shape, reduction: str) -> Signature:
    require_rank("logits", logits, 2, or_more=True)
    require(logits[1] > 0, "logits", "needs at least one class along its second axis")
    targets = (logits[0], *logits[2:])
    inputs = (
        Tensor("logits", logits, split=0, reduced=(1,), maskable=True),
        Tensor("targets", targets, "index", 0, classes=logits[1]),
    )
    outputs = (_loss_tensor(targets, reduction, 0),)
    return Signature(inputs, outputs, 5 * math.prod(logits), constants={"count": math.prod(targets)})


def _one_hot(logits: Bounded, targets: Bounded) -> Array:
    shape = (1, logits.shape[1], *(1 for _ in logits.shape[2:]))
    classes = np.cumsum(np.ones_like(logits.value, shape=shape), axis=1) - 1
    return targets.value[:, None] == classes


def _cross_entropy(logits: Bounded, targets: Bounded, reduction: str, count: int) -> Bounded:
    chosen = _one_hot(logits, targets)
    return _reduce(-log_softmax(logits, 1).moved(lambda a: np.sum(np.where(chosen, a, 0.0), axis=1)), reduction)


def _cross_entropy_backward(logits: Bounded, targets: Bounded, dy: Bounded, reduction: str, count: int) -> Bounded:
    chosen = logits.exact(np.where(_one_hot(logits, targets), 1.0, 0.0))
    scale = dy.moved(lambda array: array[:, None]) if reduction == "none" else dy
    scale = (scale / float(count)).stored() if reduction == "mean" else scale
    return (log_softmax(logits, 1).stored().exp().stored() - chosen) * scale


_PARAMS = {"reduction": Param("choice", "mean", choices=("mean", "sum", "none"))}
_SMOKE = [{"logits": [64, 100]}]
_BCE = Op(
    "bce_with_logits", ("logits",), _PARAMS, _bce_signature, _bce, "Binary cross-entropy with logits", smoke=_SMOKE
)
_CROSS_ENTROPY = Op(
    "cross_entropy",
    ("logits",),
    _PARAMS,
    _cross_entropy_signature,
    _cross_entropy,
    "Cross-entropy with class indices",
    smoke=_SMOKE,
)

OPS = [*with_gradient(_BCE, _bce_backward, "logits"), *with_gradient(_CROSS_ENTROPY, _cross_entropy_backward, "logits")]
