"""Twenty kernels, sized to take from about 3 µs to 5 ms on an H100. Half wait on memory and half on arithmetic."""

from collections.abc import Callable
from functools import partial

import numpy as np

SOURCE = r"""
extern "C" __global__ void stream(const float* x, float* y, long long count) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = 2 * x[i] + 1;
}

// Each step needs the one before, so the time is the latency of one multiply-add times their number.
extern "C" __global__ void chain(const float* x, float* y, long long steps) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    float value = x[i];
    for (long long step = 0; step < steps; ++step) value = 0.999f * value + 0.5f;
    y[i] = value;
}
"""
THREADS, CHAIN_BLOCKS = 256, 64
ELEMENTS = [2**power for power in (10, 14, 17, 19, 21, 22, 23, 25, 26, 28)]
STEPS = [100, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 600_000, 1_200_000, 2_400_000]

# Each name's kernel, blocks and last argument.
KERNELS = {f"stream {count:,}": ("stream", count // THREADS, count) for count in ELEMENTS}
KERNELS |= {f"chain {steps:,}": ("chain", CHAIN_BLOCKS, steps) for steps in STEPS}


def launches() -> dict[str, Callable[..., None]]:
    """Each is compiled and has run once. It takes CuPy's `stream` keyword."""
    import cupy

    module = cupy.RawModule(code=SOURCE)
    # Random values: a GPU handles zeros faster, because they draw less power.
    block = cupy.asarray(np.random.default_rng(0).standard_normal(2**20, np.float32))
    x = cupy.tile(block, max(ELEMENTS) // block.size)
    y = cupy.empty_like(x)
    ready = {
        name: partial(module.get_function(kernel), (blocks,), (THREADS,), (x, y, np.int64(work)))
        for name, (kernel, blocks, work) in KERNELS.items()
    }
    for launch in ready.values():
        launch()
    cupy.cuda.runtime.deviceSynchronize()
    return dict(ready)
