"""A call's peak memory and activity, on any device."""

import gc
import math
from contextlib import AbstractContextManager

from opsuite.devices.base import Device
from opsuite.evaluation.usage import Usage, watching_numpy
from opsuite.judging.bench import Bench
from opsuite.judging.draw import InputSet
from opsuite.judging.guards import Fill
from opsuite.numerics.dtypes import Array
from opsuite.results import Activity


def profile_call(bench: Bench, draw: InputSet) -> tuple[int | None, Activity | None]:
    """Make one call, and return its peak memory beyond its inputs, and what it launched."""
    device, launch = bench.device, bench.load(draw, Fill.NAN)
    device.synchronize()
    collecting = gc.isenabled()
    gc.disable()  # when the collector runs depends on everything that came before
    try:
        with _watching(device) as usage:
            returned = launch()
    finally:
        if collecting:
            gc.enable()
    device.synchronize()
    lent_bytes, own_arrays = bench.memory_behind(returned)
    # An output larger than all that was seen comes from an allocator that cannot be watched, which may hold more.
    # That does not follow if its memory can be older than the call, as when a gradient overwrites a saved tensor.
    is_gradient = bool(draw.convention and draw.convention.is_gradient)
    may_be_older = is_gradient or bench.plan.reuses_output or bench.plan.setup
    largest = 0 if may_be_older else max(map(_distinct_bytes, own_arrays), default=0)
    if usage.peak_bytes is None or usage.peak_bytes < largest:
        return None, usage.activity
    return usage.peak_bytes + lent_bytes, usage.activity


def _watching(device: Device) -> AbstractContextManager[Usage]:
    if device.xp.__name__ == "torch":
        from opsuite.evaluation.torch_usage import watching_torch

        return watching_torch(on_gpu=device.kind == "gpu")
    if device.kind == "gpu":
        from opsuite.evaluation.cupy_usage import watching_cupy

        return watching_cupy()
    return watching_numpy()


def _distinct_bytes(array: Array) -> int:
    """The bytes that an array's distinct elements take. A broadcast axis counts once."""
    strides = array.stride() if hasattr(array, "stride") else array.strides
    return int(array.itemsize * math.prod(size for size, stride in zip(array.shape, strides, strict=True) if stride))
