"""Tensors at raw host addresses, read and written only through the layouts that cuDNN was given."""

import ctypes

import torch

_DTYPES = {
    "DOUBLE": torch.float64,
    "FLOAT": torch.float32,
    "HALF": torch.float16,
    "BFLOAT16": torch.bfloat16,
    "INT32": torch.int32,
    "INT8": torch.int8,
    "FP8_E4M3": torch.float8_e4m3fn,
    "FP8_E5M2": torch.float8_e5m2,
}


def tensor_at(address, layout, start=0):
    dtype = _DTYPES[layout.data_type]
    span = 1 + sum((size - 1) * stride for size, stride in zip(layout.shape, layout.strides, strict=True))
    memory = (ctypes.c_char * (span * dtype.itemsize)).from_address(address + start * dtype.itemsize)
    return torch.frombuffer(memory, dtype=dtype).as_strided(layout.shape, layout.strides)


def store(target, values):
    assert target.shape == values.shape, f"the result is {values.shape}, but its tensor is {target.shape}"
    target.copy_(values if target.is_floating_point() else values.round())


def gradients(function, dy, *inputs):
    inputs = [tensor.clone().requires_grad_() for tensor in inputs]
    return torch.autograd.grad(function(*inputs), inputs, dy)


def require_saved(saved, expected):
    """A gradient's call was handed what the forward pass made of these very inputs, to bfloat16's precision."""
    torch.testing.assert_close(saved, expected, rtol=2**-7, atol=1e-6)
