"""A plugin on CuPy arrays: one kernel written in CUDA C++, and one array call.

opwatch check --plugin examples/cupy_kernels.py --backend my-cupy --suite known-bugs
"""

import math

import cupy
import numpy as np

from opwatch import Backend, Unsupported

mine = Backend("my-cupy", arrays="cupy")

# CuPy compiles this on the first call. That call is judged, and never timed.
LRN = cupy.RawKernel(
    r"""
extern "C" __global__ void lrn(const float* x, float* y, long long count, long long channels, long long pixels,
                               long long size, float alpha, float beta, float k) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const long long channel = i / pixels % channels;
    float squares = 0;
    for (long long other = channel - (size - 1) / 2; other <= channel + size / 2; ++other) {
        if (other < 0 || other >= channels) continue;
        const float neighbour = x[i + (other - channel) * pixels];
        squares += neighbour * neighbour;
    }
    y[i] = x[i] / powf(k + alpha / size * squares, beta);
}
""",
    "lrn",
)
THREADS = 256


@mine.kernel("lrn")
def lrn(x: cupy.ndarray, *, out: cupy.ndarray, size: int, alpha: float, beta: float, k: float) -> None:
    if x.dtype != np.float32 or not x.flags.c_contiguous:
        raise Unsupported("only contiguous float32")
    # A raw kernel's arguments are not converted, so each number needs the type that the C++ declares.
    sizes = map(np.int64, (x.size, x.shape[1], math.prod(x.shape[2:]), size))
    constants = map(np.float32, (alpha, beta, k))
    if x.size:
        LRN((math.ceil(x.size / THREADS),), (THREADS,), (x, out, *sizes, *constants))


@mine.kernel("tanh")
def tanh(x: cupy.ndarray, *, out: cupy.ndarray) -> None:
    cupy.tanh(x, out=out)
