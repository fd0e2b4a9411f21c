"""A dispatch mode runs its kernels with the dispatcher's upper layers off. Two of those change what a kernel gives."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import torch

_AUTOCAST_KEYS = {"cpu": "AutocastCPU", "cuda": "AutocastCUDA"}
# The dispatch keys re-enabled for the operator that this thread is inside, if any.
_turned_on: ContextVar[list[str] | None] = ContextVar("turned_on", default=None)


def has_kernel(func: Any, key: str) -> bool:
    name = func.name()
    return bool(torch._C._dispatch_has_kernel(name) and torch._C._dispatch_has_kernel_for_dispatch_key(name, key))


@contextmanager
def as_without_a_mode(func: Any, *, calls_operators: bool) -> Iterator[None]:
    """Re-enable autocast and view tracking for the operators that `func` calls."""
    # Untracked, a transposed weight no longer requires grad, and matmul then picks a path that rounds differently.
    keys = ["ADInplaceOrView"] if torch.is_inference_mode_enabled() else []
    keys += _autocast_keys() if calls_operators else []
    # A layer that has handled this operator turns itself off, with or without a mode.
    keys = [key for key in keys if not has_kernel(func, key)]
    with ExitStack() as stack:
        stack.callback(_turned_on.reset, _turned_on.set(keys))
        for key in keys:
            stack.enter_context(torch._C._SetExcludeDispatchKeyGuard(getattr(torch._C.DispatchKey, key), False))
        yield


def _autocast_keys() -> list[str]:
    """The autocast dispatch keys that were enabled for the operator's caller."""
    if (inherited := _turned_on.get()) is not None:
        return [key for key in _AUTOCAST_KEYS.values() if key in inherited]
    with torch.overrides.enable_reentrant_dispatch():  # back in the state of the outermost operator's caller
        return [key for device, key in _AUTOCAST_KEYS.items() if torch.is_autocast_enabled(device)]
