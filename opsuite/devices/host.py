"""NumPy arrays in this machine's memory."""

import os
import platform
import re
import resource
from pathlib import Path
from typing import Any

import numpy as np

from opsuite.devices.base import Device, not_an_array
from opsuite.errors import InputError
from opsuite.numerics.dtypes import Array, DType
from opsuite.spec.placement import ALIGNMENT
from opsuite.spec.schema import Shape

MEMORY_LIMIT = "OPWATCH_RUNNER_MEMORY_MIB"


class HostDevice(Device):
    kind = "cpu"
    xp = np
    plain_types = (np.ndarray,)

    def __init__(self) -> None:
        self.name = cpu_name()
        self.env = {"cpu_threads": os.environ.get("OMP_NUM_THREADS", "unset")}

    def allocate(self, size: int) -> Array:
        raw = np.empty(size + ALIGNMENT, np.uint8)
        start = -self.address(raw) % ALIGNMENT
        return raw[start : start + size]

    def reinterpret(self, flat: Array, dtype: np.dtype[Any]) -> Array:
        return flat.view(dtype)

    def strided(self, flat: Array, offset: int, shape: Shape, strides: Shape) -> Array:
        size = flat.itemsize
        return np.ndarray(shape, flat.dtype, flat.view(np.uint8), offset * size, tuple(s * size for s in strides))

    def upload(self, host: Array) -> Array:
        return host

    def download(self, array: Array, may_share: bool = False) -> Array:
        if not isinstance(array, np.ndarray | np.generic):
            raise not_an_array(array, "NumPy arrays")
        return (np.asarray if may_share else np.array)(array, order="C")

    def address(self, array: Array) -> int:
        return int(array.__array_interface__["data"][0])

    def peek(self, array: Array) -> bytes:
        return bytes(array.tobytes())

    def free_bytes(self) -> int:
        return free_host_bytes()

    def prepare(self, dtype: DType) -> None:
        """NumPy takes no shortcuts."""

    def synchronize(self) -> None:
        """NumPy's calls return when they are done."""


def cpu_name() -> str:
    model = _find(r"model name\s*: (.+)", "/proc/cpuinfo") or platform.processor() or platform.machine()
    return f"CPU: {model.strip()}"


def free_host_bytes() -> int:
    available = _find(r"MemAvailable:\s*(\d+)", "/proc/meminfo")
    free = int(available) * 1024 if available else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    container_limit = _find(r"(\d+)", "/sys/fs/cgroup/memory.max")
    limits = [int(limit) - private_bytes(os.getpid()) for limit in (container_limit, chosen_memory_limit()) if limit]
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(addresses - 1024 * int(_find(r"VmSize:\s*(\d+)", "/proc/self/status") or 0))
    return max(min([free, *limits]), 0)


def chosen_memory_limit() -> int | None:
    chosen = os.environ.get(MEMORY_LIMIT, "").strip()
    if chosen and not (chosen.isdecimal() and int(chosen)):
        raise InputError(MEMORY_LIMIT, "must be a whole number of MiB, above 0")
    return int(chosen) * 2**20 if chosen else None


def private_bytes(pid: int) -> int:
    """What a process holds of the host's memory, without the files that it maps. 0 where that cannot be told."""
    try:
        return 1024 * int(_find(r"RssAnon:\s*(\d+)", f"/proc/{pid}/status") or 0)
    except OSError:  # it has just ended
        return 0


def _find(pattern: str, path: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return found[1] if found else None
