"""Finding a series that was steady, and has begun to swing between its old level and a slower one."""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

from app.detection.fitting import DEVIATIONS_PER_MAD
from app.detection.policy import BAND, BAND_HABIT, HOLD

RISES = 3  # two may be a slowdown and its relapse
LONG_STAY = 2  # a single slow timing may be a spike, and counts as half a rise
MUCH_OF_THE_TIME = 0.4  # short stays that take a smaller share of the points are spikes too


class Swings(NamedTuple):
    low: float
    high: float
    rises: list[int]  # the index at which each stay on the upper level began


def find_swings(values: Sequence[float], limit: float) -> Swings | None:
    """Find swings between two levels, if the last timing is on the upper one and their ratio is at least `limit`."""
    middle = math.sqrt(values[-1] * min(values[-3:-1], default=values[-1]))
    stays = [list(stay) for is_high, stay in groupby(range(len(values)), lambda at: values[at] > middle) if is_high]
    if not stays or stays[-1][-1] != len(values) - 1:
        return None
    for count in range(RISES, len(stays) + 1):
        last = stays[-count:]
        start, highs = last[0][0], [values[at] for stay in last for at in stay]
        if sum(min(len(stay), LONG_STAY) for stay in last) < RISES * LONG_STAY:
            continue
        lows = [value for value in values[max(start - 2 * HOLD, 0) :] if value <= middle]
        was_steady = start >= HOLD and sum(value > middle for value in values[:start]) <= BAND_HABIT * start
        is_habit = len(highs) >= MUCH_OF_THE_TIME * (len(values) - start) or min(map(len, last[:-1])) >= HOLD
        if was_steady and is_habit and min(highs) >= limit * max(lows) and _are_two_levels(lows, highs):
            return Swings(median(lows), median(highs), [stay[0] for stay in last])
    return None


def _are_two_levels(lows: Sequence[float], highs: Sequence[float]) -> bool:
    """Whether the two groups' noise bands are apart. Splitting one wide band gives two halves that touch."""
    widths = (median(abs(math.log(value / median(side))) for value in side) for side in (lows, highs))
    return math.log(median(highs) / median(lows)) > 2 * BAND * DEVIATIONS_PER_MAD * max(widths)
