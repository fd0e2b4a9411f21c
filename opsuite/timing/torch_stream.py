"""PyTorch's current stream."""

import torch

_FASTEST_CLOCK_HZ = 3e9  # above any GPU's, so that a hold lasts at least as long as asked


class TorchStream:
    def __init__(self) -> None:
        self._l2 = torch.empty(torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda")
        self._start, self._stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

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
