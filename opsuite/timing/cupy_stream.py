"""CuPy's current stream."""

from importlib.resources import files

import cupy
import numpy as np


class CupyStream:
    def __init__(self) -> None:
        attributes = cupy.cuda.Device().attributes
        self._l2 = cupy.empty(attributes["L2CacheSize"], np.uint8)
        self._cycles_per_second = attributes["ClockRate"] * 1e3
        self._hold = cupy.RawKernel(files(__package__).joinpath("hold.cu").read_text(), "hold")
        self._hold.compile()
        self._start, self._stop = cupy.cuda.Event(), cupy.cuda.Event()

    def flush_l2(self) -> None:
        self._l2.data.memset_async(0, self._l2.nbytes)

    def hold(self, seconds: float) -> None:
        self._hold((1,), (1,), (np.int64(seconds * self._cycles_per_second),))

    def record_start(self) -> None:
        self._start.record()

    def record_stop(self) -> None:
        self._stop.record()

    def has_started(self) -> bool:
        return bool(self._start.done)

    def elapsed(self) -> float:
        self._stop.synchronize()
        return float(cupy.cuda.get_elapsed_time(self._start, self._stop)) / 1e3
