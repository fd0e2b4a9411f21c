"""What timing needs from a GPU's array library."""

from functools import cache
from typing import Protocol

from opsuite.devices.base import Device


class Stream(Protocol):
    """A GPU's queue of work, with a start and a stop event. Only `elapsed` waits."""

    def flush_l2(self) -> None: ...
    def hold(self, seconds: float) -> None: ...
    def record_start(self) -> None: ...
    def record_stop(self) -> None: ...
    def has_started(self) -> bool: ...
    def elapsed(self) -> float: ...


@cache
def stream_of(device: Device) -> Stream:
    if device.xp.__name__ == "torch":
        from opsuite.timing.torch_stream import TorchStream

        return TorchStream()
    from opsuite.timing.cupy_stream import CupyStream

    return CupyStream()
