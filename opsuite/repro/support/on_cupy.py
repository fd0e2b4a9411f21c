"""CuPy arrays on the first visible GPU."""

from functools import cached_property

import cupy
import numpy as np

from .bench import Array, Bits, Launch, Memory, Tensor
from .on_numpy import numpy_dtype
from .supervisor import CannotRun

HOLD_CYCLES = 2_000_000
HOLD_SOURCE = """
extern "C" __global__ void hold(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
}
"""
CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16


class OnCupy(Memory):
    def __init__(self, *, tf32: bool, cold_l2: bool = True) -> None:
        self._cold_l2 = cold_l2
        self.description = f"CuPy {cupy.__version__}, on {self._open_gpu(tf32)}"

    def _open_gpu(self, tf32: bool) -> str:
        try:
            name: str = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        except cupy.cuda.runtime.CUDARuntimeError as error:
            raise CannotRun(f"no usable NVIDIA GPU ({error})") from error
        linalg = cupy._core._routines_linalg
        cupy._core.set_compute_type(np.float32, linalg.COMPUTE_TYPE_TF32 if tf32 else linalg.COMPUTE_TYPE_DEFAULT)
        from cupy.cuda import cublas

        cublas.setMathMode(cupy.cuda.get_cublas_handle(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
        return name

    def allocate(self, size: int) -> Array:
        return cupy.empty(size, np.uint8)

    def write(self, memory: Array, host: Array) -> None:
        memory.set(host)

    def view(self, memory: Array, start: int, tensor: Tensor) -> Array:
        return cupy.ndarray(tensor.shape, numpy_dtype(tensor.dtype), memory.data + start, tensor.byte_strides)

    def read(self, array: Array) -> Bits:
        if not isinstance(array, cupy.ndarray):
            raise TypeError(f"the kernel returned a {type(array).__name__}, not a CuPy array")
        return Bits(array.view(f"i{array.itemsize}").get(), array.dtype.name)

    def synchronize(self) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    def seconds(self, launch: Launch) -> float:
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        if self._cold_l2:
            self._l2.data.memset_async(0, self._l2.nbytes)
        # This spins while the host queues the rest, which keeps the launch's cost out.
        self._hold((1,), (1,), (np.int64(HOLD_CYCLES),))
        start.record()
        launch()
        stop.record()
        stop.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, stop)) / 1e3

    @cached_property
    def _l2(self) -> Array:
        return self.allocate(cupy.cuda.Device().attributes["L2CacheSize"])

    @cached_property
    def _hold(self) -> Array:
        return cupy.RawKernel(HOLD_SOURCE, "hold")


class AtCupyAddresses(OnCupy):
    """For code that takes each tensor as its address."""

    def view(self, memory: Array, start: int, tensor: Tensor) -> int:
        return int(memory.data.ptr + start)
