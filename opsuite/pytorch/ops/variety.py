"""Giving the inputs of a `torch_op` other values and layouts, without breaking what its kernels may rely on.

Nothing in a tensor's values says that they are probabilities, or the scales of another tensor. How it was made does.
So only tensors straight from `randn`, `ones` or `zeros` are varied, and only if no other input depends on them.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves

from opsuite.cases.case import PLAIN
from opsuite.devices.torch_allocations import LightDispatchMode
from opsuite.errors import ReferenceFailed, Unsupported
from opsuite.judging.inputs import random_floats, with_irregularities
from opsuite.numerics.dtypes import Array
from opsuite.pytorch.ops.arguments import Arguments, Function
from opsuite.pytorch.ops.reference import Inputs, RunReference
from opsuite.spec.layouts import as_stored, place, split_layout
from opsuite.spec.op import Sampling, Tensor

Kind = Literal["normal", "constant", "derived"]

NON_FINITE = ("special", "nan_rows")
_NORMAL = {"randn", "randn_like", "normal", "normal_"}
_CONSTANT = {"ones", "ones_like", "new_ones", "zeros", "zeros_like", "new_zeros", "full", "full_like", "fill_", "zero_"}
_RESCALING = {"_to_copy", "clone", "_unsafe_view", "neg", "mul", "mul_", "div", "div_"}


@dataclass(frozen=True)
class _Origin:
    kind: Kind
    sources: frozenset[object]  # one for each call of `randn` or the like that it depends on


class Origins(LightDispatchMode):
    """Records how the user's `inputs` function made each tensor: random, constant, or derived from others."""

    def __init__(self) -> None:
        super().__init__()
        self._origins: dict[StorageWeakRef, _Origin] = {}
        self._read: set[object] = set()  # sources from which a Python number was computed

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made, name = func(*args, **(kwargs or {})), getattr(func, "__name__", "").partition(".")[0]
        if getattr(func, "is_view", False):
            return made
        origins = [self._of(tensor) for tensor in _dense((args, kwargs))]
        sources = frozenset().union(*(origin.sources for origin in origins))
        if isinstance(made, int | float):
            self._read |= sources
        adds_nothing = name in ("add", "add_") and len(origins) == 1 and args[1] == 0
        for tensor in _dense(made):
            # Part of a buffer may be filled on purpose, and a cast to float8 or an integer quantises.
            is_whole = _holds_floats(tensor) and tensor.nbytes == tensor.untyped_storage().nbytes()
            if is_whole and (name in _CONSTANT or (name in _NORMAL and (name != "normal" or not origins))):
                origin = _Origin("normal" if name in _NORMAL else "constant", frozenset([object()]))
            elif is_whole and len(origins) == 1 and (name in _RESCALING or adds_nothing):
                origin = origins[0]
            else:
                origin = _Origin("derived", frozenset() if name.endswith("_like") else sources)
            self._origins[StorageWeakRef(tensor.untyped_storage())] = origin
        return made

    def watching(self, function: Function) -> Function:
        def watched(**keywords: Any) -> Any:
            with self:
                return function(**keywords)

        return watched

    def kind_of(self, tensor: torch.Tensor, inputs: Sequence[torch.Tensor]) -> Kind:
        """How a tensor was made. It counts as derived if another input depends on it, unless both are chunks of one."""
        origin, storage = self._of(tensor), tensor.untyped_storage()
        related = [other for other in inputs if self._of(other).sources & origin.sources]
        are_chunks = all(other.untyped_storage() is storage for other in related)
        are_chunks &= len(related) == 1 or sum(other.nbytes for other in related) <= storage.nbytes()
        return origin.kind if are_chunks and not origin.sources & self._read else "derived"

    def _of(self, tensor: torch.Tensor) -> _Origin:
        return self._origins.get(StorageWeakRef(tensor.untyped_storage()), _Origin("derived", frozenset()))


def _dense(nested: Any) -> list[torch.Tensor]:
    tensors = (leaf for leaf in tree_leaves(nested) if type(leaf) in (torch.Tensor, torch.nn.Parameter))
    return [tensor for tensor in tensors if tensor.layout == torch.strided and not tensor.is_nested]


def _holds_floats(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_floating_point() and tensor.itemsize > 1)


class Variation:
    """Changes the values and layouts of the tensors that the user's function made, for one input set."""

    def __init__(
        self, sampling: Sampling, values: str, preconditions: Mapping[str, Collection[str]], any_layout: bool
    ) -> None:
        """`values` is the kind that we apply ourselves. `any_layout` says that the user listed the layouts to try."""
        self.origins = Origins()
        self._changed: dict[str, list[str]] = defaultdict(list)  # for each change, the tensors' names
        self._sampling, self._values = sampling, values
        self._preconditions, self._any_layout = preconditions, any_layout
        self._rng = np.random.default_rng(sampling.seed)

    def apply(self, arguments: Arguments, inputs: Inputs, trial: RunReference) -> tuple[Inputs, list[str]]:
        """Return the varied inputs, and a description of each change."""
        stated = self._stated(arguments)
        kinds = [self._kind(arguments, index, words) for index, words in enumerate(stated)]
        data = self._data(arguments, kinds, stated)
        if self._values != PLAIN["values"] and not data:
            raise Unsupported(f"no input may be given {self._values} values; `preconditions` can name one that may")
        varied = []
        for index, (tensor, kind, words) in enumerate(zip(inputs, kinds, stated, strict=True)):
            # A layout that the owner went out of their way to make is one that the kernel needs.
            made = arguments.tensors[index]
            is_settled = index in arguments.held.values() or made.is_complex() or not made.is_contiguous()
            keeps_layout = "contiguous" in words or (is_settled and not self._any_layout)
            content = self._content(tensor, kind, index in data)
            varied.append(replace(tensor, content=content, keeps_layout=keeps_layout, keeps_values=kind != "normal"))
        placed = zip(varied, place(varied, self._sampling.dtype, self._sampling.layout), strict=True)
        stored = tuple(replace(tensor, content=as_stored(tensor.content, where)) for tensor, where in placed)
        return self._within_range(stored, inputs, data, trial) if data else stored, self._changes()

    def _within_range(self, varied: Inputs, given: Inputs, data: Collection[int], trial: RunReference) -> Inputs:
        """Avoid values on which the reference overflows or meets ∞ − ∞, where a correct kernel may differ from it."""

        def overflows(inputs: Inputs) -> bool:
            masked = [np.asarray(inputs[index].content) == -np.inf for index in data]
            count = _count_non_finite([_unmasked(result, masked) for result in trial(inputs)])
            return count > 0 and count > _count_non_finite(trial(given))

        def with_only(non_finite: Collection[float]) -> Inputs:
            return tuple(_with_only(non_finite, t) if index in data else t for index, t in enumerate(varied))

        if self._values == "special":
            # The first input set gets NaN. The second gets those infinities that the reference makes finite or passes
            # on.
            choices = map(with_only, ((np.inf, -np.inf), (-np.inf,)) if self._sampling.number else ())
            return next((inputs for inputs in choices if not overflows(inputs)), None) or with_only((np.nan,))
        if self._values not in NON_FINITE and overflows(varied):
            raise Unsupported(f"the reference's own results are not finite with {self._values} values")
        return varied

    def _changes(self) -> list[str]:
        changes = [f"{change} {', '.join(names)}" for change, names in self._changed.items()]
        view, operand = split_layout(self._sampling.layout)
        return changes + [f"the {view} layout for {operand or 'the inputs'}"] * (view != PLAIN["layout"])

    def _stated(self, arguments: Arguments) -> list[set[str]]:
        stated: list[set[str]] = [set() for _ in arguments.tensors]
        for name, words in self._preconditions.items():
            if name not in arguments.parameters:
                raise ReferenceFailed(f"`preconditions` names {name!r}, which is not a parameter of the reference")
            for index in arguments.parameters[name]:
                stated[index] |= set(words)
        return stated

    def _kind(self, arguments: Arguments, index: int, words: Collection[str]) -> Kind:
        tensor = arguments.tensors[index]
        if "fixed" in words or index in arguments.held.values() or not _holds_floats(tensor):
            return "derived"
        if {"none", "finite"} & set(words):
            return "normal"
        kind = self.origins.kind_of(tensor, arguments.tensors)
        return "derived" if kind == "constant" and "mask" in arguments.names[index].lower() else kind

    def _data(self, arguments: Arguments, kinds: Sequence[Kind], stated: Sequence[Collection[str]]) -> set[int]:
        """The inputs that get the case's kind of values. As with a built-in op, the others are weights."""
        if self._values == PLAIN["values"]:
            return set()
        free = [index for index, kind in enumerate(kinds) if kind == "normal"]
        if self._values not in NON_FINITE:
            return {*free[:1], *(index for index in free if {"none", "finite"} & set(stated[index]))}
        # A later operand may be masked, and then a NaN in it reaches the outputs of some sound kernels only.
        first = next((index for index, tensor in enumerate(arguments.tensors) if tensor.is_floating_point()), None)
        return {n for n in free if (n == first or "none" in stated[n]) and "finite" not in stated[n]}

    def _content(self, tensor: Tensor, kind: Kind, is_data: bool) -> Array:
        given, rng = np.asarray(tensor.content), self._rng
        if not given.size or kind == "derived":
            return given
        if is_data:
            self._changed[f"{self._values} values in"].append(tensor.name)
            values = random_floats(rng, tensor, self._values, given.size) * _scale_of(given)
            return with_irregularities(rng, tensor, self._values, values.astype(given.dtype)).reshape(given.shape)
        if kind == "normal" and self._values in ("positive", "negative"):
            self._changed["no negative values in"].append(tensor.name)
            return np.abs(given)
        # The first input set keeps the constants. So does a mutated input, whose zeros may be an accumulator.
        if self._sampling.number and not tensor.mutated and (np.all(given == 1) or not np.any(given)):
            self._changed["random values in place of the ones or zeros in"].append(tensor.name)
            return rng.uniform(0.5, 1, given.shape).astype(given.dtype)  # still a valid scale, decay or probability
        return given


def _count_non_finite(results: Sequence[torch.Tensor]) -> int:
    floats = (result.float() if result.itemsize == 1 else result for result in results if result.is_floating_point())
    return sum(int((~result.isfinite()).sum()) for result in floats)


def _unmasked(result: torch.Tensor, masks: Sequence[Array]) -> torch.Tensor:
    """Replace with 0 each −∞ that stands where an input had one, as a masked logit's does in `log_softmax`."""
    for mask in masks:
        if mask.shape == result.shape and _holds_floats(result):
            result = result.masked_fill(result.isneginf() & torch.as_tensor(mask, device=result.device), 0)
    return result


def _with_only(non_finite: Collection[float], tensor: Tensor) -> Tensor:
    """Replace the tensor's non-finite elements with the given values."""
    content = np.array(tensor.content)
    places = ~np.isfinite(content)
    content[places] = np.resize(list(non_finite), np.count_nonzero(places)).astype(content.dtype)
    return replace(tensor, content=content)


def _scale_of(values: Array) -> float:
    """The RMS of values that the user scaled down, or else 1. That scale may be what keeps results in range."""
    size = math.sqrt(np.mean(np.square(values.astype(np.float64))))
    return size if 0 < size < 0.5 and values.size > 8 else 1.0
