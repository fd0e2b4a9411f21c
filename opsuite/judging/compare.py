"""Holding an output against its reference, element by element."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from opsuite.accumulation import STEP
from opsuite.dtypes import Array, DType
from opsuite.op import Expected, Tensor
from opsuite.results import Mismatch

# A later step may scale up what was lost where a subnormal was flushed to zero.
FLUSH_GAIN = 256


def widen(host: Array, upload: Callable[[Array], Array] | None) -> Array:
    if upload:
        # CuPy can do little with bfloat16, and float32 holds it exactly.
        host = upload(host.astype(np.float32) if host.dtype.name == "bfloat16" else host)
    with np.errstate(invalid="ignore"):
        return host.astype(np.float64)


@dataclass(frozen=True)
class Target:
    """A reference's values with their final bounds."""

    value: Array
    bound: Array
    largest: float
    free: Array | None = None
    leeway: Array | None = None
    totals: "Target | None" = None
    spoilable: Array | None = None

    @classmethod
    def of(cls, expected: Expected, dtype: DType) -> Self:
        value, error = expected.values.value, expected.values.error
        if error is None:
            # The op only selects among its inputs, so nothing rounds.
            bound = np.where(np.abs(value) < dtype.flushed_below, 2 * dtype.flushed_below, 0.0)
        else:
            floor = dtype.smallest + FLUSH_GAIN * dtype.flushed_below
            bound = np.where(np.isfinite(error), error, 0.0) + STEP * dtype.roundoff * np.abs(value) + floor
        totals = None if expected.totals is None else cls.of(Expected(expected.totals), dtype)
        return cls(value, bound, dtype.largest, expected.free, expected.leeway, totals, expected.spoilable)

    def shares(self, actual: Array) -> Array:
        """Each element's error over its bound. Infinite where NaN or infinity stands on one side only."""
        with np.errstate(all="ignore"):
            error = np.abs(actual - self.value)
            shares = (error if self.leeway is None else np.maximum(error - self.leeway, 0.0)) / self.bound
            if np.all(shares <= 1):
                return shares
            agree = (actual == self.value) | (np.isnan(actual) & np.isnan(self.value))
            # A value at the edge of the dtype's range, or past it, rounds to infinity.
            agree |= np.isinf(actual) & (np.sign(actual) * self.value + self.bound >= self.largest)
            if self.free is not None:
                agree |= self.free
            if self.spoilable is not None:
                agree |= self.spoilable & ~np.isfinite(actual)
            return np.where(agree, 0.0, np.where(np.isnan(shares), np.inf, shares))


class Tally:
    """What is wrong with one output, gathered piece by piece."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.share = 0.0
        self.wrong = 0
        self.unwritten = 0
        self.mismatch: Mismatch | None = None
        self._worst = 0.0

    def add(self, actual: Array, target: Target, poisoned: Array | None, origin: list[int]) -> None:
        """`poisoned` is true where the output was never written."""
        if actual.size == 0:
            return
        shares = target.shares(actual)
        unwritten = 0
        if poisoned is not None:
            shares, unwritten = np.where(poisoned, np.inf, shares), int(np.count_nonzero(poisoned))
        worst = float(np.max(shares))
        self.share = max(self.share, worst if worst < math.inf else float(np.max(np.where(shares < worst, shares, 0))))
        if worst > 1:
            self.unwritten += unwritten
            self.wrong += int(np.count_nonzero(shares > 1)) - unwritten
            self._record(actual, target, shares, origin)
        elif target.totals is not None:
            axes = tuple(axis for axis, size in enumerate(target.totals.value.shape) if size == 1)
            self.add(np.sum(actual, axis=axes, keepdims=True), target.totals, None, origin)

    def _record(self, actual: Array, target: Target, shares: Array, origin: list[int]) -> None:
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
                expected=_json_number(target.value[index]),
                actual=_json_number(actual[index]),
                bound=_json_number(target.bound[index]),
                region=region,
            )
        self.mismatch.update({"count": self.wrong + self.unwritten, "region": region})


def _extent(wrong: Array, axis: int) -> tuple[int, int]:
    indices = np.flatnonzero(np.any(wrong, axis=tuple(other for other in range(wrong.ndim) if other != axis)))
    return int(indices[0]), int(indices[-1])


def _json_number(element: Array) -> float | str:
    number = float(element)
    return number if math.isfinite(number) else str(number)
