"""Each forward op as a PyTorch call. PyTorch is a parameter, so that a bug report can spell the call without it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from opsuite.dtypes import Array

_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d", "conv_transpose2d", "conv_transpose3d")


def forward_calls(torch: Any) -> dict[str, Callable[..., Array]]:
    functional = torch.nn.functional

    def matmul(a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> Array:
        return torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)

    def attention(q: Array, k: Array, v: Array, causal: bool) -> Array:
        return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=q.shape[1] != k.shape[1])

    def pool(name: str, x: Array, kernel: tuple[int, ...], **params: Any) -> Array:
        return getattr(functional, name)(x, kernel, **params)

    return {
        **{name: getattr(functional, name) for name in (*_CONVOLUTIONS, "relu", "gelu", "silu", "cross_entropy")},
        **{name: partial(pool, name) for name in ("max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d")},
        "lrn": functional.local_response_norm,
        "bce_with_logits": functional.binary_cross_entropy_with_logits,
        "sigmoid": torch.sigmoid,
        "tanh": torch.tanh,
        "softmax": lambda x, axis: torch.softmax(x, axis),
        "log_softmax": lambda x, axis: torch.log_softmax(x, axis),
        "sum": lambda x, axis: torch.sum(x, axis),
        "layer_norm": lambda x, weight, bias, eps: functional.layer_norm(x, weight.shape, weight, bias, eps),
        "rms_norm": lambda x, weight, eps: functional.rms_norm(x, weight.shape, weight, eps),
        "batch_norm": lambda x, weight, bias, eps: functional.batch_norm(x, None, None, weight, bias, True, eps=eps),
        "batch_norm.inference": lambda x, w, b, mean, variance, eps: functional.batch_norm(
            x, mean, variance, w, b, eps=eps
        ),
        "matmul": matmul,
        "attention": attention,
    }
