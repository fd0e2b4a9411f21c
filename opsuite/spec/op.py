"""The record that describes an op. Judging, timing and exploring know an op only by it."""

import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Literal, Protocol

import numpy as np

from opsuite.errors import InputError
from opsuite.numerics.bounded import Bounded
from opsuite.numerics.dtypes import DTYPES, TENSOR_DTYPES, Array, DType
from opsuite.spec.plan import Convention
from opsuite.spec.schema import Schema, Shape, format_shape

# How an input is filled. A case's `values` apply to "data"; a "weight" stays near 1, so that products neither
# overflow nor turn padding into NaN; the others keep to their valid range.
Role = Literal["data", "weight", "probability", "variance", "index"]

SHORTEST_ROW = 16  # in a shorter reduction any dropped element shows, so `Tensor.reduced` is ignored


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    role: Role = "data"
    split: int | None = None  # the axis along which the op falls into independent pieces; see `Signature`
    wide: bool = False  # kept in float32 beside 16-bit data, as frameworks keep batch norm's parameters
    classes: int = 0  # an index is below this
    dtype: str | None = None  # its own, such as "int32" or "float8_e4m3fn". By default the case's, or an index's int64
    mutated: bool = False  # the op changes this input, so it is judged as an output too
    scratch: bool = False  # a kernel may overwrite this input, and what it leaves there is not judged
    strides: Shape | None = None  # in elements; by default it is contiguous. A case's `layout` overrides them
    offset: int = 0  # in elements, from an aligned address
    content: Array | None = field(default=None, compare=False, repr=False)  # a NumPy array to use instead of drawing
    # The axes along which the op sums this input, or takes its maximum. For a product, marking one operand is enough.
    reduced: tuple[int, ...] = ()
    maskable: bool = False  # along those axes, −∞ (in a boolean mask, False) leaves an element out
    ignored: int | None = None  # an index value that means "skip"; a third of the elements get it
    looked_up: bool = False  # a table, of which only the rows in the op's one index input are read
    keeps_layout: bool = False  # the case's `layout` does not apply to this tensor
    keeps_values: bool = False  # the values have a structure that the "expanded" layout would break

    def __post_init__(self) -> None:
        if not all(-len(self.shape) <= axis < len(self.shape) for axis in self.reduced):
            raise ValueError(f"{self.name} is {format_shape(self.shape)}, so it cannot be reduced along {self.reduced}")
        if self.dtype is not None and self.dtype not in TENSOR_DTYPES:
            raise ValueError(f"{self.name} has the dtype {self.dtype}; opwatch judges {', '.join(TENSOR_DTYPES)}")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def number_format(self, dtype: DType) -> DType:
        if self.dtype or self.role == "index":
            return TENSOR_DTYPES[self.dtype or "int64"]
        return DTYPES[dtype.accumulator.name] if self.wide else dtype

    def storage(self, dtype: DType) -> np.dtype[Any]:
        return self.number_format(dtype).storage


@dataclass(frozen=True)
class Signature:
    """The tensors and work of one case.

    Where any output has a `split` axis, a large case's reference is computed on the GPU. Where all have, it is
    computed piece by piece. Inputs without one go whole to every piece.

    `build_inputs` makes the inputs that random numbers cannot, such as a page table. It takes a seeded NumPy generator
    and the drawn inputs by name, and returns arrays to take the place of some of them.
    """

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    flops: int = 0
    scratch: int = 0  # elements of the largest intermediate, where that exceeds every tensor
    constants: Mapping[str, Any] = field(default_factory=dict)  # further keywords for the reference
    build_inputs: Callable[[np.random.Generator, Mapping[str, Array]], Mapping[str, Array]] | None = None
    convention: Convention | None = None  # how a kernel is called, if not with the inputs, `out` and the parameters
    purpose: str | None = None  # how a sampled op changed what its owner gave, as in "with the weights varied"
    # Takes which outputs are differentiable, and returns the backward pass's signature, if there is one.
    gradient: "Callable[[tuple[bool, ...]], Signature | None] | None" = None

    @property
    def operands(self) -> tuple[Tensor, ...]:
        """The tensors that a kernel is handed."""
        return self.inputs if self.convention else (*self.inputs, *self.outputs)

    @property
    def results(self) -> tuple[Tensor, ...]:
        """The tensors that are checked, in the reference's order: the outputs, then the mutated inputs."""
        return (*self.outputs, *(tensor for tensor in self.inputs if tensor.mutated))

    def bytes_moved(self, dtype: DType) -> int:
        return sum(tensor.size * tensor.storage(dtype).itemsize for tensor in (*self.inputs, *self.results))


@dataclass(frozen=True)
class Expected:
    """An output for which more than one answer is right."""

    values: Bounded
    free: Array | None = None  # true where the formula is indeterminate, such as 0 × ∞, so any answer passes
    leeway: Array | None = None  # how far either side of the values an answer is just as right
    totals: Bounded | None = None  # what the output must add up to over the axes where this has size 1
    spoilable: Array | None = None  # true where NaN or infinity passes, as well as the right value
    # Other answers that ties allow. Each row holds a flat index into the output, an allowed value, and its error bound.
    alternatives: Array | None = None
    distinct_axis: int | None = None  # the axis along which no value may repeat, as for top-k indices
    undecided: Array | None = None  # true where ties allow unlisted answers, so a mismatch is not a fault
    doubt: str | None = None  # why passing the bound does not prove the kernel right here
    saturates: bool = False  # the output saturates, so it may never be infinite


class Sizes(Protocol):
    """The source of sizes for an op's `space`. Each name gives one number, which shrinking lowers towards `least`."""

    def size(self, name: str, least: int = 0) -> int:
        """The extent of an axis: anything from empty to past 65,535."""

    def small(self, name: str, least: int = 1) -> int:
        """A number on the scale of a window or a count of heads."""

    def shape(self, name: str, least_rank: int = 1, most_rank: int = 4) -> Shape: ...

    def one_of(self, name: str, weights: Mapping[str, int]) -> str:
        """Pick a named option by weight, such as a shape with its own kernel path. The first is the simplest."""

    def sometimes(self, name: str) -> bool:
        """True in a few tries. It is always false in the `edge` suite, so adding a call changes none of its cases."""


@dataclass(frozen=True)
class Op(Schema):
    """The definition of an op: its tensors, its reference, and the cases to search.

    `signature` takes the case's shapes and parameters by keyword, and raises InputError if they do not fit.

    `reference` takes the inputs by position, as `Bounded` float64 arrays, and the parameters by keyword. It returns
    the outputs, and then the new values of any `mutated` inputs.

    `space` is what `explore` searches. It takes `Sizes` and the drawn parameters by keyword, and gives the case's
    shapes, with any parameter that it had to mend. Without one, every shape is the same and of any rank.
    `tried` narrows the choices of "dtype", "layout" or "values" that are searched. `unasked` adds those that the op's
    owner never promised to handle, so that a plain refusal of one is no fault.

    `smoke` holds a built-in op's cases in the suite of that name, without their `op`.
    """

    signature: Callable[..., Signature]
    reference: Callable[..., Bounded | Expected | tuple[Bounded | Expected, ...]]
    summary: str = ""
    space: Callable[..., Mapping[str, Any]] | None = None
    tried: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)
    unasked: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)
    smoke: Sequence[Mapping[str, Any]] = ()
    family: str = ""  # for a built-in op, the name of its module
    gradient_of: str | None = None  # its outputs, named `dx` for `x`, are gradients of that op's inputs
    # A gradient op for which this op's kernels are registered too.
    backward: "Op | None" = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Sampling:
    """Which inputs a `SampledOp` is to make."""

    dtype: DType
    values: str
    seed: int
    on_gpu: bool = False  # where the kernel runs
    most_elements: int | None = None  # raise `TooLarge` rather than make a larger tensor
    number: int = 0  # which of the case's input sets this is
    module: Any = None  # the kernel, if that is a PyTorch module, whose weights are then inputs too
    layout: str = "contiguous"


class SampledOp(Op):
    """An op whose shapes are known only after its inputs are generated, and may differ between input sets.

    Its `signature` takes a `Sampling` before the case's keys, and gives every input its `content`. Its `reference`
    takes the host arrays as they are, the arithmetic, and the signature's constants. It gives what
    `InputSet.pieces` does.
    """


def with_gradient(
    forward: Op, reference: Callable[..., Any], *inputs: str, smoke: Sequence[Mapping[str, Any]] = ()
) -> tuple[Op, Op]:
    """An op and its `.backward`, which gives the gradients of those of `inputs` that a case has.

    It takes the same inputs, then `dy` for the first floating-point output, and `d` and the name for any further one.
    """

    def signature(**case: Any) -> Signature:
        base = forward.signature(**case)
        gradients = tuple(
            Tensor(f"d{t.name}", t.shape, split=t.split, wide=t.wide, dtype=t.dtype)
            for t in base.inputs
            if t.name in inputs
        )
        floats = [t for t in base.outputs if t.number_format(DTYPES["float32"]).is_float]
        reduces = any(t.reduced or (t.name in inputs and t.size != floats[0].size) for t in base.inputs)
        incoming = (
            Tensor(
                f"d{y.name}" if n else "dy",
                y.shape,
                "weight",
                y.split,
                y.wide,
                dtype=y.dtype,
                reduced=tuple(range(len(y.shape))) * reduces,
            )
            for n, y in enumerate(floats)
        )
        unchanged = (replace(t, mutated=False, looked_up=False) for t in base.inputs)
        return replace(base, inputs=(*unchanged, *incoming), outputs=gradients, flops=2 * base.flops)

    return forward, replace(
        forward,
        name=f"{forward.name}.backward",
        signature=signature,
        reference=reference,
        summary=f"Gradient of {forward.name} with respect to {', '.join(inputs)}",
        smoke=smoke or forward.smoke,
        gradient_of=forward.name,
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


def gather(package: str, name: str) -> dict[str, Any]:
    """What each of the package's modules defines as `name`, by the module's own name, in alphabetical order."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    modules = {each.name: import_module(f"{package}.{each.name}") for each in found}
    return {family: getattr(module, name) for family, module in modules.items() if hasattr(module, name)}
