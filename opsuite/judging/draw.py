"""The judge's view of a case: sets of inputs, each with its expected results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from opsuite.judging.compare import BoundedOutput
from opsuite.judging.digests import digest
from opsuite.numerics.dtypes import Array
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Convention, OutputTolerance, Plan

Upload = Callable[[Array], Array]


class Piece:
    """The expected values of one block of a result."""

    def __init__(self, target: BoundedOutput, origin: list[int]) -> None:
        """`origin` is the index of the block's first element."""
        self._target, self.origin, self.shape = target, origin, tuple(target.value.shape)

    @property
    def target(self) -> BoundedOutput:
        return self._target

    @property
    def region(self) -> tuple[slice, ...]:
        return tuple(slice(at, at + size) for at, size in zip(self.origin, self.shape, strict=True))

    @property
    def nearest(self) -> BoundedOutput:
        """The expected values, leaving out the other right answers if those are costly to find."""
        return self.target

    def share_if_right(self, actual: Array, tolerance: OutputTolerance) -> float | None:
        """A fast path: the worst error over its bound if this block is plainly right, and otherwise None."""
        return None


class InputSet(ABC):
    """One set of inputs, and the results expected for them."""

    inputs: list[Array]  # on the host
    input_placements: Sequence[Placement]
    output_placements: Sequence[Placement]
    convention: Convention | None = None
    upload: Upload | None = None  # copies to the GPU, if the expected values are there
    purpose: str | None = None  # how these inputs differ from random ones, as in "with ... masked"

    @property
    def result_placements(self) -> list[Placement]:
        return [*self.output_placements, *(placement for placement in self.input_placements if placement.mutated)]

    @cached_property
    def digest(self) -> str:
        """A digest of the values and layouts. The seed would not do, since a library may change its generator."""
        layouts = [(tuple(map(int, placement.strides)), placement.offset) for placement in self.input_placements]
        return digest(self.inputs, f"{layouts}{self.convention!r}")

    def is_called_like(self, other: "InputSet") -> bool:
        """Whether one launch serves both, once the inputs' values are exchanged."""
        return (self.input_placements, self.convention) == (other.input_placements, other.convention)

    def tolerances(self, plan: Plan) -> list[OutputTolerance]:
        """The tolerance for each result. A position refers to the kernel's own outputs, never to a gradient."""
        names, tolerance = [placement.name for placement in self.result_placements], plan.tolerance
        if self.convention and self.convention.is_gradient:
            return [tolerance.of(name, None) for name in names]
        gradients = [f"d{placement.name}" for placement in self.input_placements] if self.convention else []
        if unknown := tolerance.outputs - {*names, *gradients, *range(len(names))}:
            raise ValueError(f"a tolerance is given for {unknown.pop()!r}, but the outputs are {', '.join(names)}")
        return [tolerance.of(name, position) for position, name in enumerate(names)]

    def with_inputs(self, inputs: list[Array]) -> "InputSet":
        """The same call with other values. Only an input set that can compute its reference supports this."""
        raise NotImplementedError

    def gradient(self, differentiable: tuple[bool, ...]) -> "InputSet | None":
        """The backward pass of this call, through those of its outputs that are differentiable on both sides."""
        return None

    @abstractmethod
    def pieces(self, plan: Plan) -> Iterator[Sequence[Piece | None]]:
        """Yield the expected results in blocks, with the bounds that the plan's declarations allow.

        Each item has one entry for each result, which is None if that result has no block in this step.
        """
