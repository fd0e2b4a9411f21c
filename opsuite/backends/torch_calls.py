"""Each op as a PyTorch call."""

import re
from functools import partial
from typing import Any

import torch

from opsuite.backends.torch_forward import forward_calls
from opsuite.errors import Unsupported
from opsuite.plan import Launch, Operands
from opsuite.problem import Problem

# Operators that only move or allocate, and so say nothing of the implementation.
_PLUMBING = re.compile(
    r"aten::_?(new_)?(alias|as_strided|clone|contiguous|copy|detach|empty|expand|fill|flatten|item|local_scalar|narrow"
    r"|nnpack_available|permute|reshape|resize|resolve|result_type|select|slice|squeeze|t$|to$|to_copy|transpose|type_as"
    r"|unsafe_view|unsqueeze|view|zero)"
)
# Operators that are an implementation, and whose inner calls are details.
_IMPLEMENTATION = re.compile(r"aten::.*(cudnn_|mkldnn_|slow_conv|native_|_attention_|flash|efficient)")
# cuDNN's kernels, such as `fft2d_r2c_32x32`, `DSE::vector_fft` and `ampere_scudnn_winograd_128x128`.
_TRANSFORM_KERNEL = re.compile(r"(?<![a-z])fft|[wW]inograd")

FORWARD = forward_calls(torch)


def refuse_what_pytorch_lacks(problem: Problem) -> None:
    family, params, on_cpu = problem.op.name.partition(".")[0], problem.case.params, not torch.cuda.is_available()
    if "pool" in family and any(
        pad > kernel // 2 for pad, kernel in zip(params["padding"], params["kernel"], strict=True)
    ):
        raise Unsupported("PyTorch pads a pool by at most half its kernel")
    if "pool" in family and problem.inputs[0].shape[1] == 0:
        raise Unsupported("PyTorch's pools need at least one channel")
    if family == "avg_pool3d" and any(map(int.__lt__, problem.inputs[0].shape[2:], params["kernel"])):
        raise Unsupported("PyTorch's avg_pool3d needs an image as large as the kernel, whatever the padding")
    if family == "lrn" and params["size"] % 2 == 0:
        raise Unsupported("PyTorch centres an even window one channel earlier than cuDNN and ONNX, which lrn follows")
    pools_in_3d = family == "avg_pool3d" or (family == "lrn" and len(problem.inputs[0].shape) > 3)
    if pools_in_3d and on_cpu and problem.dtype.storage.itemsize == 2:
        raise Unsupported("PyTorch has no 16-bit avg_pool3d on the CPU, which its lrn also uses")


def bind(problem: Problem, operands: Operands) -> Launch:
    name, params = problem.op.name, problem.case.params
    if name in FORWARD:
        return partial(FORWARD[name], *operands.inputs, **params)

    family, _, direction = name.partition(".")
    given = {placement.name: array.detach() for placement, array in zip(problem.inputs, operands.inputs, strict=True)}
    dy = given.pop("dy")
    if direction != "backward":
        # A convolution is linear, so the operand that is left out matters only for its shape and layout.
        given = {key: given.get(key, torch.zeros_like(operands.outputs[0])) for key in ("x", "w")}
    wanted = [given[placement.name.removeprefix("d")].requires_grad_() for placement in problem.outputs]
    y = FORWARD[family](*given.values(), **params)
    if not y.requires_grad:
        raise Unsupported(f"PyTorch records no gradient for this {family}")
    return partial(torch.autograd.grad, y, wanted, dy, retain_graph=True)


def implementation_of(problem: Problem, launch: Launch) -> str:
    """The operators that did the work, such as `aten::cudnn_convolution`."""
    with torch.autograd.profiler.profile() as profile:
        launch()
    roots = [event for event in profile.function_events if event.cpu_parent is None]
    operators = ", ".join(dict.fromkeys(name for root in roots for name in _innermost(root))) or "views only"
    # Some convolutions reach their library by a direct call, which the profiler does not see.
    return f"{operators} ({_convolution_library(problem)})" if problem.op.name.startswith("conv") else operators


def uses_transform(problem: Problem, launch: Launch) -> bool:
    """Whether cuDNN picked FFT or Winograd. PyTorch keeps the choice for a shape, and only kernel names tell it."""
    if not problem.op.name.startswith("conv") or not _convolution_library(problem).startswith("Cudnn"):
        return False
    return any(map(_TRANSFORM_KERNEL.search, _kernels_of(launch)))


def _kernels_of(launch: Launch) -> list[str]:
    torch.cuda.synchronize()  # a gradient's forward pass may use another algorithm
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        launch()
        torch.cuda.synchronize()
    return [event.name for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]


def _innermost(event: Any) -> list[str]:
    if _IMPLEMENTATION.match(event.name):
        return [event.name]
    inner = [name for child in event.cpu_children for name in _innermost(child)]
    return inner or ([event.name] if event.name.startswith("aten::") and not _PLUMBING.match(event.name) else [])


def _convolution_library(problem: Problem) -> str:
    params, dtype = problem.case.params, getattr(torch, problem.dtype.storage.name)
    placed = {placement.name.removeprefix("d"): placement for placement in (*problem.inputs, *problem.outputs)}
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, w = (torch.empty_strided(placed[key].shape, placed[key].strides, dtype=dtype, device=device) for key in "xw")
    window = params["stride"], params["padding"], params["dilation"]
    extra = params.get("output_padding", (0,) * (x.ndim - 2))
    return str(
        torch._C._select_conv_backend(x, w, None, *window, "output_padding" in params, extra, params["groups"]).name
    )
