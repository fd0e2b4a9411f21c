"""Activations, elementwise ops on two tensors, and gated linear units."""

from typing import Any

from opsuite.backends.torch_code.call import TorchCall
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
    "relu": TorchCall(lambda torch, x: torch.nn.functional.relu(x)),
    "gelu": TorchCall(lambda torch, x, approximate: torch.nn.functional.gelu(x, approximate=approximate)),
    "silu": TorchCall(lambda torch, x: torch.nn.functional.silu(x)),
    "sigmoid": TorchCall(lambda torch, x: torch.sigmoid(x)),
    "tanh": TorchCall(lambda torch, x: torch.tanh(x)),
    "add": TorchCall(lambda torch, a, b: torch.add(a, b)),
    "mul": TorchCall(lambda torch, a, b: torch.mul(a, b)),
    "swiglu": TorchCall(swiglu),
    "geglu": TorchCall(geglu),
}
