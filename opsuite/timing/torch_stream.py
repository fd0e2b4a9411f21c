"""PyTorch's current stream."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import torch

_FASTEST_CLOCK_HZ = 3e9  # above any GPU's, so that a hold lasts at least as long as asked


class TorchStream:
    def __init__(self) -> None:
        self._l2 = torch.empty(torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda")
        self._start, self._stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    @property
    def handle(self) -> int:
        return int(torch.cuda.current_stream().cuda_stream)

    def flush_l2(self) -> None:
        self._l2.zero_()

    def hold(self, seconds: float) -> None:
        torch.cuda._sleep(int(seconds * _FASTEST_CLOCK_HZ))

    def record_start(self) -> None:
        self._start.record()

    def record_stop(self) -> None:
        self._stop.record()

    def has_started(self) -> bool:
        return bool(self._start.query())

    def elapsed(self) -> float:
        self._stop.synchronize()
        return float(self._start.elapsed_time(self._stop)) / 1e3

    def capture(self, work: Callable[[], Any]) -> tuple[Any, Callable[[], None]]:
        # Not `torch.cuda.graph`, which hides the kernel's error behind its own and then leaves its stream current.
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(self._capture_stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The CUDA Graph is empty")  # as most of those that `bind` gives are
            work()
            torch.cuda.synchronize()
            torch.cuda.empty_cache()  # the graph allocates from a pool of its own, and cannot free memory meanwhile
            graph.capture_begin()
            try:
                returned = work()
            except Exception:
                with suppress(RuntimeError):
                    graph.capture_end()
                raise
            graph.capture_end()
        return returned, graph.replay

    @cached_property
    def _capture_stream(self) -> Any:
        return torch.cuda.Stream()
