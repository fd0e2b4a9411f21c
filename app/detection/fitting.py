"""Robust estimates of a series' level and noise, and of where and how it changed. `policy` decides what matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from app.detection.records import Shape

Floats = NDArray[np.float64]

USUAL_SPAN = 21  # the usual level is the median of this many points, so a spell of ten does not move it
NOISE_SPAN = 60  # points that the noise is measured over
FEW_POINTS = 5  # jitter measured on n points is widened by FEW_POINTS / n, as it may be low by luck
DEVIATIONS_PER_MAD = 1.4826  # of a normal distribution


@dataclass(frozen=True)
class SeriesNoise:
    """Estimates of a series' scatter. Each array's value at an index uses only the points up to that index."""

    jitter: Floats  # a standard deviation that ignores spikes
    upper: Floats  # an upper quantile of the points themselves
    jump: Floats  # one move in five, from a point to the next, is at least this large

    def delayed(self, points: int) -> "SeriesNoise":
        return SeriesNoise(delayed(self.jitter, points), delayed(self.upper, points), delayed(self.jump, points))

    def swing(self, level: Floats | float) -> Floats:
        """Return how far above `level` the series often goes and comes back, which is its slow mode if it has two."""
        # With the quantile alone, the level before an improvement would be mistaken for a slow mode.
        return np.minimum(self.upper - level, self.jump)


@dataclass(frozen=True)
class LevelShift:
    """A change as the searches see it: in log time, indexed among the usable points."""

    onset: int
    found_at: int
    shape: Shape
    before: float
    after: float


def usable(values: Sequence[float]) -> tuple[Floats, list[int]]:
    """Return the positive, finite timings, and the index of each in `values`."""
    timings = np.asarray(values, dtype=np.float64)
    indices = np.flatnonzero(np.isfinite(timings) & (timings > 0))
    return timings[indices], indices.tolist()


def trailing_quantile(series: Floats, span: int, quantile: float) -> Floats:
    """Return, at each index, a quantile of the last `span` points, or of all points so far if there are fewer."""
    span = max(min(span, len(series)), 1)
    padded = np.concatenate([np.full(span - 1, np.inf), series])
    # On a short series, `sliding_window_view` would take longer than the sort.
    windows = np.ndarray((len(series), span), padded.dtype, padded, strides=padded.strides * 2)
    lower, upper, weight = _ranks(len(series), span, quantile)
    ranked = np.sort(windows, axis=1)
    below, above = ranked.take(lower), ranked.take(upper)
    between: Floats = below + (above - below) * weight
    return between


@lru_cache(maxsize=256)
def _ranks(length: int, span: int, quantile: float) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """For each sorted window, return the flat indices of the two points around its quantile, and their weight."""
    rows = np.arange(length)
    rank = quantile * np.minimum(rows, span - 1)
    return rows * span + np.floor(rank).astype(np.intp), rows * span + np.ceil(rank).astype(np.intp), rank % 1


def trailing_median(series: Floats, span: int) -> Floats:
    return trailing_quantile(series, span, 0.5)


def trailing_noise(logs: Floats, habit: float) -> SeriesNoise:
    """Estimate the noise at each index. `habit` is the share of the points that a slow mode needs to count as one."""
    distances = np.abs(logs - trailing_median(logs, USUAL_SPAN))
    points = np.minimum(np.arange(1, len(logs) + 1), NOISE_SPAN)
    return SeriesNoise(
        jitter=trailing_median(distances, NOISE_SPAN) * DEVIATIONS_PER_MAD * (1 + FEW_POINTS / points),
        upper=trailing_quantile(logs, NOISE_SPAN, 1 - habit),
        jump=trailing_quantile(np.abs(logs - np.concatenate([logs[:1], logs[:-1]])), NOISE_SPAN, 0.8),
    )


def delayed(series: Floats, points: int) -> Floats:
    """Shift the series later by `points`. The start is filled with NaN, which fails every comparison."""
    return np.concatenate([np.full(points, np.nan), series])[: len(series)]


def best_split(logs: Floats, before: float, after: float) -> int:
    """Return the index that best divides `logs` into points near `before`, followed by points near `after`."""
    # With absolute error, a spike has no more weight than a point exactly on the new level.
    cost_of_staying = np.abs(logs - before) - np.abs(logs - after)
    return int(np.argmin(np.concatenate([[0.0], np.cumsum(cost_of_staying[:-1])])))


def best_shape(logs: Floats, split: int, before: float, after: float, after_span: int) -> Shape:
    """Choose between a jump at `split` and a ramp through it. `after` is the median of the last `after_span` points."""
    offsets = np.arange(len(logs)) - split + 0.5
    half_ramp = max(len(logs) - split - after_span // 2, 1)
    jump = np.where(offsets < 0, before, after)
    ramp = np.maximum(before, (before + after) / 2 + (after - before) / 2 * offsets / half_ramp)
    return "step" if np.abs(logs - jump).sum() <= np.abs(logs - ramp).sum() else "drift"
