"""PyTorch tensors, on the CPU or the first visible GPU."""

import platform

import numpy as np
import torch

from .bench import ALIGNMENT, Array, Bits, Launch, Memory, Tensor
from .supervisor import CannotRun

HOLD_CYCLES = 2_000_000


class OnTorch(Memory):
    def __init__(self, device: str, *, tf32: bool, cold_l2: bool = True) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise CannotRun(f"PyTorch {torch.__version__} finds no usable NVIDIA GPU")
        self._device, self._cold_l2 = device, cold_l2
        name = torch.cuda.get_device_name() if device == "cuda" else f"the CPU ({platform.machine()})"
        self.description = f"PyTorch {torch.__version__}, on {name}"
        matmul = torch.backends.cuda.matmul
        matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32
        matmul.allow_fp16_reduced_precision_reduction = matmul.allow_bf16_reduced_precision_reduction = False

    def allocate(self, size: int) -> Array:
        raw = torch.empty(size + ALIGNMENT, dtype=torch.uint8, device=self._device)
        return raw[-raw.data_ptr() % ALIGNMENT :][:size]

    def write(self, memory: Array, host: Array) -> None:
        memory.copy_(torch.from_numpy(host))

    def view(self, memory: Array, start: int, tensor: Tensor) -> Array:
        flat = memory.view(getattr(torch, tensor.dtype))
        return flat.as_strided(tensor.shape, tensor.strides, flat.storage_offset() + start // tensor.itemsize)

    def read(self, array: Array) -> Bits:
        if not isinstance(array, torch.Tensor) or array.device.type != self._device:
            raise TypeError(f"the kernel returned a {type(array).__name__}, not a tensor on {self._device}")
        words = array.detach().view(getattr(torch, f"int{8 * array.element_size()}")).cpu().numpy()
        return Bits(np.array(words, order="C"), str(array.dtype).removeprefix("torch."))

    def synchronize(self) -> None:
        if self._device == "cuda":
            torch.cuda.synchronize()

    def seconds(self, launch: Launch) -> float:
        if self._device == "cpu":
            return super().seconds(launch)
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        if self._cold_l2:
            torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda")
        torch.cuda._sleep(HOLD_CYCLES)  # while the host queues the rest, which keeps the launch's cost out
        start.record()
        launch()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) / 1e3
