"""The little that judging and timing need from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from opsuite.dtypes import Array, DType
from opsuite.results import DeviceKind
from opsuite.schema import Shape


class Device(ABC):
    kind: DeviceKind
    name: str
    env: dict[str, str]
    xp: Any  # the array library
    to_gpu: Callable[[Array], Array] | None = None  # copies to a CuPy array, where references can run on one

    @abstractmethod
    def allocate(self, size: int) -> Array:
        """Uninitialised bytes at an aligned address."""

    @abstractmethod
    def reinterpret(self, flat: Array, dtype: np.dtype[Any]) -> Array: ...

    @abstractmethod
    def strided(self, flat: Array, offset: int, shape: Shape, strides: Shape) -> Array:
        """A view. Offset and strides count elements."""

    @abstractmethod
    def upload(self, host: Array) -> Array: ...

    @abstractmethod
    def download(self, array: Array) -> Array:
        """A NumPy copy. Raises TypeError for anything but an array of this device."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def prepare(self, dtype: DType) -> None:
        """Allow the library the shortcuts that this dtype allows, and no others."""

    @abstractmethod
    def synchronize(self) -> None: ...


def not_an_array(returned: object, expected: str) -> TypeError:
    kind = type(returned)
    return TypeError(f"the kernel returned a {kind.__module__}.{kind.__name__}; it must return nothing or {expected}")
