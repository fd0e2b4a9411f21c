"""Matrix products, sums, softmax, losses, norms and indexing."""

from typing import Any

from opsuite.backends.torch_code.call import TorchCall
from opsuite.numerics.dtypes import Array


def matmul(torch: Any, a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)


def bce_with_logits(torch: Any, logits: Array, targets: Array, *, reduction: str) -> Array:
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction=reduction)


def cross_entropy(torch: Any, logits: Array, targets: Array, *, reduction: str, ignore_index: int | None) -> Array:
    ignored = {} if ignore_index is None else {"ignore_index": ignore_index}
    return torch.nn.functional.cross_entropy(logits, targets, reduction=reduction, **ignored)


def batch_norm(torch: Any, x: Array, weight: Array, bias: Array, *statistics: Array, eps: float) -> Array:
    mean, variance = statistics or (None, None)
    return torch.nn.functional.batch_norm(x, mean, variance, weight, bias, training=not statistics, eps=eps)


def layer_norm(torch: Any, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias, eps)


def rms_norm(torch: Any, x: Array, weight: Array, *, eps: float) -> Array:
    return torch.nn.functional.rms_norm(x, weight.shape, weight, eps)


def add_rms_norm(torch: Any, x: Array, residual: Array, weight: Array, *, eps: float) -> tuple[Array, Array]:
    total = x + residual
    return rms_norm(torch, total, weight, eps=eps), total


def group_norm(torch: Any, x: Array, weight: Array, bias: Array, *, groups: int, eps: float) -> Array:
    return torch.group_norm(x, groups, weight, bias, eps)


# On CUDA, PyTorch hands any rank to cuDNN, which takes at most five axes.
_BATCH_NORM = TorchCall(batch_norm, declining=("Expected 2 to 5 dimensions",))

CALLS = {
    "matmul": TorchCall(matmul),
    "sum": TorchCall(lambda torch, x, axis: torch.sum(x, axis)),
    "softmax": TorchCall(lambda torch, x, axis: torch.softmax(x, axis)),
    "log_softmax": TorchCall(lambda torch, x, axis: torch.log_softmax(x, axis)),
    "bce_with_logits": TorchCall(bce_with_logits),
    "cross_entropy": TorchCall(cross_entropy),
    "batch_norm": _BATCH_NORM,
    "batch_norm.inference": _BATCH_NORM,
    "layer_norm": TorchCall(layer_norm),
    "rms_norm": TorchCall(rms_norm),
    "add_rms_norm": TorchCall(add_rms_norm),
    "group_norm": TorchCall(group_norm),
    "embedding": TorchCall(lambda torch, weight, indices: torch.nn.functional.embedding(indices, weight)),
    "gather": TorchCall(lambda torch, x, index, axis: torch.gather(x, axis, index)),
    "topk": TorchCall(lambda torch, x, k, axis: tuple(torch.topk(x, k, axis))),
}
