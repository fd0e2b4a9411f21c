"""Drawing a case's inputs, unless it cannot fit in memory."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from opsuite.devices.base import Device
from opsuite.devices.host import HostDevice
from opsuite.judging.guards import guarded_bytes
from opsuite.judging.judge import DRAWS
from opsuite.judging.reference import (
    KEPT_ELEMENTS,
    ComputedDraw,
    Cut,
    HostWork,
    belongs_on_gpu,
    cuts,
    draw_count,
    ordinary_inputs,
    units_in,
)
from opsuite.judging.targeted import aims_at
from opsuite.op import Signature
from opsuite.problem import Problem

REFERENCE_TEMPORARIES = 16  # float64 arrays the size of a piece, alive at once
KERNEL_TEMPORARIES = 3  # float32 arrays the size of the largest tensor


# Gives the host's work on the draw of this number, if that was done ahead.
DoneAhead = Callable[[int], HostWork | None]


def draws_for(problem: Problem, seed: int, device: Device, ahead: DoneAhead | None = None) -> list[ComputedDraw]:
    problem = replace(problem, on_gpu=device.kind == "gpu").for_draw(seed, 0)
    require_memory(problem, device)
    draws = [
        ComputedDraw(problem, seed, number, device.to_gpu, ahead(number) if ahead else None) for number in range(DRAWS)
    ]
    last = draws[-1]
    ordinary = cache(lambda: last.inputs if problem.case.values == "normal" else ordinary_inputs(last.problem, seed))
    return draws + [
        ComputedDraw(last.problem, seed, number, device.to_gpu, ahead(number) if ahead else None, ordinary)
        for number in range(DRAWS, draw_count(last.problem))
    ]


def require_memory(problem: Problem, device: Device) -> None:
    signature = problem.signature
    tensors = (*signature.inputs, *signature.outputs)
    kept = min(sum(tensor.size for tensor in signature.results), KEPT_ELEMENTS)
    reference = _working_bytes(signature, next(cuts(signature))) + 8 * 4 * kept
    # Each buffer has a copy to compare it with.
    on_device = 2 * sum(map(guarded_bytes, (*problem.inputs, *problem.outputs)))
    on_device += KERNEL_TEMPORARIES * 4 * max(tensor.size for tensor in tensors)
    on_host = 3 * signature.bytes_moved(problem.dtype)
    on_host += sum(aim.tensor.size * aim.tensor.storage(problem.dtype).itemsize for aim in aims_at(problem))
    if device.to_gpu and belongs_on_gpu(signature):
        on_device += reference
    else:
        on_host += reference
    if device.kind == "cpu":
        device.require_free(on_host + on_device)
    else:
        device.require_free(on_device)
        HostDevice().require_free(on_host)


def host_work_bytes(problem: Problem) -> tuple[int, int]:
    """About how much one draw's `HostWork` holds, and how much more it takes to make."""
    signature = problem.signature
    inputs = sum(tensor.size * tensor.storage(problem.dtype).itemsize for tensor in signature.inputs)
    cut, share = next(cuts(signature)), 1
    if belongs_on_gpu(signature):
        cut, share = Cut(0, 1, units_in(signature)), units_in(signature)
    kept = inputs + 3 * 8 * sum(tensor.size for tensor in signature.results) // share
    return kept, kept + _working_bytes(signature, cut)


def _working_bytes(signature: Signature, cut: Cut) -> int:
    tensors = (*signature.inputs, *signature.outputs)
    piece = max(signature.scratch, *(tensor.size for tensor in tensors)) * cut.stop // cut.units
    shared = sum(tensor.size for tensor in tensors if tensor.split is None)
    return 8 * (REFERENCE_TEMPORARIES * piece + 3 * shared)
