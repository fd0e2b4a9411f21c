"""Throughput, and its share of what the device itself was seen to reach."""

from functools import cache

import numpy as np

from opsuite.devices.base import Device
from opsuite.dtypes import DTYPES, Array, DType
from opsuite.judging.guards import words_of
from opsuite.problem import Problem
from opsuite.results import Throughput
from opsuite.timing.clocks import clock_for
from opsuite.timing.measure import measure
from opsuite.timing.stopping import Rule

# Large enough to reach the ceiling. A CPU is timed with warm caches, so its copy stays within them.
MATRIX_SIZE = {"cpu": 512, "gpu": 8192}
COPY_BYTES = {"cpu": 2**17, "gpu": 2**29}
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
    return rates


@cache
def _peak_flops(device: Device, dtype: DType) -> float:
    size = MATRIX_SIZE[device.kind]
    # Random values: a GPU multiplies zeros faster, because they draw less power.
    block = np.random.default_rng(0).standard_normal(size * 64 + 1).astype(dtype.storage)
    words = device.upload(np.resize(block, size * size).view(words_of(dtype.storage)))
    matrix: Array = device.reinterpret(words, dtype.storage).reshape(size, size)
    product = device.xp.empty_like(matrix)
    _, timing = measure(lambda: device.xp.matmul(matrix, matrix, out=product), clock_for(device), _QUICK)
    return 2 * size**3 / timing["min_s"]


@cache
def _peak_bytes(device: Device) -> float:
    size = COPY_BYTES[device.kind]
    source, target = (device.reinterpret(device.allocate(size), np.dtype(np.int64)) for _ in range(2))
    source[...] = 0x0123456789ABCDEF
    _, timing = measure(lambda: target.__setitem__(..., source), clock_for(device), _QUICK)
    return 2 * size / timing["min_s"]
