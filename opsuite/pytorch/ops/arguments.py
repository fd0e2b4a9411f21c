"""The arguments that a kernel and its reference share, taken apart into tensors and plain values."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_unflatten

from opsuite.cases.problem import module_of
from opsuite.devices.torch_allocations import dtype_name, is_causal_bias
from opsuite.devices.torch_device import as_real, to_host
from opsuite.errors import Unsupported
from opsuite.numerics.dtypes import Array
from opsuite.pytorch.ops.objects import ObjectSnapshot, has_state, is_plain_tensor, tensors_inside
from opsuite.pytorch.ops.weights import share_weights
from opsuite.spec.op import Tensor
from opsuite.spec.placement import ALIGNMENT
from opsuite.spec.plan import Launch

Function = Callable[..., Any]


@dataclass(frozen=True)
class _Slot:
    """A placeholder for one tensor among the arguments."""

    index: int
    requires_grad: bool
    dtype: torch.dtype
    is_parameter: bool

    def filled(self, array: Array, requires_grad: bool) -> Array:
        if not isinstance(array, torch.Tensor):  # a kernel on NumPy or CuPy arrays
            return array
        if self.dtype.is_complex and (array.stride(-1) != 1 or array.storage_offset() % 2):
            raise Unsupported("a complex tensor cannot have this layout")
        array = (torch.view_as_complex(array) if self.dtype.is_complex else array.view(self.dtype)).detach()
        return torch.nn.Parameter(array, requires_grad) if self.is_parameter else array.requires_grad_(requires_grad)


class Arguments:
    """A call's arguments, split into tensors and plain values, so that it can be repeated on other arrays.

    A tensor that is passed twice is one input. Beside CUDA tensors, a CPU tensor counts as a plain value. The tensors
    inside objects are inputs too, and so are the weights that the two sides share if both are modules.
    """

    def __init__(
        self,
        reference: Function,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        kernel: torch.nn.Module | None = None,
        vary: torch.Generator | None = None,
    ) -> None:
        """With `vary`, weights that are constant get random values."""
        names, self._count = parameter_names(reference), len(args)
        named = {names[n] if n < len(names) else f"args[{n - len(names)}]": arg for n, arg in enumerate(args)}
        if twice := named.keys() & kwargs:
            raise TypeError(f"{min(twice)} is given both by position and by keyword")
        given, self._structure = _flattened({**named, **kwargs})
        ObjectSnapshot.release()
        self._objects = {name: leaf for _, name, leaf in given if has_state(leaf)}
        direct = [leaf for _, _, leaf in given if _holds_values(leaf)]
        devices = (tensor.device for tensor in direct or self._inside_objects().values())
        self.device = next((device for device in devices if device.type != "cpu"), torch.device("cpu"))

        self.tensors: list[torch.Tensor] = []
        self.names: list[str] = []
        self._slots: dict[int, _Slot] = {}  # by the id of each tensor that is to be exchanged
        self.parameters: dict[str, set[int]] = {parameter: set() for parameter, _, _ in given}  # each one's inputs
        self._leaves: list[Any] = []
        self._leaf_names = [name for _, name, _ in given]
        for parameter, name, leaf in given:
            if _holds_values(leaf) and leaf.device == self.device:
                leaf = self._slot_for(leaf, name)
                self.parameters[parameter].add(leaf.index)
            self._leaves.append(leaf)

        self._reference, self._kernel = module_of(reference), kernel
        self.held: dict[str, int] = {}  # the input at each path inside an object
        self._shared: dict[str, str] = {}  # the kernel's path for each of the reference's
        self.has_constant_weights = False
        roots = [*self._objects.values(), *(each for each in (self._reference, kernel) if each is not None)]
        self._original = self._prepared = ObjectSnapshot(roots) if roots else None
        if self._original:
            self._prepare_objects(roots, self._original, vary)
        self.varied = self.has_constant_weights and vary is not None

    def _prepare_objects(self, roots: list[Any], original: ObjectSnapshot, vary: torch.Generator | None) -> None:
        """Share the modules' weights, and register the tensors inside objects. Loading writes, so it uses copies."""
        reference, kernel = self._reference, self._kernel
        passed = [each for each in self._objects.values() if isinstance(each, torch.nn.Module)]
        pairs = [(each, each) for each in passed] + [(kernel, reference)] * (
            kernel is not None and reference is not None
        )
        weights = {id(tensor): tensor for tensor in tensors_inside(pairs).values()}
        copies = {key: _own_copy(tensor) for key, tensor in weights.items()}
        self._slots |= {id(copies[key]): self._slots[key] for key in copies.keys() & self._slots}
        ObjectSnapshot.install(self, original, lambda tensor: copies.get(id(tensor), tensor), original)
        try:
            loaded = [share_weights(ours, theirs, vary) for ours, theirs in pairs]
            inside, theirs, ours = self._inside_objects(), tensors_inside(reference), tensors_inside(kernel)
            self._prepared = ObjectSnapshot(roots)
        finally:
            ObjectSnapshot.release()
        self.has_constant_weights = any(constant for _, constant in loaded)
        self.held = {path: self._slot_for(t, path).index for path, t in inside.items() if self._is_input(t)}
        for path, own in loaded[-1][0].items() if len(pairs) > len(passed) else ():
            if self._is_input(ours[own]):  # which has the layout that the kernel chose
                slot = self._slots[id(theirs[path])] = self._slot_for(ours[own], path)
                self.held[path], self._shared[path] = slot.index, own

    def _inside_objects(self) -> dict[str, torch.Tensor]:
        return {path: t for name, held in self._objects.items() for path, t in tensors_inside(held, name).items()}

    def _is_input(self, tensor: torch.Tensor) -> bool:
        return self.device.type == "cpu" or not tensor.is_cpu

    def _slot_for(self, tensor: torch.Tensor, name: str) -> _Slot:
        if id(tensor) not in self._slots:
            if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
                raise TypeError(f"{name} is a sparse, nested or quantized tensor; pass its parts as dense tensors")
            is_parameter = isinstance(tensor, torch.nn.Parameter)
            self._slots[id(tensor)] = _Slot(len(self.tensors), tensor.requires_grad, tensor.dtype, is_parameter)
            self.tensors.append(tensor)  # which also keeps its id from being used again
            self.names.append(name)
        return self._slots[id(tensor)]

    def inputs(self, mutates: Collection[str]) -> tuple[Tensor, ...]:
        for name in mutates:
            if not self.parameters.get(name) and name not in self._objects:
                tensors = ", ".join(key for key, held in self.parameters.items() if held)
                raise ValueError(f"mutates names {name!r}, but the reference's tensor parameters are {tensors}")
        mutated = {index for name in mutates for index in self.parameters[name]}
        return tuple(
            Tensor(
                name,
                tuple(tensor.shape),
                "index" if tensor.dtype in (torch.int32, torch.int64) else "data",
                dtype=dtype_name(tensor.dtype),
                mutated=index in mutated,
                strides=tuple(tensor.stride()),
                offset=tensor.storage_offset() % (ALIGNMENT // tensor.element_size()),
                content=to_host(tensor, may_share=True),
            )
            for index, (name, tensor) in enumerate(
                zip(self.names, (as_real(each.detach()) for each in self.tensors), strict=True)
            )
        )

    def filled(self, arrays: Sequence[Array], differentiated: Collection[int] = ()) -> list[Array]:
        """The arrays as the functions take them. Those at the positions in `differentiated` require a gradient."""
        slots = sorted(set(self._slots.values()), key=lambda slot: slot.index)
        return [s.filled(arrays[s.index], s.requires_grad or s.index in differentiated) for s in slots]

    def launch(self, function: Function, filled: Sequence[Array]) -> Launch:
        leaves = [filled[leaf.index] if isinstance(leaf, _Slot) else _own_copy(leaf) for leaf in self._leaves]
        passed = tree_unflatten(leaves, self._structure)
        args, kwargs = list(passed.values())[: self._count], dict(list(passed.items())[self._count :])
        self._latest = passed, dict(zip(self._leaf_names, leaves, strict=True))
        floats = [t for t in filled if isinstance(t, torch.Tensor) and t.is_leaf and t.requires_grad]
        original, prepared = self._original, self._prepared

        @cache
        def exchanged(tensor: torch.Tensor) -> Array:
            if slot := self._slots.get(id(tensor)):
                return filled[slot.index]
            moves = self.device.type == "cpu" and filled and getattr(filled[0], "is_cuda", False)
            return _own_copy(tensor, filled[0].device if moves else None)

        def install() -> None:
            if original and prepared and not ObjectSnapshot.is_installed(launch):
                ObjectSnapshot.install(launch, prepared, exchanged, original)

        def launch() -> Any:
            install()  # again, if the other side has run since
            for tensor in floats:
                tensor.grad = None  # or a kernel that calls `backward` would add to the last launch's gradient
            return function(*args, **kwargs)

        install()
        return launch

    def state(self, *, of_kernel: bool) -> dict[str, torch.Tensor]:
        """The tensors that the objects hold now. A module's go by the reference's paths.

        Of those in the latest call's lists and dicts, the reference's state has only what that call put there.
        """
        passed, before = self._latest
        now = {name: leaf for _, name, leaf in _flattened(passed)[0] if is_plain_tensor(leaf)}
        state = {name: leaf for name, leaf in now.items() if of_kernel or leaf is not before.get(name)}
        state |= self._inside_objects()
        weights = tensors_inside(self._kernel if of_kernel else self._reference) if self._shared else {}
        paths = self._shared.items() if of_kernel else zip(self._shared, self._shared, strict=True)
        return state | {path: weights[own] for path, own in paths if own in weights}

    def __repr__(self) -> str:
        """The plain values, which are part of the digest of a call's inputs."""
        return f"[{', '.join(map(_described, self._leaves))}]"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Arguments)
            and self._structure == other._structure
            and all(map(_same, self._leaves, other._leaves))
        )


def with_rows(tensor: torch.Tensor, count: int) -> torch.Tensor:
    """The tensor with `count` rows, cut or repeated. Its strides are kept, unless its rows are interleaved."""
    rows = tensor.detach()[torch.arange(count, device=tensor.device) % len(tensor)]
    row_span = 1 + sum((n - 1) * step for n, step in zip(tensor.shape[1:], tensor.stride()[1:], strict=True))
    if tensor.stride(0) >= row_span and all(tensor.stride()):
        return rows.new_empty_strided(rows.shape, tensor.stride()).copy_(rows).requires_grad_(tensor.requires_grad)
    return rows.requires_grad_(tensor.requires_grad)


def parameter_names(function: Function, *, keyword_only: bool = False) -> list[str]:
    function = getattr(function, "_orig_mod", function)
    try:
        given = inspect.signature(function.forward if isinstance(function, torch.nn.Module) else function).parameters
    except ValueError:  # PyTorch's built-in functions have no signature
        return []
    kinds = inspect.Parameter
    wanted = (kinds.POSITIONAL_ONLY, kinds.POSITIONAL_OR_KEYWORD, *[kinds.KEYWORD_ONLY] * keyword_only)
    return [name for name, parameter in given.items() if parameter.kind in wanted]


def _flattened(arguments: Mapping[str, Any]) -> tuple[list[tuple[str, str, Any]], Any]:
    """Each leaf with its parameter and its whole name, and how to put them together again."""
    paths, structure = tree_flatten_with_path(arguments)
    return [(first.key, first.key + keystr(tuple(rest)), leaf) for (first, *rest), leaf in paths], structure


def _holds_values(leaf: Any) -> bool:
    return isinstance(leaf, torch.Tensor) and not is_causal_bias(leaf)


def _described(leaf: Any) -> str:
    if isinstance(leaf, _Slot):  # this text is hashed into stored fingerprints, so it cannot change
        return f"_Slot(index={leaf.index}, requires_grad={leaf.requires_grad}, is_complex={leaf.dtype.is_complex})"
    return repr(vars(leaf) if is_causal_bias(leaf) else leaf.tolist() if _holds_values(leaf) else leaf)


def _own_copy(leaf: Any, device: torch.device | None = None) -> Any:
    if not is_plain_tensor(leaf):
        return leaf
    copy = leaf.detach().to(device or leaf.device, copy=True)
    is_parameter = isinstance(leaf, torch.nn.Parameter)
    return torch.nn.Parameter(copy, leaf.requires_grad) if is_parameter else copy.requires_grad_(leaf.requires_grad)


def _same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, _Slot | int | float | str) and type(a) is type(b) and a == b)
