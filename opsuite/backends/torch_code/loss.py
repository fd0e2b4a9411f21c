"""Softmax and the losses."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def bce_with_logits(torch: Any, logits: Array, targets: Array, *, reduction: str) -> Array:
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction=reduction)


def cross_entropy(torch: Any, logits: Array, targets: Array, *, reduction: str, ignore_index: int | None) -> Array:
    ignored = {} if ignore_index is None else {"ignore_index": ignore_index}
    return torch.nn.functional.cross_entropy(logits, targets, reduction=reduction, **ignored)


CALLS = {
    "softmax": Call(lambda torch, x, axis: torch.softmax(x, axis)),
    "log_softmax": Call(lambda torch, x, axis: torch.log_softmax(x, axis)),
    "bce_with_logits": Call(bce_with_logits),
    "cross_entropy": Call(cross_entropy),
}
