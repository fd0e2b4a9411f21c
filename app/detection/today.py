"""A series' changes as seen with hindsight, in which a drift that was found in several parts is one change."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.detection.changes import LOOKBACK, find_changes
from app.detection.early import find_early_step
from app.detection.fitting import DEVIATIONS_PER_MAD, USUAL_SPAN, Floats, best_split
from app.detection.policy import BAND, HOLD, MIN_CHANGE, log_threshold
from app.detection.records import Change

LEAD_IN = 130  # points before a change in which its drift may have begun
_CORNERS = 80  # places tried for each end of a ramp
_FREEDOM = 3  # the most parameters that the more complex of two fits adds


class _Ramp(NamedTuple):
    """A fit that is flat up to `start`, straight from there to `end`, and then flat again."""

    start: int
    end: int
    before: float
    after: float
    error: float  # the sum of squares
    step_error: float  # the sum of squares of the best single jump

    @property
    def least_error(self) -> float:
        return min(self.error, self.step_error)


def current_changes(values: Sequence[float], min_change: float = MIN_CHANGE) -> list[Change]:
    """Find changes as `find_changes` does, but follow each drift from its start to its current level.

    All of `values` must be positive and finite.
    """
    found = list(_with_ends_of_spells(values, min_change))
    if not found:
        return []
    threshold = log_threshold(min_change)
    logs, deviation = _calmed(np.log(values), threshold)
    ends = [*(change.onset for change in found[1:]), len(logs)]
    # A more complex fit must reduce the error by more than chance would. This is Schwarz's criterion (BIC).
    gain = _FREEDOM * math.log(len(logs)) * max(deviation, threshold / 10) ** 2

    changes: list[Change] = []
    start = settled = 0
    for change, end in zip(found, ends, strict=True):
        if changes and changes[-1].direction == change.direction and _is_one_ramp(logs, start, change.onset, end, gain):
            change = replace(changes.pop(), found_at=change.found_at, after=change.after)
        else:
            start = max(min(settled, change.onset - 1), change.onset - LEAD_IN, 0)
        ramp, settled = _fit(logs, start, end), change.onset
        if _explains(ramp, change, threshold, gain):
            levels = math.exp(ramp.before), math.exp(ramp.after)
            # The ramp's first points may not have left the old level at all.
            moved = (
                at for at in range(ramp.start + 1, ramp.end) if (logs[at] > ramp.before) == (ramp.after > ramp.before)
            )
            change, settled = (
                Change(next(moved, ramp.start + 1), max(ramp.end, change.found_at), "drift", *levels),
                ramp.end,
            )
        changes.append(change)
    return changes


def level_today(values: Sequence[float], span: int = 3) -> float:
    """Return the median of the last `span` timings. In a steady climb a median lags, so return the last timing."""
    last = values[-HOLD:]
    is_climbing = len(last) == HOLD and all(earlier < later for earlier, later in pairwise(last))
    moves = [later / earlier for earlier, later in pairwise(last)]
    return last[-1] if is_climbing and moves[-1] <= median(moves) ** 2 else median(values[-span:])


def _measured_from_spell(values: Sequence[float], rise: Change, fall: Change) -> Change:
    """If `fall` ends a slow spell too short to become the usual level, measure it from that spell's level."""
    if (rise.direction, fall.direction) != ("slower", "faster") or not 0 < fall.onset - rise.onset <= USUAL_SPAN:
        return fall
    spell = np.log(values[rise.onset : fall.found_at + 1])
    onset = rise.onset + max(best_split(spell, math.log(rise.after), math.log(fall.after)), 1)
    before = median(values[rise.onset : onset])
    return replace(fall, onset=onset, before=before, shape="step") if before > fall.before else fall


def _with_ends_of_spells(values: Sequence[float], min_change: float) -> Iterator[Change]:
    """Yield the changes, and also the end of each short slow spell.

    Such a spell never becomes the usual level, so its end shows only in a search that starts with the spell.
    """
    found = find_changes(values, min_change)
    # A history of LOOKBACK points may have been cut from a longer one, so its first points may not be the start.
    if len(values) < LOOKBACK and (early := find_early_step(values, min_change)):
        found = [early, *(change for change in found if change.onset >= early.onset + HOLD)]
    found[1:] = [_measured_from_spell(values, *pair) for pair in pairwise(found)]
    for change, end in zip(found, [*(later.onset for later in found[1:]), len(values)], strict=False):
        yield change
        start, since = change.onset, values[change.onset : min(end, change.onset + USUAL_SPAN)]
        has_fallen = median(since[-HOLD:] or [math.inf]) * (1 + min_change) <= change.after
        if change.direction == "slower" and change.shape == "step" and has_fallen:
            falls = any(each.direction == "faster" for each in find_changes(since, min_change))
            # Noise within the spell may be found first, so the end is where it falls to its last level.
            split = best_split(np.log(since), math.log(change.after), math.log(median(since[-HOLD:])))
            if falls and 0 < split <= len(since) - HOLD // 2 - 1:
                levels = median(since[:split]), median(since[split : split + HOLD])
                yield Change(start + split, start + min(split + HOLD, len(since)) - 1, "step", *levels)


def _calmed(logs: Floats, threshold: float) -> tuple[Floats, float]:
    """Clip spikes, and drop the last points if they jumped to a level that has not held yet. Also return the noise."""
    moves = np.diff(logs)
    deviation = float(np.median(np.abs(moves - np.median(moves)))) * DEVIATIONS_PER_MAD / math.sqrt(2)
    jumps = np.flatnonzero(np.abs(moves[1 - HOLD :]) > max(threshold, BAND * deviation * math.sqrt(2)))
    logs = logs[: len(logs) - (HOLD - 1) + jumps[0]] if len(jumps) else logs
    middle = np.median(sliding_window_view(np.pad(logs, HOLD // 2, mode="edge"), HOLD), axis=1)
    return np.clip(logs, middle - BAND * deviation, middle + BAND * deviation), deviation


def _is_one_ramp(logs: Floats, start: int, split: int, end: int, gain: float) -> bool:
    apart = _fit(logs, start, split).least_error + _fit(logs, split, end).least_error
    return _fit(logs, start, end).error <= apart + 2 * gain


def _explains(ramp: _Ramp, change: Change, threshold: float, gain: float) -> bool:
    rise = (ramp.after - ramp.before) * (1 if change.direction == "slower" else -1)
    covers = ramp.start < change.found_at and ramp.end >= change.onset and ramp.end - ramp.start >= HOLD
    return covers and rise >= threshold and ramp.error + (0 if change.shape == "drift" else gain) < ramp.step_error


def _fit(logs: Floats, start: int, end: int) -> _Ramp:
    """Fit the best ramp to `logs[start:end]` by least squares."""
    points = logs[start:end]
    count = len(points)
    if count < 2:
        return _Ramp(start, start, 0, 0, 0, 0)
    centred = points - points.mean()
    corners = np.unique(np.linspace(0, count - 1, _CORNERS).round().astype(int))
    first, last = (corners[side] for side in np.triu_indices(len(corners), 1))
    # Each ramp's shape rises from 0 to 1. Its sums, squares and products with the points have closed forms.
    width, top = last - first, count - 1 - last
    sums, moments = np.cumsum(centred), np.cumsum(centred * np.arange(count))
    means = ((width + 1) / 2 + top) / count
    squares = (width + 1) * (2 * width + 1) / (6 * width) + top
    products = (moments[last] - moments[first] - first * (sums[last] - sums[first])) / width - sums[last]
    rises = products / (squares - count * means**2)
    best = int(np.argmax(rises * products))
    before, total = points.mean() - rises[best] * means[best], centred @ centred
    splits = np.arange(1, count)
    step_gain = (sums[:-1] ** 2 * count / (splits * (count - splits))).max()
    ends = start + int(first[best]), start + int(last[best])
    return _Ramp(*ends, before, before + rises[best], total - rises[best] * products[best], total - step_gain)
