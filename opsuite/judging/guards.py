"""A tensor between two guard bands, in host or device memory alike."""

import math
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from opsuite.devices.base import Device
from opsuite.judging.digests import slices_of
from opsuite.numerics.dtypes import Array, is_float, words_of
from opsuite.spec.placement import ALIGNMENT, Placement

# A guard is as long as its tensor, within these limits, so that an overrun by a whole row or plane lands in it.
MIN_GUARD_BYTES, MAX_GUARD_BYTES = 16 * 2**10, 16 * 2**20
# Once the guards of a kernel's own allocations total this much, further ones get the minimum size.
MOST_LENT_GUARD_BYTES = 256 * 2**20
BLOCK_BYTES = {"cpu": 2**20, "gpu": 2**28}  # how much is copied or compared at once


class Fill(Enum):
    NAN = auto()  # around inputs: reading it corrupts any sum
    HUGE = auto()  # around inputs: reading it corrupts a maximum, which may ignore NaN
    ZERO = auto()
    CANARY = auto()  # around outputs: small and finite, because adding to a NaN would leave its bits unchanged
    POISON = auto()  # in outputs: a NaN that no arithmetic on the inputs produces, or else an unlikely number
    OTHER_POISON = auto()  # a second number, for the dtypes that have no NaN to spare


class Changes(NamedTuple):
    inside: int  # elements of the tensor
    outside: int  # elements of the guards, and of the gaps in a strided tensor


_REPEATED_BYTES = {Fill.ZERO: b"\0", Fill.CANARY: b"\xa5", Fill.POISON: b"\x5a", Fill.OTHER_POISON: b"\xd3"}


def has_spare_nan(storage: np.dtype[Any]) -> bool:
    return is_float(storage) and storage.itemsize > 1


@cache
def fill_bits(fill: Fill, storage: np.dtype[Any], indexes: bool = False) -> int:
    def bits(value: float) -> int:
        return int(np.array(value, storage).view(words_of(storage)))

    if fill in (Fill.POISON, Fill.OTHER_POISON) and has_spare_nan(storage):
        return bits(np.nan) | 0x25
    if fill in _REPEATED_BYTES:
        return int.from_bytes(_REPEATED_BYTES[fill] * storage.itemsize, signed=True)
    if is_float(storage):
        return bits(np.nan if fill is Fill.NAN else float(ml_dtypes.finfo(storage).max))
    if storage.kind == "b":
        return int(fill is Fill.NAN)
    # Indices get a small fill. A huge one would crash the process, while a wrong output can be reported precisely.
    return -1 if fill is Fill.NAN else 1 if indexes else bits(np.iinfo(storage).max)


def holding(array: Array, fill: Fill) -> Array:
    """A mask of the elements of a host array that still hold this fill's bits."""
    return array.view(words_of(array.dtype)) == fill_bits(fill, array.dtype)


def holding_anywhere(array: Array, fill: Fill) -> Array | None:
    """As `holding`, but None if no element holds the fill."""
    blocks = slices_of(array.shape, BLOCK_BYTES["cpu"])
    return holding(array, fill) if any(holding(array[index], fill).any() for index in blocks) else None


def guarded_bytes(placement: Placement) -> int:
    size = (placement.offset + placement.span) * placement.storage.itemsize
    return size + 2 * _guard_bytes(placement)


def _guard_bytes(placement: Placement) -> int:
    size = placement.span * placement.storage.itemsize
    return min(max(size - size % ALIGNMENT, MIN_GUARD_BYTES), MAX_GUARD_BYTES)


class Guarded:
    """A tensor between two guard bands, which can tell what has changed since it was loaded."""

    def __init__(self, device: Device, placement: Placement) -> None:
        self.placement, self._device = placement, device
        storage, size = placement.storage, guarded_bytes(placement)
        self._start = _guard_bytes(placement) // storage.itemsize + placement.offset
        # A broadcast axis has one element in memory.
        axes = zip(placement.shape, placement.strides, strict=True)
        self.distinct = tuple(size if stride else min(size, 1) for size, stride in axes)
        memory = device.allocate(size)
        self._words = device.reinterpret(memory, words_of(storage))
        self.addresses = range(device.address(memory), device.address(memory) + size)
        self._tensor = self._tensor_within(self._words, self._start)
        self._block = BLOCK_BYTES[device.kind] // storage.itemsize
        steps = sorted(
            (stride, size) for stride, size in zip(placement.strides, self.distinct, strict=True) if size > 1
        )
        self._is_dense = all(stride == math.prod(n for _, n in steps[:at]) for at, (stride, _) in enumerate(steps))
        self.array = device.strided(
            device.reinterpret(memory, storage), self._start, placement.shape, placement.strides
        )

    def load(self, content: Array | Fill, guards: Fill) -> None:
        """Fill the tensor and its guards. A read-only input's host array is not copied, so it must not change."""
        storage = self.placement.storage
        self._guard = fill_bits(guards, storage, self.placement.indexes)
        self._content: Array | int
        if isinstance(content, Fill):
            self._content = fill_bits(content, storage)
        else:
            self._content = content[(*map(slice, self.distinct), ...)].view(words_of(storage))
        self._copy: Array | None = None
        self.restore()
        # Keep a device copy if overlapping elements make it differ from the host's, or to save transfers to a GPU.
        is_small = self._device.kind == "gpu" and self._tensor.nbytes <= BLOCK_BYTES["gpu"]
        if not isinstance(content, Fill) and (self.placement.may_change or is_small or not self._is_dense):
            self._copy = self._copy_of_span()

    def restore(self) -> None:
        for band in self._bands() if self._is_dense else [self._words]:
            band[...] = self._guard
        self.restore_tensor()

    def restore_tensor(self) -> None:
        for now, loaded in self._blocks():
            now[...] = loaded

    def upload(self, host: Array) -> Array:
        return self._device.upload(np.ascontiguousarray(host))

    def positions(self, places: Array) -> Array:
        """Convert flat indices of the tensor's distinct elements into buffer positions for `put`."""
        coordinates = np.array(np.unravel_index(places, self.distinct))
        return self.upload(self._start + np.array(self.placement.strides) @ coordinates)

    def put(self, positions: Array, words: Array) -> None:
        """Overwrite some elements. `changes` reports them until the loaded values are put back."""
        self._words[positions] = words

    def changes(self) -> Changes:
        """What differs from the last `load`."""
        inside = sum(self._differences(now, loaded) for now, loaded in self._blocks())
        outside = sum(self._differences(band, self._guard) for band in self._bands())
        if not self._is_dense:
            gaps = self._copy_of_span()
            self._tensor_within(gaps)[...] = self._guard
            outside += self._differences(gaps, self._guard)
        return Changes(inside, outside)

    def _bands(self) -> list[Array]:
        return [self._words[: self._start], self._words[self._start + self.placement.span :]]

    def _blocks(self) -> Iterator[tuple[Array, Array | int]]:
        """Each block of the tensor, with what was loaded into it."""
        for index in slices_of(self.distinct, self._block):
            if self._copy is not None:
                yield self._tensor[index], self._tensor_within(self._copy)[index]
            elif isinstance(self._content, int):
                yield self._tensor[index], self._content
            else:
                yield (
                    self._tensor[index],
                    self._device.upload(np.require(self._content[index], requirements=["C", "W"])),
                )

    def _differences(self, words: Array, other: Array | int) -> int:
        return int(self._device.xp.count_nonzero(words != other))

    def _copy_of_span(self) -> Array:
        """A copy of the memory from the tensor's first element to its last, gaps included."""
        span, storage = self.placement.span, self.placement.storage
        copy = self._device.reinterpret(self._device.allocate(max(span, 1) * storage.itemsize), words_of(storage))[
            :span
        ]
        copy[...] = self._words[self._start : self._start + span]
        return copy

    def _tensor_within(self, flat: Array, start: int = 0) -> Array:
        return self._device.strided(flat, start, self.distinct, self.placement.strides)


class GuardedAllocation:
    """An array that the kernel allocated, with guard bands. Only the guards are checked, never its values."""

    def __init__(
        self, device: Device, placement: Placement, guard_bytes: int, poison: Fill, dropped: Callable[[Any], None]
    ) -> None:
        self.name, self.guard_bytes, self._device, self._dropped = placement.name, guard_bytes, device, dropped
        storage, guard = placement.storage, guard_bytes // placement.storage.itemsize
        memory = device.allocate((placement.span + 2 * guard) * storage.itemsize)
        words, self._canary = device.reinterpret(memory, words_of(storage)), fill_bits(Fill.CANARY, storage)
        self.addresses = range(device.address(memory), device.address(memory) + memory.nbytes)
        self._guards = device.strided(words, 0, (2, guard), (guard + placement.span, 1))
        self._guards[...], words[guard:-guard] = self._canary, fill_bits(poison, storage)
        self.array = device.strided(device.reinterpret(memory, storage), guard, placement.shape, placement.strides)

    def drop(self) -> None:
        self._dropped(self)

    def overruns(self) -> int:
        return int(self._device.xp.count_nonzero(self._guards != self._canary))


class GuardedAllocator:
    """Guards what one call allocates. An array that the kernel drops is inspected and freed before the next is made."""

    def __init__(self, device: Device, poison: Fill) -> None:
        self._device, self._poison = device, poison
        self._held: dict[GuardedAllocation, None] = {}  # in order
        self._dropped: list[GuardedAllocation] = []
        self._guard_bytes = 0
        self._overruns: dict[str, int] = {}

    def __call__(self, placement: Placement) -> GuardedAllocation:
        if self._dropped:
            self._device.synchronize()
        while self._dropped:
            self._release(self._dropped.pop())
        guard_bytes = _guard_bytes(placement) if self._guard_bytes < MOST_LENT_GUARD_BYTES else MIN_GUARD_BYTES
        allocation = GuardedAllocation(self._device, placement, guard_bytes, self._poison, self._note_dropped)
        self._held[allocation] = None
        self._guard_bytes += 2 * guard_bytes
        return allocation

    @property
    def held(self) -> list[GuardedAllocation]:
        return list(self._held)

    def finish(self) -> dict[str, int]:
        """Count the elements written outside each array that was overrun. The device must be idle."""
        self._dropped.clear()
        for allocation in self.held:
            self._release(allocation)
        return self._overruns

    def _note_dropped(self, allocation: GuardedAllocation) -> None:
        if allocation in self._held:
            self._dropped.append(allocation)

    def _release(self, allocation: GuardedAllocation) -> None:
        if overruns := allocation.overruns():
            self._overruns[allocation.name] = overruns
        self._guard_bytes -= 2 * allocation.guard_bytes
        del self._held[allocation]
