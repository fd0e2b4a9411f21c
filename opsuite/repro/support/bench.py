"""The case's tensors in memory, each between two guard bands."""

import platform
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Launch = Callable[[], Any]

ALIGNMENT = 256  # bytes, as cudaMalloc gives
MIN_GUARD_BYTES, MAX_GUARD_BYTES = 16 * 2**10, 16 * 2**20
CANARY = 0xA5  # each byte round an output
LARGEST = {
    "bfloat16": (2 - 2**-7) * 2.0**127,
    **{name: float(np.finfo(name).max) for name in ("float16", "float32", "float64")},
}


@dataclass(frozen=True)
class Tensor:
    """Strides count elements. So does the offset, from an aligned address."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    @property
    def itemsize(self) -> int:
        return 2 if self.dtype == "bfloat16" else np.dtype(self.dtype).itemsize

    @property
    def byte_strides(self) -> tuple[int, ...]:
        return tuple(stride * self.itemsize for stride in self.strides)

    @property
    def span_bytes(self) -> int:
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.byte_strides, strict=True))
        return 0 if 0 in self.shape else last + self.itemsize


@dataclass(frozen=True)
class Bits:
    """Numbers on the host as integers of the same width, because NumPy has no bfloat16 and NaN equals nothing."""

    words: Array
    dtype: str

    @classmethod
    def of(cls, values: Array, dtype: str) -> "Bits":
        if dtype == "bfloat16":
            return cls(np.asarray(np.asarray(values, np.float32).view(np.int32) >> 16, np.int16), dtype)
        return cls(np.asarray(values, dtype).view(f"i{np.dtype(dtype).itemsize}"), dtype)

    def numbers(self) -> Array:
        if self.dtype == "bfloat16":
            return np.asarray(self.words.astype(np.int32) << 16).view(np.float32).astype(np.float64)
        return self.words.view(self.dtype).astype(np.float64)


def filler(kind: str, dtype: str) -> Array:
    """The bits of "nan", "huge", "zero", or "unwritten": a NaN that no arithmetic on the inputs produces."""
    if dtype not in LARGEST:
        return 0 if kind == "zero" else -1
    value = {"huge": LARGEST[dtype], "zero": 0.0}.get(kind, np.nan)
    return Bits.of(value, dtype).words | (0x25 if kind == "unwritten" else 0)


class Memory(ABC):
    """The little that is needed of an array library."""

    description: str

    @abstractmethod
    def allocate(self, size: int) -> Array:
        """Bytes at an aligned address."""

    @abstractmethod
    def write(self, memory: Array, host: Array) -> None: ...

    @abstractmethod
    def view(self, memory: Array, start: int, tensor: Tensor) -> Array:
        """What the code under test gets for the tensor that lies `start` bytes into the memory."""

    @abstractmethod
    def read(self, array: Array) -> Bits: ...

    @abstractmethod
    def synchronize(self) -> None: ...

    def seconds(self, launch: Launch) -> float:
        start = time.perf_counter()
        launch()
        return time.perf_counter() - start


class Guarded:
    def __init__(self, memory: Memory, tensor: Tensor) -> None:
        self.tensor, self._memory = tensor, memory
        guard = min(max(tensor.span_bytes // ALIGNMENT * ALIGNMENT, MIN_GUARD_BYTES), MAX_GUARD_BYTES)
        self._start = guard + tensor.offset * tensor.itemsize
        self._loaded = np.full(self._start + tensor.span_bytes + guard, CANARY, np.uint8).view(f"i{tensor.itemsize}")
        self._bytes = memory.allocate(self._loaded.nbytes)
        self.array = memory.view(self._bytes, self._start, tensor)

    def load(self, values: Array, guards: str) -> None:
        """Fewer values than elements repeat."""
        self._loaded[...] = filler(guards, self.tensor.dtype)
        self._within(self._loaded)[...] = np.resize(Bits.of(values, self.tensor.dtype).words, self.tensor.shape)
        self._memory.write(self._bytes, self._loaded.view(np.uint8))

    def mark_unwritten(self) -> None:
        self._within(self._loaded)[...] = filler("unwritten", self.tensor.dtype)
        self._memory.write(self._bytes, self._loaded.view(np.uint8))

    def inspect(self) -> tuple[Bits, int, int]:
        """The tensor now, and how many elements have changed since it was loaded: inside it, and outside."""
        now = self._memory.read(self._bytes).words.view(self._loaded.dtype)
        inside = int(np.count_nonzero(self._within(now) != self._within(self._loaded)))
        return Bits(self._within(now), self.tensor.dtype), inside, int(np.count_nonzero(now != self._loaded)) - inside

    def _within(self, flat: Array) -> Array:
        return np.ndarray(self.tensor.shape, flat.dtype, flat, self._start, self.tensor.byte_strides)


class Bench:
    def __init__(self, memory: Memory, *, inputs: list[Tensor], outputs: list[Tensor]) -> None:
        print(f"Python {platform.python_version()}, NumPy {np.__version__}, {memory.description}")
        np.seterr(all="ignore")  # NaN and overflow are judged, not warned of
        self.memory = memory
        self.inputs = [Guarded(memory, tensor) for tensor in inputs]
        self.outputs = [Guarded(memory, tensor) for tensor in outputs]
        self.workspaces: dict[str, Guarded] = {}

    def workspace(self, size: int, name: str = "workspace") -> Array:
        """Guarded bytes. One name is one buffer."""
        if name not in self.workspaces:
            self.workspaces[name] = Guarded(self.memory, Tensor(name, "uint8", (size,), (1,)))
            self.workspaces[name].mark_unwritten()
        return self.workspaces[name].array

    def load(self, values: dict[str, Array], guards: str) -> list[Array]:
        """Fill the inputs and what lies round them, and give every input's and output's array."""
        for buffer in self.inputs:
            buffer.load(values[buffer.tensor.name], guards)
        for buffer in (*self.outputs, *self.workspaces.values()):
            buffer.mark_unwritten()
        return [buffer.array for buffer in (*self.inputs, *self.outputs)]
