"""Comparing an output with its reference, element by element."""

import math
from dataclasses import dataclass, replace

import numpy as np

from opsuite.judging.pattern import WrongElements
from opsuite.numerics.dtypes import Array
from opsuite.results import Mismatch, json_number
from opsuite.spec.placement import Placement
from opsuite.spec.plan import OutputTolerance

_TOO_MANY_TIES = (
    "so many scores are tied that not every right answer can be listed, and the kernel's is not among those that were; "
    "use inputs with fewer ties, or give `compare`"
)


@dataclass(frozen=True)
class BoundedOutput:
    """A reference's values with their final bounds. The optional fields are those of `Expected`."""

    value: Array
    bound: Array
    largest: float
    free: Array | None = None
    leeway: Array | None = None
    totals: "BoundedOutput | None" = None
    spoilable: Array | None = None
    alternatives: Array | None = None  # rows of a flat index, another right value and its bound
    distinct_axis: int | None = None
    undecided: Array | None = None
    doubt: str | None = None

    def under(self, tolerance: OutputTolerance) -> "BoundedOutput":
        if not (tolerance.widen or tolerance.is_fixed):
            return self
        alternatives = self.alternatives
        if alternatives is not None:
            alternatives = np.column_stack([alternatives[:, :2], _bound_under(tolerance, *alternatives.T[1:])])
        bound, totals = _bound_under(tolerance, self.value, self.bound), self.totals and self.totals.under(tolerance)
        doubt = None if tolerance.is_fixed else self.doubt
        return replace(self, bound=bound, totals=totals, alternatives=alternatives, doubt=doubt)

    def shares(self, actual: Array) -> Array:
        """Each element's error over its bound, for the nearest right answer."""
        shares = self._shares(actual)
        if self.alternatives is not None and np.any(shares > 1):
            places, values, bounds = self.alternatives.T
            places, flat = places.astype(np.int64), np.ravel(shares).copy()
            np.minimum.at(flat, places, BoundedOutput(values, bounds, self.largest)._shares(np.ravel(actual)[places]))
            shares = flat.reshape(actual.shape)
        if self.distinct_axis is not None:
            shares = np.where(repeats(actual, self.distinct_axis), np.inf, shares)
        return shares

    def cannot_tell(self, actual: Array, unexpected: Array) -> bool:
        """Whether ties that were too many to list could explain all of the `unexpected` elements."""
        repeated = self.distinct_axis is not None and repeats(actual, self.distinct_axis).any()
        return self.undecided is not None and not repeated and bool(self.undecided[unexpected].all())

    def _shares(self, actual: Array) -> Array:
        """Each element's error over its bound. It is infinite where only one side is NaN or infinite."""
        with np.errstate(all="ignore"):
            error = np.abs(actual - self.value)
            shares = (error if self.leeway is None else np.maximum(error - self.leeway, 0.0)) / self.bound
            if np.all(shares <= 1):
                return shares
            agree = (actual == self.value) | (np.isnan(actual) & np.isnan(self.value))
            # A value at the edge of the dtype's range, or past it, rounds to infinity.
            agree |= np.isinf(actual) & (np.sign(actual) * self.value + self.bound >= self.largest)
            if self.leeway is not None:
                agree |= error <= self.leeway  # the bound may be zero
            if self.free is not None:
                agree |= self.free
            if self.spoilable is not None:
                agree |= self.spoilable & ~np.isfinite(actual)
            return np.where(agree, 0.0, np.where(np.isnan(shares), np.inf, shares))


def _bound_under(tolerance: OutputTolerance, value: Array, bound: Array) -> Array:
    with np.errstate(invalid="ignore"):
        changed = tolerated(tolerance, value, bound)
    return changed if tolerance.widen else np.where(np.isfinite(changed), changed, 0.0)


def tolerated(tolerance: OutputTolerance, value: Array, bound: Array) -> Array:
    """The bound after applying the kernel's `widen`, `rtol` or `atol`, for arrays of any library."""
    if tolerance.is_fixed:
        return (tolerance.atol or 0.0) + (tolerance.rtol or 0.0) * abs(value)
    return bound * tolerance.widen if tolerance.widen else bound


def repeats(array: Array, axis: int) -> Array:
    """True where an element equals another along the axis."""
    order = np.argsort(array, axis=axis)
    ranked = np.take_along_axis(array, order, axis)
    steps = np.diff(ranked, axis=axis, prepend=-np.inf, append=np.inf) == 0
    pairs = np.moveaxis(steps, axis, 0)
    return np.take_along_axis(np.moveaxis(pairs[1:] | pairs[:-1], 0, axis), np.argsort(order, axis=axis), axis)


class Tally:
    """What is wrong with one output, gathered piece by piece."""

    def __init__(self, tensor: Placement) -> None:
        self.tensor = tensor
        self.share = 0.0
        self.wrong = 0
        self.unwritten = 0
        self.mismatch: Mismatch | None = None
        self.doubt: str | None = None  # why a pass would not prove the output right
        self._worst = 0.0
        self._elements: WrongElements | None = None

    def add(
        self, actual: Array, target: BoundedOutput, poisoned: Array | None, origin: list[int], is_sum: bool = False
    ) -> None:
        """Compare one block, whose first element is at `origin`. `poisoned` is true where it was never written."""
        if actual.size == 0:
            return
        shares, self.doubt = target.shares(actual), self.doubt or target.doubt
        unwritten = 0
        if poisoned is not None:
            shares, unwritten = np.where(poisoned, np.inf, shares), int(np.count_nonzero(poisoned))
        worst = float(np.max(shares))
        self.share = max(self.share, worst if worst < math.inf else float(np.max(np.where(shares < worst, shares, 0))))
        if worst > 1 and not unwritten and target.cannot_tell(actual, shares > 1):
            self.doubt = _TOO_MANY_TIES
        elif worst > 1:
            self.unwritten += unwritten
            self.wrong += int(np.count_nonzero(shares > 1)) - unwritten
            self._record(actual, target, shares, origin)
            if not is_sum:
                self._elements = self._elements or WrongElements(self.tensor.shape)
                self._elements.add(shares, actual, target.value, target.bound, origin)
        elif target.totals is not None:
            axes = tuple(axis for axis, size in enumerate(target.totals.value.shape) if size == 1)
            self.add(np.sum(actual, axis=axes, keepdims=True), target.totals, None, origin, is_sum=True)

    def finish(self) -> None:
        """Add the pattern to the mismatch, once every piece is in."""
        if self.mismatch and self._elements:
            self.mismatch["pattern"] = self._elements.describe(self.share, self.unwritten)
            self.mismatch["map"] = self._elements.error_map()

    def _record(self, actual: Array, target: BoundedOutput, shares: Array, origin: list[int]) -> None:
        # Where several shares are infinite, as when the bound is zero, the largest error is the worst.
        with np.errstate(invalid="ignore"):
            ranks = np.where(shares == np.max(shares), np.abs(actual - target.value), -1.0)
        index = tuple(int(i) for i in np.unravel_index(int(np.argmax(ranks)), shares.shape))
        region = [[start + edge for edge in _extent(shares > 1, axis)] for axis, start in enumerate(origin)]
        if self.mismatch:
            region = [[min(a[0], b[0]), max(a[1], b[1])] for a, b in zip(region, self.mismatch["region"], strict=True)]
        if self.mismatch is None or float(shares[index]) > self._worst:
            self._worst = float(shares[index])
            self.mismatch = Mismatch(
                output=self.tensor.name,
                count=0,
                total=self.tensor.size,
                index=[start + i for start, i in zip(origin, index, strict=True)],
                expected=json_number(float(target.value[index])),
                actual=json_number(float(actual[index])),
                bound=json_number(float(target.bound[index])),
                region=region,
            )
        self.mismatch.update({"count": self.wrong + self.unwritten, "region": region})


def _extent(wrong: Array, axis: int) -> tuple[int, int]:
    indices = np.flatnonzero(np.any(wrong, axis=tuple(other for other in range(wrong.ndim) if other != axis)))
    return int(indices[0]), int(indices[-1])
