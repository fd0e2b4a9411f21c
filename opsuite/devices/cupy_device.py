"""CuPy arrays on the first visible GPU."""

from typing import Any

import cupy
import numpy as np
from cupy.cuda import runtime

from opsuite.devices.base import Device, not_an_array
from opsuite.devices.driver import driver_env
from opsuite.errors import Missing
from opsuite.numerics.dtypes import Array, DType, words_of
from opsuite.spec.schema import Shape

# CuPy's pool keeps freed memory. Past this much it is released, or it would starve other libraries and processes.
MOST_IDLE_BYTES = 2**30
# CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: otherwise cuBLAS may add up partial products in 16 bits.
CUBLAS_FULL_PRECISION_SUMS = 16


def copy_to_gpu(host: Array) -> Array:
    """Copy an array to the GPU. `cupy.asarray` would pin as much host memory as it copies, and never release it."""
    array = cupy.empty(host.shape, words_of(host.dtype)).view(host.dtype)  # CuPy allocates no float8, but views it
    array.set(host)
    return array


def copy_for_reference(host: Array) -> Array:
    """Copy to the GPU so that a cast to float64 is exact. CuPy's own cast flushes float32's subnormals to zero."""
    if host.dtype.name.startswith("float8"):
        host = host.astype(np.float16)  # which holds every float8 exactly; CuPy has no cast for them
    array = copy_to_gpu(host)
    if host.dtype != np.float32:
        return array
    wide, magnitude = array.astype(np.float64), array.view(np.int32) & 0x7FFFFFFF
    return cupy.where(magnitude < 2**23, cupy.copysign(magnitude.astype(np.float64) * 2.0**-149, wide), wide)


def trim_pool() -> None:
    pool = cupy.get_default_memory_pool()
    if pool.free_bytes() > MOST_IDLE_BYTES:
        pool.free_all_blocks()


class CupyDevice(Device):
    kind = "gpu"
    xp = cupy
    plain_types = (cupy.ndarray,)

    def __init__(self) -> None:
        try:
            runtime.getDeviceCount()
        except runtime.CUDARuntimeError as error:
            raise Missing(f"no usable NVIDIA GPU ({error}); check the driver with nvidia-smi") from error
        self.name = runtime.getDeviceProperties(0)["name"].decode()
        cuda = cupy.cuda.get_local_runtime_version()
        self.env = {"cupy": cupy.__version__, "cuda": f"{cuda // 1000}.{cuda % 1000 // 10}", **driver_env()}
        self.to_gpu = copy_for_reference

    def allocate(self, size: int) -> Array:
        return cupy.empty(size, np.uint8)

    def reinterpret(self, flat: Array, dtype: np.dtype[Any]) -> Array:
        return flat.view(dtype)

    def strided(self, flat: Array, offset: int, shape: Shape, strides: Shape) -> Array:
        size = flat.itemsize
        return cupy.ndarray(shape, flat.dtype, flat.data + offset * size, tuple(s * size for s in strides))

    def upload(self, host: Array) -> Array:
        return copy_to_gpu(host)

    def download(self, array: Array, may_share: bool = False) -> Array:
        if not isinstance(array, cupy.ndarray):
            raise not_an_array(array, "CuPy arrays")
        # As integers, because gathering a strided array compiles a kernel for its dtype.
        return array.view(f"i{array.itemsize}").get().view(array.dtype)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def free_bytes(self) -> int:
        return int(runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())

    def prepare(self, dtype: DType) -> None:
        trim_pool()
        # Set either way, which also overrides CUPY_TF32.
        linalg = cupy._core._routines_linalg
        compute = linalg.COMPUTE_TYPE_TF32 if dtype.name == "tf32" else linalg.COMPUTE_TYPE_DEFAULT
        cupy._core.set_compute_type(np.float32, compute)
        if dtype.storage.itemsize == 2:
            from cupy.cuda import cublas  # loads the library

            cublas.setMathMode(cupy.cuda.get_cublas_handle(), CUBLAS_FULL_PRECISION_SUMS)

    def synchronize(self) -> None:
        runtime.deviceSynchronize()
