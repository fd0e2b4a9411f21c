"""Convolution and transposed convolution.

`padding` applies before each axis of the image and `padding_end` after it. A transposed convolution crops its output by
them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import Array
from opsuite.ops.window import Window, any_padding_end, padding_params
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, longest_axis, require, require_rank
from opsuite.spec.schema import Param, Shape, format_shape

Direction = Literal["forward", "dgrad", "wgrad"]


@dataclass(frozen=True)
class _ConvContractions:
    """The three contractions between an image, a filter and the map of features that the filter makes of it.

    A transposed convolution is the same three, with x in the place of the features and y in that of the image.
    """

    window: Window
    groups: int
    image_size: Shape
    feature_size: Shape

    def features(self, image: Array, w: Array) -> Array:
        result = np.zeros_like(w, shape=(image.shape[0], w.shape[0], *self.feature_size))
        for tap in self.window.taps(self.image_size, self.feature_size):
            target = result[tap.outputs]
            target += np.matmul(self._by_group(w[tap.offset]), self._columns(image[tap.pixels])).reshape(target.shape)
        return result

    def image(self, features: Array, w: Array) -> Array:
        result = np.zeros_like(w, shape=(features.shape[0], w.shape[1] * self.groups, *self.image_size))
        for tap in self.window.taps(self.image_size, self.feature_size):
            target, weights = result[tap.pixels], self._by_group(w[tap.offset]).swapaxes(1, 2)
            target += np.matmul(weights, self._columns(features[tap.outputs])).reshape(target.shape)
        return result

    def filter(self, image: Array, features: Array) -> Array:
        shape = (features.shape[1], image.shape[1] // self.groups, *self.window.kernel)
        result = np.zeros_like(image, shape=shape)
        for tap in self.window.taps(self.image_size, self.feature_size):
            products = np.matmul(self._columns(features[tap.outputs]), self._columns(image[tap.pixels]).swapaxes(2, 3))
            result[tap.offset] = np.sum(products, axis=0).reshape(shape[:2])
        return result

    def _columns(self, tensor: Array) -> Array:
        batch, channels, *size = tensor.shape
        return tensor.reshape(batch, self.groups, channels // self.groups, math.prod(size))

    def _by_group(self, weights: Array) -> Array:
        return weights.copy().reshape(self.groups, weights.shape[0] // self.groups, weights.shape[1])


_Contraction = Callable[[_ConvContractions, Array, Array], Array]


def _output_shape(x: Shape, w: Shape, window: Window, groups: int, output_padding: Shape | None) -> Shape:
    require(0 not in w, "w", f"the filter {format_shape(w)} is empty")
    require(w[0] % groups == 0, "groups", f"{groups} does not divide the first size of w, {w[0]}")
    channels = w[1] * groups if output_padding is None else w[0]
    require(x[1] == channels, "w", f"with groups={groups} it takes {channels} channels, but x has {x[1]}")
    if output_padding is None:
        return (x[0], w[0], *window.output_size(x[2:], "w"))
    require(0 not in x[2:], "x", f"the image {format_shape(x[2:])} is empty; only the batch may be")
    sizes = []
    for axis, (size, extra) in enumerate(zip(x[2:], output_padding, strict=True)):
        stride, dilation = window.stride[axis], window.dilation[axis]
        require(extra < max(stride, dilation), "output_padding", "must be below the stride or the dilation")
        sizes.append((size - 1) * stride - window.total_padding[axis] + dilation * (w[2 + axis] - 1) + extra + 1)
    require(min(sizes) >= 1, "padding", "leaves no output")
    return (x[0], w[1] * groups, *sizes)


def _signature(
    direction: Direction, x: Shape, w: Shape, groups: int, output_padding: Shape | None = None, **spatial: Shape
) -> Signature:
    rank = len(spatial["stride"]) + 2
    require_rank("x", x, rank)
    require_rank("w", w, rank)
    window = Window(kernel=w[2:], **spatial)
    y = _output_shape(x, w, window, groups, output_padding)
    transposed = output_padding is not None
    # Along an axis where the window is a single pixel, slices are as independent as the batch's samples.
    pointwise = [
        axis
        for axis in range(2, rank)
        if (w[axis], window.stride[axis - 2], window.total_padding[axis - 2], x[axis]) == (1, 1, 0, y[axis])
    ]
    split = longest_axis(x, [0, *pointwise])
    taps = tuple(range(2, rank))
    # The filter's first axis belongs to the features, and its second to the image.
    weights = Tensor("w", w, "weight", reduced=(1 if (direction == "forward") != transposed else 0, *taps))
    match direction:
        case "forward":
            inputs, output = (Tensor("x", x, split=split), weights), Tensor("y", y, split=split)
        case "dgrad":
            inputs, output = (Tensor("dy", y, split=split), weights), Tensor("dx", x, split=split)
        case "wgrad":
            split = None
            by_filter = groups == 1 and not transposed
            inputs = (Tensor("x", x), Tensor("dy", y, "weight", split=1 if by_filter else None, reduced=(0, *taps)))
            output = Tensor("dw", w, split=0 if by_filter else None)
    features = x if transposed else y
    flops = 2 * features[0] * math.prod(features[2:]) * math.prod(w)
    padded = window.padded_elements(x)
    return Signature(inputs, (output,), flops, padded, {"result": output.shape, "split": split})


def _reference(
    direction: Direction,
    a: Bounded,
    b: Bounded,
    *,
    result: Shape,
    split: int | None,
    groups: int,
    output_padding: Shape | None = None,
    **spatial: Shape,
) -> Expected:
    transposed = output_padding is not None
    size = tuple(a.shape[axis] if axis == split else result[axis] for axis in range(2, len(result)))
    contraction: _Contraction
    free = None
    if direction == "wgrad":
        a, b = (b, a) if transposed else (a, b)
        conv = _ConvContractions(Window(kernel=size, **spatial), groups, a.shape[2:], b.shape[2:])
        contraction, terms = _ConvContractions.filter, b.shape[0] * math.prod(b.shape[2:])
        if any(conv.window.total_padding):
            # A kernel may skip the padding or multiply by its zeros. The two differ only for a non-finite feature, so
            # allow both.
            free = np.any(_non_finite_planes(b), axis=0, keepdims=True).swapaxes(0, 1)
    else:
        window = Window(kernel=b.shape[2:], **spatial)
        terms = a.shape[1] // groups * math.prod(window.kernel)
        if (direction == "forward") != transposed:
            conv, contraction = _ConvContractions(window, groups, a.shape[2:], size), _ConvContractions.features
        else:
            conv, contraction = _ConvContractions(window, groups, size, a.shape[2:]), _ConvContractions.image
    spoilable = _planes_reached_by_non_finite(contraction, groups, a, b) if a.arithmetic.transform else None
    return Expected(a.dot(partial(contraction, conv), b, terms), free, spoilable=spoilable)


def _non_finite_planes(tensor: Bounded) -> Array:
    return ~np.all(np.isfinite(tensor.value), axis=tuple(range(2, len(tensor.shape))), keepdims=True)


def _planes_reached_by_non_finite(contraction: _Contraction, groups: int, a: Bounded, b: Bounded) -> Array:
    """The output planes that a non-finite input can reach in FFT or Winograd.

    A transform mixes the pixels of a plane, but not samples or channels. So the planes meet as the pixels of a 1×1
    convolution do.
    """
    ones = (1,) * (len(a.shape) - 2)
    pointwise = _ConvContractions(
        Window(kernel=ones, stride=ones, padding=(0,) * len(ones), dilation=ones), groups, ones, ones
    )
    return np.isnan(contraction(pointwise, *(np.where(_non_finite_planes(t), np.nan, 1.0) for t in (a, b))))


# Libraries have kernels of their own for all but the first.
_FORMS = {"any": 40, "3 wide": 20, "depthwise": 18, "pointwise": 10, "same size": 12}


def _space(sizes: Sizes, groups: int, output_padding: Shape | None = None, **spatial: Shape) -> dict[str, Any]:
    form, rank = sizes.one_of("form", _FORMS), len(spatial["stride"])
    if form in ("3 wide", "pointwise"):
        kernel, groups = (3 if form == "3 wide" else 1,) * rank, 1
        padding = tuple(min(pad, kernel[0] // 2) for pad in spatial["padding"])
        spatial |= {"dilation": (1,) * rank, "padding": padding, "stride": tuple(2 - s % 2 for s in spatial["stride"])}
    else:
        kernel = tuple(sizes.small(f"filter{axis}") for axis in range(rank))
    if form == "same size" or (form == "depthwise" and sizes.one_of("border", {"any": 1, "same": 1}) == "same"):
        kernel = tuple(2 * size - 1 for size in kernel)
        spatial["padding"] = tuple(size // 2 * step for size, step in zip(kernel, spatial["dilation"], strict=True))
        spatial["stride"] = (1,) * rank if form == "same size" else spatial["stride"]
    batch, channels = sizes.size("batch"), sizes.size("channels", least=1)
    if form == "depthwise":
        groups, channels, filters = channels, 1, 1 + sizes.small("multiplier", least=0) // 2
    else:
        filters = sizes.size("filters", least=1)
    spatial["padding_end"] = any_padding_end(sizes, spatial["padding"], spatial["padding_end"])
    x = (batch, groups * channels, *Window(kernel, **spatial).any_image(sizes))
    if output_padding is None:
        return {"x": x, "w": (groups * filters, channels, *kernel), "groups": groups, **spatial}
    axes = zip(output_padding, spatial["stride"], spatial["dilation"], strict=True)
    extra = tuple(min(wanted, max(stride, dilation) - 1) for wanted, stride, dilation in axes)
    return {"x": x, "w": (groups * channels, filters, *kernel), "groups": groups, "output_padding": extra, **spatial}


_SMOKE: dict[str, dict[str, object]] = {
    "conv1d": {"x": [4, 8, 64], "w": [16, 8, 3], "padding": 1},
    "conv2d": {"x": [4, 8, 16, 16], "w": [16, 8, 3, 3], "padding": 1},
    "conv3d": {"x": [2, 8, 6, 8, 8], "w": [8, 8, 3, 3, 3], "padding": 1},
    "conv_transpose2d": {"x": [4, 16, 8, 8], "w": [16, 8, 4, 4], "stride": 2, "padding": 1},
    "conv_transpose3d": {"x": [2, 8, 4, 4, 4], "w": [8, 8, 2, 2, 2], "stride": 2},
}


def _family(rank: int, *, transposed: bool) -> list[Op]:
    name = f"conv_transpose{rank}d" if transposed else f"conv{rank}d"
    params = {
        "stride": Param("spatial", 1, minimum=1, rank=rank),
        **padding_params(rank),
        "dilation": Param("spatial", 1, minimum=1, rank=rank),
        "groups": Param("int", 1, minimum=1),
    }
    if transposed:
        params["output_padding"] = Param("spatial", 0, minimum=0, rank=rank)
    directions: list[tuple[Direction, str, str]] = [
        ("forward", name, f"{rank}-D {'transposed ' * transposed}convolution, grouped and depthwise too"),
        ("dgrad", f"{name}.dgrad", f"Gradient of {name} with respect to x"),
        ("wgrad", f"{name}.wgrad", f"Gradient of {name} with respect to w"),
    ]
    smoke = _SMOKE[name]
    return [
        Op(
            op,
            ("x", "w"),
            params,
            partial(_signature, direction),
            partial(_reference, direction),
            summary,
            _space,
            smoke=[smoke, smoke | {"dtype": "float16"}] if op == "conv2d" else [smoke],
            gradient_of=None if direction == "forward" else name,
        )
        for direction, op, summary in directions
    ]


OPS = [
    *(op for rank in (1, 2, 3) for op in _family(rank, transposed=False)),
    *(op for rank in (2, 3) for op in _family(rank, transposed=True)),
]
