"""What the NVIDIA driver says of itself, where CuPy and NVML cannot be relied on to tell."""

import ctypes
import re
import uuid
from pathlib import Path

LIBRARY = "libcuda.so.1"


def gpu_uuid() -> str | None:
    """The first visible GPU's UUID, once CUDA is initialised. CuPy's version is cut short at a zero byte."""
    driver, device, raw = ctypes.CDLL(LIBRARY), ctypes.c_int(), ctypes.create_string_buffer(16)
    if driver.cuDeviceGet(ctypes.byref(device), 0) or driver.cuDeviceGetUuid(raw, device):
        return None
    return f"GPU-{uuid.UUID(bytes=raw.raw)}"


def driver_version() -> str | None:
    """The driver's version, from the loaded library's file name. CUDA reports only the CUDA version supported."""
    maps = Path("/proc/self/maps")
    found = re.search(r"/libcuda\.so\.(\d+(?:\.\d+)+)", maps.read_text(errors="replace")) if maps.exists() else None
    return found[1] if found else None


def driver_env() -> dict[str, str]:
    return {key: value for key, value in (("gpu_uuid", gpu_uuid()), ("driver", driver_version())) if value}
