"""Whether a CPU core is running at its full speed just now, and how long to wait until it does.

A core that shares its units with another thread, often another tenant's, runs at as little as half speed for seconds
at a time. The operating system shows nothing of that, so a fixed piece of work is timed instead.
"""

import math
import time
from collections.abc import Callable

TOLERANCE = 1.35  # the probe takes up to 1.3 times its best on a core of its own, and from 1.5 times on a shared one
PROBE_EVERY_S = 2e-4
# The best pace is slowly forgotten, or one moment of turbo would make every later one look slow.
FORGETTING_PER_S = 0.01
LONGEST_GAP_S = 1.0  # caps the forgetting, so that an idle worker keeps its best pace
SHORT_SHARE = 0.75


def _probe() -> float:
    start = time.perf_counter()
    for number in range(100):
        number *= number
    return time.perf_counter() - start


class Pace:
    def __init__(self, probe: Callable[[], float] = _probe, now: Callable[[], float] = time.perf_counter) -> None:
        self._probe, self._now = probe, now
        self._best = math.inf
        self._latest = self._previous = 0.0
        self._probed_at = now() - PROBE_EVERY_S

    def is_full(self) -> bool:
        """Whether the last two probes ran at full speed. A long sample has one probe on each side."""
        now = self._now()
        if (waited := now - self._probed_at) >= PROBE_EVERY_S:
            self._previous, self._probed_at = self._latest, now
            # The least of a few: the first finds cold caches, and any may meet an interrupt.
            self._latest = min(self._probe() for _ in range(4))
            self._best = min(self._latest, self._best * (1 + FORGETTING_PER_S * min(waited, LONGEST_GAP_S)))
        return max(self._previous, self._latest) <= TOLERANCE * self._best


class Patience:
    """A budget for waiting out a slow core. It is shared, so one measurement may wait long, but not each of many."""

    def __init__(self, most_s: float = 10.0, per_measurement_s: float = 0.01) -> None:
        self._most_s, self._per_measurement_s = most_s, per_measurement_s
        self._left_s = most_s

    def renew(self) -> None:
        self._left_s = min(self._left_s + self._per_measurement_s, self._most_s)

    def spend(self, seconds: float) -> None:
        self._left_s = max(self._left_s - seconds, 0)

    @property
    def is_short(self) -> bool:
        """Whether to stop waiting for a narrower interval. The rest is kept for measurements with too few samples."""
        return self._left_s < self._most_s * SHORT_SHARE

    @property
    def is_spent(self) -> bool:
        return not self._left_s
