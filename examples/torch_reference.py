"""A kernel and the PyTorch reference that its owner already has, as a plugin.

opwatch check --suite examples/add_norm.toml --plugin examples/torch_reference.py --backend mine
"""

import torch

import opwatch


def reference(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Add x to the residual in place, and normalise the sum."""
    residual += x
    wide = residual.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def kernel(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Stands for your Triton or CUDA kernel."""
    return torch.nn.functional.rms_norm(residual.add_(x), weight.shape, weight, eps=1e-6)


def inputs(dtype: torch.dtype, tokens: int, hidden: int) -> tuple[torch.Tensor, ...]:
    x, residual = torch.randn(tokens, hidden, dtype=dtype), torch.randn(tokens, hidden, dtype=dtype)
    return x, residual, torch.randn(hidden, dtype=dtype)


mine = opwatch.Backend("mine", arrays="torch")
mine.kernel(opwatch.torch_op("my_add_norm", reference, inputs, mutates=("residual",)))(kernel)
