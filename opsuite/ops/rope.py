"""Rotary position embedding.

`x` is batch × heads × length × depth. Its first `rotary_dim` elements in depth (by default all) are rotated in pairs,
and the rest are copied. Element i is paired with i + `rotary_dim` / 2, as in Llama, or with its neighbour if
`interleaved`, as in GPT-J.

The tables `cos` and `sin` are `max_positions` (by default the length) × `rotary_dim` / 2, and hold those of random
angles. A token takes the row of its place in the sequence, or the one that `positions`, batch × length, gives it.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import Op, Signature, Sizes, Tensor, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape


def _signature(
    x: Shape, interleaved: bool, rotary_dim: int | None, max_positions: int | None, positions: Shape | None
) -> Signature:
    require_rank("x", x, 4)
    batch, _, length, depth = x
    rotated, rows = rotary_dim or depth, max_positions or length
    require(rotated % 2 == 0, "rotary_dim" if rotary_dim else "x", f"{rotated} elements do not make pairs")
    require(rotated <= depth, "rotary_dim", f"must be at most the depth of x, {depth}")
    require(positions in (None, (batch, length)), "positions", f"must be {format_shape((batch, length))}")
    require(bool(positions) or rows >= length, "max_positions", f"must be at least the length of x, {length}")
    inputs = [Tensor("x", x, split=1), *(Tensor(name, (rows, rotated // 2), "weight") for name in ("cos", "sin"))]
    inputs += [Tensor("positions", positions, "index", classes=max(rows, 1))] if positions else []
    return Signature(tuple(inputs), (Tensor("y", x, split=1),), 3 * math.prod(x[:3]) * rotated, build_inputs=_tables)


def _tables(rng: np.random.Generator, drawn: Mapping[str, Array]) -> dict[str, Array]:
    """Tables of random angles. A real model's low frequencies barely rotate, and would hide faults in those pairs."""
    angles = rng.uniform(-math.pi, math.pi, drawn["cos"].shape)
    return {"cos": np.cos(angles), "sin": np.sin(angles)}


def _rotate(x: Bounded, cos: Bounded, sin: Bounded, interleaved: bool, positions: Bounded | None, **_: Any) -> Bounded:
    rows = slice(x.shape[2]) if positions is None else positions.value.astype(np.int64)[:, None]
    cos, sin, pairs = cos[rows], sin[rows], cos.shape[1]
    first, second = (
        (np.s_[..., : 2 * pairs : 2], np.s_[..., 1 : 2 * pairs : 2])
        if interleaved
        else (np.s_[..., :pairs], np.s_[..., pairs : 2 * pairs])
    )
    # Models written in PyTorch store each product before they add.
    real = (x[first] * cos).stored() - (x[second] * sin).stored()
    imaginary = (x[first] * sin).stored() + (x[second] * cos).stored()
    return x.replaced(first, real).replaced(second, imaginary)


def _backward(x: Bounded, cos: Bounded, sin: Bounded, dy: Bounded, **params: Any) -> Bounded:
    return _rotate(dy, cos, -sin, **params)


def _space(sizes: Sizes, rotary_dim: int | None, max_positions: int | None, **_: Any) -> dict[str, Any]:
    batch, heads, length = (sizes.size(name) for name in ("batch", "heads", "length"))
    rotated = 2 * -(-sizes.size("depth", least=1) // 2)
    return {
        "x": (batch, heads, length, rotated + (sizes.size("unrotated depth") if rotary_dim else 0)),
        "rotary_dim": rotary_dim and rotated,
        "max_positions": max_positions and length + max_positions,
        "positions": (batch, length) if sizes.one_of("order", {"plain": 1, "given": 1}) == "given" else None,
    }


_COUNT = partial(Param, "int", minimum=1, optional=True)
_ROPE = Op(
    "rope",
    ("x",),
    {
        "interleaved": Param("bool", False),
        "rotary_dim": _COUNT(),
        "max_positions": _COUNT(shapes_inputs=True),
        "positions": Param("shape", optional=True),
    },
    _signature,
    _rotate,
    "Rotary position embedding",
    _space,
    smoke=[
        {"x": [2, 4, 16, 64]},
        {"x": [2, 4, 16, 64], "interleaved": True, "rotary_dim": 32, "max_positions": 512, "positions": [2, 16]},
    ],
)

OPS = with_gradient(_ROPE, _backward, "x")
