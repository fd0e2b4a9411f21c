"""Verdicts on the newest points of a series: is this one suspicious, and is that confirmed?"""

import math
from collections.abc import Sequence

import numpy as np

from app.detection.changes import LOOKBACK, find_changes
from app.detection.fitting import USUAL_SPAN, trailing_noise, usable
from app.detection.policy import (
    BAND,
    BAND_HABIT,
    HOLD,
    MIN_CHANGE,
    MIN_REMEASUREMENTS,
    SWING_MARGIN,
    log_threshold,
)
from app.detection.records import Baseline


def find_baseline(values: Sequence[float], min_change: float = MIN_CHANGE) -> Baseline | None:
    """Return the level and noise band that the next point is expected in, or None if there are too few points."""
    threshold = log_threshold(min_change)
    timings = usable(values)[0][-LOOKBACK:]
    if len(timings) < HOLD:
        return None

    # A slowdown moves the level at once. An improvement must outlast a fast spell, as it must in the searches.
    onsets = [change.onset for change in find_changes(timings.tolist(), min_change) if change.direction == "slower"]
    level = float(np.median(timings[max(onsets, default=0) :][-USUAL_SPAN:]))

    def width(sign: int) -> float:
        noise = trailing_noise(sign * np.log(timings), BAND_HABIT)
        return float(max(BAND * noise.jitter[-1], SWING_MARGIN * noise.swing(sign * math.log(level))[-1]))

    above, below = width(1), width(-1)
    return Baseline(
        level=level,
        low=level * math.exp(-below),
        high=level * math.exp(above),
        slow_limit=level * math.exp(max(above, threshold)),
    )


def is_suspicious(values: Sequence[float], min_change: float = MIN_CHANGE) -> bool:
    """Whether the last of `values` is slow enough, against the baseline of the others, to be measured again."""
    baseline = find_baseline(values[:-1], min_change)
    return baseline is not None and baseline.slow_limit < values[-1] < math.inf


def is_confirmed(baseline: Baseline, remeasured: Sequence[float]) -> bool:
    """Whether re-measurements confirm a suspicious point. `baseline` comes from the points before that one."""
    timings, _ = usable(remeasured)
    if len(timings) < MIN_REMEASUREMENTS:
        return False
    most_are_slow = np.count_nonzero(timings > baseline.slow_limit) > len(timings) / 2
    # Disturbances only add time, so one timing at the old level shows that the code can still reach it.
    none_is_normal = timings.min() > (baseline.level + baseline.slow_limit) / 2
    return bool(most_are_slow and none_is_normal)
