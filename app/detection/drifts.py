"""The slow search, which finds drifts and steps too faint for `find_steps`. To find falls, negate the series."""

from collections.abc import Sequence

import numpy as np

from app.detection.fitting import (
    USUAL_SPAN,
    Floats,
    Noise,
    Shift,
    best_shape,
    best_split,
    delayed,
    trailing_median,
    trailing_quantile,
)
from app.detection.policy import DRIFT_GAPS, REACHED_SPAN, is_rise


def find_drifts(logs: Floats, noise: Noise, threshold: float, steps: Sequence[Shift]) -> list[Shift]:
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
            drifts.append(Shift(onset, end, shape, before[end], after[end]))
    return drifts
