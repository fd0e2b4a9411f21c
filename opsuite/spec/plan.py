"""A plan: what a backend hands to the judge and the timer."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from opsuite.numerics.dtypes import Array

INTERMEDIATES = ("bfloat16", "float16", "tf32", "float32")

Launch = Callable[[], Any]
# One number for all outputs, or one for each: by its name or position, or in their order.
PerOutput = float | Mapping[str | int, float | None] | Sequence[float | None] | None


class Convention(Protocol):
    """How an op calls its kernels, if not with the inputs, `out` and the parameters."""

    is_gradient: bool

    @property
    def single_use(self) -> bool:
        """Whether a launch uses up what was made for it, so that each call needs a new one."""

    def __call__(self, function: Callable[..., Any], arrays: Sequence[Array]) -> Launch: ...

    def outputs(self, returned: object) -> object:
        """What the latest launch gave: what it returned, and the tensors that it left in objects."""


@dataclass(frozen=True)
class Operands:
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    workspace: Array  # bytes
    convention: Convention | None = None  # with one, the kernel allocates its outputs, and `outputs` is empty
    allocate: Callable[[int, str], Array] | None = None  # further guarded workspaces, by size and name


_LEAST = {"widen": 1, "rtol": 0, "atol": 0}


@dataclass(frozen=True)
class Tolerance:
    """How a kernel's owner changes the derived bound, or replaces it."""

    widen: PerOutput = None
    rtol: PerOutput = None
    atol: PerOutput = None
    compare: Callable[[Array, Array], object] | None = None
    intermediates: str | None = None  # the dtype to which a kernel that reorders the algebra may round its own

    def __post_init__(self) -> None:
        for option, _, number in self._numbers():
            if not (isinstance(number, int | float) and _LEAST[option] <= number < math.inf):
                raise ValueError(f"{option} must be a finite number of at least {_LEAST[option]}, not {number!r}")
        if self.compare is not None and not callable(self.compare):
            raise ValueError("compare must be a function of the actual and the expected array")
        widened = {output for option, output, _ in self._numbers() if option == "widen"}
        fixed = {output for option, output, _ in self._numbers() if option != "widen"}
        clash = widened and fixed and (widened & fixed or None in widened | fixed)
        if clash or (self.compare and (widened or fixed)):
            raise ValueError("give only one of these for an output: widen; rtol and atol; compare")
        if self.intermediates not in (None, *INTERMEDIATES):
            raise ValueError(f"intermediates must be one of {', '.join(INTERMEDIATES)}, not {self.intermediates}")

    @property
    def outputs(self) -> set[str | int]:
        """The names and positions of the outputs that it singles out."""
        return {output for _, output, _ in self._numbers() if output is not None}

    @property
    def replaces_bound(self) -> bool:
        return bool(self.compare) or any(option != "widen" for option, _, _ in self._numbers())

    def of(self, name: str, position: int | None) -> "OutputTolerance":
        numbers = {option: n for option, output, n in self._numbers() if output in (None, name, position)}
        return OutputTolerance(**numbers)

    @property
    def description(self) -> str | None:
        if self.compare:
            return f"compared by {getattr(self.compare, '__name__', type(self.compare).__name__)}"
        notes = [f"intermediates in {self.intermediates}"] if self.intermediates else []
        for output in dict.fromkeys(output for _, output, _ in self._numbers()):
            own = self.of(output, None) if isinstance(output, str) else self.of("", output)
            where = "" if output is None else f" for {output}" if isinstance(output, str) else f" for output {output}"
            notes += [own.description + where] if own.description else []
        return "; ".join(notes) or None

    def _numbers(self) -> Iterator[tuple[str, str | int | None, float]]:
        """Each number with its option and its output, which is None for all."""
        for option in _LEAST:
            given = getattr(self, option)
            given = dict(enumerate(given)) if isinstance(given, list | tuple) else given
            for output, number in given.items() if isinstance(given, Mapping) else [(None, given)]:
                if number is not None:
                    yield option, output, number


@dataclass(frozen=True)
class OutputTolerance:
    widen: float | None = None
    rtol: float | None = None
    atol: float | None = None

    @property
    def is_fixed(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def description(self) -> str | None:
        if self.is_fixed:
            return f"rtol={self.rtol or 0:g}, atol={self.atol or 0:g}"
        return f"bound widened {self.widen:g}×" if self.widen not in (None, 1) else None


@dataclass(frozen=True)
class Plan:
    """One way to compute one case, with everything that can be built ahead already built.

    `bind` is called whenever the inputs have changed, and is not timed. The launch that it returns is.
    """

    ran: str | Callable[[Launch], str]  # a function, where only watching a launch can tell
    bind: Callable[[Operands], Launch]
    variant: str | None = None
    workspace_bytes: int = 0
    transform: bool | Callable[[Launch], bool] = False  # it convolves by FFT or Winograd; a function, as for `ran`
    approximate: tuple[str, ...] = ()  # functions that it takes from the hardware's approximation
    tf32: bool = False  # it may multiply float32 in TF32, although the case's dtype is not "tf32"
    tolerance: Tolerance = Tolerance()
    # A user's function, as opposed to a library's call. Its allocations are guarded, and it is watched for shortcuts.
    kernel: Callable[..., Any] | None = None
    setup: bool = False  # `bind` does work of the kernel's own, which may depend on the inputs' values
    reuses_output: bool = False  # it may return the same memory from every call
    uncapturable: str | None = None  # why no CUDA graph can hold it, where that is by design
    captured: bool = False  # the first `bind` captures a CUDA graph, which later ones replay

    @property
    def is_users(self) -> bool:
        return self.kernel is not None
