"""What counts as a change. docs/design/detection.md gives the reason for each number."""

import math

import numpy as np
from numpy.typing import NDArray

from app.detection.fitting import Floats, SeriesNoise, trailing_quantile

MIN_CHANGE = 0.05  # the smallest change that matters, unless the caller says otherwise

HOLD = 5  # points that a level must hold; anything shorter is a burst
RELAPSE_SPAN = 100  # for this long after a step, a return to the level before it is a recovery

REACHED_SPAN = 11  # the level that a drift has reached is the median of this many points
DRIFT_GAPS = (0, 20, 50, 100)  # the gaps, in points, between those and the earlier levels that they are compared with

HELD_OF_THRESHOLD = 0.7  # each point that shows a change must exceed the old level by this share of the threshold
HELD_OF_RISE = 0.4  # and by this share of the rise, unless it is within the noise band of the new level
HABIT = 0.25  # a level that this share of the points visit is a mode of the series
SWING_MARGIN = 1.1  # a change must be this many times the series' usual swing

BAND = 3.0  # half the width of the noise band, in jitters
BAND_HABIT = 0.1  # the noise band judges single points, so it must include rarer modes too
MIN_REMEASUREMENTS = 2


def log_threshold(min_change: float) -> float:
    if not 0 < min_change < math.inf:
        raise ValueError(f"min_change must be a positive fraction, such as 0.05 for 5%, not {min_change}")
    # Rounding must not decide on a change of exactly `min_change`.
    return math.log1p(min_change) * (1 - 1e-9)


def is_rise(before: Floats, after: Floats, lowest: Floats, noise: SeriesNoise, threshold: float) -> NDArray[np.bool_]:
    """Mark where the rise from `before` to `after` counts as a change.

    It must reach the threshold, hold even at the `lowest` recent point, and exceed the series' usual swing.
    """
    rise = after - before
    kept = lowest - before
    matters = rise >= threshold
    off_the_old_level = kept >= np.maximum(noise.jitter, HELD_OF_THRESHOLD * threshold)
    on_the_new_level = (kept >= HELD_OF_RISE * rise) | (after - lowest <= BAND * noise.jitter)
    unusual = rise > SWING_MARGIN * noise.swing(before)
    return matters & off_the_old_level & on_the_new_level & unusual


def is_back(logs: Floats, before: float, after: float, threshold: float) -> NDArray[np.bool_]:
    """Mark where the last HOLD points, except for one spike, have undone the rise from `before` to `after`."""
    second_highest = trailing_quantile(logs, HOLD, (HOLD - 2) / (HOLD - 1))
    # The limit is at most half the rise, so that noise does not end a change that barely reached the threshold.
    return second_highest < before + min(threshold, (after - before) / 2)
