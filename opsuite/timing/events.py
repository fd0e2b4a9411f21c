"""One reading of a pair of CUDA events round a launch."""

import random
from collections.abc import Callable

from opsuite.plan import Launch
from opsuite.timing.fence import Fence
from opsuite.timing.stream import Stream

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
