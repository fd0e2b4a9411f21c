"""The record that describes an op. Generic code consumes it; nothing else knows one op from another."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from opsuite.bounded import Bounded
from opsuite.dtypes import DTYPES, Array, DType
from opsuite.errors import InputError
from opsuite.schema import Schema, Shape, format_shape

# How an input is filled. A case's `values` apply to "data"; a "weight" stays near 1, so that products neither
# overflow nor turn padding into NaN; the others keep to their valid range.
Role = Literal["data", "weight", "probability", "variance", "index"]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    role: Role = "data"
    split: int | None = None  # the axis along which the op falls into independent pieces; see `Signature`
    wide: bool = False  # kept in float32 beside 16-bit data, as frameworks keep batch norm's parameters
    classes: int = 0  # an index is below this

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def number_format(self, dtype: DType) -> DType:
        return DTYPES[dtype.accumulator.name] if self.wide else dtype

    def storage(self, dtype: DType) -> np.dtype[Any]:
        return np.dtype(np.int64) if self.role == "index" else self.number_format(dtype).storage


@dataclass(frozen=True)
class Signature:
    """The tensors and work of one case.

    Where every output has a `split` axis, a large case's reference is computed piece by piece, and on the GPU.
    Inputs without one go whole to every piece.
    """

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    flops: int = 0
    scratch: int = 0  # elements of the largest intermediate, where that exceeds every tensor
    constants: Mapping[str, Any] = field(default_factory=dict)  # further keywords for the reference

    def bytes_moved(self, dtype: DType) -> int:
        return sum(tensor.size * tensor.storage(dtype).itemsize for tensor in (*self.inputs, *self.outputs))


@dataclass(frozen=True)
class Expected:
    """An output for which more than one answer is right."""

    values: Bounded
    free: Array | None = None  # true where the formula is indeterminate, such as 0 × ∞, and any answer stands
    leeway: Array | None = None  # how far either side of the values an answer is just as right
    totals: Bounded | None = None  # what the output must add up to over the axes where this has size 1
    spoilable: Array | None = None  # true where NaN or infinity stands as well as the right value, but no other number


class Sizes(Protocol):
    """Where an op's `space` gets its numbers. One name gives one number, and shrinking lowers it towards `least`."""

    def size(self, name: str, least: int = 0) -> int:
        """The extent of an axis: anything from empty to past 65,535."""

    def small(self, name: str, least: int = 1) -> int:
        """A number on the scale of a window or a count of heads."""

    def shape(self, name: str, least_rank: int = 1, most_rank: int = 4) -> Shape: ...


@dataclass(frozen=True)
class Op(Schema):
    """`signature` takes the case's shapes and parameters by keyword, and raises InputError if they do not fit.

    `reference` takes the inputs by position, as `Bounded` float64 arrays, and the parameters by keyword.

    `space` is what `explore` searches. It takes `Sizes` and the drawn parameters by keyword, and gives the case's
    shapes, with any parameter that it had to mend. Without one, every shape is the same and of any rank.
    """

    signature: Callable[..., Signature]
    reference: Callable[..., Bounded | Expected | tuple[Bounded | Expected, ...]]
    summary: str = ""
    space: Callable[..., Mapping[str, Any]] | None = None


def with_gradient(forward: Op, reference: Callable[..., Any], *inputs: str) -> tuple[Op, Op]:
    """An op and its `.backward`, which takes the same inputs and then `dy`, and gives the gradients of `inputs`."""

    def signature(**case: Any) -> Signature:
        base = forward.signature(**case)
        (y,) = base.outputs
        gradients = tuple(
            Tensor(f"d{t.name}", t.shape, split=t.split, wide=t.wide) for t in base.inputs if t.name in inputs
        )
        dy = Tensor("dy", y.shape, "weight", y.split)
        return Signature((*base.inputs, dy), gradients, 2 * base.flops, base.scratch, base.constants)

    summary = f"Gradient of {forward.name} with respect to {', '.join(inputs)}"
    return forward, replace(
        forward, name=f"{forward.name}.backward", signature=signature, reference=reference, summary=summary
    )


def require(holds: bool, key: str, message: str) -> None:
    if not holds:
        raise InputError(key, message)


def require_rank(key: str, shape: Shape, rank: int, *, or_more: bool = False) -> None:
    needed = f"{rank} or more" if or_more else rank
    fits = len(shape) >= rank if or_more else len(shape) == rank
    require(fits, key, f"needs {needed} dimensions, but {format_shape(shape)} has {len(shape)}")


def longest_axis(shape: Shape, among: list[int]) -> int | None:
    """The best axis to split a reference along."""
    return max(among, key=shape.__getitem__, default=None)
