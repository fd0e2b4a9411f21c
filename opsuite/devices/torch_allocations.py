"""Handing PyTorch our memory where a kernel asks it for a new tensor."""

import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes, _get_current_dispatch_mode

from opsuite.devices.base import Allocator
from opsuite.numerics.dtypes import TENSOR_DTYPES
from opsuite.spec.placement import Placement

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
    """A dispatch mode that does not import PyTorch's compiler."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Do not hide this mode from `torch.compile`: that imports the compiler, which takes seconds."""
        return False

    def __enter__(self) -> Any:
        if causal_bias := _causal_bias_class():
            _construct_outside_modes(causal_bias)
        return super().__enter__()


def is_causal_bias(argument: object) -> bool:
    """Whether this is a `CausalBias`, as from `causal_lower_right`: a tensor subclass that holds no values."""
    return type(argument) is _causal_bias_class()


def _causal_bias_class() -> type | None:
    return getattr(sys.modules.get("torch.nn.attention.bias"), "CausalBias", None)  # importing it takes seconds


@cache
def _construct_outside_modes(subclass: Any) -> None:
    """Patch the subclass to be constructed with dispatch modes off, since PyTorch cannot construct it under one."""

    def new(cls: type, *args: Any, **kwargs: Any) -> Any:
        with _disable_current_modes():
            return torch.Tensor.__new__(cls, *args, **kwargs)

    subclass.__new__ = new


@contextmanager
def intercepted_allocations(allocate: Allocator, place: str) -> Iterator[None]:
    """Serve the kernel's new tensors from `allocate`.

    This stops once the kernel creates a timing event: it is then autotuning, and our overhead would skew its choice.
    """
    mode = (_HiddenFromCompiler if "torch._dynamo" in sys.modules else _Allocations)(allocate, place)
    make_event = torch.cuda.Event.__new__

    def noticing_timers(cls: type, enable_timing: bool = False, *args: Any, **kwargs: Any) -> Any:
        if enable_timing and _get_current_dispatch_mode() is mode:
            intercepting.close()
        return make_event(cls, enable_timing, *args, **kwargs)

    with ExitStack() as intercepting:
        intercepting.enter_context(mode)
        intercepting.callback(setattr, torch.cuda.Event, "__new__", staticmethod(make_event))
        torch.cuda.Event.__new__ = staticmethod(noticing_timers)
        yield


class _Allocations(LightDispatchMode):
    """Intercepts allocations by Python and C++ extensions. Those inside another operator are not seen."""

    def __init__(self, allocate: Allocator, place: str) -> None:
        super().__init__()
        self._allocate, self._place = allocate, place

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Let `torch.compile` compile as usual. Otherwise its eager fallback would be judged instead."""
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **kwargs or {})
        name = func.overloadpacket.__name__ if func.namespace == "aten" else None
        if not (name in _UNINITIALISED or name in _FILLED) or "out" in (kwargs or {}) or not self._is_plain(made):
            return made
        storage = np.dtype(dtype_name(made.dtype))
        lent = self._allocate(Placement(f"a tensor from torch.{name}", tuple(made.shape), storage, made.stride()))
        # A storage of its own, which begins with the tensor, as that of any new tensor does.
        memory = lent.array.untyped_storage()[lent.array.storage_offset() * made.element_size() :]
        weakref.finalize(memory, lent.drop)
        ours = made.new_empty(0).set_(memory, 0, made.shape, made.stride())
        return ours.copy_(made) if name in _FILLED else ours

    def _is_plain(self, made: Any) -> bool:
        return (
            type(made) is torch.Tensor
            and made.layout == torch.strided
            and made.device.type == self._place
            and dtype_name(made.dtype) in TENSOR_DTYPES
            and made.numel() > 0  # an empty one is there to be resized
            and not (made.is_cuda and torch.cuda.is_current_stream_capturing())  # the kernel's own CUDA graph
        )


class _HiddenFromCompiler(_Allocations):
    __torch_dispatch__ = _Allocations.__torch_dispatch__  # PyTorch wraps only what a class itself defines

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return True
