"""Pooling.

`padding` and `padding_end` are as for convolutions, and may be anything below the kernel size.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops.window import Tap, Window, any_padding_end, padding_params
from opsuite.spec.op import (
    SHORTEST_ROW,
    Expected,
    Op,
    Signature,
    Sizes,
    Tensor,
    longest_axis,
    require,
    require_rank,
    with_gradient,
)
from opsuite.spec.schema import Param, Shape


class _Pool:
    def __init__(
        self,
        x: Shape,
        kernel: Shape,
        stride: Shape,
        padding: Shape,
        padding_end: Shape,
        ceil_mode: bool,
        dilation: Shape | None = None,
        count_include_pad: bool = False,
    ) -> None:
        self.window = Window(kernel, stride, padding, dilation or (1,) * len(kernel), padding_end)
        self.x = x
        self.y = (*x[:2], *self.window.output_size(x[2:], "kernel", ceil_mode))
        self.count_include_pad = count_include_pad

    @cached_property
    def taps(self) -> list[Tap]:
        return list(self.window.taps(self.x[2:], self.y[2:]))

    @property
    def overlap(self) -> int:
        """The most windows that share one pixel."""
        axes = zip(self.window.kernel, self.window.stride, self.window.dilation, self.y[2:], strict=True)
        return math.prod(min(k, count, math.ceil(((k - 1) * d + 1) / s)) for k, s, d, count in axes)

    def maximum(self, x: Array) -> Array:
        y = np.full_like(x, -np.inf, shape=self.y)
        for tap in self.taps:
            y[tap.outputs] = np.maximum(y[tap.outputs], x[tap.pixels])
        return y

    def gather(self, x: Array) -> Array:
        y = np.zeros_like(x, shape=self.y)
        for tap in self.taps:
            y[tap.outputs] += x[tap.pixels]
        return y

    def scatter(self, y: Array) -> Array:
        x = np.zeros_like(y, shape=self.x)
        for tap in self.taps:
            x[tap.pixels] += y[tap.outputs]
        return x

    def divisor(self, like: Array) -> Array:
        """Pixels in each window. Padding may count; what `ceil_mode` adds beyond the padding never does."""
        window = self.window
        image, uncounted = self.x[2:], window.padding
        if self.count_include_pad:
            image, uncounted = tuple(map(sum, zip(image, window.total_padding, strict=True))), (0,) * len(image)
        divisor = np.ones_like(like, shape=())
        axes = zip(image, self.y[2:], window.kernel, window.stride, uncounted, window.dilation, strict=True)
        for size, count, kernel, stride, padding, dilation in axes:
            along = np.zeros_like(like, shape=(count,))
            for tap in Window((kernel,), (stride,), (padding,), (dilation,)).taps((size,), (count,)):
                along[tap.outputs] += 1
            divisor = divisor[..., None] * along
        return divisor


def _signature(x: Shape, kernel: Shape, **params: Any) -> Signature:
    require_rank("x", x, len(kernel) + 2)
    for key in ("padding", "padding_end"):
        require(all(p < k for p, k in zip(params[key], kernel, strict=True)), key, "must be below the kernel size")
    pool = _Pool(x, kernel=kernel, **params)
    y = pool.y
    split = longest_axis(x, [0, 1])
    padded = pool.window.padded_elements(x)
    flops = math.prod(y) * math.prod(kernel)
    reduced = tuple(range(2, len(x))) if math.prod(kernel) >= SHORTEST_ROW else ()
    # Only a maximum has dilation. A window smaller than the image could be wholly masked, and have no winner.
    maskable = "dilation" in params and kernel == x[2:] and math.prod(y[2:]) == 1 and not any(pool.window.padding)
    image = Tensor("x", x, split=split, reduced=reduced, maskable=maskable)
    return Signature((image,), (Tensor("y", y, split=split),), flops, padded)


def _max(x: Bounded, **params: Any) -> Bounded:
    return x.exact(_Pool(x.shape, **params).maximum(x.value))


def _max_backward(x: Bounded, dy: Bounded, **params: Any) -> Expected:
    """The gradient of max pooling. Tied pixels may split a window's gradient in any way that keeps its total."""
    pool = _Pool(x.shape, **params)
    compared = np.where(np.abs(x.value) < x.arithmetic.dtype.flushed_below, 0.0, x.value)
    y, taps = pool.maximum(compared), pool.taps

    def wins(tap: Tap) -> Array:
        return (compared[tap.pixels] == y[tap.outputs]) | np.isnan(compared[tap.pixels])

    winners = np.zeros_like(y)
    for tap in taps:
        winners[tap.outputs] += wins(tap)
    centre, leeway, magnitude = (np.zeros_like(x.value) for _ in range(3))
    for tap in taps:
        share, tied = np.where(wins(tap), dy.value[tap.outputs], 0.0), winners[tap.outputs] > 1
        centre[tap.pixels] += np.where(tied, share / 2, share)
        leeway[tap.pixels] += np.where(tied, np.abs(share) / 2, 0.0)
        magnitude[tap.pixels] += np.abs(share)
    image = tuple(range(2, len(x.shape)))
    arriving = dy.exact(np.where(winners > 0, dy.value, 0.0))
    totals = arriving.sum(image)
    arrived = np.sum(np.abs(arriving.value), axis=image, keepdims=True)
    totals = totals.added_in_place(pool.overlap, arrived).added_in_place(pool.overlap, arrived)
    return Expected(x.exact(centre).added_in_place(pool.overlap, magnitude), leeway=leeway, totals=totals)


def _average(x: Bounded, **params: Any) -> Bounded:
    pool = _Pool(x.shape, **params)
    return x.added(pool.gather, math.prod(pool.window.kernel)).stored() / x.exact(pool.divisor(x.value))


def _average_backward(x: Bounded, dy: Bounded, **params: Any) -> Bounded:
    pool = _Pool(x.shape, **params)
    shares = (dy / dy.exact(pool.divisor(x.value))).stored()
    return shares.added(pool.scatter, pool.overlap).added_in_place(pool.overlap, pool.scatter(np.abs(shares.value)))


_LARGEST_GLOBAL_WINDOW = 300  # a reference loops over a window's pixels
_LONG_WINDOW = 4400  # twice the count at which a float16 sum of ones stops growing


def _space(sizes: Sizes, kernel: Shape, stride: Shape, padding: Shape, **params: Any) -> dict[str, Shape]:
    form = sizes.one_of("form", {"any": 72, "tiled": 20, "global": 8})
    planes = (sizes.size("batch"), sizes.size("channels", least=1))
    is_long = "count_include_pad" in params and sizes.sometimes("long sum")
    if form == "global" or is_long:
        side, none = int((_LONG_WINDOW if is_long else _LARGEST_GLOBAL_WINDOW) ** (1 / len(kernel))), (0,) * len(kernel)
        image = tuple(side if is_long else min(sizes.size(f"image{a}", least=1), side) for a in range(len(kernel)))
        plain = {"dilation": (1,) * len(kernel)} if "dilation" in params else {}
        return {"x": (*planes, *image), "kernel": image, "stride": image, "padding": none, "padding_end": none, **plain}
    stride = kernel if form == "tiled" else stride
    padding = tuple(min(pad, size - 1) for pad, size in zip(padding, kernel, strict=True))
    # The end's padding is an offset from the start's. Drawn separately and clipped, the two would mostly be equal.
    axes = zip(padding, params["padding_end"], kernel, strict=True)
    end = any_padding_end(sizes, padding, tuple((pad + 1 + more % max(k - 1, 1)) % k for pad, more, k in axes))
    image = Window(kernel, stride, padding, params.get("dilation", (1,) * len(kernel)), end).any_image(sizes)
    return {"x": (*planes, *image), "stride": stride, "padding": padding, "padding_end": end}


_SMOKE: dict[int, dict[str, object]] = {
    2: {"x": [4, 8, 16, 16], "kernel": 3, "stride": 2, "padding": 1},
    3: {"x": [2, 4, 8, 8, 8], "kernel": 2},
}


def _family(rank: int) -> list[Op]:
    window = {
        "kernel": Param("spatial", minimum=1, rank=rank),
        "stride": Param("spatial", minimum=1, rank=rank, default_from="kernel"),
        **padding_params(rank),
    }
    off, on = Param("bool", False), Param("bool", True)
    max_params = window | {"dilation": Param("spatial", 1, minimum=1, rank=rank), "ceil_mode": off}
    average_params = window | {"ceil_mode": off, "count_include_pad": on}
    smoke = [_SMOKE[rank]]
    maximum = Op(f"max_pool{rank}d", ("x",), max_params, _signature, _max, f"{rank}-D max pooling", _space, smoke=smoke)
    average = Op(
        f"avg_pool{rank}d",
        ("x",),
        average_params,
        _signature,
        _average,
        f"{rank}-D average pooling",
        _space,
        smoke=smoke,
    )
    return [*with_gradient(maximum, _max_backward, "x"), *with_gradient(average, _average_backward, "x")]


OPS = [*_family(2), *_family(3)]
