"""Every cuDNN call that needs a GPU. Tests without a GPU replace only this class, and run the rest unchanged."""

from collections.abc import Sequence
from ctypes import byref, c_void_p
from functools import cache, lru_cache
from typing import Any

import numpy as np

from opsuite.backends.cudnn_calls import c_api, library
from opsuite.backends.cudnn_calls.failures import CudnnError
from opsuite.errors import Missing, Unsupported
from opsuite.numerics.dtypes import Array


class CudnnGpu:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def new_graph(self, **data_types: Any) -> Any:
        return library.frontend().backend_graph(handle=self.handle, **data_types)

    def build(self, graph: Any, index: int) -> int:
        """Compile and load one of a graph's plans. Gives the bytes of scratch memory that it needs."""
        graph.build_plan_at_index(index)
        return int(graph.get_workspace_size_plan_at_index(index))

    def execute(self, graph: Any, index: int, addresses: dict[int, int], scratch: int) -> None:
        graph._execute_plan_at_index(addresses, scratch, index, self.handle)

    def call(self, function: str, *arguments: Any) -> None:
        c_api.call(function, self.handle, *arguments)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def write(self, address: int, numbers: Sequence[int]) -> None:
        """Queue a copy of int32 numbers to this GPU address, on the current stream."""
        import cupy

        table, stream, runtime = _uploaded(tuple(numbers)), cupy.cuda.get_current_stream(), cupy.cuda.runtime
        runtime.memcpyAsync(address, table.data.ptr, table.nbytes, runtime.memcpyDeviceToDevice, stream.ptr)

    def join_current_stream(self) -> None:
        """Point cuDNN at CuPy's current stream, on which the harness loads inputs and records its events."""
        import cupy

        self.call("cudnnSetStream", cupy.cuda.get_current_stream().ptr)


@lru_cache(maxsize=64)  # more than any one case has
def _uploaded(numbers: tuple[int, ...]) -> Array:
    """A cached GPU copy of the numbers. An upload synchronises, which is not allowed during a graph's capture."""
    from opsuite.devices.cupy_device import copy_to_gpu

    return copy_to_gpu(np.array(numbers, np.int32))


@cache
def open_gpu() -> CudnnGpu:
    """Create the process's one cuDNN handle, which serves both the graph API and the C API."""
    handle = c_void_p()
    try:
        c_api.call("cudnnCreate", byref(handle))
    except (CudnnError, Unsupported) as error:
        cure = "check with nvidia-smi that there is a GPU, and that its driver suits this build of cuDNN"
        raise Missing(f"cuDNN cannot start ({error}); {cure}") from error
    return CudnnGpu(handle.value or 0)
