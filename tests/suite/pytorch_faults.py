"""Where PyTorch 2.13 on the CPU is itself wrong. test_torch_backend.py shows each fault with PyTorch alone."""

from opsuite.dtypes import DTYPES


def corrupts_the_heap(case):
    return case.op == "max_pool2d.backward" and case.shapes["x"][2:] == (2, 2) and case.params["dilation"] == (3, 3)


def gelu_loses_infinity(dtype):
    """It depends on the CPU: oneDNN's AVX-512 kernel does, and its AVX2 one does not."""
    import torch

    stored = getattr(torch, DTYPES[dtype].storage.name)
    return torch.nn.functional.gelu(torch.full((64,), torch.inf, dtype=stored)).isnan().all().item()


def known_fault(case):
    if corrupts_the_heap(case):
        return "max pooling's gradient is written out of bounds"
    if case.op.endswith("attention") and case.values == "special":
        return "attention turns NaN into 0"
    if case.op == "gelu" and case.values == "special" and case.params["approximate"] == "none":
        return "gelu turns infinity into NaN" if gelu_loses_infinity(case.dtype) else None
    if case.dtype not in ("float16", "bfloat16"):
        return None
    direction, transposed = case.op.partition(".")[2], "transpose" in case.op
    if case.op.startswith("conv") and direction in ("wgrad", "" if transposed else "dgrad"):
        return "convolution gradients add up in 16 bits"
    if case.op == "layer_norm.backward" or (case.op == "batch_norm.backward" and case.layout == "strided"):
        return "norm gradients keep their statistics in 16 bits"
    if case.op == "cross_entropy" and case.dtype == "float16" and case.shapes["logits"][2:] == (129, 129):
        return "the mean loss overflows float16"
    return None
