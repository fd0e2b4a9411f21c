"""A tensor between two guard bands, in host or device memory alike."""

from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from opsuite.devices.base import Device
from opsuite.dtypes import Array
from opsuite.placement import ALIGNMENT, Placement

# A guard is as long as its tensor, within these limits, so that an overrun by a whole row or plane lands in it.
MIN_GUARD_BYTES, MAX_GUARD_BYTES = 16 * 2**10, 16 * 2**20


class Fill(Enum):
    NAN = auto()  # round inputs: reading it spoils any sum
    HUGE = auto()  # round inputs: reading it spoils a maximum, which may ignore NaN
    ZERO = auto()
    CANARY = auto()  # round outputs: small and finite, because adding to a NaN would leave its bits unchanged
    POISON = auto()  # in outputs: a NaN that no arithmetic on the inputs produces


class Changes(NamedTuple):
    inside: int  # elements of the tensor
    outside: int  # elements of the guards, and of the gaps in a strided tensor


def words_of(storage: np.dtype[Any]) -> np.dtype[Any]:
    """The integers of the same width. Bits are compared as these, because NaN equals nothing."""
    return np.dtype(f"i{storage.itemsize}")


@cache
def fill_bits(fill: Fill, storage: np.dtype[Any]) -> int:
    if fill is Fill.CANARY:
        return int.from_bytes(b"\xa5" * storage.itemsize, signed=True)
    if fill is Fill.ZERO or storage.kind in "iu":
        return 0 if fill is Fill.ZERO else -1
    value = ml_dtypes.finfo(storage).max if fill is Fill.HUGE else np.nan
    return int(np.array(value, storage).view(words_of(storage))) | (0x25 if fill is Fill.POISON else 0)


def guarded_bytes(placement: Placement) -> int:
    size = (placement.offset + placement.span) * placement.storage.itemsize
    return size + 2 * _guard_bytes(placement)


def _guard_bytes(placement: Placement) -> int:
    size = placement.span * placement.storage.itemsize
    return min(max(size - size % ALIGNMENT, MIN_GUARD_BYTES), MAX_GUARD_BYTES)


class Guarded:
    def __init__(self, device: Device, placement: Placement) -> None:
        self.placement, self._device = placement, device
        storage, size = placement.storage, guarded_bytes(placement)
        self._start = _guard_bytes(placement) // storage.itemsize + placement.offset
        memory = device.allocate(size)
        self._words = device.reinterpret(memory, words_of(storage))
        self._loaded = device.reinterpret(device.allocate(size), words_of(storage))
        self._loaded_tensor = self._tensor_within(self._loaded)
        self.array = self._tensor_within(device.reinterpret(memory, storage))

    def load(self, content: Array | Fill, guards: Fill) -> None:
        storage = self.placement.storage
        self._loaded[...] = fill_bits(guards, storage)
        if isinstance(content, Fill):
            self._loaded_tensor[...] = fill_bits(content, storage)
        else:
            self._loaded_tensor[...] = self._device.upload(content.view(words_of(storage)))
        self.restore()

    def restore(self) -> None:
        self._words[...] = self._loaded

    def changes(self) -> Changes:
        """What differs from the last `load`."""
        count_nonzero = self._device.xp.count_nonzero
        changed = self._words != self._loaded
        total = int(count_nonzero(changed))
        inside = int(count_nonzero(self._tensor_within(changed))) if total else 0
        return Changes(inside, total - inside)

    def _tensor_within(self, flat: Array) -> Array:
        return self._device.strided(flat, self._start, self.placement.shape, self.placement.strides)
