"""NumPy arrays in host memory."""

import platform
from typing import Any

import numpy as np

from .bench import ALIGNMENT, Array, Bits, Memory, Tensor


def numpy_dtype(name: str) -> Any:
    if name == "bfloat16":
        import ml_dtypes  # the bfloat16 of NumPy and CuPy

        return np.dtype(ml_dtypes.bfloat16)
    return np.dtype(name)


class OnNumpy(Memory):
    description = f"on the CPU ({platform.machine()})"

    def allocate(self, size: int) -> Array:
        raw = np.empty(size + ALIGNMENT, np.uint8)
        return raw[-raw.ctypes.data % ALIGNMENT :][:size]

    def write(self, memory: Array, host: Array) -> None:
        memory[...] = host

    def view(self, memory: Array, start: int, tensor: Tensor) -> Array:
        return np.ndarray(tensor.shape, numpy_dtype(tensor.dtype), memory, start, tensor.byte_strides)

    def read(self, array: Array) -> Bits:
        if not isinstance(array, np.ndarray | np.generic | float):
            raise TypeError(f"the kernel returned a {type(array).__name__}, not a NumPy array")
        copy = np.array(array, order="C")
        return Bits(copy.view(f"i{copy.itemsize}"), copy.dtype.name)

    def synchronize(self) -> None:
        """NumPy's calls return when they are done."""
