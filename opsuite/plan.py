"""A plan: what a backend hands to the judge and the timer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opsuite.dtypes import Array

Launch = Callable[[], Any]


@dataclass(frozen=True)
class Operands:
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    workspace: Array  # bytes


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
