"""What timing needs from a GPU's array library."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Protocol, TypeVar

from opsuite.devices.base import Device

T = TypeVar("T")


class Stream(Hashable, Protocol):
    """A GPU's current queue of work, with a start and a stop event. Only `elapsed` and `capture` wait."""

    @property
    def handle(self) -> int:
        """The `CUstream`."""

    def flush_l2(self) -> None: ...

    def hold(self, seconds: float) -> None:
        """Queue a kernel that spins for about this long. It counts cycles, so a slower clock spins for longer."""

    def record_start(self) -> None: ...
    def record_stop(self) -> None: ...
    def has_started(self) -> bool: ...
    def elapsed(self) -> float: ...

    def capture(self, work: Callable[[], T]) -> tuple[T, Callable[[], None]]:
        """Call `work` twice on a stream of its own: once to let it compile and set up, and once into a CUDA graph.

        Gives what the second call returned, and a function that replays the graph on the current stream.
        """


@cache
def stream_of(device: Device) -> Stream:
    if device.xp.__name__ == "torch":
        from opsuite.timing.torch_stream import TorchStream

        return TorchStream()
    from opsuite.timing.cupy_stream import CupyStream

    return CupyStream()
