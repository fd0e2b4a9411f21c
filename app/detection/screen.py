"""Cheap tests that spare most series the searches. Each passes whatever its search would find, and a little more."""

import math
from collections.abc import Sequence
from itertools import pairwise

from app.detection.fitting import USUAL_SPAN
from app.detection.policy import DRIFT_GAPS, HELD_OF_THRESHOLD, HOLD, REACHED_SPAN

# A drift rises from the median of REACHED_SPAN or more points in this reach, so from no less than this rank.
DRIFT_REACH = REACHED_SPAN + max(DRIFT_GAPS) + USUAL_SPAN
DRIFT_RANK = REACHED_SPAN // 2 + 1

_SLACK = 1 - 1e-6  # rounding must not hide a change of exactly the threshold


def may_rise(values: Sequence[float], start: int, limit: float, distant_low: float | None = None) -> bool:
    """Whether `find_changes` could find a rise by the ratio `limit` at a point from `start` on.

    `distant_low` is the DRIFT_RANK-th lowest timing in the DRIFT_REACH before `start`, where `values` hold fewer.
    """
    start = max(start, 2 * HOLD - 1)
    if start >= len(values):
        return False
    # A median of five or more points is no lower than the third lowest.
    step_low = sorted(values[max(start + 1 - HOLD - USUAL_SPAN, 0) : -HOLD])[HOLD // 2] * _SLACK
    drift_low = min(sorted(values[max(start + 1 - DRIFT_REACH, 0) :])[DRIFT_RANK - 1], distant_low or math.inf)
    held, stepped, drifted = step_low * limit**HELD_OF_THRESHOLD, step_low * limit, drift_low * limit * _SLACK
    for end in range(start + 1, len(values) + 1):
        last = values[end - HOLD : end]
        if min(last) >= held and sorted(last)[HOLD // 2] >= stepped:
            return True
        if end >= 2 * REACHED_SPAN and sorted(values[end - REACHED_SPAN : end])[REACHED_SPAN // 2] >= drifted:
            return True
    return False


def may_swing(values: Sequence[float], limit: float) -> bool:
    """Whether `find_swings` could find that the last of these timings is on the upper of two levels."""
    if len(values) < 2 * HOLD or values[-1] < limit * min(values[-3:-1]):
        return False
    # No timing of such a series lies in the gap between its levels.
    ranked = sorted(value for value in values[-2 * HOLD :] if min(values[-3:-1]) <= value <= values[-1])
    return any(higher >= limit * lower for lower, higher in pairwise(ranked))
