"""Taking one sample, on a CPU or on a GPU."""

import math
import random
import resource
import sys
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from statistics import median
from time import perf_counter_ns
from types import BuiltinFunctionType
from typing import Protocol

from opsuite.devices.base import Device
from opsuite.spec.plan import Launch
from opsuite.timing.events import JITTER_S, EventPair, Reset, timer_of
from opsuite.timing.fence import Fence
from opsuite.timing.pace import Pace
from opsuite.timing.stream import Stream, stream_of

# Called with each launch's time, before the reset for the next one.
Observer = Callable[[float], None] | None

# Shorter calls are not checked for preemption: it hits few of them, and the median ignores those.
_SHORTEST_WATCHED_S = 1e-4
_LEAST_SHARE_OF_CORE = 0.9

_TIMERS = {
    "time": ("perf_counter", "perf_counter_ns"),
    "torch.cuda": ("Event.record", "Event.elapsed_time", "Event.synchronize", "Event.query", "synchronize"),
    "cupy.cuda": ("get_elapsed_time",),
}


def patched_timer() -> str | None:
    """The name of a function that timing relies on, if it is no longer its library's own."""
    for module, names in _TIMERS.items():
        for name in names if module in sys.modules else ():
            timer = attrgetter(name)(sys.modules[module])
            # `functools.wraps` copies a function's module and name, but not its globals.
            home = timer.__module__ if isinstance(timer, BuiltinFunctionType) else _module_of(timer)
            if not home.startswith(module.partition(".")[0]) or not name.endswith(getattr(timer, "__name__", "?")):
                return f"{module}.{name}"
    return None


def _module_of(function: object) -> str:
    return str(getattr(function, "__globals__", {}).get("__name__"))


class Clock(Protocol):
    warm_up_s: float

    @property
    def method(self) -> str: ...

    def sample(self, launch: Launch, reset: Reset = None) -> float: ...

    def at_full_speed(self) -> bool: ...


class HostClock:
    method = "cpu_wall_clock"
    warm_up_s = 0.001
    _pace = Pace()  # shared by the whole process, since learning the full speed takes seconds

    def __init__(self, observe: Observer = None) -> None:
        self._observe = observe
        self._latest_s, self._had_core = math.inf, True
        self._with_core: list[float] = []  # the samples that were not preempted
        self._was_preempted = False

    def at_full_speed(self) -> bool:
        return self._pace.is_full() and self._had_core

    def sample(self, launch: Launch, reset: Reset = None) -> float:
        if reset:
            reset()
        before = resource.getrusage(resource.RUSAGE_SELF) if self._latest_s > _SHORTEST_WATCHED_S else None
        start = perf_counter_ns()
        launch()
        self._latest_s = (perf_counter_ns() - start) / 1e9
        self._had_core = not (before and _was_preempted(before, self._latest_s))
        if self._had_core:
            self._with_core.append(self._latest_s)
        else:
            self._was_preempted = True
        return _observed(self._latest_s, self._observe)

    def disturbances(self, median_s: float) -> list[str]:
        """Report preemption, unless the calls that were not preempted took about as long as the median."""
        if not self._was_preempted or median_s <= _SHORTEST_WATCHED_S:
            return []
        if self._with_core and median(self._with_core) >= _LEAST_SHARE_OF_CORE * median_s:
            return []
        return ["other processes took the CPU during its calls"]


def _was_preempted(before: resource.struct_rusage, elapsed_s: float) -> bool:
    """Whether the process was preempted for long enough to matter. Sleeping or waiting does not count."""
    after = resource.getrusage(resource.RUSAGE_SELF)
    used_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return after.ru_nivcsw > before.ru_nivcsw and used_s < _LEAST_SHARE_OF_CORE * elapsed_s


class EventClock:
    """Measures device time by CUDA events. A sample averages enough readings to resolve less than a timer tick."""

    warm_up_s = 0.01  # a GPU raises its clocks only under load

    def __init__(
        self,
        stream: Stream,
        *,
        cold_l2: bool = True,
        graph: bool = False,
        fence: Fence | None = None,
        observe: Observer = None,
    ) -> None:
        """`graph` says that the launches replay a CUDA graph. With `fence`, work on every stream is timed."""
        self._stream, self._timer, self._observe = stream, timer_of(stream), observe
        self._events = EventPair(stream, cold_l2=cold_l2, fence=fence)
        self._name = ("cuda_graph" if graph else "cuda_events") + ("_all_streams" if fence else "")
        self._cache = "cold_l2" if cold_l2 else "warm_l2"
        self._latest_s = math.inf
        self._random = random.Random(1)
        self._launches_ns: list[int] = []

    @property
    def method(self) -> str:
        manner = "_padded" if self._pads else "" if self._events.holds else "_with_launch"
        return f"{self._name}{manner}_{self._cache}"

    @property
    def launch_s(self) -> float | None:
        """The host's median time per launch. None if the stream cannot be held, since it would then include waiting."""
        return median(self._launches_ns) / 1e9 if self._events.holds else None

    def at_full_speed(self) -> bool:
        return True  # NVML tells what slows a GPU: see telemetry.py

    def sample(self, launch: Launch, reset: Reset = None) -> float:
        def timed() -> None:
            start = perf_counter_ns()
            launch()
            self._launches_ns.append(perf_counter_ns() - start)

        read = self._read_padded if self._pads else self._events.read
        count = self._timer.readings_for(self._latest_s)
        readings = [_observed(read(timed, reset), self._observe) for _ in range(count)]
        self._latest_s = max(self._timer.average(readings), 0)
        return self._latest_s

    @property
    def _pads(self) -> bool:
        return self._timer.locked and self._events.holds

    def _read_padded(self, launch: Launch, reset: Reset = None) -> float:
        """Take a reading with a random spin appended and then subtracted, for timers whose start is tick-aligned."""
        pad = partial(self._stream.hold, self._random.uniform(0, JITTER_S))
        return self._events.read(lambda: (launch(), pad()), reset) - self._events.read(pad)


def _observed(seconds: float, observe: Observer) -> float:
    if observe:
        observe(seconds)
    return seconds


def clock_for(device: Device) -> Clock:
    return EventClock(stream_of(device)) if device.kind == "gpu" else HostClock()
