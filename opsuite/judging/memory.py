"""Refusing a case that cannot fit, before anything is allocated for it."""

from opsuite.devices.base import Device
from opsuite.devices.host import free_host_bytes
from opsuite.errors import Missing
from opsuite.judging.guards import guarded_bytes
from opsuite.judging.reference import KEPT_ELEMENTS, belongs_on_gpu, cuts
from opsuite.placement import Placement
from opsuite.problem import Problem
from opsuite.units import format_bytes

ALWAYS_FITS = 2**26  # below this, asking would cost more than the case
REFERENCE_TEMPORARIES = 16  # float64 arrays the size of a piece, alive at once
KERNEL_TEMPORARIES = 3  # float32 arrays the size of the largest tensor


def require_memory(problem: Problem, device: Device) -> None:
    signature, cut = problem.signature, next(cuts(problem.signature))
    tensors = (*signature.inputs, *signature.outputs)
    sizes = [signature.scratch, *(tensor.size for tensor in tensors)]
    piece = max(sizes) * cut.stop // cut.units
    shared = sum(tensor.size for tensor in tensors if tensor.split is None)
    kept = min(sum(tensor.size for tensor in signature.outputs), KEPT_ELEMENTS)
    reference = 8 * (REFERENCE_TEMPORARIES * piece + 3 * shared + 4 * kept)
    # Each buffer has a copy to compare it with.
    on_device = 2 * sum(map(guarded_bytes, (*problem.inputs, *problem.outputs)))
    on_device += KERNEL_TEMPORARIES * 4 * max(tensor.size for tensor in tensors)
    on_host = 3 * signature.bytes_moved(problem.dtype)
    if device.to_gpu and belongs_on_gpu(signature):
        on_device += reference
    else:
        on_host += reference
    if on_host + on_device < ALWAYS_FITS:
        return
    if device.kind == "cpu":
        on_host += on_device
    else:
        _require(on_device, device.free_bytes(), "GPU")
    _require(on_host, free_host_bytes(), "host")


def require_workspace(workspace: Placement, device: Device) -> None:
    """Each plan has its own, and one that convolves by FFT may ask for many times the case's tensors."""
    needed = 3 * guarded_bytes(workspace)  # itself, its copy, and where the two differ
    if needed >= ALWAYS_FITS:
        _require(needed, device.free_bytes(), "host" if device.kind == "cpu" else "GPU")


def _require(needed: int, free: int, where: str) -> None:
    if needed > free:
        raise Missing(
            f"judging this case needs about {format_bytes(needed)} of {where} memory, and {format_bytes(free)} is free"
        )
