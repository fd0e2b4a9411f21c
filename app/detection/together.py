"""Steps that are too recent to be believed in one series, but that several series took at the same upgrade."""

import math
from collections.abc import Sequence

from app.detection.newest import find_baseline
from app.detection.policy import HOLD, MIN_CHANGE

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
