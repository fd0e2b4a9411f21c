"""The little that judging and timing need from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np

from opsuite.errors import Missing
from opsuite.numerics.dtypes import Array, DType, words_of
from opsuite.results import DeviceKind
from opsuite.spec.placement import Placement
from opsuite.spec.schema import Shape
from opsuite.units import format_bytes

ALWAYS_FITS = 2**26  # bytes; below this, asking what is free would cost more than the case


class Allocation(Protocol):
    """Guarded memory that we hand to a kernel when it asks its library for a new array."""

    array: Array

    def drop(self) -> None:
        """The kernel no longer holds the array, or any view of it."""


Allocator = Callable[[Placement], Allocation]


class Device(ABC):
    kind: DeviceKind
    name: str
    env: dict[str, str]
    xp: Any  # the array library
    to_gpu: Callable[[Array], Array] | None = None  # copies to a CuPy array, where references can run on one
    plain_types: tuple[type, ...]  # the library's ordinary array types, with the base class first
    intercepts_allocations = False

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
    def download(self, array: Array, may_share: bool = False) -> Array:
        """Copy to NumPy; with `may_share`, a view is allowed. Raises TypeError for another device's array."""

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def prepare(self, dtype: DType) -> None:
        """Set the library's precision switches to allow only what this dtype does, such as TF32."""

    @abstractmethod
    def synchronize(self) -> None: ...

    def from_host(self, host: Array) -> Array:
        """Copy a NumPy array to the device, even in a dtype that the library does not accept from NumPy."""
        words = self.upload(host.reshape(-1).view(words_of(host.dtype)))
        return self.reinterpret(words, host.dtype).reshape(host.shape)

    def is_plain(self, returned: object) -> bool:
        return type(returned) in self.plain_types

    def is_subclass(self, returned: object) -> bool:
        return isinstance(returned, self.plain_types[0]) and not self.is_plain(returned)

    def peek(self, array: Array) -> bytes | None:
        """A plain array's bytes, read at once and without letting other threads run, where that can be done."""
        return None

    def without_fallbacks(self) -> AbstractContextManager[object]:
        """Within this, a library that would quietly run something else in a kernel's place raises instead."""
        return nullcontext()

    def arrays_in(self, returned: object) -> list[Array]:
        """The outputs among what a kernel returned."""
        return list(returned) if isinstance(returned, tuple | list) else [returned]

    def intercepting_allocations(self, allocate: Allocator) -> AbstractContextManager[object]:
        """Within this, the library takes new arrays from `allocate`, if `intercepts_allocations` says that it can."""
        return nullcontext()

    def require_free(self, needed: int) -> None:
        if needed >= ALWAYS_FITS and needed > (free := self.free_bytes()):
            memory = f"{format_bytes(needed)} of {'host' if self.kind == 'cpu' else 'GPU'} memory"
            raise Missing(f"checking this case needs about {memory}, and {format_bytes(free)} is free")


def not_an_array(returned: object, expected: str) -> TypeError:
    kind = type(returned)
    return TypeError(f"the kernel returned a {kind.__module__}.{kind.__name__}; it must return nothing or {expected}")
