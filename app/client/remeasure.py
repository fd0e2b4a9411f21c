"""Measuring again, to tell a slowdown from a blip. A disturbance only adds time, so the fastest measurement stands."""

import time
from collections import Counter
from itertools import count

from app.client.bench import Bench
from app.client.limits import Limits
from app.client.progress import say
from app.client.readings import GateResult, Key, Readings, times_of

# The pause before each further measurement. A busy neighbour slows a CPU for seconds on end.
GPU_PAUSES_S = (0.0, 1.0, 2.0)
CPU_PAUSES_S = (0.0, 1.0, 2.0, 4.0, 8.0)
SETTLING_ROUNDS = 2


class Remeasurement:
    def __init__(self, limits: Limits, base: Readings, first: Readings) -> None:
        self._limits, self._base = limits, base
        self.best = dict(first)
        self.timings = Counter[Key]()  # of each case that was measured again, how many were undisturbed

    def hold(self, bench: Bench, settle_new: bool) -> None:
        """`settle_new` is for CPU timings that have no baseline, and may become one: a blip would hide a slowdown."""
        doubtful = list(self.best.values())
        for done in count():
            settling = settle_new and done < SETTLING_ROUNDS
            doubtful = [r for r in doubtful if self._looks_slow(r) or (settling and self._is_new_and_unsteady(r))]
            pauses = CPU_PAUSES_S if any(reading.on_cpu for reading in doubtful) else GPU_PAUSES_S
            if not doubtful or done >= len(pauses):
                return
            slow = sum(map(self._looks_slow, doubtful))
            why = f"{slow:,} case(s) look slower" if slow else f"{len(doubtful):,} timing(s) were unsteady"
            say(f"{why}. Measuring again, round {done + 1}.")
            time.sleep(pauses[done])
            again = bench.measure_again(doubtful)
            doubtful = [self._weigh(reading, again.get(reading.key)) for reading in doubtful]

    def _weigh(self, earlier: GateResult, later: GateResult | None) -> GateResult:
        key = earlier.key
        self.timings.setdefault(key, int(bool(earlier.trusted_seconds)))
        if later:
            self.timings[key] += bool(later.trusted_seconds)
            self.best[key] = min(earlier, later, key=self._precedence)
        return self.best[key]

    def _precedence(self, reading: GateResult) -> tuple[int, bool, float]:
        """A wrong result is never noise, so it comes first; then a timing that clears the case; then a slow one."""
        if reading.seconds is None:
            return 0 if reading.status.went_wrong else 3, False, 0
        is_slow = self._limits.is_slow(self._base.get(reading.key), reading)
        return 2 if is_slow else 1, bool(reading.result.disturbed), reading.seconds

    def _looks_slow(self, reading: GateResult) -> bool:
        """By its median too, which is what the track keeps."""
        base = self._base.get(reading.key)
        if not (base and base.trusted_seconds and reading.seconds):
            return False
        slow_median = reading.seconds >= base.trusted_seconds * self._limits.of(base, reading)
        return slow_median or self._limits.is_slow(base, reading)

    def _is_new_and_unsteady(self, reading: GateResult) -> bool:
        timing, is_new = reading.result.timing, not times_of(self._base.get(reading.key), reading)
        return bool(reading.on_cpu and reading.seconds and is_new and timing and not timing["converged"])
