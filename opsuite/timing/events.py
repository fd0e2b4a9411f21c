"""Timing a launch between a pair of CUDA events."""

import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, pairwise

from opsuite.spec.plan import Launch
from opsuite.timing.fence import Fence
from opsuite.timing.stream import Stream

# Measuring more finely than the ticks of the timer behind a GPU's events, often 1.024 µs apart.
#
# A kernel of 5.4 ticks reads as 5 or as 6, and so does the median of any number of readings. If it may start anywhere
# between two ticks, it reads as 6 four times in ten, so the mean is right.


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


FIRST_HOLD_S, LONGEST_HOLD_S = 100e-6, 50e-3
# Each hold is longer by a random part of this, so that a launch starts anywhere between two ticks of the events' timer.
JITTER_S = 20e-6

# Restores what a launch changed in place. It runs before each launch, and is not timed.
Reset = Callable[[], None] | None


class EventPair:
    """Device time between two events, with the launch's cost on the host kept out.

    A kernel holds the stream while the host queues start, work and stop, so the GPU runs the three back to back.
    If the start event has already fired when all is queued, the hold was too short, and the reading is taken again
    with a longer one. No hold is long enough for a launch that itself waits for the GPU. Such a launch is timed without
    a hold, and `holds` becomes false.
    """

    def __init__(self, stream: Stream, *, cold_l2: bool, holds: bool = True, fence: Fence | None = None) -> None:
        self._stream, self._cold_l2, self._fence = stream, cold_l2, fence
        self._hold_s = FIRST_HOLD_S if holds and not (fence and fence.waits_on_host) else None
        self._random = random.Random(0)

    @property
    def holds(self) -> bool:
        return self._hold_s is not None

    def read(self, launch: Launch, reset: Reset = None) -> float:
        stream, fence, hold_s = self._stream, self._fence, self._hold_s
        while True:
            if reset:
                reset()
            if self._cold_l2:
                stream.flush_l2()
            if hold_s:
                stream.hold(hold_s + self._random.uniform(0, JITTER_S))
            stream.record_start()
            if fence:
                fence.fork()
            launch()
            if fence:
                fence.join()
            stream.record_stop()
            overtaken = stream.has_started()
            seconds = stream.elapsed()
            if not (hold_s and overtaken):
                return seconds
            # One hiccup on the host lengthens this reading's hold a lot, and later ones a little.
            hold_s = hold_s * 4 if hold_s < LONGEST_HOLD_S else None
            self._hold_s = self._hold_s * 1.25 if self._hold_s and hold_s else None
