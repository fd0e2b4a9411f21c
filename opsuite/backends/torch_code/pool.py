"""Pooling, and LRN, which PyTorch builds on it."""

from typing import Any

from opsuite.backends.torch_code.call import Call
from opsuite.dtypes import Array
from opsuite.problem import Problem
from opsuite.schema import Shape


def max_pool(torch: Any, x: Array, *, kernel: Shape, **params: Any) -> Array:
    return getattr(torch.nn.functional, f"max_pool{len(kernel)}d")(x, kernel, **params)


def avg_pool(torch: Any, x: Array, *, kernel: Shape, **params: Any) -> Array:
    return getattr(torch.nn.functional, f"avg_pool{len(kernel)}d")(x, kernel, **params)


def _pool_refusal(torch: Any, problem: Problem) -> str | None:
    params = problem.case.params
    if any(pad > kernel // 2 for pad, kernel in zip(params["padding"], params["kernel"], strict=True)):
        return "PyTorch pads a pool by at most half its kernel"
    return "PyTorch's pools need at least one channel" if problem.inputs[0].shape[1] == 0 else None


def _avg_pool3d_refusal(torch: Any, problem: Problem) -> str | None:
    if any(map(int.__lt__, problem.inputs[0].shape[2:], problem.case.params["kernel"])):
        return "PyTorch's avg_pool3d needs an image as large as the kernel, whatever the padding"
    return _pool_refusal(torch, problem) or _16_bit_refusal(torch, problem)


def _lrn_refusal(torch: Any, problem: Problem) -> str | None:
    if problem.case.params["size"] % 2 == 0:
        return "PyTorch centres an even window one channel earlier than cuDNN and ONNX, which lrn follows"
    return _16_bit_refusal(torch, problem) if len(problem.inputs[0].shape) > 3 else None


def _16_bit_refusal(torch: Any, problem: Problem) -> str | None:
    lacking = problem.dtype.storage.itemsize == 2 and not torch.cuda.is_available()
    return "PyTorch has no 16-bit avg_pool3d on the CPU, which its lrn also uses" if lacking else None


CALLS = {
    "max_pool2d": Call(max_pool, _pool_refusal),
    "max_pool3d": Call(max_pool, _pool_refusal),
    "avg_pool2d": Call(avg_pool, _pool_refusal),
    "avg_pool3d": Call(avg_pool, _avg_pool3d_refusal),
    "lrn": Call(lambda torch, x, **params: torch.nn.functional.local_response_norm(x, **params), _lrn_refusal),
}
