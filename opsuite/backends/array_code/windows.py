"""Convolution, pooling and LRN, by laying out every window of a padded copy."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape


class _Patches:
    """Views an image as batch × channels × kernel... × positions..., and folds such an array back into an image."""

    def __init__(
        self,
        xp: Any,
        image: Shape,
        count: Shape,
        kernel: Shape,
        stride: Shape,
        padding: Shape,
        dilation: Shape = (),
        padding_end: Shape = (),
    ) -> None:
        # The count of windows already tells how far past the image they reach, so `padding_end` goes unused.
        self.xp, self.count, self.kernel, self.stride = xp, count, kernel, stride
        self.dilation = dilation or (1,) * len(kernel)
        self.kernel_axes = tuple(range(2, 2 + len(kernel)))
        reach = ((n - 1) * s + (k - 1) * d + 1 for n, s, k, d in zip(count, stride, kernel, self.dilation, strict=True))
        self.canvas = tuple(max(r, p + size) for r, p, size in zip(reach, padding, image, strict=True))
        self.image = (..., *(slice(p, p + size) for p, size in zip(padding, image, strict=True)))

    def unfold(self, x: Array, fill: float = 0) -> Array:
        canvas = self.xp.full((*x.shape[:2], *self.canvas), fill, x.dtype)
        canvas[self.image] = x
        steps = canvas.strides[2:]
        strides = (
            step * n for per_axis in (self.dilation, self.stride) for step, n in zip(steps, per_axis, strict=True)
        )
        shape = (*x.shape[:2], *self.kernel, *self.count)
        return self.xp.lib.stride_tricks.as_strided(canvas, shape, (*canvas.strides[:2], *strides))

    def fold(self, patches: Array) -> Array:
        canvas = self.xp.zeros((*patches.shape[:2], *self.canvas), patches.dtype)
        for offset in itertools.product(*map(range, self.kernel)):
            axes = zip(offset, self.dilation, self.stride, self.count, strict=True)
            where = (slice(k * d, k * d + (n - 1) * s + 1, s) for k, d, s, n in axes)
            canvas[(..., *where)] += patches[(slice(None), slice(None), *offset)]
        return canvas[self.image]


def _columns(patches: _Patches, x: Array, groups: int) -> Array:
    rows = x.shape[1] // groups * math.prod(patches.kernel)
    return patches.unfold(x).reshape(x.shape[0], groups, rows, math.prod(patches.count))


def _grouped(features: Array, groups: int) -> Array:
    return features.reshape(features.shape[0], groups, features.shape[1] // groups, math.prod(features.shape[2:]))


def _filters(w: Array, groups: int) -> Array:
    return w.reshape(groups, w.shape[0] // groups, -1)


def _conv(xp: Any, y: Shape, x: Array, w: Array, *, groups: int, output_padding: Shape = (), **window: Shape) -> Array:
    patches = _Patches(xp, x.shape[2:], y[2:], w.shape[2:], **window)
    return xp.matmul(_filters(w, groups), _columns(patches, x, groups)).reshape(y)


def _dgrad(
    xp: Any, x: Shape, dy: Array, w: Array, *, groups: int, output_padding: Shape = (), **window: Shape
) -> Array:
    patches = _Patches(xp, x[2:], dy.shape[2:], w.shape[2:], **window)
    columns = xp.matmul(_filters(w, groups).transpose(0, 2, 1), _grouped(dy, groups))
    return patches.fold(columns.reshape(*x[:2], *w.shape[2:], *dy.shape[2:]))


def _wgrad(
    xp: Any, w: Shape, x: Array, dy: Array, *, groups: int, output_padding: Shape = (), **window: Shape
) -> Array:
    columns = _columns(_Patches(xp, x.shape[2:], dy.shape[2:], w[2:], **window), x, groups)
    return xp.matmul(_grouped(dy, groups), columns.transpose(0, 1, 3, 2)).sum(axis=0).reshape(w)


def _transposed_wgrad(xp: Any, w: Shape, x: Array, dy: Array, **params: Any) -> Array:
    return _wgrad(xp, w, dy, x, **params)


def _max_pool(xp: Any, y: Shape, x: Array, *, ceil_mode: bool, **window: Shape) -> Array:
    patches = _Patches(xp, x.shape[2:], y[2:], **window)
    return patches.unfold(x, -math.inf).max(axis=patches.kernel_axes)


def _max_pool_backward(xp: Any, _: Shape, x: Array, dy: Array, *, ceil_mode: bool, **window: Shape) -> Array:
    patches = _Patches(xp, x.shape[2:], dy.shape[2:], **window)
    values = patches.unfold(x, -math.inf)
    inside = patches.unfold(xp.ones_like(x[:1, :1])) > 0
    best = inside & ((values == values.max(axis=patches.kernel_axes, keepdims=True)) | xp.isnan(values))
    best = best.reshape(*x.shape[:2], math.prod(patches.kernel), *patches.count)
    first = best & (xp.cumsum(best, axis=2) == 1)
    return patches.fold((first * dy[:, :, None]).reshape(values.shape))


def _window_sizes(xp: Any, x: Array, count: Shape, with_padding: bool, window: dict[str, Shape]) -> Array:
    sizes = xp.ones((), x.dtype)
    pads = window["padding"], window.get("padding_end", window["padding"])
    for size, n, kernel, stride, pad, end in zip(
        x.shape[2:], count, window["kernel"], window["stride"], *pads, strict=True
    ):
        start, (first, stop) = xp.arange(n) * stride - pad, (-pad, size + end) if with_padding else (0, size)
        along_axis = xp.minimum(start + kernel, stop) - xp.maximum(start, first)
        sizes = sizes[..., None] * along_axis.astype(x.dtype)
    return sizes


def _avg_pool(xp: Any, y: Shape, x: Array, *, ceil_mode: bool, count_include_pad: bool, **window: Shape) -> Array:
    patches = _Patches(xp, x.shape[2:], y[2:], **window)
    return patches.unfold(x).sum(axis=patches.kernel_axes) / _window_sizes(xp, x, y[2:], count_include_pad, window)


def _avg_pool_backward(
    xp: Any, _: Shape, x: Array, dy: Array, *, ceil_mode: bool, count_include_pad: bool, **window: Shape
) -> Array:
    patches = _Patches(xp, x.shape[2:], dy.shape[2:], **window)
    shares = xp.expand_dims(dy / _window_sizes(xp, x, patches.count, count_include_pad, window), patches.kernel_axes)
    return patches.fold(xp.broadcast_to(shares, (*x.shape[:2], *patches.kernel, *patches.count)))


def _adaptive_windows(xp: Any, size: int, count: int) -> tuple[Array, Array]:
    """Each output's first pixel, and how many it has."""
    first = xp.arange(count) * size // count
    return first, (xp.arange(1, count + 1) * size + count - 1) // count - first


def _adaptive_sums(xp: Any, x: Array, count: int) -> Array:
    """Sum adaptive windows along the last axis, and move that axis to the front of the image's."""
    size = x.shape[-1]
    (first, lengths), steps = _adaptive_windows(xp, size, count), xp.arange(min(size, size // count + 2))
    pixels = x[..., xp.minimum(first[:, None] + steps, size - 1)]
    return xp.moveaxis(xp.where(steps < lengths[:, None], pixels, 0).sum(axis=-1), -1, 2)


def _adaptive_areas(xp: Any, x: Array, output_size: Shape) -> Array:
    lengths = (_adaptive_windows(xp, size, count)[1] for size, count in zip(x.shape[2:], output_size, strict=True))
    return math.prod(along.astype(x.dtype) for along in xp.ix_(*lengths))


def _adaptive_avg_pool(xp: Any, _: Shape, x: Array, *, output_size: Shape) -> Array:
    sums = x
    for count in reversed(output_size):
        sums = _adaptive_sums(xp, sums, count)
    return sums / _adaptive_areas(xp, x, output_size)


def _adaptive_avg_pool_backward(xp: Any, shape: Shape, x: Array, dy: Array, *, output_size: Shape) -> Array:
    shares = dy / _adaptive_areas(xp, x, output_size)
    for size in reversed(shape[2:]):
        shares = _adaptive_sums(xp, shares, size)
    return shares


def _across_channels(xp: Any, x: Array, before: int, size: int) -> Array:
    channels = x.shape[1]
    padded = xp.zeros((x.shape[0], channels + size - 1, *x.shape[2:]), x.dtype)
    padded[:, before : before + channels] = x
    return sum(padded[:, start : start + channels] for start in range(size))


def _lrn(xp: Any, _: Shape, x: Array, *, size: int, alpha: float, beta: float, k: float) -> Array:
    return x * (k + alpha / size * _across_channels(xp, x * x, (size - 1) // 2, size)) ** -beta


def _lrn_backward(xp: Any, _: Shape, x: Array, dy: Array, *, size: int, alpha: float, beta: float, k: float) -> Array:
    scale = k + alpha / size * _across_channels(xp, x * x, (size - 1) // 2, size)
    direct = dy * scale**-beta
    return direct - 2 * alpha * beta / size * x * _across_channels(xp, direct * x / scale, size // 2, size)


KERNELS: dict[str, Callable[..., Any]] = {"lrn": _lrn, "lrn.backward": _lrn_backward}
for rank in (1, 2, 3):
    KERNELS[f"conv{rank}d"] = _conv
    KERNELS[f"conv{rank}d.dgrad"] = _dgrad
    KERNELS[f"conv{rank}d.wgrad"] = _wgrad
for rank in (2, 3):
    KERNELS |= {
        f"conv_transpose{rank}d": _dgrad,
        f"conv_transpose{rank}d.dgrad": _conv,
        f"conv_transpose{rank}d.wgrad": _transposed_wgrad,
        f"max_pool{rank}d": _max_pool,
        f"max_pool{rank}d.backward": _max_pool_backward,
        f"adaptive_avg_pool{rank}d": _adaptive_avg_pool,
        f"adaptive_avg_pool{rank}d.backward": _adaptive_avg_pool_backward,
        f"avg_pool{rank}d": _avg_pool,
        f"avg_pool{rank}d.backward": _avg_pool_backward,
    }
