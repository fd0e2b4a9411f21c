"""Every lasting change in a history of timings."""

import math
from collections.abc import Sequence

import numpy as np

from app.detection.fitting import (
    NOISE_SPAN,
    USUAL_SPAN,
    Floats,
    LevelShift,
    SeriesNoise,
    best_shape,
    best_split,
    delayed,
    trailing_median,
    trailing_noise,
    trailing_quantile,
    usable,
)
from app.detection.policy import (
    DRIFT_GAPS,
    HABIT,
    HOLD,
    MIN_CHANGE,
    REACHED_SPAN,
    RELAPSE_SPAN,
    is_back,
    is_rise,
    log_threshold,
)
from app.detection.records import Change

# The quick search: sudden rises, found on their fifth point. Falls are rises of the negated series.
#
# Arrays here are indexed by the last point of the run of HOLD points under test.


# A median of HOLD points needs a majority to move, so one step can pass the test at this many further points.
ECHO = HOLD // 2


def find_steps(logs: Floats, noise: SeriesNoise, threshold: float) -> list[LevelShift]:
    after = trailing_median(logs, HOLD)
    lowest = trailing_quantile(logs, HOLD, 0)
    latest = delayed(after, HOLD)
    usual = delayed(trailing_median(logs, USUAL_SPAN), HOLD)
    earlier_noise = noise.delayed(HOLD)

    def steps_from(before: Floats) -> list[LevelShift]:
        risen = is_rise(before, after, lowest, earlier_noise, threshold)
        first_sightings = [end for end in np.flatnonzero(risen).tolist() if not risen[end - ECHO : end].any()]
        steps = [_locate(logs, end, before[end], after[end]) for end in first_sightings]
        # A rise that began within the first few points had no level to rise from.
        return [step for step in steps if step.onset >= HOLD]

    # `usual` is steadier than `latest` and ignores a short fast spell, but it lags behind a climb.
    already_climbing = latest - usual > (after - usual) / 3
    before = np.where(already_climbing, latest, usual)
    before[: 2 * HOLD - 1] = np.nan  # fewer than HOLD points precede these runs

    # Each step changes what later points rise from. A second pass, unlike a chain, keeps the look-back bounded.
    first_pass = steps_from(before)
    for step in first_pass:
        settling = slice(step.found_at + 1, step.found_at + USUAL_SPAN)
        before[settling] = np.maximum(latest[settling], usual[settling])
    for step in first_pass:
        for end in _runs_after_recovery(logs, step, threshold):
            before[end] = max(latest[end], step.before)
    return steps_from(before) if first_pass else []


def _locate(logs: Floats, end: int, before: float, after: float) -> LevelShift:
    earliest = max(end + 1 - HOLD - ECHO, 0)
    onset = earliest + best_split(logs[earliest : end + 1], before, after)
    return LevelShift(onset, end, "step", before, after)


def _runs_after_recovery(logs: Floats, step: LevelShift, threshold: float) -> list[int]:
    """Return the ends of the windows that directly follow a return to the level before `step`.

    Such a return is a recovery, and must not be ignored as a short fast spell.
    """
    back = is_back(logs[step.onset : step.onset + RELAPSE_SPAN], step.before, step.after, threshold)
    ends = step.onset + np.flatnonzero(back) + HOLD
    return [int(end) for end in ends if step.found_at + HOLD < end < len(logs)]


# The slow search, which finds drifts and steps too faint for `find_steps`. To find falls, negate the series.


def find_drifts(logs: Floats, noise: SeriesNoise, threshold: float, steps: Sequence[LevelShift]) -> list[LevelShift]:
    """Find the rises that none of `steps` explains. `steps` holds both rises and falls."""
    after = trailing_median(logs, REACHED_SPAN)
    lowest = trailing_quantile(logs, REACHED_SPAN, 0.2)  # the third lowest, which allows two outliers
    usual = trailing_median(logs, USUAL_SPAN)
    usual[: REACHED_SPAN - 1] = np.nan  # too few points to compare with

    last_step = np.zeros(len(logs), dtype=int)
    for step in sorted(steps, key=lambda step: step.found_at):
        last_step[step.found_at :] = step.onset

    # For each point that has risen, find the level that it rose from and where that was measured. The shortest gap
    # wins.
    before = np.full(len(logs), np.nan)
    measured_from = np.zeros(len(logs), dtype=int)
    for gap in sorted(DRIFT_GAPS, reverse=True):
        lag = REACHED_SPAN + gap
        earlier = delayed(usual, lag)
        start = np.maximum(np.arange(len(logs)) + 1 - lag - USUAL_SPAN, 0)
        risen = (start >= last_step) & is_rise(earlier, after, lowest, noise.delayed(lag), threshold)
        before[risen], measured_from[risen] = earlier[risen], start[risen]
    risen = ~np.isnan(before)

    drifts = []
    for end in (np.flatnonzero(risen[1:] & ~risen[:-1]) + 1).tolist():
        stretch = logs[measured_from[end] : end + 1]
        split = best_split(stretch, before[end], after[end])
        onset = int(measured_from[end]) + split
        # If the rise already showed at some point since its onset, it was reported there.
        if not risen[onset:end].any():
            shape = best_shape(stretch, split, before[end], after[end], REACHED_SPAN)
            drifts.append(LevelShift(onset, end, shape, before[end], after[end]))
    return drifts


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
