"""Timing one kernel: the choice of clock, and the GPU's state meanwhile."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from time import perf_counter

from opsuite.devices.base import Device
from opsuite.results import Json, Timing
from opsuite.spec.plan import Launch, Operands, Plan
from opsuite.timing.clocks import Clock, EventClock, HostClock, Observer
from opsuite.timing.events import Reset
from opsuite.timing.fence import fence_of
from opsuite.timing.measure import measure
from opsuite.timing.other_streams import leaves_work_behind
from opsuite.timing.roofline import full_load
from opsuite.timing.stream import stream_of
from opsuite.timing.telemetry import Monitor, disturbances, monitor_for, usual_clock_mhz
from opsuite.timing.turns import Contender, Turns

FULL_LOAD_S = 0.5
_LAUNCHES_PER_READING = 4


@dataclass(frozen=True)
class Measurement:
    median_s: float
    timing: Timing
    telemetry: Json | None = None
    disturbed: list[str] = field(default_factory=list)
    baseline_s: float | None = None
    launch_s: float | None = None


def time_kernel(
    launch: Launch,
    device: Device,
    *,
    cold_l2: bool = True,
    cuda_graph: bool = False,
    reset: Reset = None,
    observe: Observer = None,
    progress: Callable[[], None] = lambda: None,
    baseline: Contender | None = None,
) -> Measurement:
    """Time a launch, and read the GPU's state around it. `cuda_graph` says that the launch replays a graph."""
    turns = Turns(baseline, partial(_baseline_clock, cold_l2=cold_l2), progress) if baseline else None
    if device.kind == "cpu":
        host_clock = HostClock(observe)
        median, timing = measure(launch, host_clock, progress=progress, reset=reset, turns=turns)
        return Measurement(median, timing, None, host_clock.disturbances(median), turns.median_s if turns else None)
    monitor = monitor_for(device.env.get("gpu_uuid"))
    full_load_mhz = _clock_under_full_load(device, monitor) if monitor else None
    before = monitor.read_rested() if monitor else None
    clock = _event_clock(launch, reset, device, cold_l2=cold_l2, graph=cuda_graph, observe=observe)
    median, timing = measure(launch, clock, progress=progress, reset=reset, turns=turns)
    measured = Measurement(median, timing, baseline_s=turns.median_s if turns else None, launch_s=clock.launch_s)
    if not (monitor and before):
        return measured
    after = monitor.read()
    usual = usual_clock_mhz(after, full_load_mhz)
    telemetry = after.to_json() | ({"usual_sm_clock_mhz": usual} if usual else {})
    return replace(measured, telemetry=telemetry, disturbed=disturbances(before, after, full_load_mhz))


def _event_clock(
    launch: Launch, reset: Reset, device: Device, *, cold_l2: bool, graph: bool = False, observe: Observer = None
) -> EventClock:
    stream = stream_of(device)
    fence = fence_of(device, stream)
    # A graph ends when all its streams have. Work that escaped the capture is not replayed, and so fails the judging.
    fenced = not graph and leaves_work_behind(launch, reset, stream, fence)
    return EventClock(stream, cold_l2=cold_l2, graph=graph, fence=fence if fenced else None, observe=observe)


def _baseline_clock(launch: Launch, reset: Reset, device: Device, *, cold_l2: bool) -> Clock:
    return _event_clock(launch, reset, device, cold_l2=cold_l2) if device.kind == "gpu" else HostClock()


@cache
def _clock_under_full_load(device: Device, monitor: Monitor) -> int | None:
    """The lowest SM clock under a sustained full load, ignoring the first half while the GPU ramps up."""
    clocks = []
    with suppress(Exception):  # a busy GPU may have no room for the load, and that is not the kernel's fault
        load, start = full_load(device), time.perf_counter()
        elapsed_s = 0.0
        while elapsed_s < FULL_LOAD_S:
            for _ in range(_LAUNCHES_PER_READING):
                load()
            elapsed_s = time.perf_counter() - start
            if (clock := monitor.sm_clock_mhz()) and elapsed_s > FULL_LOAD_S / 2:
                clocks.append(clock)
            device.synchronize()
    return min(clocks, default=None)


class FirstCall:
    """Wraps a plan to time its first launch. Run `self.plan` instead of the original, and then read `seconds`."""

    def __init__(self, plan: Plan, device: Device, planning_s: float) -> None:
        self.plan = replace(plan, bind=self._bind)
        self.seconds: float | None = None
        self._given, self._device = plan, device
        # A library compiles and tunes while it plans and binds, so that counts. Binding a user's function is our
        # overhead.
        self._prepares = plan.setup or not plan.is_users
        self._planning_s = planning_s

    def _bind(self, operands: Operands) -> Launch:
        if self.seconds is not None:
            return self._given.bind(operands)
        self._device.synchronize()
        start = perf_counter()
        launch = self._given.bind(operands)
        self._device.synchronize()
        before_s = self._planning_s + perf_counter() - start if self._prepares else 0.0

        def timed() -> object:
            __tracebackhide__ = True  # pytest leaves this frame out
            start = perf_counter()
            returned = launch()
            self._device.synchronize()
            self.seconds = before_s + perf_counter() - start
            return returned

        return timed
