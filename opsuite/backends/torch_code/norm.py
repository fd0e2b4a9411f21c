"""Norms."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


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


CALLS = {
    "batch_norm": Call(batch_norm),
    "batch_norm.inference": Call(batch_norm),
    "layer_norm": Call(layer_norm),
    "rms_norm": Call(rms_norm),
    "add_rms_norm": Call(add_rms_norm),
    "group_norm": Call(group_norm),
}
