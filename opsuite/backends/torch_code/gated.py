"""Gated linear units, as models compose them."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array


def _operands(x: Array, up: Array | None) -> Any:
    return x.tensor_split(2, dim=-1) if up is None else (x, up)


def swiglu(torch: Any, x: Array, *, up: Array | None) -> Array:
    gate, value = _operands(x, up)
    return torch.nn.functional.silu(gate) * value


def geglu(torch: Any, x: Array, *, up: Array | None, approximate: str) -> Array:
    gate, value = _operands(x, up)
    return torch.nn.functional.gelu(gate, approximate=approximate) * value


CALLS = {"swiglu": Call(swiglu), "geglu": Call(geglu)}
