"""Activations."""

from opsuite.backends.torch_code.call import Call

CALLS = {
    "relu": Call(lambda torch, x: torch.nn.functional.relu(x)),
    "gelu": Call(lambda torch, x, approximate: torch.nn.functional.gelu(x, approximate=approximate)),
    "silu": Call(lambda torch, x: torch.nn.functional.silu(x)),
    "sigmoid": Call(lambda torch, x: torch.sigmoid(x)),
    "tanh": Call(lambda torch, x: torch.tanh(x)),
}
