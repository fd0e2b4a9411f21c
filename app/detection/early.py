"""Finding steps that too few timings show for the other searches: early in a series, or shared by several series."""

import math
from collections.abc import Sequence
from statistics import median

from app.detection.newest import find_baseline
from app.detection.policy import BAND, HOLD, MIN_CHANGE
from app.detection.records import Change

GROSS = 2  # a step by this factor is believed even after a single timing
LONGEST_WAIT = 30


def find_early_step(values: Sequence[float], min_change: float = MIN_CHANGE) -> Change | None:
    """Find a step that follows fewer than HOLD timings.

    So few timings say little about the noise, so every later timing must be slower than all of them. The step counts at
    its fifth point if it is by a factor of GROSS, or if it follows two timings and is far wider than the range of the
    later ones. Any other step counts once that order is too unlikely to be chance.
    """
    found = []
    for onset in range(1, min(HOLD, len(values) - HOLD + 1)):
        top = max(values[:onset])
        for end in range(onset + HOLD, min(len(values), LONGEST_WAIT) + 1):
            since = values[onset:end]
            gap = min(since) / top
            # In a steady climb, the gap is no wider than the later timings' own range.
            if gap < 1 + min_change or math.log(gap) <= math.log(median(since[-HOLD:]) / median(since[:HOLD])):
                break
            is_plain = onset > 1 and gap >= (max(since) / min(since)) ** BAND
            if gap >= GROSS or is_plain or chance_of_young_step(onset, len(since)) < BY_CHANCE:
                found.append((end, -gap, Change(onset, end - 1, "step", median(values[:onset]), median(since))))
                break
    return min(found, key=lambda each: each[:2])[2] if found else None


# Steps that are too recent to be believed in one series, but that several series took at the same upgrade.


YOUNG = range(2, HOLD)  # for how many points such a step has held
SEVERAL = 3
BY_CHANCE = 0.001  # the accepted probability that independent noise moves that many series at once


def is_young_step(before: Sequence[float], since: Sequence[float], min_change: float = MIN_CHANGE) -> bool:
    """Whether each timing `since` is suspicious, and slower than any `before`."""
    if len(before) < HOLD or min(since) <= max(before):
        return False
    baseline = find_baseline(before, min_change)
    return baseline is not None and min(since) > baseline.slow_limit


def chance_of_young_step(before: int, since: int) -> float:
    """Return the probability that the last `since` timings are the slowest by chance, for noise of any distribution."""
    return 1 / math.comb(before + since, since)


def is_beyond_chance(stepped: int, expected: float) -> bool:
    """Whether more series took a young step than chance explains.

    `expected` is the sum of `chance_of_young_step` over all the series that were upgraded.
    """
    if stepped < SEVERAL:
        return False
    fewer = sum(math.exp(n * math.log(expected) - expected - math.lgamma(n + 1)) for n in range(stepped))  # Poisson
    return 1 - fewer < BY_CHANCE
