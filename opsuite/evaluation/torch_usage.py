"""A call's operators, Triton kernels and memory, from PyTorch's profiler and allocator.

The profiler watches only the host. Tracing the GPU would load CUPTI, which slows every later launch of the process.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch._C._profiler import _EventType

from opsuite.evaluation.usage import Usage

_TRITON = "triton::"
_COMPILED_KERNEL, _COMPILED_REGION = "triton_", "Torch-Compiled Region"
_NO_WORK = re.compile(r"aten::((new_)?empty\w*|resize_\w*|set_|_unsafe_view|record_stream|is_\w+|_\w+_choice)")
# These only pick another operator, whose name says more.
_WRAPPERS = re.compile(r"aten::(clone|_to_copy|_?convolution|convolution_backward)")


@contextmanager
def watching_torch(*, on_gpu: bool) -> Iterator[Usage]:
    usage = Usage()
    if torch.autograd._profiler_enabled():  # someone else is profiling, and only one profiler can run
        yield usage
        return
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or it prints two lines each time
    with ExitStack() as stack:
        stack.enter_context(_noting_triton(usage))
        if on_gpu:
            stack.enter_context(_cuda_memory(usage))
        profile = stack.enter_context(torch.autograd.profiler.profile(profile_memory=not on_gpu))
        yield usage
    events = profile.kineto_results.experimental_event_tree()
    usage.launches.update(name for event in events for name in _launches_in(event))
    if not on_gpu:
        usage.peak_bytes, usage.allocations = _host_memory(events)


@contextmanager
def _cuda_memory(usage: Usage) -> Iterator[None]:
    """Measure peak GPU memory in requested bytes, since block sizes depend on the allocator's state."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_stats_as_nested_dict()
    yield
    after = torch.cuda.memory_stats_as_nested_dict()
    if held := before["requested_bytes"]["all"]["current"]:  # only the default allocator counts, and it has the inputs
        usage.peak_bytes = after["requested_bytes"]["all"]["peak"] - held
        usage.allocations = after["allocation"]["all"]["allocated"] - before["allocation"]["all"]["allocated"]


def _host_memory(events: Iterable[Any]) -> tuple[int, int]:
    """The peak, and the number of allocations."""
    sizes: dict[int, int] = {}
    held = peak = count = 0
    for event in sorted(_allocations_in(events), key=lambda event: event.start_time_ns):
        address, size = event.extra_fields.ptr, event.extra_fields.alloc_size
        held -= sizes.pop(address, 0)
        if size > 0:
            sizes[address] = size
            held, count = held + size, count + 1
            peak = max(peak, held)
    return peak, count


def _allocations_in(events: Iterable[Any]) -> Iterator[Any]:
    for event in events:
        if event.tag != _EventType.Allocation:
            yield from _allocations_in(event.children)
        elif event.extra_fields.device.type == "cpu":
            yield event


def _launches_in(event: Any) -> list[str]:
    """The outermost operators that do work of their own."""
    if event.tag != _EventType.TorchOp:
        return []
    name = event.name
    if name.startswith((_TRITON, _COMPILED_KERNEL)):
        return [name.removeprefix(_TRITON)]
    if name.startswith("aten::") and _does_work(name):
        return [name]
    inner = [launch for child in event.children for launch in _launches_in(child)]
    if name.startswith(_COMPILED_REGION):  # its code for a CPU does not show
        return ["torch.compile", *inner]
    is_extension = re.fullmatch(r"(?!aten::)\w+::\w+", name)
    return inner or ([name] if is_extension or _WRAPPERS.fullmatch(name) else [])


@cache
def _does_work(name: str) -> bool:
    """Whether an operator computes something: not a view, a bare allocation, or a composite of other operators."""
    packet = getattr(torch.ops.aten, name.removeprefix("aten::"), None)
    if packet is None or _NO_WORK.fullmatch(name) or _WRAPPERS.fullmatch(name):
        return False
    dispatched = (getattr(packet, overload) for overload in packet.overloads() if "out" not in overload)
    return any(
        torch._C._dispatch_has_kernel(op.name())
        and not (op.is_view or torch.Tag.inplace_view in op.tags)
        and not torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "CompositeImplicitAutograd")
        for op in dispatched
    )


@contextmanager
def _noting_triton(usage: Usage) -> Iterator[None]:
    """Show Triton's launches to the profiler, and keep what its autotuner chose."""

    def launch(run: Callable[..., Any], kernel: Any, *args: Any, **kwargs: Any) -> Any:
        with torch.autograd.profiler.record_function(_TRITON + kernel.fn.__name__):
            return run(kernel, *args, **kwargs)

    def tune(run: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
        returned = run(tuner, *args, **kwargs)
        usage.tuned[tuner.base_fn.__name__] = tuner.best_config.all_kwargs()
        return returned

    hooks = (("jit", "JITFunction", launch), ("interpreter", "InterpretedFunction", launch))
    with ExitStack() as stack:
        for module, name, hook in (*hooks, ("autotuner", "Autotuner", tune)):
            if kind := getattr(sys.modules.get(f"triton.runtime.{module}"), name, None):
                stack.callback(setattr, kind, "run", kind.run)
                kind.run = _hooked(hook, kind.run)
        yield


def _hooked(hook: Callable[..., Any], run: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: hook(run, *args, **kwargs)
