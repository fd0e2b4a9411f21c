"""This machine's GPUs, and who is using them, through NVML. Unlike CUDA, it takes no memory on them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from opsuite.errors import InputError, Missing
from opsuite.spec.schema import brief
from opsuite.units import format_bytes

VISIBLE = "CUDA_VISIBLE_DEVICES"
# The driver and a desktop hold less than this. In a container, memory may be the only sign of another's process.
MOST_IDLE_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Gpu:
    label: str  # a short name that is unique on this machine, such as gpu0
    uuid: str
    model: str


def find_gpus() -> list[Gpu]:
    """List the GPUs that CUDA_VISIBLE_DEVICES lets CUDA see. Raise Missing if NVML does not work."""
    visible = os.environ.get(VISIBLE)
    entries = None if visible is None else _entries(visible)
    if entries == []:
        return []
    with _nvml() as nvml:
        gpus = {}
        for index in range(nvml.nvmlDeviceGetCount()):
            with suppress(nvml.NVMLError):  # a GPU that fell off the bus must not hide the others
                gpus[index] = _describe(nvml, nvml.nvmlDeviceGetHandleByIndex(index), f"gpu{index}")
        if entries is None:
            return list(gpus.values())
        return list(dict.fromkeys(_choose(nvml, entry, gpus) for entry in entries))


def other_use(uuid: str) -> str | None:
    """Describe the evidence that another process uses the GPU. Return None if there is none, or NVML does not work.

    Call this only while none of our runners is on the GPU.
    """
    with suppress(Missing), _nvml() as nvml:
        gpu = nvml.nvmlDeviceGetHandleByUUID(uuid)
        with suppress(nvml.NVMLError):
            if count := len(nvml.nvmlDeviceGetComputeRunningProcesses(gpu)):
                return "another process is using the GPU" if count == 1 else f"{count} other processes use the GPU"
        if nvml.nvmlDeviceGetMemoryInfo(gpu).used > MOST_IDLE_BYTES:
            return f"over {format_bytes(MOST_IDLE_BYTES)} of the GPU's memory is in use"
    return None


@contextmanager
def _nvml() -> Iterator[Any]:
    try:
        import pynvml
    except ImportError:
        raise Missing("nvidia-ml-py cannot be imported; install opwatch again") from None
    try:
        pynvml.nvmlInit()
        try:
            yield pynvml
        finally:
            pynvml.nvmlShutdown()  # an open NVML would keep an operator from reloading the driver
    except pynvml.NVMLError as error:
        raise Missing(f"NVML says: {error}; check the driver with nvidia-smi") from None


def _entries(visible: str) -> list[str]:
    """Parse CUDA_VISIBLE_DEVICES. As in CUDA, an empty or negative entry hides itself and all after it."""
    entries = []
    for entry in map(str.strip, visible.split(",")):
        if not entry or entry.startswith("-") or entry == "NoDevFiles":  # Slurm's word for none
            break
        entries.append(entry)
    return entries


def _choose(nvml: Any, entry: str, gpus: dict[int, Gpu]) -> Gpu:
    if entry.startswith("MIG-"):
        return _describe(nvml, nvml.nvmlDeviceGetHandleByUUID(entry), entry[:12].lower())
    if entry.isdecimal():
        # NVML counts along the bus, and CUDA from the fastest. They agree only among GPUs of one model.
        if len({gpu.model for gpu in gpus.values()}) > 1 and os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
            raise InputError(VISIBLE, "among GPUs of several models, give UUIDs or set CUDA_DEVICE_ORDER=PCI_BUS_ID")
        named = [gpu for index, gpu in gpus.items() if index == int(entry)]
    else:
        named = [gpu for gpu in gpus.values() if gpu.uuid.startswith(entry)]
    if len(named) != 1:
        raise InputError(VISIBLE, f"{brief(entry)} names {len(named)} of this machine's {len(gpus)} GPUs")
    return named[0]


def _describe(nvml: Any, handle: Any, label: str) -> Gpu:
    return Gpu(label, nvml.nvmlDeviceGetUUID(handle), nvml.nvmlDeviceGetName(handle))
