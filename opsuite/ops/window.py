"""The geometry of a sliding window, shared by the references of convolution and pooling."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from opsuite.spec.op import Sizes, require
from opsuite.spec.schema import Param, Shape, format_shape

Index = tuple[Any, ...]


class Tap(NamedTuple):
    """One position in the window: the outputs for which it falls inside the image, and the pixels that they read."""

    offset: Index
    outputs: Index
    pixels: Index


@dataclass(frozen=True)
class Window:
    kernel: Shape
    stride: Shape
    padding: Shape
    dilation: Shape
    padding_end: Shape | None = None  # by default the same as `padding`

    @property
    def total_padding(self) -> Shape:
        return tuple(map(sum, zip(self.padding, self.padding_end or self.padding, strict=True)))

    def padded_elements(self, x: Shape) -> int:
        return x[0] * x[1] * math.prod(map(sum, zip(x[2:], self.total_padding, strict=True)))

    def output_size(self, image: Shape, key: str, ceil_mode: bool = False) -> Shape:
        """How many windows fit along each axis. `key` is the case's key to blame if none does."""
        require(0 not in image, "x", f"the image {format_shape(image)} is empty; only the batch may be")
        sizes = []
        for size, total, kernel, stride, padding, dilation in zip(image, self.total_padding, *self._axes, strict=True):
            reach = dilation * (kernel - 1) + 1
            count = (size + total - reach + (stride - 1 if ceil_mode else 0)) // stride + 1
            if ceil_mode and (count - 1) * stride >= size + padding:
                count -= 1  # no window starts in the trailing padding
            require(count >= 1, key, f"a window of {reach} does not fit in {size} pixels and {total} of padding")
            sizes.append(count)
        return tuple(sizes)

    def any_image(self, sizes: Sizes) -> Shape:
        """Draw an image size that the window fits, counting the padding."""
        least = (d * (k - 1) + 1 - p for k, d, p in zip(self.kernel, self.dilation, self.total_padding, strict=True))
        return tuple(max(sizes.size(f"image{axis}", least=1), smallest) for axis, smallest in enumerate(least))

    def taps(self, image: Shape, output: Shape) -> Iterator[Tap]:
        per_axis = [_axis_taps(*axis) for axis in zip(image, output, *self._axes, strict=True)]
        for axes in itertools.product(*per_axis):
            offset, outputs, pixels = zip(*axes, strict=True)
            yield Tap((..., *offset), (..., *outputs), (..., *pixels))

    @property
    def _axes(self) -> tuple[Shape, Shape, Shape, Shape]:
        return self.kernel, self.stride, self.padding, self.dilation


def padding_params(rank: int) -> dict[str, Param]:
    return {
        "padding": Param("spatial", 0, minimum=0, rank=rank),
        "padding_end": Param("spatial", minimum=0, rank=rank, default_from="padding", late=True),
    }


def any_padding_end(sizes: Sizes, padding: Shape, drawn: Shape) -> Shape:
    """Draw the end's padding. It usually equals the start's, because most kernels support nothing else."""
    return drawn if sizes.one_of("ends", {"alike": 5, "unequal": 1}) == "unequal" else padding


def _axis_taps(
    size: int, count: int, kernel: int, stride: int, padding: int, dilation: int
) -> list[tuple[int, slice, slice]]:
    taps = []
    for offset in range(kernel):
        shift = offset * dilation - padding  # output i reads pixel i × stride + shift
        first, last = max(0, -(shift // stride)), min(count - 1, (size - 1 - shift) // stride)
        if first <= last:
            pixels = slice(first * stride + shift, last * stride + shift + 1, stride)
            taps.append((offset, slice(first, last + 1), pixels))
    return taps
