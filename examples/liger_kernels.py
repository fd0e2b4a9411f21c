"""A plugin that puts Liger-Kernel's Triton kernels under test, forward and backward.

    opwatch check --suite edge --backend liger --plugin examples/liger_kernels.py --no-timing

Without a GPU, set TRITON_INTERPRET=1. It has only been run that way.
"""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.language.extra import libdevice
from triton.runtime import interpreter

from opwatch import Backend, Unsupported

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
MOST_INTERPRETED_ROWS = 64  # the interpreter runs a row's program in a few milliseconds
LONGEST_ROW = 65536  # Liger's own limit, for all but softmax and the loss

if INTERPRETED:
    # The interpreter has no libdevice, and does not make a float argument a float32 scalar, as the compiler does.
    _convert = interpreter._implicit_cvt
    libdevice.rsqrt = lambda x: tl.math.rsqrt(x)
    libdevice.tanh = lambda x: tl.tensor(interpreter.TensorHandle(np.tanh(x.handle.data), x.handle.dtype), x.type)
    interpreter._implicit_cvt = lambda x: (
        tl.tensor(interpreter.TensorHandle(np.float32([x]), tl.float32), tl.float32)
        if isinstance(x, float)
        else _convert(x)
    )

from liger_kernel.transformers import functional as liger  # noqa: E402 (it binds libdevice's functions on import)

backend = Backend("liger", arrays="torch", device="cpu" if INTERPRETED else "cuda")


def require(condition: object, what: str) -> None:
    if not condition:
        raise Unsupported(f"only {what}")


def admit(x: Any, rows: int | None = None) -> None:
    require(x.numel(), "tensors with elements")
    require(x.dtype != torch.float64, "dtypes of up to 32 bits")
    if INTERPRETED:
        require(x.dtype != torch.bfloat16, "float32 and float16 in the interpreter")
        require((rows or math.prod(x.shape[:-1])) <= MOST_INTERPRETED_ROWS, "a few rows in the interpreter")


def admit_rows(x: Any) -> None:
    admit(x)
    require(x.shape[-1] <= LONGEST_ROW, "rows that fit in a block")


def gradients(function: Callable[..., Any], dy: Any, *inputs: Any) -> Any:
    """On copies, because Liger overwrites `dy` and saved inputs by design."""
    leaves = [tensor.clone().requires_grad_() for tensor in inputs]
    with torch.enable_grad():
        found = torch.autograd.grad(function(*(leaf.clone() for leaf in leaves)), leaves, dy.clone())
    return found if len(found) > 1 else found[0]


@backend.kernel("softmax")
def softmax(x: Any) -> Any:
    admit(x)
    return liger.liger_softmax(x)


@backend.kernel("softmax.backward")
def softmax_backward(x: Any, dy: Any) -> Any:
    if INTERPRETED:
        require(not x.softmax(-1).isnan().any(), "rows without NaN in the interpreter, whose argmax raises on them")
    return gradients(softmax, dy, x)


@backend.kernel("rms_norm")
def rms_norm(x: Any, weight: Any, *, eps: float) -> Any:
    admit_rows(x)
    return liger.liger_rms_norm(x, weight, eps)


@backend.kernel("rms_norm.backward")
def rms_norm_backward(x: Any, weight: Any, dy: Any, *, eps: float) -> Any:
    return gradients(lambda *inputs: rms_norm(*inputs, eps=eps), dy, x, weight)


@backend.kernel("layer_norm")
def layer_norm(x: Any, weight: Any, bias: Any, *, eps: float) -> Any:
    admit_rows(x)
    return liger.liger_layer_norm(x, weight, bias, eps)


@backend.kernel("layer_norm.backward")
def layer_norm_backward(x: Any, weight: Any, bias: Any, dy: Any, *, eps: float) -> Any:
    return gradients(lambda *inputs: layer_norm(*inputs, eps=eps), dy, x, weight, bias)


@backend.kernel("group_norm")
def group_norm(x: Any, weight: Any, bias: Any, *, groups: int, eps: float) -> Any:
    admit(x, rows=math.prod(x.shape[:2]))
    return liger.liger_group_norm(x, weight, bias, x.shape[1], groups, eps)


@backend.kernel("group_norm.backward")
def group_norm_backward(x: Any, weight: Any, bias: Any, dy: Any, *, groups: int, eps: float) -> Any:
    return gradients(lambda *inputs: group_norm(*inputs, groups=groups, eps=eps), dy, x, weight, bias)


@backend.kernel("swiglu")
def swiglu(x: Any, *, up: Any) -> Any:
    gate, value = x.tensor_split(2, dim=-1) if up is None else (x, up)
    admit_rows(gate)
    return liger.liger_swiglu(gate, value)


@backend.kernel("geglu")
def geglu(x: Any, *, up: Any, approximate: str) -> Any:
    require(approximate == "tanh", "the tanh form")
    gate, value = x.tensor_split(2, dim=-1) if up is None else (x, up)
    admit_rows(gate)
    return liger.liger_geglu(gate, value)


@backend.kernel("rope")
def rope(x: Any, cos: Any, sin: Any, *, rotary_dim: int | None, max_positions: int | None) -> Any:
    admit(x, rows=x.shape[0] * x.shape[2])
    cos, sin = (table[None, : x.shape[2]].repeat(1, 1, 2) for table in (cos, sin))
    return liger.liger_rope(x.clone(), x.clone(), cos, sin, rotary_dim=rotary_dim)[0]


@backend.kernel("cross_entropy")
def cross_entropy(logits: Any, targets: Any, *, reduction: str, ignore_index: int | None) -> Any:
    admit(logits)
    require(logits.ndim == 2, "rows of logits")
    ignored = -100 if ignore_index is None else ignore_index
    return liger.liger_cross_entropy(logits, targets, ignore_index=ignored, reduction=reduction)


@backend.kernel("cross_entropy.backward")
def cross_entropy_backward(logits: Any, targets: Any, dy: Any, *, reduction: str, ignore_index: int | None) -> Any:
    return gradients(lambda x: cross_entropy(x, targets, reduction=reduction, ignore_index=ignore_index), dy, logits)
