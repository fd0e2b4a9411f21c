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


CALLS = {
    "batch_norm": Call(batch_norm),
    "batch_norm.inference": Call(batch_norm),
    "layer_norm": Call(layer_norm),
    "rms_norm": Call(rms_norm),
}
