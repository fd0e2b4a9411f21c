"""The quick search: sudden rises, found on their fifth point. Falls are rises of the negated series.

Arrays here are indexed by the last point of the run of HOLD points under test.
"""

import numpy as np

from app.detection.fitting import (
    USUAL_SPAN,
    Floats,
    Noise,
    Shift,
    best_split,
    delayed,
    trailing_median,
    trailing_quantile,
)
from app.detection.policy import HOLD, RELAPSE_SPAN, is_back, is_rise

# A median of HOLD points needs a majority to move, so one step can pass the test at this many further points.
ECHO = HOLD // 2


def find_steps(logs: Floats, noise: Noise, threshold: float) -> list[Shift]:
    after = trailing_median(logs, HOLD)
    lowest = trailing_quantile(logs, HOLD, 0)
    latest = delayed(after, HOLD)
    usual = delayed(trailing_median(logs, USUAL_SPAN), HOLD)
    earlier_noise = noise.delayed(HOLD)

    def steps_from(before: Floats) -> list[Shift]:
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


def _locate(logs: Floats, end: int, before: float, after: float) -> Shift:
    earliest = max(end + 1 - HOLD - ECHO, 0)
    onset = earliest + best_split(logs[earliest : end + 1], before, after)
    return Shift(onset, end, "step", before, after)


def _runs_after_recovery(logs: Floats, step: Shift, threshold: float) -> list[int]:
    """Return the ends of the windows that directly follow a return to the level before `step`.

    Such a return is a recovery, and must not be ignored as a short fast spell.
    """
    back = is_back(logs[step.onset : step.onset + RELAPSE_SPAN], step.before, step.after, threshold)
    ends = step.onset + np.flatnonzero(back) + HOLD
    return [int(end) for end in ends if step.found_at + HOLD < end < len(logs)]
