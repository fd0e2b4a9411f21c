"""Every lasting change in a history of timings."""

import math
from collections.abc import Sequence

import numpy as np

from app.detection.drifts import find_drifts
from app.detection.fitting import NOISE_SPAN, USUAL_SPAN, trailing_noise, usable
from app.detection.policy import DRIFT_GAPS, HABIT, HOLD, MIN_CHANGE, REACHED_SPAN, RELAPSE_SPAN, log_threshold
from app.detection.records import Change
from app.detection.steps import ECHO, find_steps

# How many earlier points can affect the verdict on one point. A step depends on the noise before it, and on earlier
# steps that it may be a relapse of. A drift depends on the steps within its span, and so does each earlier detection of
# the same drift.
_STEP_REACH = RELAPSE_SPAN + 2 * (HOLD + ECHO) + NOISE_SPAN + USUAL_SPAN
_DRIFT_REACH = USUAL_SPAN + max(DRIFT_GAPS) + REACHED_SPAN

# For changes found at the last RECENT points, the last LOOKBACK usable points give the same answer as the whole
# history.
RECENT = 60
LOOKBACK = RECENT + 2 * _DRIFT_REACH + _STEP_REACH

SLOWER, FASTER = 1, -1


def find_changes(values: Sequence[float], min_change: float = MIN_CHANGE) -> list[Change]:
    """The slowdowns and improvements of at least `min_change` in timings given oldest first, in order of onset.

    Values that are not positive and finite are passed over; indices still refer to `values`.
    """
    threshold = log_threshold(min_change)
    timings, indices = usable(values)
    if len(timings) < 2 * HOLD:
        return []
    logs = np.log(timings)
    noise = {sign: trailing_noise(sign * logs, HABIT) for sign in (SLOWER, FASTER)}

    steps = {sign: find_steps(sign * logs, noise[sign], threshold) for sign in (SLOWER, FASTER)}
    changes = [
        Change(
            onset=indices[shift.onset],
            found_at=indices[shift.found_at],
            shape=shift.shape,
            before=math.exp(sign * shift.before),
            after=math.exp(sign * shift.after),
        )
        for sign in (SLOWER, FASTER)
        for shift in steps[sign] + find_drifts(sign * logs, noise[sign], threshold, steps[SLOWER] + steps[FASTER])
    ]
    return sorted(changes, key=lambda change: (change.onset, change.found_at))


def find_slowdowns(values: Sequence[float]) -> list[int]:
    """The index at which each slowdown began, in timings given oldest first."""
    return [change.onset for change in find_changes(values) if change.direction == "slower"]
