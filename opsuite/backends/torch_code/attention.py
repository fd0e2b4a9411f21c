"""Attention."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def attention(torch: Any, q: Array, k: Array, v: Array, *, causal: bool) -> Array:
    grouped = q.shape[1] != k.shape[1]
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=grouped)


CALLS = {"attention": Call(attention)}
