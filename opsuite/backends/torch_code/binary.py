"""Elementwise ops on two tensors."""

from opsuite.backends.torch_code.call import Call

CALLS = {
    "add": Call(lambda torch, a, b: torch.add(a, b)),
    "mul": Call(lambda torch, a, b: torch.mul(a, b)),
}
