"""Activations, elementwise ops on two tensors, and gated linear units."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.numerics.dtypes import Array


def _operands(x: Array, up: Array | None) -> Any:
    return x.tensor_split(2, dim=-1) if up is None else (x, up)


def swiglu(torch: Any, x: Array, *, up: Array | None) -> Array:
    gate, value = _operands(x, up)
    return torch.nn.functional.silu(gate) * value


def geglu(torch: Any, x: Array, *, up: Array | None, approximate: str) -> Array:
    gate, value = _operands(x, up)
    return torch.nn.functional.gelu(gate, approximate=approximate) * value


CALLS = {
    "relu": Call(lambda torch, x: torch.nn.functional.relu(x)),
    "gelu": Call(lambda torch, x, approximate: torch.nn.functional.gelu(x, approximate=approximate)),
    "silu": Call(lambda torch, x: torch.nn.functional.silu(x)),
    "sigmoid": Call(lambda torch, x: torch.sigmoid(x)),
    "tanh": Call(lambda torch, x: torch.tanh(x)),
    "add": Call(lambda torch, a, b: torch.add(a, b)),
    "mul": Call(lambda torch, a, b: torch.mul(a, b)),
    "swiglu": Call(swiglu),
    "geglu": Call(geglu),
}
