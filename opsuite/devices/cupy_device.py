"""CuPy arrays on the first visible GPU."""

import uuid
from importlib.resources import files
from typing import Any

import cupy
import numpy as np
from cupy.cuda import runtime

from opsuite.devices.base import Device, not_an_array
from opsuite.dtypes import Array, DType
from opsuite.errors import Missing
from opsuite.schema import Shape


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


class CupyDevice(Device):
    kind = "gpu"
    xp = cupy

    def __init__(self) -> None:
        try:
            runtime.getDeviceCount()
        except runtime.CUDARuntimeError as error:
            raise Missing(f"no usable NVIDIA GPU ({error}); check the driver with nvidia-smi") from error
        properties = runtime.getDeviceProperties(0)
        self.name = properties["name"].decode()
        cuda = cupy.cuda.get_local_runtime_version()
        self.env = {
            "cupy": cupy.__version__,
            "cuda": f"{cuda // 1000}.{cuda % 1000 // 10}",
            "gpu_uuid": f"GPU-{uuid.UUID(bytes=properties['uuid'][:16].ljust(16, bytes(1)))}",
        }
        self.stream = CupyStream()
        self.to_gpu = cupy.asarray

    def allocate(self, size: int) -> Array:
        return cupy.empty(size, np.uint8)

    def reinterpret(self, flat: Array, dtype: np.dtype[Any]) -> Array:
        return flat.view(dtype)

    def strided(self, flat: Array, offset: int, shape: Shape, strides: Shape) -> Array:
        size = flat.itemsize
        return cupy.ndarray(shape, flat.dtype, flat.data + offset * size, tuple(s * size for s in strides))

    def upload(self, host: Array) -> Array:
        return cupy.asarray(host)

    def download(self, array: Array) -> Array:
        if not isinstance(array, cupy.ndarray):
            raise not_an_array(array, "CuPy arrays")
        # As integers, because gathering a strided array compiles a kernel for its dtype.
        return array.view(f"i{array.itemsize}").get().view(array.dtype)

    def free_bytes(self) -> int:
        return int(runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())

    def prepare(self, dtype: DType) -> None:
        linalg = cupy._core._routines_linalg
        compute = linalg.COMPUTE_TYPE_TF32 if dtype.name == "tf32" else linalg.COMPUTE_TYPE_DEFAULT
        cupy._core.set_compute_type(np.float32, compute)

    def synchronize(self) -> None:
        runtime.deviceSynchronize()
