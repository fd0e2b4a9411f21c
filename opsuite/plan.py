"""A plan: what a backend hands to the judge and the timer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from opsuite.dtypes import Array

INTERMEDIATES = ("bfloat16", "float16", "tf32", "float32")

Launch = Callable[[], Any]
# Makes the launch from a function and the input arrays, for an op that has a calling convention of its own.
Convention = Callable[[Callable[..., Any], Sequence[Array]], Launch]


@dataclass(frozen=True)
class Operands:
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    workspace: Array  # bytes
    convention: Convention | None = None  # with one, the kernel allocates its outputs, and `outputs` is empty


@dataclass(frozen=True)
class Tolerance:
    """How a kernel's owner changes the derived bound, or replaces it."""

    widen: float | None = None
    rtol: float | None = None
    atol: float | None = None
    compare: Callable[[Array, Array], object] | None = None
    intermediates: str | None = None  # the dtype to which a kernel that reorders the algebra may round its own

    def __post_init__(self) -> None:
        for name, number, least in (("widen", self.widen, 1), ("rtol", self.rtol, 0), ("atol", self.atol, 0)):
            if number is not None and not (isinstance(number, int | float) and least <= number < math.inf):
                raise ValueError(f"{name} must be a finite number of at least {least}, not {number!r}")
        if self.compare is not None and not callable(self.compare):
            raise ValueError("compare must be a function of the actual and the expected array")
        if (self.widen is not None) + self.is_fixed + (self.compare is not None) > 1:
            raise ValueError("give only one of these: widen; rtol and atol; compare")
        if self.intermediates not in (None, *INTERMEDIATES):
            raise ValueError(f"intermediates must be one of {', '.join(INTERMEDIATES)}, not {self.intermediates}")

    @property
    def is_fixed(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def replaces_bound(self) -> bool:
        return self.is_fixed or self.compare is not None

    @property
    def description(self) -> str | None:
        if self.compare:
            return f"compared by {getattr(self.compare, '__name__', type(self.compare).__name__)}"
        if self.is_fixed:
            return f"rtol={self.rtol or 0:g}, atol={self.atol or 0:g}"
        notes = [f"intermediates in {self.intermediates}"] if self.intermediates else []
        return ", ".join([*notes, f"bound widened {self.widen:g}×"] if self.widen not in (None, 1) else notes) or None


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
    tolerance: Tolerance = Tolerance()
    guard_allocations: bool = False  # put guards round what it allocates, too, where its library allows
    uncapturable: str | None = None  # why no CUDA graph can hold it, where that is by design
    captured: bool = False  # the first `bind` captures a CUDA graph, which later ones replay
