"""From the estimates of a reference's runs to what the judge expects."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from torch import Tensor

from opsuite.bounded import Arithmetic, Bounded
from opsuite.dtypes import Array
from opsuite.judging.compare import repeats
from opsuite.op import Expected
from opsuite.torch_reference.estimate import UNKNOWN, Estimate, discrete, finite, quantised
from opsuite.torch_reference.precision import NARROW


class Output:
    """One output of the first run, and the other answers that later runs gave for its elements."""

    def __init__(self, result: Tensor, estimate: Estimate | None) -> None:
        self.dtype = result.dtype
        value, error = (result.double(), None) if estimate is None else (estimate.value, estimate.error)
        if error is not None and self.dtype in NARROW:
            # The judge allows for the output's own rounding.
            error = (error - finite(value.abs()) * NARROW[self.dtype].roundoff).clamp_(min=0)
        self.value: Array = value.cpu().contiguous().numpy()
        self.error: Array | None = None if error is None else error.cpu().contiguous().numpy()
        self._alternatives: Array = np.empty((0, 3))

    def also(self, other: "Output") -> None:
        if other.value.shape != self.value.shape:
            return  # a kernel is held to the first run's shape
        self._distinct_axes &= other._distinct_axes
        mine, theirs = (np.broadcast_to(each._reach, self.value.shape) for each in (self, other))
        with np.errstate(invalid="ignore"):
            # Another order of the same float64 sums is no other answer.
            covered = np.abs(other.value - self.value) + theirs <= mine * (1 + 1e-3)
        places = np.flatnonzero(~covered & ~(~np.isfinite(other.value) & (other.value == self.value)))
        rows = np.column_stack([places, other.value.flat[places], theirs.flat[places]])
        self._alternatives = np.concatenate([self._alternatives, rows])

    def expected(self, arithmetic: Arithmetic, widest_pick: int) -> Expected:
        """`widest_pick` is the most indices that any uncertain ranking gave for one row."""
        rounds = self.error is not None and not quantised(self.dtype)
        expected = Expected(Bounded(self.value, arithmetic, self.error if rounds else None))
        if self.error is not None:
            unwritten = self.error >= UNKNOWN / 2
            free = unwritten if unwritten.any() else None
            expected = replace(expected, free=free, leeway=None if rounds else self.error)
        if not len(self._alternatives):
            return expected
        axes = (axis for axis in self._distinct_axes if 1 < self.value.shape[axis] <= widest_pick)
        alternatives = np.unique(self._alternatives, axis=0) if discrete(self.dtype) else self._alternatives
        return replace(expected, alternatives=alternatives, distinct_axis=max(axes, default=None))

    @property
    def _reach(self) -> Array:
        return 0.0 if self.error is None else self.error

    @cached_property
    def _distinct_axes(self) -> set[int]:
        """Those along which no integer repeats, in this run or in any that was added to it."""
        axes = range(self.value.ndim if discrete(self.dtype) and self.error is None else 0)
        return {axis for axis in axes if not repeats(self.value, axis).any()}
