"""The GPU's state round a measurement, through NVML. Whatever NVML cannot tell is left out, and is no error."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from opsuite.results import Json

T = TypeVar("T")

# Bits of NVML's clock event reasons. The others (idle, application clocks) are settings, not events.
THROTTLES = {0x4: "power cap", 0x8: "hardware slowdown", 0x20: "heat", 0x40: "overheating", 0x80: "power brake"}
# A fast kernel drives a healthy GPU to its power cap, so that counts only below this share of the usual clock.
POWER_CAP, LOWEST_SOUND_CLOCK = 0x4, 0.75
# A floor on the usual clock, as a share of the top clock, in case the GPU was already throttled when first seen. Three
# quarters of this is still under the base clocks of the T4 and the L4, which have the tightest power limits.
LOWEST_USUAL_CLOCK = 0.45
LOWEST_USUAL_POWER_LIMIT = 0.6  # of the default; sites do lower the limit somewhat, to save power
# After a heavy load an H200's clock is a quarter down, and takes most of a second to come back.
RECOVERED_CLOCK, LONGEST_RECOVERY_S, _RECOVERY_POLL_S = 0.99, 2.0, 0.02
_MOST_XIDS = 16


@dataclass(frozen=True)
class GpuState:
    sm_clock_mhz: int | None = None
    max_sm_clock_mhz: int | None = None
    memory_clock_mhz: int | None = None
    temperature_c: int | None = None
    power_limit_w: int | None = None
    default_power_limit_w: int | None = None
    throttle_bits: int | None = None
    ecc_errors: int | None = None
    other_processes: int | None = None
    xids: list[int] = field(default_factory=list)  # since the previous reading

    @property
    def throttles(self) -> list[str]:
        return [name for bit, name in THROTTLES.items() if (self.throttle_bits or 0) & bit]

    @property
    def is_capped(self) -> bool:
        clock, top = self.sm_clock_mhz, self.max_sm_clock_mhz
        return bool((self.throttle_bits or 0) & POWER_CAP and clock and top and clock < RECOVERED_CLOCK * top)

    def to_json(self) -> Json:
        known = {key: value for key, value in vars(self).items() if value is not None and key != "throttle_bits"}
        return known | ({} if self.throttle_bits is None else {"throttles": self.throttles})


def usual_clock_mhz(state: GpuState, full_load_mhz: int | None) -> int | None:
    """The clock to expect under load, from the one that this GPU was seen to hold under a full load."""
    if state.max_sm_clock_mhz is None:
        return full_load_mhz
    limit, default = state.power_limit_w, state.default_power_limit_w
    if limit and default and limit < LOWEST_USUAL_POWER_LIMIT * default:
        return state.max_sm_clock_mhz
    return max(full_load_mhz or 0, round(LOWEST_USUAL_CLOCK * state.max_sm_clock_mhz))


def disturbances(before: GpuState, after: GpuState, full_load_mhz: int | None) -> list[str]:
    """Why a measurement between these two readings says more about the GPU's state than about the kernel."""
    found = []
    for reading in (before, after):
        clock, usual = reading.sm_clock_mhz, usual_clock_mhz(reading, full_load_mhz)
        slowed = clock is not None and usual is not None and clock < LOWEST_SOUND_CLOCK * usual
        found += [f"throttled by {name}" for name in reading.throttles if slowed or name != THROTTLES[POWER_CAP]]
        found += ["another process is using the GPU"] if reading.other_processes else []
    if before.ecc_errors is not None and after.ecc_errors is not None and after.ecc_errors > before.ecc_errors:
        found.append("ECC errors")
    return list(dict.fromkeys(found + [f"Xid error {xid}" for xid in after.xids]))


class Monitor:
    def __init__(self, nvml: Any, gpu_uuid: str) -> None:
        self._nvml = nvml
        nvml.nvmlInit()
        self._gpu = nvml.nvmlDeviceGetHandleByUUID(gpu_uuid)
        self.driver: str | None = self._query_or_none(nvml.nvmlSystemGetDriverVersion)
        self._events = self._query_or_none(self._watch_xids)
        self._recovers = True

    def read_rested(self) -> GpuState:
        """Read the state after waiting for any power cap from earlier work to lift.

        After one timeout, never wait again.
        """
        deadline, state = time.monotonic() + LONGEST_RECOVERY_S, self.read()
        while state.is_capped and self._recovers:
            time.sleep(_RECOVERY_POLL_S)
            state, self._recovers = self.read(), time.monotonic() < deadline
        return state

    def read(self) -> GpuState:
        nvml, gpu = self._nvml, self._gpu
        kinds = (nvml.NVML_MEMORY_ERROR_TYPE_CORRECTED, nvml.NVML_MEMORY_ERROR_TYPE_UNCORRECTED)
        return GpuState(
            self.sm_clock_mhz(),
            self._query_or_none(lambda: nvml.nvmlDeviceGetMaxClockInfo(gpu, nvml.NVML_CLOCK_SM)),
            self._query_or_none(lambda: nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_MEM)),
            self._query_or_none(lambda: nvml.nvmlDeviceGetTemperature(gpu, nvml.NVML_TEMPERATURE_GPU)),
            self._query_or_none(lambda: nvml.nvmlDeviceGetEnforcedPowerLimit(gpu) // 1000),
            self._query_or_none(lambda: nvml.nvmlDeviceGetPowerManagementDefaultLimit(gpu) // 1000),
            self._query_or_none(lambda: nvml.nvmlDeviceGetCurrentClocksThrottleReasons(gpu)),
            self._query_or_none(
                lambda: sum(nvml.nvmlDeviceGetTotalEccErrors(gpu, k, nvml.NVML_VOLATILE_ECC) for k in kinds)
            ),
            # Counted rather than matched: in a container, NVML's process ids are not ours.
            self._query_or_none(lambda: max(len(nvml.nvmlDeviceGetComputeRunningProcesses(gpu)) - 1, 0)),
            self._drain_xids(),
        )

    def sm_clock_mhz(self) -> int | None:
        return self._query_or_none(lambda: self._nvml.nvmlDeviceGetClockInfo(self._gpu, self._nvml.NVML_CLOCK_SM))

    def _query_or_none(self, query: Callable[[], T]) -> T | None:
        with suppress(Exception):  # a driver or a pynvml that lacks a function raises more than NVMLError
            return query()
        return None

    def _watch_xids(self) -> Any:
        events = self._nvml.nvmlEventSetCreate()
        self._nvml.nvmlDeviceRegisterEvents(self._gpu, self._nvml.nvmlEventTypeXidCriticalError, events)
        return events

    def _drain_xids(self) -> list[int]:
        xids: list[int] = []
        with suppress(self._nvml.NVMLError):  # a timeout is how NVML says that there are no more
            while self._events is not None and len(xids) < _MOST_XIDS:
                xids.append(int(self._nvml.nvmlEventSetWait_v2(self._events, 0).eventData))
        return xids


@cache
def monitor_for(gpu_uuid: str | None) -> Monitor | None:
    if gpu_uuid is None:
        return None
    try:
        import pynvml
    except ImportError:
        return None
    with suppress(pynvml.NVMLError):
        return Monitor(pynvml, gpu_uuid)
    return None
