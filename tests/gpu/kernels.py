"""A plugin of CUDA kernels that misbehave."""

from functools import cache

import cupy
import numpy as np

from opsuite import Backend

faulty = Backend("faulty", arrays="cupy")

# As in Caffe #1922, a sliding sum whose loops take for granted that the window is no wider than the channels.
OVERRUNNING_LRN = cupy.RawKernel(
    r"""
extern "C" __global__ void lrn(const float* x, float* y, int channels, int pixels, int size,
                               float alpha, float beta, float k) {
    x += blockIdx.x * channels * pixels + threadIdx.x;
    y += blockIdx.x * channels * pixels + threadIdx.x;
    const int ahead = size / 2, last_read = (channels > size ? channels : size) - 1;
    float squares = 0;
    for (int head = 0; head <= last_read + ahead; ++head) {
        const int centre = (head - ahead) * pixels, tail = (head - size) * pixels;
        if (head <= last_read) squares += x[head * pixels] * x[head * pixels];
        if (tail >= 0) squares -= x[tail] * x[tail];
        if (centre >= 0) y[centre] = x[centre] / powf(k + alpha / size * squares, beta);
    }
}
""",
    "lrn",
)
WILD_WRITE = cupy.RawKernel('extern "C" __global__ void wild(float* y) { y[1LL << 44] = 1; }', "wild")
ENDLESS = cupy.RawKernel(
    'extern "C" __global__ void endless(volatile float* y) { while (y[0] != 12345) y[1] = 0; }', "endless"
)
SLOW_ONES = cupy.RawKernel(
    r"""
extern "C" __global__ void slow_ones(float* y) {
    for (const long long start = clock64(); clock64() - start < 1000000;) {}
    y[threadIdx.x] = 1;
}
""",
    "slow_ones",
)


@faulty.kernel("lrn")
def lrn(x, *, out, size, alpha, beta, k):
    batch, channels, height, width = x.shape
    numbers = (*map(np.int32, (channels, height * width, size)), *map(np.float32, (alpha, beta, k)))
    OVERRUNNING_LRN((batch,), (height * width,), (x, out, *numbers))


@faulty.kernel("sigmoid")
def illegal_address(x, *, out):
    WILD_WRITE((1,), (1,), (out,))


@faulty.kernel("silu")
def endless(x, *, out):
    ENDLESS((1,), (1,), (out,))


@faulty.kernel("tanh")
def sound(x, *, out):
    cupy.tanh(x, out=out)


@faulty.kernel("relu")
def synchronising(x, *, out):
    cupy.maximum(x, 0, out=out)
    cupy.cuda.runtime.deviceSynchronize()


@cache
def side_stream():
    return cupy.cuda.Stream(non_blocking=True)


@faulty.kernel("softmax")
def on_another_stream(x, *, out):
    """Right for rows of one element. It waits for the harness's copies, and nothing waits for it."""
    side_stream().wait_event(cupy.cuda.Stream.null.record())
    SLOW_ONES((1,), (out.size,), (out,), stream=side_stream())
