"""A plugin for the explorer: kernels that are right but for one corner each, most of them after a public bug."""

import math
import os
import time

import numpy as np

from opsuite import Backend
from opsuite.backends.array_code import KERNELS

CORNERS = {}


def spoil(out):
    out[(-1,) * out.ndim] = np.where(np.isfinite(out[(-1,) * out.ndim]), -12345, 0)


def refuse(out):
    raise RuntimeError("invalid configuration argument")


def hide(name, op, corner, effect=spoil):
    """`corner` takes what the kernel takes, and says whether the fault strikes."""

    def kernel(*inputs, out, **params):
        wide = (a if a.dtype.kind == "i" else a.astype(np.float64) for a in inputs)
        out[...] = KERNELS[op](np, out.shape, *wide, **params)
        if (out.size or effect is not spoil) and corner(*inputs, **params):
            effect(out)

    backend = globals()[name] = Backend(name)
    backend.kernel(op)(kernel)
    CORNERS[name] = op


def channels_last(x):
    return x.ndim > 2 and x.strides[1] == x.itemsize < x.strides[-1]


def address(x):
    return x.__array_interface__["data"][0]


# Theano #6045
hide("batch_past_65536", "conv2d", lambda x, w, **_: len(x) > 65536)
# MXNet #11241
hide("channels_past_65535", "conv1d.wgrad", lambda x, dy, **_: x.shape[1] > 65535, refuse)
# Theano #3715
hide("empty_batch", "conv2d", lambda x, w, **_: len(x) == 0, refuse)
# PyTorch #34083
hide("many_channels_last", "max_pool2d", lambda x, **_: channels_last(x) and x.shape[1] > 256, refuse)
# PyTorch #62594
hide("half_channels_last", "batch_norm.inference", lambda x, *_, eps: channels_last(x) and x.dtype == np.float16)
# PyTorch #36977
hide(
    "window_in_the_padding",
    "avg_pool2d",
    lambda x, kernel, stride, padding, ceil_mode, **_: (
        ceil_mode
        and math.ceil((x.shape[3] + 2 * padding[1] - kernel[1]) / stride[1]) * stride[1] >= x.shape[3] + padding[1]
    ),
)
# ONNX Runtime #29631
hide("dilation_dropped", "max_pool2d", lambda x, kernel, dilation, **_: kernel[0] > 1 and dilation[0] > 1)
# PyTorch #142228
hide("heads_past_65535", "attention", lambda q, k, v, causal: q.shape[1] > 65535, refuse)
# PyTorch #19911
hide("rows_past_65535", "softmax", lambda x, axis: x.size and x.size // x.shape[axis] > 65535)
# PyTorch #196678
hide("half_a_key_tile", "attention", lambda q, k, v, causal: k.shape[2] % 128 == 64)
# PyTorch #27442
hide("rows_longer_than_a_block", "layer_norm", lambda x, *_, eps: x.shape[-1] > 1024 and x.shape[-1] % 1024)
# FlashInfer #634
hide("misaligned_wide_rows", "rms_norm", lambda x, w, eps: address(x) % 16 and x.shape[-1] > 512, lambda _: os.abort())
# CuPy #4061
hide("strides_ignored", "sum", lambda x, axis: not x.flags.c_contiguous and axis != -1)
# PyTorch #114911
hide("long_inner_product", "matmul", lambda a, b, **_: a.ndim > 2 and a.shape[-1] > 4096)
hide("groups_with_dilation", "conv2d", lambda x, w, groups, dilation, **_: groups > 1 and dilation[1] > 1)
hide("hangs", "relu", lambda x: x.shape[-1] % 8 == 7, lambda _: time.sleep(600))
