"""Cheap tests that let most series skip the searches. They may give false positives, but never false negatives."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median, median_low

from app.detection.fitting import USUAL_SPAN
from app.detection.policy import DRIFT_GAPS, HELD_OF_THRESHOLD, HOLD, REACHED_SPAN

# A drift starts from the median of at least REACHED_SPAN of the last DRIFT_REACH points. So its starting level is no
# lower than the DRIFT_RANK-th lowest of them.
DRIFT_REACH = REACHED_SPAN + max(DRIFT_GAPS) + USUAL_SPAN
DRIFT_RANK = REACHED_SPAN // 2 + 1

_SLACK = 1 - 1e-6  # rounding must not hide a change of exactly the threshold


def may_rise(values: Sequence[float], start: int, limit: float, distant_low: float | None = None) -> bool:
    """Whether `find_changes` could find a rise by the ratio `limit` at a point from `start` on.

    If `values` has fewer than DRIFT_REACH timings before `start`, pass the DRIFT_RANK-th lowest of all those timings as
    `distant_low`.
    """
    start = max(start, 2 * HOLD - 1)
    if start >= len(values):
        return False
    # A median of five or more points is no lower than the third lowest.
    least = sorted(values[max(start + 1 - HOLD - USUAL_SPAN, 0) : -HOLD])[HOLD // 2] * limit**HELD_OF_THRESHOLD * _SLACK
    held = 0
    for end, value in enumerate(values[start + 1 - HOLD :], start + 2 - HOLD):
        held = held + 1 if value >= least else 0
        if held >= HOLD:
            earlier = values[max(end - HOLD - USUAL_SPAN, 0) : end - HOLD]
            if median(values[end - HOLD : end]) >= min(median_low(earlier), median(earlier[-HOLD:])) * limit * _SLACK:
                return True
    low = min(sorted(values[max(start + 1 - DRIFT_REACH, 0) :])[DRIFT_RANK - 1], distant_low or math.inf)
    above = [0, *accumulate(value >= low * limit * _SLACK for value in values)]
    ends = range(max(start + 1, 2 * REACHED_SPAN), len(values) + 1)
    return any(above[end] - above[end - REACHED_SPAN] > REACHED_SPAN // 2 for end in ends)


def may_swing(values: Sequence[float], limit: float) -> bool:
    """Whether `find_swings` could find that the last of these timings is on the upper of two levels."""
    if len(values) < 2 * HOLD or values[-1] < limit * min(values[-3:-1]):
        return False
    # No timing of such a series lies in the gap between its levels.
    ranked = sorted(value for value in values[-2 * HOLD :] if min(values[-3:-1]) <= value <= values[-1])
    return any(higher >= limit * lower for lower, higher in pairwise(ranked))
