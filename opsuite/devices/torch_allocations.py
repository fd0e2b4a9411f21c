"""Handing PyTorch our memory where a kernel asks it for a new tensor."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from opsuite.dtypes import TENSOR_DTYPES
from opsuite.placement import Placement

_UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_FILLED = {
    "zeros",
    "zeros_like",
    "new_zeros",
    "full",
    "full_like",
    "new_full",
    "ones",
    "ones_like",
    "new_ones",
    "clone",
}


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


class LightDispatchMode(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Hiding a mode from `torch.compile` imports the compiler, which takes seconds."""
        return False


def intercepted_allocations(
    allocate: Callable[[Placement], torch.Tensor], place: str
) -> AbstractContextManager[object]:
    return (_HiddenFromCompiler if "torch._dynamo" in sys.modules else _Allocations)(allocate, place)


class _Allocations(LightDispatchMode):
    """It sees what Python and C++ extensions allocate, but not what happens inside another operator."""

    def __init__(self, allocate: Callable[[Placement], torch.Tensor], place: str) -> None:
        super().__init__()
        self._allocate, self._place = allocate, place

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Otherwise `torch.compile` would run its function eagerly, and that would be judged in its place."""
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **kwargs or {})
        name = func.overloadpacket.__name__ if func.namespace == "aten" else None
        if not (name in _UNINITIALISED or name in _FILLED) or "out" in (kwargs or {}) or not self._is_plain(made):
            return made
        storage = np.dtype(dtype_name(made.dtype))
        ours = self._allocate(Placement(f"a tensor from torch.{name}", tuple(made.shape), storage, made.stride()))
        # A storage of its own, which begins with the tensor, as that of any new tensor does.
        memory = ours.untyped_storage()[ours.storage_offset() * ours.element_size() :]
        ours = made.new_empty(0).set_(memory, 0, made.shape, made.stride())
        return ours.copy_(made) if name in _FILLED else ours

    def _is_plain(self, made: Any) -> bool:
        return (
            type(made) is torch.Tensor
            and made.layout == torch.strided
            and made.device.type == self._place
            and dtype_name(made.dtype) in TENSOR_DTYPES
            and made.numel() > 0  # an empty one is there to be resized
        )


class _HiddenFromCompiler(_Allocations):
    __torch_dispatch__ = _Allocations.__torch_dispatch__  # PyTorch wraps only what a class itself defines

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return True
