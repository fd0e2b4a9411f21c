"""All that the judge is told about a case."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from opsuite.dtypes import Array
from opsuite.judging.compare import Target
from opsuite.judging.digests import digest
from opsuite.placement import Placement
from opsuite.plan import Convention, OutputTolerance, Plan

Upload = Callable[[Array], Array]


class Piece:
    """What a block of one result must be."""

    def __init__(self, target: Target, origin: list[int]) -> None:
        """`origin` is the index of the block's first element."""
        self._target, self.origin, self.shape = target, origin, tuple(target.value.shape)

    @property
    def target(self) -> Target:
        return self._target

    @property
    def region(self) -> tuple[slice, ...]:
        return tuple(slice(at, at + size) for at, size in zip(self.origin, self.shape, strict=True))

    @property
    def nearest(self) -> Target:
        """The target, without the other right answers if those cost more to find."""
        return self.target

    def share_if_right(self, actual: Array, tolerance: OutputTolerance) -> float | None:
        """The worst error over its bound, if there is a quick way to see that this block of a result is right."""
        return None


class Draw(ABC):
    """One set of inputs, and what the results must then be."""

    inputs: list[Array]  # on the host
    input_placements: Sequence[Placement]
    output_placements: Sequence[Placement]
    convention: Convention | None = None
    upload: Upload | None = None  # copies to the GPU, if the targets are there
    purpose: str | None = None  # how these inputs differ from random ones, as in "with ... masked"

    @property
    def result_placements(self) -> list[Placement]:
        return [*self.output_placements, *(placement for placement in self.input_placements if placement.mutated)]

    @cached_property
    def digest(self) -> str:
        """Of the values themselves, since the same seed gives others once a library changes its generator."""
        layouts = [(tuple(map(int, placement.strides)), placement.offset) for placement in self.input_placements]
        return digest(self.inputs, f"{layouts}{self.convention!r}")

    def is_called_like(self, other: "Draw") -> bool:
        """Whether one launch serves both, once the inputs' values are exchanged."""
        return (self.input_placements, self.convention) == (other.input_placements, other.convention)

    def tolerances(self, plan: Plan) -> list[OutputTolerance]:
        """For each result. Positions count the outputs of the kernel as its owner wrote it, and not its gradients."""
        names, tolerance = [placement.name for placement in self.result_placements], plan.tolerance
        if self.convention and self.convention.is_gradient:
            return [tolerance.of(name, None) for name in names]
        gradients = [f"d{placement.name}" for placement in self.input_placements] if self.convention else []
        if unknown := tolerance.outputs - {*names, *gradients, *range(len(names))}:
            raise ValueError(f"a tolerance is given for {unknown.pop()!r}, but the outputs are {', '.join(names)}")
        return [tolerance.of(name, position) for position, name in enumerate(names)]

    def with_inputs(self, inputs: list[Array]) -> "Draw":
        """The same call with other values, for a draw that can compute its reference."""
        raise NotImplementedError

    def gradient(self, differentiable: tuple[bool, ...]) -> "Draw | None":
        """The backward pass of this call, through those of its outputs that are differentiable on both sides."""
        return None

    @abstractmethod
    def pieces(self, plan: Plan) -> Iterator[Sequence[Piece | None]]:
        """Step by step, a piece of each result that has one. The bounds allow what the plan declares."""
