"""Convolutions."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def conv(torch: Any, x: Array, w: Array, **params: Any) -> Array:
    return getattr(torch.nn.functional, f"conv{x.ndim - 2}d")(x, w, **params)


def conv_transpose(torch: Any, x: Array, w: Array, **params: Any) -> Array:
    return getattr(torch.nn.functional, f"conv_transpose{x.ndim - 2}d")(x, w, **params)


CALLS = {
    **{f"conv{rank}d": Call(conv) for rank in (1, 2, 3)},
    **{f"conv_transpose{rank}d": Call(conv_transpose) for rank in (2, 3)},
}
