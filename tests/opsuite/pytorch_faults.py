"""Where PyTorch 2.13 on the CPU is itself wrong. test_torch_backend.py shows each fault with PyTorch alone."""

import math

import numpy as np

from opsuite.numerics.dtypes import DTYPES
from tests.opsuite.support import problem_of, reference_values


def corrupts_the_heap(case):
    """Where a dilated window misses the image."""
    if case.op not in ("max_pool2d.backward", "max_pool3d.backward"):
        return False
    forward = problem_of(case.canonical | {"op": case.op.partition(".")[0], "layout": "contiguous"})
    (y,) = reference_values(forward, [np.zeros(case.shapes["x"])])
    return bool(np.isinf(y).any())


def gelu_loses_infinity(dtype):
    """It depends on the CPU: oneDNN's AVX-512 kernel does, and its AVX2 one does not."""
    import torch

    stored = getattr(torch, DTYPES[dtype].storage.name)
    return torch.nn.functional.gelu(torch.full((64,), torch.inf, dtype=stored)).isnan().all().item()


def int_mm_writes_nothing():
    """It depends on the CPU."""
    import torch

    column = torch.ones(16, 1, dtype=torch.int8)
    return not torch._int_mm(column, column.T, out=torch.zeros(16, 16, dtype=torch.int32)).any()


def transposed_convolution_loses_its_gradient():
    """It depends on the CPU. oneDNN's bfloat16 kernel reads uninitialised memory, which may happen to be right once."""
    import torch

    def gradient(centre):
        x, w = (torch.zeros(1, 1, n, 1, n).bfloat16().clone(memory_format=torch.channels_last_3d) for n in (1, 5))
        w[0, 0, 2, 0, 2] = centre
        y = torch.nn.functional.conv_transpose3d(x.requires_grad_(), w, stride=(3, 2, 3), padding=(2, 0, 2))
        return torch.autograd.grad(y, x, torch.ones_like(y))[0].item()

    return any(gradient(centre) != centre for centre in range(2, 10))


def known_fault(case):
    if corrupts_the_heap(case):
        return "max pooling's gradient is written out of bounds"
    if case.op.endswith("attention") and case.values in ("special", "nan_rows"):
        return "attention turns NaN into 0"
    if (
        case.op in ("gelu", "geglu", "geglu.backward")
        and case.values == "special"
        and case.params["approximate"] == "none"
    ):
        return "gelu turns infinity into NaN" if gelu_loses_infinity(case.dtype) else None
    if case.op == "scaled_mm" and case.params["quant_dtype"] == "int8" and case.shapes["a"][1] == 1:
        return "_int_mm leaves its output unwritten" if int_mm_writes_nothing() else None
    if case.op.startswith("group_norm") and (case.layout, case.values) == ("channels_last", "shifted"):
        return "group norm takes its variance from the mean square"
    if case.dtype not in ("float16", "bfloat16"):
        return None
    direction, transposed = case.op.partition(".")[2], "transpose" in case.op
    if case.op.startswith("conv") and direction in ("wgrad", "" if transposed else "dgrad"):
        return "convolution gradients add up in 16 bits"
    if (case.op, case.dtype, case.layout) == ("conv_transpose3d.dgrad", "bfloat16", "channels_last"):
        is_lost = math.prod(case.shapes["x"][1:]) == 1 and transposed_convolution_loses_its_gradient()
        return "a transposed convolution loses its gradient" if is_lost else None
    if (case.op, case.dtype) == ("adaptive_avg_pool2d.backward", "float16") and max(case.shapes["x"][-2:]) >= 65520:
        return "the size of a pooling window overflows float16"
    if case.op == "adaptive_avg_pool3d":
        return "3-D adaptive pooling adds up in 16 bits"
    if case.op in ("layer_norm.backward", "group_norm.backward") or (
        case.op == "batch_norm.backward" and case.layout not in ("contiguous", "channels_last", "misaligned")
    ):
        return "norm gradients keep their statistics in 16 bits"
    if case.op == "cross_entropy" and case.dtype == "float16" and case.params["reduction"] == "mean":
        logits = case.shapes["logits"]
        return "the mean loss overflows float16" if math.prod(logits) >= 2048 * logits[1] else None
    return None
