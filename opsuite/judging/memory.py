"""Making a case's input sets, after checking that the case fits in memory."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from opsuite.cases.problem import Problem
from opsuite.devices.base import Device
from opsuite.devices.host import HostDevice
from opsuite.judging.guards import guarded_bytes
from opsuite.judging.inputs import stored_elements
from opsuite.judging.judge import DRAWS
from opsuite.judging.reference import (
    KEPT_ELEMENTS,
    ComputedInputSet,
    Cut,
    HostWork,
    belongs_on_gpu,
    cuts,
    draw_count,
    ordinary_inputs,
    units_in,
)
from opsuite.judging.targeted import aims_at
from opsuite.spec.op import SampledOp, Signature
from opsuite.spec.placement import Placement

REFERENCE_TEMPORARIES = 16  # float64 arrays the size of a piece, alive at once
KERNEL_TEMPORARIES = 3  # float32 arrays the size of the largest tensor


# Returns the inputs and reference of the input set with this number, if they were prepared ahead.
DoneAhead = Callable[[int], HostWork | None]


def draws_for(problem: Problem, seed: int, device: Device, ahead: DoneAhead | None = None) -> list[ComputedInputSet]:
    problem = replace(problem, on_gpu=device.kind == "gpu").for_draw(seed, 0)
    require_memory(problem, device)
    draws = [
        ComputedInputSet(problem, seed, number, device.to_gpu, ahead(number) if ahead else None)
        for number in range(DRAWS)
    ]
    last = draws[-1]
    ordinary = cache(lambda: last.inputs if problem.case.values == "normal" else ordinary_inputs(last.problem, seed))
    return draws + [
        ComputedInputSet(last.problem, seed, number, device.to_gpu, ahead(number) if ahead else None, ordinary)
        for number in range(DRAWS, draw_count(last.problem))
    ]


def require_memory(problem: Problem, device: Device) -> None:
    signature = problem.signature
    placements = (*problem.inputs, *problem.outputs)
    results = sum(tensor.size * tensor.storage(problem.dtype).itemsize for tensor in signature.results)
    on_device, on_host = sum(map(_buffer_bytes, placements)), DRAWS * results
    reference = 0  # a traced reference checks memory as it goes, and its inputs already exist
    if not isinstance(problem.op, SampledOp):
        kept = min(sum(tensor.size for tensor in signature.results), KEPT_ELEMENTS)
        reference = _working_bytes(signature, next(cuts(signature))) + 8 * 4 * kept
        worked_on = [tensor.size for tensor in (*signature.inputs, *signature.outputs) if not tensor.looked_up]
        on_device += KERNEL_TEMPORARIES * 4 * max(worked_on)
        on_host += 3 * _input_bytes(problem)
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
    """Estimate the bytes that one input set's `HostWork` holds, and the further bytes needed to make it."""
    signature = problem.signature
    inputs = sum(tensor.size * tensor.storage(problem.dtype).itemsize for tensor in signature.inputs)
    cut, share = next(cuts(signature)), 1
    if belongs_on_gpu(signature):
        cut, share = Cut(0, 1, units_in(signature)), units_in(signature)
    kept = inputs + 3 * 8 * sum(tensor.size for tensor in signature.results) // share
    return kept, kept + _working_bytes(signature, cut)


def _buffer_bytes(placement: Placement) -> int:
    """A buffer's memory. One that may change, or has gaps, also needs a copy to be compared with."""
    return guarded_bytes(placement) * (1 + placement.may_change + (placement.span > placement.size))


def _input_bytes(problem: Problem) -> int:
    return sum(stored_elements(tensor) * tensor.storage(problem.dtype).itemsize for tensor in problem.signature.inputs)


def _working_bytes(signature: Signature, cut: Cut) -> int:
    tensors = (*signature.inputs, *signature.outputs)
    largest = max(signature.scratch, *(tensor.size for tensor in tensors if not tensor.looked_up))
    shared = sum(tensor.size for tensor in tensors if tensor.split is None)
    return 8 * (REFERENCE_TEMPORARIES * (largest * cut.stop // cut.units) + 3 * shared)
