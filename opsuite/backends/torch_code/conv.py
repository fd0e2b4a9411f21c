"""Convolutions. PyTorch pads both ends alike, so other padding is a step of its own, as for its `padding="same"`."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array
from opsuite.schema import Shape


def padded(torch: Any, x: Array, start: Shape, end: Shape, value: float = 0.0) -> Array:
    sides = [side for pair in zip(start[::-1], end[::-1], strict=True) for side in pair]
    return torch.nn.functional.pad(x, sides, value=value)


def conv(torch: Any, x: Array, w: Array, *, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    convolve = getattr(torch.nn.functional, f"conv{x.ndim - 2}d")
    if padding_end == padding:
        return convolve(x, w, padding=padding, **params)
    return convolve(padded(torch, x, padding, padding_end), w, **params)


def conv_transpose(torch: Any, x: Array, w: Array, *, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    convolve = getattr(torch.nn.functional, f"conv_transpose{x.ndim - 2}d")
    if padding_end == padding:
        return convolve(x, w, padding=padding, **params)
    kept = (slice(start, -end or None) for start, end in zip(padding, padding_end, strict=True))
    return convolve(x, w, **params)[(..., *kept)]


CALLS = {
    **{f"conv{rank}d": Call(conv) for rank in (1, 2, 3)},
    **{f"conv_transpose{rank}d": Call(conv_transpose) for rank in (2, 3)},
}
