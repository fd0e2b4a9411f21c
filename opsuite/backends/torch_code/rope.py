"""Rotary position embedding, as models compose it."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def rope(
    torch: Any, x: Array, cos: Array, sin: Array, *, interleaved: bool, positions: Array | None, **_: Any
) -> Array:
    pairs = cos.shape[1]
    cos, sin = (table[: x.shape[2]] if positions is None else table[positions[:, None]] for table in (cos, sin))
    layout, axis = ((pairs, 2), -1) if interleaved else ((2, pairs), -2)
    first, second = x[..., : 2 * pairs].unflatten(-1, layout).unbind(axis)
    rotated = torch.stack([first * cos - second * sin, first * sin + second * cos], axis).flatten(-2)
    return rotated if 2 * pairs == x.shape[3] else torch.cat([rotated, x[..., 2 * pairs :]], -1)


CALLS = {"rope": Call(rope)}
