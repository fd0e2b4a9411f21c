"""Taking one sample, on a CPU or on a GPU."""

import time
from collections.abc import Callable
from typing import Protocol

from opsuite.devices.base import Device
from opsuite.plan import Launch
from opsuite.timing.pace import Pace
from opsuite.timing.stream import Stream, stream_of

FIRST_HOLD_S, LONGEST_HOLD_S = 100e-6, 50e-3

# Puts back what a launch changed in place. It runs before each launch, and is not timed.
Reset = Callable[[], None] | None


class Clock(Protocol):
    warm_up_s: float

    @property
    def method(self) -> str: ...

    def sample(self, launch: Launch, reset: Reset = None) -> float: ...

    def at_full_speed(self) -> bool: ...


class HostClock:
    method = "cpu_wall_clock"
    warm_up_s = 0.001
    _pace = Pace()  # one for the process: what full speed is takes seconds to learn

    def at_full_speed(self) -> bool:
        return self._pace.is_full()

    def sample(self, launch: Launch, reset: Reset = None) -> float:
        if reset:
            reset()
        start = time.perf_counter_ns()
        launch()
        return (time.perf_counter_ns() - start) / 1e9


class EventClock:
    """Device time between two events, with the launch's cost on the host kept out.

    A kernel holds the stream while the host queues start, work and stop, so the GPU runs the three back to back.
    If the start event has already fired when all is queued, the hold was too short, and the sample is taken again
    with a longer one. No hold is long enough for a launch that itself waits for the GPU. That one is timed without,
    and `method` changes to say so.
    """

    warm_up_s = 0.01  # a GPU raises its clocks only under load

    def __init__(self, stream: Stream, *, cold_l2: bool = True) -> None:
        self._stream, self._cold_l2 = stream, cold_l2
        self._hold_s: float | None = FIRST_HOLD_S

    @property
    def method(self) -> str:
        launch = "" if self._hold_s else "_with_launch"
        return f"cuda_events{launch}_{'cold' if self._cold_l2 else 'warm'}_l2"

    def at_full_speed(self) -> bool:
        return True  # NVML tells what slows a GPU: see telemetry.py

    def sample(self, launch: Launch, reset: Reset = None) -> float:
        stream, hold_s = self._stream, self._hold_s
        while True:
            if reset:
                reset()
            if self._cold_l2:
                stream.flush_l2()
            if hold_s:
                stream.hold(hold_s)
            stream.record_start()
            launch()
            stream.record_stop()
            overtaken = stream.has_started()
            seconds = stream.elapsed()
            if not (hold_s and overtaken):
                return seconds
            # One hiccup on the host lengthens this sample's hold a lot, and later ones a little.
            hold_s = hold_s * 4 if hold_s < LONGEST_HOLD_S else None
            self._hold_s = self._hold_s * 1.25 if self._hold_s and hold_s else None


def clock_for(device: Device, *, cold_l2: bool = True) -> Clock:
    return EventClock(stream_of(device), cold_l2=cold_l2) if device.kind == "gpu" else HostClock()
