"""Where a backend's arrays live. Importing this touches no CUDA; opening a device does."""

from functools import cache

from opsuite.devices.base import Device
from opsuite.devices.host import HostDevice
from opsuite.errors import Missing


@cache
def open_device(arrays: str, wanted: str | None = None) -> Device:
    if arrays == "numpy":
        return HostDevice()
    try:
        if arrays == "cupy":
            from opsuite.devices.cupy_device import CupyDevice

            return CupyDevice()
        from opsuite.devices.torch_device import TorchDevice

        return TorchDevice(wanted)
    except ImportError as error:
        library, extra = ("CuPy", "cuda12 or cuda13") if arrays == "cupy" else ("PyTorch", "torch")
        raise Missing(f"{library} cannot be imported ({error}); install opwatch's {extra} extra") from error
