"""Running an entry of the `torch` backend or its gradient, and finding out what PyTorch ran for it."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from opsuite.backends.torch_code.call import TorchCall
from opsuite.cases.problem import Problem
from opsuite.errors import Unsupported
from opsuite.ops import OPS
from opsuite.spec.plan import Launch, Operands

# Operators that only move or allocate, and so say nothing of the implementation.
_PLUMBING = re.compile(
    r"aten::_?(new_)?(alias|as_strided|clone|contiguous|copy|detach|empty|expand|fill|flatten|item|local_scalar|narrow"
    r"|nnpack_available|permute|reshape|resize|resolve|result_type|select|slice|squeeze|t$|to$|to_copy|transpose|type_as"
    r"|unsafe_view|unsqueeze|view|zero)"
)
# Operators whose name identifies the implementation, so that their inner calls are not listed.
_IMPLEMENTATION = re.compile(r"aten::.*(cudnn_|mkldnn_|slow_conv|native_|_attention_|flash|efficient)")
# cuDNN's kernels, such as `fft2d_r2c_32x32`, `DSE::vector_fft` and `ampere_scudnn_winograd_128x128`.
_TRANSFORM_KERNEL = re.compile(r"(?<![a-z])fft|[wW]inograd")


def refuse_what_pytorch_lacks(call: TorchCall, problem: Problem) -> None:
    if call.refusal and (reason := call.refusal(torch, problem)):
        raise Unsupported(reason)


def why_uncapturable(call: TorchCall, problem: Problem) -> str | None:
    return call.uncapturable(torch, problem) if call.uncapturable else None


def bind(call: TorchCall, problem: Problem, operands: Operands) -> Launch:
    if not call.declining:
        return _bind(call, problem, operands)
    launch = _unless_declined(call, partial(_bind, call, problem, operands))
    return partial(_unless_declined, call, launch)


def _unless_declined(call: TorchCall, work: Launch) -> Any:
    try:
        return work()
    except RuntimeError as error:
        if any(part in str(error) for part in call.declining):
            raise Unsupported(f"PyTorch declines this: {error}") from error
        raise


def _bind(call: TorchCall, problem: Problem, operands: Operands) -> Launch:
    if problem.op.gradient_of is None:
        inputs, keywords = call.arguments(problem, operands.inputs)
        return partial(call.function, torch, *inputs, **keywords)

    forward = replace(problem, op=OPS[problem.op.gradient_of])
    given = {placement.name: array.detach() for placement, array in zip(problem.inputs, operands.inputs, strict=True)}
    wanted = []
    for placement, output in zip(problem.outputs, operands.outputs, strict=True):
        if (name := placement.name.removeprefix("d")) not in given:
            # The op is linear, so the operand that is left out matters only for its shape and layout.
            given[name] = torch.zeros_like(output)
        wanted.append(given[name].requires_grad_())
    inputs, keywords = forward.arguments(
        [given.pop(p.name).clone() if p.mutated else given.pop(p.name) for p in forward.inputs]
    )
    outputs = call.function(torch, *inputs, **keywords)
    floats = [y for y in (outputs if isinstance(outputs, tuple) else [outputs]) if y.is_floating_point()]
    if not all(y.requires_grad for y in floats):
        raise Unsupported(f"PyTorch records no gradient for this {forward.op.name}")
    incoming = list(given.values())
    return partial(torch.autograd.grad, floats, wanted, incoming, retain_graph=True)


def implementation_of(problem: Problem, launch: Launch) -> str:
    """The operators that did the work, such as `aten::cudnn_convolution`."""
    with torch.autograd.profiler.profile() as profile:
        launch()
    roots = [event for event in profile.function_events if event.cpu_parent is None]
    operators = ", ".join(dict.fromkeys(name for root in roots for name in _innermost(root))) or "views only"
    # Some convolutions reach their library by a direct call, which the profiler does not see.
    return f"{operators} ({_convolution_library(problem)})" if "conv" in problem.op.name else operators


def uses_transform(problem: Problem, launch: Launch) -> bool:
    """Whether cuDNN picked FFT or Winograd. PyTorch keeps the choice for a shape, and only kernel names tell it."""
    if "conv" not in problem.op.name or not _convolution_library(problem).startswith("Cudnn"):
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
    # Where the ends differ, the call is given a padded copy or has its output cropped. This is the nearest shape.
    nearest = min if "output_padding" in params else max
    window = params["stride"], tuple(map(nearest, params["padding"], params["padding_end"])), params["dilation"]
    extra = params.get("output_padding", (0,) * (x.ndim - 2))
    return str(
        torch._C._select_conv_backend(x, w, None, *window, "output_padding" in params, extra, params["groups"]).name
    )
