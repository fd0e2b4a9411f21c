"""CuPy's current stream."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.resources import files
from typing import Any

import cupy
import numpy as np

from opsuite.errors import Unsupported


class CupyStream:
    def __init__(self) -> None:
        attributes = cupy.cuda.Device().attributes
        self._l2 = cupy.empty(attributes["L2CacheSize"], np.uint8)
        self._cycles_per_second = attributes["ClockRate"] * 1e3
        self._hold = cupy.RawKernel(files(__package__).joinpath("hold.cu").read_text(), "hold")
        self._hold.compile()
        self._start, self._stop = cupy.cuda.Event(), cupy.cuda.Event()

    @property
    def handle(self) -> int:
        return int(cupy.cuda.get_current_stream().ptr)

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

    def capture(self, work: Callable[[], Any]) -> tuple[Any, Callable[[], None]]:
        # The graph goes on using its temporaries after they are freed, so no other array may come from their pool.
        pool, stream = cupy.cuda.MemoryPool(), self._capture_stream
        cupy.cuda.runtime.deviceSynchronize()
        with stream:
            work()
            cupy.cuda.runtime.deviceSynchronize()
            stream.begin_capture()
            try:
                with cupy.cuda.using_allocator(pool.malloc):
                    returned = work()
            except Exception as error:
                with suppress(cupy.cuda.runtime.CUDARuntimeError):
                    stream.end_capture()
                if isinstance(error, NotImplementedError) and "during stream capture" in str(error):
                    raise Unsupported(f"CuPy cannot put this call in a CUDA graph: {error}") from error
                raise
            return returned, _Graph(stream.end_capture(), pool).replay

    @cached_property
    def _capture_stream(self) -> Any:
        return cupy.cuda.Stream(non_blocking=True)


class _Graph:
    def __init__(self, graph: Any, pool: Any) -> None:
        self._graph, self._pool = graph, pool

    def replay(self) -> None:
        self._graph.launch()
