"""A kernel's throughput, and its share of the device's measured peak."""

from functools import cache, partial

import numpy as np

from opsuite.cases.problem import Problem
from opsuite.devices.base import Device
from opsuite.numerics.dtypes import DTYPES, Array, DType, words_of
from opsuite.results import Throughput
from opsuite.spec.plan import Launch
from opsuite.timing.clocks import clock_for
from opsuite.timing.measure import measure
from opsuite.timing.stopping import Rule

SMALLEST_MATRIX, LARGEST_MATRIX = 512, {"cpu": 512, "gpu": 8192}
LONG_ENOUGH_S = 2e-3
# A GPU's copy must not fit in its L2 cache. A CPU is timed with warm caches, so its copy stays within them.
SMALLEST_COPY_BYTES, LARGEST_COPY_BYTES = 2**27, {"cpu": 2**17, "gpu": 2**29}
MEMORY_SHARE = 0.25  # of the free memory
# Correct kernels can beat the peaks somewhat, with narrower formats, by skipping masked work, or by writing to cache.
MOST_CREDIBLE_SHARE = 4
_QUICK = Rule(precision=0.02, max_seconds=0.1)


def throughput(problem: Problem, device: Device, seconds: float) -> Throughput:
    flops, moved = problem.signature.flops, problem.signature.bytes_moved(problem.dtype)
    rates = Throughput(tflops=flops / seconds / 1e12, gbps=moved / seconds / 1e9)
    # CPU libraries do 16-bit arithmetic in float32, and a GPU's two 16-bit formats share their tensor cores.
    alike = problem.dtype.accumulator.name if device.kind == "cpu" else problem.dtype.name.removeprefix("b")
    try:
        peak_flops, peak_bytes = _peak_flops(device, DTYPES[alike]), _peak_bytes(device)
    except Exception:  # a busy GPU may have no room for the matrices, and that is not the kernel's fault
        return rates
    rates["peak_tflops"], rates["peak_gbps"] = peak_flops / 1e12, peak_bytes / 1e9
    rates["roofline_share"] = max(flops / peak_flops, moved / peak_bytes) / seconds
    # A kernel need not read all of an input, such as a table, but it must write all of its outputs.
    written = sum(tensor.size * tensor.storage(problem.dtype).itemsize for tensor in problem.signature.outputs)
    if (share := max(flops / peak_flops, written / peak_bytes) / seconds) > MOST_CREDIBLE_SHARE:
        rates["beyond_peak"] = share
    return rates


def full_load(device: Device) -> Launch:
    """Work that draws as much power as any kernel is likely to."""
    dtype = DTYPES["float16"]
    return _product(device, dtype, _matrix_size(device, dtype))


@cache
def _peak_flops(device: Device, dtype: DType) -> float:
    size = _matrix_size(device, dtype)
    _, timing = measure(_product(device, dtype, size), clock_for(device), _QUICK)
    return 2 * size**3 / timing["min_s"]


@cache
def _matrix_size(device: Device, dtype: DType) -> int:
    """Double the size until a product runs long enough to reach the peak. No fixed size suits both an H100 and a T4."""
    size, room = SMALLEST_MATRIX, device.free_bytes() * MEMORY_SHARE
    while size < LARGEST_MATRIX[device.kind] and 2 * (2 * size) ** 2 * dtype.storage.itemsize <= room:
        product = _product(device, dtype, size)
        product()  # the first call loads the library's kernels
        if clock_for(device).sample(product) >= LONG_ENOUGH_S:
            break
        size *= 2
    return size


def _product(device: Device, dtype: DType, size: int) -> Launch:
    # Random values: a GPU multiplies zeros faster, because they draw less power.
    block = np.random.default_rng(0).standard_normal(size * 64).astype(dtype.storage).view(words_of(dtype.storage))
    memory = device.allocate(size * size * block.itemsize)
    device.reinterpret(memory, block.dtype).reshape(-1, block.size)[...] = device.upload(block)
    matrix: Array = device.reinterpret(memory, dtype.storage).reshape(size, size)
    return partial(device.xp.matmul, matrix, matrix, out=device.xp.empty_like(matrix))


@cache
def _peak_bytes(device: Device) -> float:
    size = LARGEST_COPY_BYTES[device.kind]
    while size > SMALLEST_COPY_BYTES and 2 * size > device.free_bytes() * MEMORY_SHARE:
        size //= 2
    source, target = (device.reinterpret(device.allocate(size), np.dtype(np.int64)) for _ in range(2))
    source[...] = 0x0123456789ABCDEF
    _, timing = measure(lambda: target.__setitem__(..., source), clock_for(device), _QUICK)
    return 2 * size / timing["min_s"]
