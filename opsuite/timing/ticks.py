"""Measuring more finely than the ticks of the timer behind a GPU's events, often 1.024 µs apart.

A kernel of 5.4 ticks reads as 5 or as 6, and so does the median of any number of readings. If it may start anywhere
between two ticks, it reads as 6 four times in ten, so the mean is right.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, pairwise

from opsuite.timing.events import EventPair
from opsuite.timing.stream import Stream

FINEST_STEP = 0.0025  # as a share of the kernel's time: half of the precision that ends sampling
MOST_READINGS = 64
_SPINS_S = [step * 0.05e-6 for step in range(64)]
_READINGS_PER_SPIN = 7
_COARSE_S = 0.25e-6


@dataclass(frozen=True)
class EventTimer:
    tick_s: float
    locked: bool  # every launch starts at the same point between two ticks, so even a mean is rounded

    def readings_for(self, seconds: float) -> int:
        """How many readings of a kernel of this length make one sample."""
        if seconds * FINEST_STEP * MOST_READINGS <= self.tick_s:
            return MOST_READINGS
        return max(math.ceil(self.tick_s / (seconds * FINEST_STEP)), 1)

    def average(self, readings: Sequence[float]) -> float:
        """The mean, after clipping each reading to within two ticks of the median, which removes spikes."""
        middle, reach = statistics.median(readings), 2 * self.tick_s
        return statistics.fmean(min(max(reading, middle - reach), middle + reach) for reading in readings)


@cache
def timer_of(stream: Stream) -> EventTimer:
    """Measure the timer's tick: spins of slowly growing length read as a staircase, whose step is the tick."""
    events = EventPair(stream, cold_l2=False)
    # Each spin's longest reading is dropped, in case it met a spike.
    seen = [sorted(events.read(partial(stream.hold, s)) for _ in range(_READINGS_PER_SPIN))[:-1] for s in _SPINS_S]
    gaps = [above - below for below, above in pairwise(sorted(chain(*seen)))]
    tick_s = max(gaps)
    stepped = sum(gap > tick_s / 2 for gap in gaps) <= len(seen) / 4
    # A spin that starts at random reads as two neighbouring ticks, unless it happens to last a whole number of them.
    mixed = sum(readings[-1] - readings[0] > tick_s / 2 for readings in seen)
    return EventTimer(tick_s, locked=stepped and tick_s >= _COARSE_S and mixed <= len(seen) / 4)
