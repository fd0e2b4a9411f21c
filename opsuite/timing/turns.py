"""Timing a baseline in turns with a kernel, so that both meet the machine in the same state."""

import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from opsuite.devices.base import Device
from opsuite.spec.plan import Launch
from opsuite.timing.clocks import Clock, HostClock
from opsuite.timing.events import Reset

SHARE = 0.5  # the baseline's time budget, as a share of the kernel's sampling time
# The kernel's turn lasts at least this long and this many samples, since each turn begins with an uncounted call.
SHORTEST_TURN_S, FEWEST_IN_A_TURN = 2.5e-3, 4
WANTED_SAMPLES = 5
SLOW_CALL_S = 0.05  # for a call this long, cold caches and launch overhead hardly matter


class Contender(NamedTuple):
    launch: Launch
    reset: Reset
    device: Device
    # Entered for each turn. It may swallow what the baseline raises, which then takes no more turns.
    running: Callable[[], AbstractContextManager[object]]
    spare_s: float  # extra time that it may use beyond its share, to reach `WANTED_SAMPLES`


class Turns:
    """Samples the baseline between the kernel's samples. It gets at least one, and more if its budget allows."""

    def __init__(
        self, baseline: Contender, clock_for: Callable[[Launch, Reset, Device], Clock], progress: Callable[[], None]
    ) -> None:
        self._baseline, self._clock_for, self._progress = baseline, clock_for, progress
        self._clock: Clock | None = None
        self._samples: list[tuple[float, bool]] = []  # each with whether the core ran at full speed
        self._credit_s = self._sample_s = self._waited_s = 0.0
        self._waited_samples = 0
        self._is_slow = self._failed = False
        self.median_s: float | None = None

    def after_sample(self, seconds: float) -> bool:
        """Account for one sample of the kernel, and run the baseline if its turn is due. Returns whether it ran."""
        self._credit_s += SHARE * seconds
        self._waited_s += seconds
        self._waited_samples += 1
        if self._waited_s < SHORTEST_TURN_S or self._waited_samples < FEWEST_IN_A_TURN:
            return False
        if self._failed or self._credit_s < self._sample_s:
            return False
        self._waited_s, self._waited_samples = 0.0, 0
        self._take_turn(lambda: self._credit_s >= self._sample_s)
        return True

    def finish(self, *, at_full_speed: bool) -> None:
        """Set `median_s`. With `at_full_speed`, prefer samples from a full-speed core, as the kernel's median did."""

        def counted() -> list[float]:
            return [seconds for seconds, was_fast in self._samples if was_fast or not at_full_speed]

        def wants_more() -> bool:
            return len(counted()) < WANTED_SAMPLES and self._credit_s >= self._sample_s

        self._credit_s += self._baseline.spare_s
        if not self._failed and (wants_more() or not self._samples):
            self._take_turn(wants_more)
        if not self._failed:
            self.median_s = statistics.median(counted() or [seconds for seconds, _ in self._samples])

    def _take_turn(self, goes_on: Callable[[], bool]) -> None:
        self._failed = True
        with self._baseline.running():
            if self._clock is None:
                self._choose_clock()
            else:
                self._sample(counts=self._is_slow)  # the kernel's turn has left the caches cold
            if not self._is_slow:
                self._sample()
            while goes_on():
                self._sample()
            self._failed = False

    def _choose_clock(self) -> None:
        """Choose a clock from one call timed on the host, since setting up a GPU's clock takes a dozen calls."""
        launch, reset, device = self._baseline[:3]
        self._clock = HostClock()
        self._sample()
        self._is_slow = self._samples[0][0] >= SLOW_CALL_S
        if not self._is_slow:
            self._samples.clear()
            start = time.perf_counter()
            self._clock = self._clock_for(launch, reset, device)
            self._credit_s -= time.perf_counter() - start

    def _sample(self, *, counts: bool = True) -> None:
        clock, (launch, reset, device) = self._clock, self._baseline[:3]
        assert clock
        self._progress()
        start = time.perf_counter()
        if isinstance(clock, HostClock) and device.kind == "gpu":
            device.synchronize()
            seconds = clock.sample(lambda: (launch(), device.synchronize()), reset)
        else:
            seconds = clock.sample(launch, reset)
        if counts:
            self._samples.append((seconds, clock.at_full_speed()))
        self._sample_s = time.perf_counter() - start
        self._credit_s -= self._sample_s
