"""Kernels that re-create the faults of five public bugs, on the CPU. The code is ours; only the mistakes are theirs.

    opwatch check --suite known-bugs --plugin examples/five_bugs.py --backend five-bugs
    opwatch check --suite known-bugs --plugin examples/five_bugs.py --backend five-bugs-gpu

They take plain float32 cases, as the code that they imitate did.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from numpy.typing import NDArray

from opwatch import Backend, Unsupported

Array = NDArray[Any]
Pair = tuple[int, int]

bugs = Backend("five-bugs", arrays="numpy")


def require_plain(x: Array) -> None:
    if x.dtype != np.float32 or not x.flags.c_contiguous or x.size == 0:
        raise Unsupported("takes only contiguous float32 arrays that are not empty")


def windows(x: Array, size: Pair, stride: Pair, padding: Pair, dilation: Pair = (1, 1)) -> Array:
    padded = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in padding)])
    reach = tuple(d * (k - 1) + 1 for k, d in zip(size, dilation, strict=True))
    if padded.shape[3] < reach[1]:
        return np.empty((*x.shape[:2], padded.shape[2], 0, *size), x.dtype)
    every = sliding_window_view(padded, reach, axis=(2, 3))
    return every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


@bugs.kernel("conv2d")
def clamped_conv(x: Array, w: Array, *, stride: Pair, padding: Pair, dilation: Pair) -> Array:
    """CUDA.jl #873: the wrapper clamps its parameters to the image's size. Reported as `wrong_shape`."""
    require_plain(x)
    height, width = x.shape[2:]
    stride, padding, dilation = ((min(p[0], height), min(p[1], width)) for p in (stride, padding, dilation))
    return np.asarray(np.einsum("nchwrs,kcrs->nkhw", windows(x, w.shape[2:], stride, padding, dilation), w))


@bugs.kernel("avg_pool2d")
def pool_without_padding(x: Array, *, kernel: Pair, stride: Pair, padding: Pair) -> Array:
    """Caffe #1187: the library cannot pad, and another kernel silently took those cases.

    There is no other kernel here. The padded cases are `unsupported`, with this reason, and never green.
    """
    require_plain(x)
    if any(padding):
        raise Unsupported("this pooling cannot pad")
    return np.asarray(windows(x, kernel, stride, padding).mean(axis=(-2, -1)))


@bugs.kernel("lrn")
def overrunning_lrn(x: Array, *, out: Array, size: int, alpha: float, beta: float, k: float) -> None:
    """Caffe #1922: a running window that assumes more channels than it is wide. Reported as `out_of_bounds`."""
    require_plain(x)
    batch, channels, plane, back = *x.shape[:2], math.prod(x.shape[2:]), (size - 1) // 2
    # As with a C pointer, nothing stops an index past the end.
    source, target = (as_strided(a, (batch * channels + size, plane), (4 * plane, 4)) for a in (x, out))
    # The loops that fill the window run to its own size, before anything asks whether there are that many channels.
    first, channel = np.arange(batch)[:, None] * channels, np.arange(max(channels, back + 1))
    squares = np.zeros((batch, len(channel), plane), np.float32)
    for offset in range(-back, size - back):
        reached = (channel + offset >= 0) & (channel + offset < max(channels, size))
        squares[:, reached] += source[first + channel[reached] + offset] ** 2
    target[first + channel] = source[first + channel] * (k + alpha / size * squares) ** -beta


@bugs.kernel("bce_with_logits")
def bce_that_needs_scalars(logits: Array, targets: Array, *, reduction: str) -> Array:
    """Flux #940: a scalar-only function is applied to a whole array. Reported as this case's `error`."""
    losses = (1 - targets) * logits + math.log1p(math.exp(-logits))
    return np.asarray(losses if reduction == "none" else getattr(np, reduction)(losses))


# Paddle #9698: GPU tests that passed on a machine without one. There, every case of this backend is `skipped`,
# and the check exits with 2, although the kernel would run on NumPy arrays just as well.
needs_gpu = Backend("five-bugs-gpu", arrays="cupy")


@needs_gpu.kernel("conv2d")
def conv_on_any_arrays(x: Array, w: Array, *, out: Array) -> None:
    out[...] = 0
    height, width = out.shape[2:]
    for row, column in np.ndindex(w.shape[2:]):
        pixels = x[:, None, :, row : row + height, column : column + width]
        out += (pixels * w[:, :, row, column, None, None]).sum(axis=2)
