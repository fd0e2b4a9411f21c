"""Drawing a case's inputs, unless it cannot fit in memory."""

from opsuite.devices.base import Device
from opsuite.devices.host import HostDevice
from opsuite.judging.guards import guarded_bytes
from opsuite.judging.judge import DRAWS
from opsuite.judging.reference import KEPT_ELEMENTS, ComputedDraw, belongs_on_gpu, cuts
from opsuite.problem import Problem

REFERENCE_TEMPORARIES = 16  # float64 arrays the size of a piece, alive at once
KERNEL_TEMPORARIES = 3  # float32 arrays the size of the largest tensor


def draws_for(problem: Problem, seed: int, device: Device) -> list[ComputedDraw]:
    problem = problem.for_draw(seed, 0)
    require_memory(problem, device)
    return [ComputedDraw(problem, seed, number, device.to_gpu) for number in range(DRAWS)]


def require_memory(problem: Problem, device: Device) -> None:
    signature, cut = problem.signature, next(cuts(problem.signature))
    tensors = (*signature.inputs, *signature.outputs)
    sizes = [signature.scratch, *(tensor.size for tensor in tensors)]
    piece = max(sizes) * cut.stop // cut.units
    shared = sum(tensor.size for tensor in tensors if tensor.split is None)
    kept = min(sum(tensor.size for tensor in signature.results), KEPT_ELEMENTS)
    reference = 8 * (REFERENCE_TEMPORARIES * piece + 3 * shared + 4 * kept)
    # Each buffer has a copy to compare it with.
    on_device = 2 * sum(map(guarded_bytes, (*problem.inputs, *problem.outputs)))
    on_device += KERNEL_TEMPORARIES * 4 * max(tensor.size for tensor in tensors)
    on_host = 3 * signature.bytes_moved(problem.dtype)
    if device.to_gpu and belongs_on_gpu(signature):
        on_device += reference
    else:
        on_host += reference
    if device.kind == "cpu":
        device.require_free(on_host + on_device)
    else:
        device.require_free(on_device)
        HostDevice().require_free(on_host)
