"""Where estimates are kept: one for each storage, so that views and in-place writes need no rules of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from opsuite.devices import open_device
from opsuite.pytorch.tracing.estimate import Estimate, discrete

KEPT_BYTES, WORKING_BYTES = 32, 160  # for each element that has an estimate, and for each that a rule works on


@dataclass(frozen=True)
class Product:
    """Facts kept about a matrix product's result, since kernels fuse the next step into the product."""

    terms: int
    # The root of the sum of the terms' squares, laid out as the storage is. None unless the inputs have 16 bits.
    norm: Callable[[], Tensor] | None


@dataclass(slots=True)
class Shadow:
    dtype: torch.dtype
    flat: Estimate  # an element for each of the storage's
    product: Product | None = None


class Shadows:
    """The estimate of each storage. A tensor without one is exact: its value is what PyTorch computed."""

    def __init__(self) -> None:
        self._shadows: WeakKeyDictionary[torch.UntypedStorage, Shadow] = WeakKeyDictionary()

    def of(self, tensor: Tensor) -> Shadow | None:
        return self._shadows.get(tensor.untyped_storage())

    def inexact(self, tensor: Tensor) -> bool:
        shadow = self.of(tensor)
        if shadow is None:
            return False
        # Integers are mostly certain, and float64 cannot hold them all.
        return not discrete(tensor.dtype) or bool(self._view(shadow, tensor).error.any())

    def product(self, argument: object) -> Product | None:
        shadow = self.of(argument) if isinstance(argument, Tensor) else None
        return shadow.product if shadow else None

    def read(self, tensor: Tensor) -> Estimate:
        shadow = self.of(tensor)
        return Estimate(_widened(tensor)) if shadow is None else self._view(shadow, tensor)

    def writable(self, tensor: Tensor) -> Estimate:
        """Views through which the tensor's estimate can be changed in place."""
        shadow = self.of(tensor)
        if shadow is None or shadow.dtype != _real(tensor.dtype):
            whole = _whole(tensor)
            require_free(whole.device, whole.numel() * KEPT_BYTES)
            parts = (part.clone() for part in self.read(whole).parts)
            shadow = self._shadows[tensor.untyped_storage()] = Shadow(whole.dtype, Estimate(*parts))
        shadow.product = None
        return self._view(shadow, tensor)

    def write(self, tensor: Tensor, estimate: Estimate) -> None:
        for target, part in zip(self.writable(tensor).parts, estimate.parts, strict=True):
            target.copy_(part)

    def copied(self, storage: torch.UntypedStorage) -> torch.UntypedStorage:
        shadow = self._shadows.get(storage)
        require_free(storage.device, storage.nbytes() + (shadow.flat.value.numel() * KEPT_BYTES if shadow else 0))
        copy = storage.clone()
        if shadow:
            self._shadows[copy] = replace(shadow, flat=shadow.flat.moved(torch.clone))
        return copy

    def attach(self, result: Tensor, estimate: Estimate) -> None:
        """Give a new tensor an estimate, whose own tensors nothing else may hold."""
        if estimate.exact or result.numel() == 0:
            return
        if discrete(result.dtype):
            # What follows from an integer, such as a shape, must be the same for PyTorch as for the estimate.
            low, high = estimate.ends
            result.copy_(torch.clamp(result.double(), low.ceil(), high.floor()))
            if not estimate.error.any():
                return
        storage = result.untyped_storage()
        if result.is_contiguous() and storage.nbytes() == result.nbytes and not result.is_complex():
            value, error, spread = (part.expand_as(result).contiguous().view(-1) for part in estimate.parts)
            flat = Estimate(value, error, spread.clone() if spread.data_ptr() == error.data_ptr() else spread)
            self._shadows[storage] = Shadow(result.dtype, flat)
        else:
            self.write(result, estimate)

    def _view(self, shadow: Shadow, tensor: Tensor) -> Estimate:
        flat = shadow.flat if shadow.dtype == _real(tensor.dtype) else _reinterpreted(shadow, _real(tensor.dtype))
        if tensor.is_complex():
            flat = flat.moved(lambda part: torch.view_as_complex(part[: len(part) // 2 * 2].view(-1, 2)))
        place = layout(tensor)
        view = flat.moved(lambda part: part.as_strided(*place))
        if tensor.is_conj() or tensor.is_neg():
            return Estimate(view.value.conj() if tensor.is_conj() else -view.value, view.error, view.spread)
        return view


def require_free(device: torch.device, size: int) -> None:
    open_device("torch", device.type).require_free(size)


def layout(tensor: Tensor) -> tuple[torch.Size, tuple[int, ...], int]:
    return tensor.shape, tensor.stride(), tensor.storage_offset()


def _real(dtype: torch.dtype) -> torch.dtype:
    return dtype.to_real() if dtype.is_complex else dtype


def _widened(tensor: Tensor) -> Tensor:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def _whole(tensor: Tensor) -> Tensor:
    return torch.empty(0, dtype=_real(tensor.dtype), device=tensor.device).set_(tensor.untyped_storage())


def _reinterpreted(shadow: Shadow, dtype: torch.dtype) -> Estimate:
    """The same bits as another dtype: anything between what the two ends of each range read as."""
    return Estimate.between(*(end.view(dtype).double() for end in shadow.flat.ends_as(shadow.dtype)))
