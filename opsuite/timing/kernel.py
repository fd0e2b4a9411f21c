"""Timing one kernel: the choice of clock, and the GPU's state meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass, field

from opsuite.devices.base import Device
from opsuite.plan import Launch
from opsuite.results import Json, Timing
from opsuite.timing.clocks import Reset, clock_for
from opsuite.timing.measure import measure
from opsuite.timing.telemetry import disturbances, monitor_for


@dataclass(frozen=True)
class Measurement:
    median_s: float
    timing: Timing
    telemetry: Json | None = None
    disturbed: list[str] = field(default_factory=list)


def time_kernel(
    launch: Launch,
    device: Device,
    *,
    cold_l2: bool = True,
    reset: Reset = None,
    progress: Callable[[], None] = lambda: None,
) -> Measurement:
    monitor = monitor_for(device.env.get("gpu_uuid"))
    before = monitor.read() if monitor else None
    median, timing = measure(launch, clock_for(device, cold_l2=cold_l2), progress=progress, reset=reset)
    if not (monitor and before):
        return Measurement(median, timing)
    after = monitor.read()
    return Measurement(median, timing, after.to_json(), disturbances(before, after))
