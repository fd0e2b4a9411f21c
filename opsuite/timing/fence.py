"""Making every other stream wait for the timed one and back, so that two events enclose their work too."""

import ctypes
from ctypes import byref, c_void_p
from functools import cache
from typing import Protocol

from opsuite.devices import driver
from opsuite.devices.base import Device
from opsuite.timing.stream import Stream

_EVENT_DISABLE_TIMING = 2


class Fence(Protocol):
    waits_on_host: bool

    def fork(self) -> None:
        """Work that is queued from now on, on any stream, starts after what the timed stream has queued so far."""

    def join(self) -> None:
        """What the timed stream queues from now on starts after all work that is queued so far, on any stream."""


class DriverError(RuntimeError):
    pass


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_library(driver.LIBRARY), function)(*arguments):
        raise DriverError(f"{function} failed with CUDA error {status}")


_library = cache(ctypes.CDLL)


class ContextFence:
    """A fence made of context-wide CUDA events, which drivers have had since CUDA 12.5."""

    waits_on_host = False

    def __init__(self, stream: Stream) -> None:
        self._stream, self._context, self._forked, self._joined = stream, c_void_p(), c_void_p(), c_void_p()
        _call("cuCtxGetCurrent", byref(self._context))
        for event in (self._forked, self._joined):
            _call("cuEventCreate", byref(event), _EVENT_DISABLE_TIMING)

    def fork(self) -> None:
        _call("cuEventRecord", self._forked, c_void_p(self._stream.handle))
        _call("cuCtxWaitEvent", self._context, self._forked)

    def join(self) -> None:
        _call("cuCtxRecordEvent", self._context, self._joined)
        _call("cuStreamWaitEvent", c_void_p(self._stream.handle), self._joined, 0)


class HostFence:
    """The fallback fence, which waits on the host until the GPU is idle."""

    waits_on_host = True

    def __init__(self, device: Device) -> None:
        self._device = device

    def fork(self) -> None:
        """Do nothing: the timed stream is not held, so no other stream can get ahead of it."""

    def join(self) -> None:
        self._device.synchronize()


@cache
def fence_of(device: Device, stream: Stream) -> Fence:
    try:
        fence = ContextFence(stream)
        fence.fork()
        fence.join()
    except (OSError, AttributeError, DriverError):  # the driver is not NVIDIA's, lacks the functions, or refuses them
        return HostFence(device)
    return fence
