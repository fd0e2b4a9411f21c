"""The tensors inside modules, caches and other objects.

An object is never copied, because it may hold a compiled function, an extension or a handle. Instead its tensors are
exchanged for ours where they lie, and everything is put back afterwards.
"""

import copyreg
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar

import torch

from opsuite.devices.torch_allocations import dtype_name, is_causal_bias
from opsuite.numerics.dtypes import TENSOR_DTYPES

Replacer = Callable[[torch.Tensor], torch.Tensor]

# Paths leave these out, so that they read as the keys of a `state_dict`. The last is `torch.compile`'s wrapper.
_UNNAMED = ("_parameters", "_buffers", "_modules", "_orig_mod")
_JUDGED_DTYPES = {*TENSOR_DTYPES, "complex64", "complex128", "float4_e2m1fn_x2"}


def is_plain_tensor(value: object) -> bool:
    if not isinstance(value, torch.Tensor) or type(value) not in (torch.Tensor, torch.nn.Parameter):
        return False
    return value.layout == torch.strided and not value.is_nested and dtype_name(value.dtype) in _JUDGED_DTYPES


def has_state(value: object) -> bool:
    """Whether to search a value for tensors. Functions and standard-library objects, such as locks, are skipped."""
    if isinstance(value, torch.nn.Module | dict | list | deque | tuple | SimpleNamespace):
        return True
    opaque = isinstance(value, torch.Tensor | ModuleType) or callable(value) or is_causal_bias(value)
    package = type(value).__module__.partition(".")[0]
    return not opaque and (package == "__main__" or package not in sys.stdlib_module_names) and bool(_attributes(value))


def tensors_inside(root: object, name: str = "") -> dict[str, torch.Tensor]:
    """The plain tensors inside an object, by paths such as `cache.keys[0]`."""
    return {path: value for path, value in _walk(root, name, set()) if is_plain_tensor(value)}


class ObjectSnapshot:
    """What some objects, and all the objects inside them, held at one moment."""

    _installed: ClassVar["tuple[object, ObjectSnapshot] | None"] = None  # the owner of the current change, and its undo

    def __init__(self, roots: Iterable[object]) -> None:
        holders = (value for _, value in _walk(tuple(roots), "", set()) if has_state(value))
        self._saved = [(holder, _members(holder)) for holder in holders if not isinstance(holder, tuple)]

    def refill(self, replace: Replacer | None = None) -> None:
        for holder, saved in self._saved:
            members = {key: _replaced(value, replace) for key, value in saved.items()} if replace else saved
            present = _members(holder)
            if list(present) != list(members) or any(present[key] is not value for key, value in members.items()):
                _set_members(holder, members)

    @classmethod
    def install(cls, owner: object, state: "ObjectSnapshot", replace: Replacer, original: "ObjectSnapshot") -> None:
        """Give the objects this state with other tensors, until `release` or the next `install`."""
        cls.release()
        cls._installed = owner, original
        state.refill(replace)

    @classmethod
    def is_installed(cls, owner: object) -> bool:
        return cls._installed is not None and cls._installed[0] is owner

    @classmethod
    def release(cls) -> None:
        installed, cls._installed = cls._installed, None
        if installed:
            installed[1].refill()


def _walk(value: object, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, torch.Tensor):
        yield path, value
    elif id(value) not in seen and has_state(value):
        seen.add(id(value))
        yield path, value
        by_index = isinstance(value, list | deque | tuple)
        for key, member in _members(value).items():
            step = "" if key in _UNNAMED else f"[{key}]" if by_index else f".{key}" if path else str(key)
            yield from _walk(member, path + step, seen)


def _attributes(value: object) -> dict[Any, Any]:
    slots = copyreg._slotnames(type(value))  # type: ignore[attr-defined]
    return {**getattr(value, "__dict__", {}), **{name: getattr(value, name) for name in slots if hasattr(value, name)}}


def _members(holder: Any) -> dict[Any, Any]:
    if isinstance(holder, dict):
        return dict(holder)
    return dict(enumerate(holder)) if isinstance(holder, list | deque | tuple) else _attributes(holder)


def _set_members(holder: Any, members: dict[Any, Any]) -> None:
    if isinstance(holder, dict):
        holder.clear()
        for key, value in members.items():
            holder[key] = value
    elif isinstance(holder, list | deque):
        holder.clear()
        holder.extend(members.values())
    else:
        slots, attributes = copyreg._slotnames(type(holder)), getattr(holder, "__dict__", {})  # type: ignore[attr-defined]
        attributes.clear()
        attributes.update({key: value for key, value in members.items() if key not in slots})
        for name in members.keys() & slots:
            object.__setattr__(holder, name, members[name])


def _replaced(value: Any, replace: Replacer) -> Any:
    if is_plain_tensor(value):
        return replace(value)
    if not isinstance(value, tuple):
        return value
    items = [_replaced(item, replace) for item in value]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
