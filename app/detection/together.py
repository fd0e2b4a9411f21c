"""Steps that are too young to believe in one series, but that several series took at the same upgrade."""

import math
from collections.abc import Sequence

from app.detection.newest import find_baseline
from app.detection.policy import HOLD, MIN_CHANGE

YOUNG = range(2, HOLD)  # points that such a step has held
SEVERAL = 3
BY_CHANCE = 0.001  # how often independent noise may move that many series at once


def is_young_step(before: Sequence[float], since: Sequence[float], min_change: float = MIN_CHANGE) -> bool:
    """Whether each timing `since` is suspicious, and slower than any `before`."""
    if len(before) < HOLD or min(since) <= max(before):
        return False
    baseline = find_baseline(before, min_change)
    return baseline is not None and min(since) > baseline.slow_limit


def chance_of_young_step(before: int, since: int) -> float:
    """That the last `since` timings are the slowest of all by luck, whatever the distribution of the noise."""
    return 1 / math.comb(before + since, since)


def is_beyond_chance(stepped: int, expected: float) -> bool:
    """Whether so many series took a young step. `expected` is the sum of the chances of all that were upgraded."""
    if stepped < SEVERAL:
        return False
    fewer = sum(math.exp(n * math.log(expected) - expected - math.lgamma(n + 1)) for n in range(stepped))  # Poisson
    return 1 - fewer < BY_CHANCE
