"""The arguments that a kernel and its reference share, taken apart into tensors and plain values."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_unflatten

from opsuite.devices.torch_allocations import dtype_name, is_causal_bias
from opsuite.devices.torch_device import as_real, to_host
from opsuite.dtypes import Array
from opsuite.errors import Unsupported
from opsuite.op import Tensor
from opsuite.placement import ALIGNMENT
from opsuite.plan import Launch


@dataclass(frozen=True)
class _Slot:
    """Stands for a tensor among the arguments."""

    index: int
    requires_grad: bool
    is_complex: bool

    def filled(self, arrays: Sequence[Array]) -> Array:
        array = arrays[self.index]
        if not isinstance(array, torch.Tensor):  # a kernel on NumPy or CuPy arrays
            return array
        if self.is_complex and (array.stride(-1) != 1 or array.storage_offset() % 2):
            raise Unsupported("a complex tensor cannot have this layout")
        return (torch.view_as_complex(array) if self.is_complex else array).detach().requires_grad_(self.requires_grad)


class Arguments:
    """A `Convention`: given a function and arrays for the tensors, it puts the call together again.

    A tensor that is passed twice is one input. Beside CUDA tensors, a CPU tensor counts as a plain value.
    """

    def __init__(self, names: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        """`names` are the parameters that the first of `args` go to."""
        self._count = len(args)
        named = {names[n] if n < len(names) else f"args[{n - len(names)}]": arg for n, arg in enumerate(args)}
        if twice := named.keys() & kwargs:
            raise TypeError(f"{min(twice)} is given both by position and by keyword")
        paths, self._structure = tree_flatten_with_path({**named, **kwargs})
        given = [leaf for _, leaf in paths if _holds_values(leaf)]
        self.device = next((t.device for t in given if t.device.type != "cpu"), torch.device("cpu"))
        self.tensors: list[torch.Tensor] = []
        self._names: list[str] = []
        self._parameters: dict[str, set[int]] = {}  # the inputs that each one holds
        self._leaves: list[Any] = []
        slots: dict[int, _Slot] = {}
        for (parameter, *within), leaf in paths:
            held = self._parameters.setdefault(parameter.key, set())
            if _holds_values(leaf) and leaf.device == self.device:
                if id(leaf) not in slots:
                    slots[id(leaf)] = _Slot(len(self.tensors), leaf.requires_grad, leaf.is_complex())
                    self.tensors.append(as_real(leaf.detach()))
                    self._names.append(parameter.key + keystr(tuple(within)))
                leaf = slots[id(leaf)]
                held.add(leaf.index)
            self._leaves.append(leaf)

    def inputs(self, mutates: Collection[str]) -> tuple[Tensor, ...]:
        for name in mutates:
            if not self._parameters.get(name):
                tensors = ", ".join(key for key, held in self._parameters.items() if held)
                raise ValueError(f"mutates names {name!r}, but the reference's tensor parameters are {tensors}")
        mutated = {index for name in mutates for index in self._parameters[name]}
        return tuple(
            Tensor(
                name,
                tuple(tensor.shape),
                "index" if tensor.dtype in (torch.int32, torch.int64) else "data",
                dtype=dtype_name(tensor.dtype),
                mutated=index in mutated,
                strides=tuple(tensor.stride()),
                offset=tensor.storage_offset() % (ALIGNMENT // tensor.element_size()),
                content=to_host(tensor),
            )
            for index, (name, tensor) in enumerate(zip(self._names, self.tensors, strict=True))
        )

    def __call__(self, function: Callable[..., Any], arrays: Sequence[Array]) -> Launch:
        filled = {leaf: leaf.filled(arrays) for leaf in self._leaves if isinstance(leaf, _Slot)}
        leaves = [filled[leaf] if isinstance(leaf, _Slot) else _own_copy(leaf) for leaf in self._leaves]
        named = list(tree_unflatten(leaves, self._structure).items())
        args, kwargs = [value for _, value in named[: self._count]], dict(named[self._count :])
        floats = [t for t in filled.values() if isinstance(t, torch.Tensor) and t.is_floating_point()]

        def launch() -> Any:
            for tensor in floats:
                tensor.grad = None  # or a kernel that calls `backward` would add to the last launch's gradient
            return function(*args, **kwargs)

        return launch

    def __repr__(self) -> str:
        """The plain values, which are part of the digest of a call's inputs."""
        return repr([_plain(leaf) for leaf in self._leaves])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Arguments)
            and self._structure == other._structure
            and all(map(_same, self._leaves, other._leaves))
        )


def parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(
            function.forward if isinstance(function, torch.nn.Module) else function
        ).parameters
    except ValueError:  # PyTorch's built-in functions have no signature
        return []
    return [name for name, p in parameters.items() if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _holds_values(leaf: Any) -> bool:
    return isinstance(leaf, torch.Tensor) and not is_causal_bias(leaf)


def _plain(leaf: Any) -> Any:
    return vars(leaf) if is_causal_bias(leaf) else leaf.tolist() if _holds_values(leaf) else leaf


def _own_copy(leaf: Any) -> Any:
    return leaf.detach().clone() if _holds_values(leaf) else leaf


def _same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, _Slot | int | float | str) and type(a) is type(b) and a == b)
