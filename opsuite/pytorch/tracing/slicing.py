"""Tracing a large reference in slices. The method is in docs/design/bounds.md.

A large step is deferred, and the reference goes on with an empty tensor in place of its result. Blocks of such results
are computed on demand, by the usual rules.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._prims_common import is_non_overlapping_and_dense_or_false
from torch.utils._pytree import tree_map_only

from opsuite.pytorch.tracing import blocks, ranking, reductions, stable
from opsuite.pytorch.tracing.axes import Axes, aligned, axes_of, reduced_axes
from opsuite.pytorch.tracing.blocks import Blocks, Node, NodeView, Parts
from opsuite.pytorch.tracing.choices import Decisions
from opsuite.pytorch.tracing.decompositions import DECOMPOSITIONS
from opsuite.pytorch.tracing.estimate import Estimate, discrete, finite
from opsuite.pytorch.tracing.moves import MOVES
from opsuite.pytorch.tracing.precision import Precision
from opsuite.pytorch.tracing.shadows import WORKING_BYTES, Product, layout, require_free
from opsuite.pytorch.tracing.step import TracedStep, tensors_in
from opsuite.pytorch.tracing.trace import COUNTING, RANKING, Trace, is_random, takes_only_shapes, written_out

# A reference is sliced if it has a tensor of more than the first size, and then in each step with one of the second.
SLICED_ELEMENTS, LARGE_ELEMENTS = 2**21, 2**19
MOST_DEPTH = 128  # the longest chain of deferred steps
_PRODUCTS = ("mm", "bmm", "convolution")


class NeedsMemory(BaseException):
    """A placeholder with no memory must be filled after all. A BaseException, so that a reference cannot catch it."""


class SlicedTrace(Trace):
    def __init__(
        self,
        precision: Precision,
        choices: Decisions,
        noise: torch.Generator | None = None,
        largest: int | None = None,
        lends_all: bool = False,
    ) -> None:
        """`largest` counts the elements of the largest tensor that the reference has when it runs normally.

        A larger one, such as a fused attention's scores, is internal and gets no memory, unless `lends_all`.
        """
        super().__init__(precision, choices, noise)
        self.blocks = Blocks(self.shadows)
        self._slices = False
        self._most_lent = None if largest is None else math.inf if lends_all else 2 * largest
        self.largest = 0  # with those that are hidden
        self.foresee(largest or 0)
        self._pending: WeakKeyDictionary[torch.UntypedStorage, Node] = WeakKeyDictionary()
        self._readers: WeakKeyDictionary[torch.UntypedStorage, WeakSet[Node]] = WeakKeyDictionary()
        self._unranked: WeakKeyDictionary[torch.UntypedStorage, tuple[TracedStep, NodeView]] = WeakKeyDictionary()

    def foresee(self, elements: int) -> None:
        self.largest = max(self.largest, elements)
        self._slices = self._slices or (self._most_lent is not None and elements > SLICED_ELEMENTS)

    def view(self, tensor: Tensor) -> NodeView:
        """The tensor as it is now, whatever is written to it later."""
        self._use(tensor)
        storage = tensor.untyped_storage()
        if not self._is_plain(tensor):
            self.fill(tensor)
        node = self._pending.get(storage)
        if node is None:
            node = Node(_meta(tensor), tensor.device, tensor.detach())
            self._readers.setdefault(storage, WeakSet()).add(node)
        return NodeView(node, *layout(tensor))

    def fill(self, tensor: Tensor) -> None:
        storage = tensor.untyped_storage()
        if (node := self._pending.pop(storage, None)) is None:
            return
        if not storage.data_ptr():
            raise NeedsMemory
        self._copy_for_readers(storage)
        whole = torch.empty(0, dtype=node.like.dtype, device=node.device).set_(storage, 0, *layout(node.like)[:2])
        self.blocks.keep(node, into=whole)
        node.whole = whole
        self._readers[storage] = WeakSet([node])

    def total_size(self, tensor: Tensor) -> float:
        if tensor.untyped_storage() not in self._pending:
            return super().total_size(tensor)
        parts = self.blocks.slices(self.view(tensor))
        return sum(float(finite(block.abs()).sum(dtype=torch.float64)) for _, block in parts)

    def derived(self, step: TracedStep, names: Sequence[str], derive: Callable[[TracedStep], Estimate]) -> Tensor:
        tensors = [step.arguments[name] for name in names]
        if not (self._slices and self._is_large(tensors) and all(map(self._is_plain, tensors))):
            return super().derived(step, names, derive)
        later, derived = self._for_later(step), super().derived

        def run(parts: list[Tensor], shape: list[int]) -> Tensor:
            return derived(later.given(**dict(zip(names, parts, strict=True))), names, derive)

        like = torch.empty_like(tensors[0], device="meta")
        axes = aligned(tensors, like.shape, range(like.ndim))
        return self._placeholder(self._node(like, tensors[0].device, tensors, axes, run))

    def _use(self, tensor: Tensor) -> None:
        if self._unranked and (unranked := self._unranked.pop(tensor.untyped_storage(), None)):
            self._rank(*unranked, tensor)
        super()._use(tensor)

    def _apply(self, step: TracedStep, tensors: list[Tensor]) -> Any:
        if not self._slices or not tensors or is_random(step.operator):
            return super()._apply(step, tensors)
        if takes_only_shapes(step.operator):
            return super()._apply(step, tensors)
        operator, name, given = step.operator, step.name, step.arguments
        targets = _targets(step)
        if self._may_slice(step, tensors):
            if name == "copy":
                if self._overwrite(step):
                    return given["self"]
            elif targets:
                functional = name not in MOVES or (name == "masked_fill" and _is_whole(targets[0]))
                if functional and (result := self._in_place(step)) is not NotImplemented:
                    return result
            elif (result := self._own_decomposition(step)) is not NotImplemented:
                return result
            elif self._is_decomposed(step, tensors):
                return NotImplemented
            elif (result := self._defer(step, tensors)) is not NotImplemented:
                return result
        for tensor in tensors:
            self.fill(tensor)
        if name not in MOVES and name != "copy" and any(map(self.shadows.of, tensors)) | (name in RANKING):
            largest = max(tensors, key=Tensor.numel)
            require_free(largest.device, largest.numel() * WORKING_BYTES)
        for target in targets if operator._schema.is_mutable else ():
            self._copy_for_readers(target.untyped_storage())
        return super()._apply(step, tensors)

    def _may_slice(self, step: TracedStep, tensors: list[Tensor]) -> bool:
        if self.settles_at_once or stable.applies(step) or step.operator.namespace not in ("aten", "prims"):
            return False
        if isinstance(step.arguments.get("other"), complex) or not all(map(self._is_plain, tensors)):
            return False
        if all(discrete(tensor.dtype) for tensor in tensors) and step.name != "_to_copy":
            return any(tensor.untyped_storage() in self._pending for tensor in tensors)
        # A product of matrices, or a broadcast, may be much larger than its operands.
        grows = step.name in _PRODUCTS or len({tensor.shape for tensor in tensors}) > 1
        return self._is_large(tensors) or (grows and math.prod(map(Tensor.numel, tensors)) > LARGE_ELEMENTS)

    def _is_large(self, tensors: list[Tensor]) -> bool:
        """Whether a step is worth deferring.

        Small results of deferred steps count, or those would be computed twice.
        """
        nodes = ((tensor, self._pending.get(tensor.untyped_storage())) for tensor in tensors)
        return any(
            tensor.numel() > LARGE_ELEMENTS or (node and node.whole is None and tensor.numel() >= node.like.numel())
            for tensor, node in nodes
        )

    def _is_plain(self, tensor: Tensor) -> bool:
        node = self._pending.get(tensor.untyped_storage())
        reinterpreted = node is not None and node.like.dtype != tensor.dtype
        return bool(tensor.numel()) and not (reinterpreted or tensor.is_complex() or tensor.is_neg())

    def _own_decomposition(self, step: TracedStep) -> Any:
        if step.name not in DECOMPOSITIONS or (step.name in MOVES and "reduce" not in step.arguments):
            return NotImplemented
        with self:
            return DECOMPOSITIONS[step.name](step.arguments)

    def _is_decomposed(self, step: TracedStep, tensors: list[Tensor]) -> bool:
        """Whether the trace would take it apart in any case."""
        operator, name = step.operator, step.name
        if name in MOVES | RANKING | COUNTING | {"index_add", "scatter_add", "lift_fresh", "_local_scalar_dense"}:
            return False
        if operator not in decomposition_table and not hasattr(operator, "impl_aten"):
            return False
        results = list(tensors_in([_on_meta(step)]))
        if not results or all(discrete(result.dtype) for result in results):
            return False
        return self._rule(replace(step, result=results[0]), tensors) is None

    def _defer(self, step: TracedStep, tensors: list[Tensor]) -> Any:
        """Defer a step that can be computed in slices, and return placeholders for its results."""
        exact = not any(self.shadows.of(tensor) or tensor.untyped_storage() in self._pending for tensor in tensors)
        device = max(tensors, key=Tensor.numel).device
        if (exact and step.name in MOVES) or "reduce" in step.arguments:
            return NotImplemented
        if torch.device(step.arguments.get("device") or device) not in (device, torch.device(device.type)):
            return NotImplemented
        foreseen = _on_meta(step)
        results = list(tensors_in([foreseen]))
        if not results or not all(self._is_plain(result) and _is_whole(result) for result in results):
            return NotImplemented
        axes, ranks = axes_of(step, results[0].shape), len(results) > 1 and step.name in RANKING
        if axes is None or not (self._is_large(tensors) or results[0].numel() > LARGE_ELEMENTS):
            return NotImplemented
        if (ranks and discrete(tensors[0].dtype)) or (len(results) > 1 and not ranks and "pool" not in step.name):
            return NotImplemented
        self.precision = self.precision.after(results[0].dtype)
        later, placeholders = self._for_later(step), []
        for position, like in enumerate(results):
            if ranks and position:
                placeholders.append(torch.empty_like(like, device=device))
                self._unranked[placeholders[-1].untyped_storage()] = later, self.view(tensors[0])
                continue
            node = self._node(like, device, tensors, axes, partial(self._block, later, position, like.dtype))
            if step.name in _PRODUCTS:
                weight = tensors[1]
                node.reads = math.prod(weight.shape[2:]) if step.name == "convolution" else 1
                node.terms = weight.numel() // like.shape[1] if step.name == "convolution" else weight.shape[-2]
            if step.name in ("sum", "mean", "var") and not discrete(like.dtype):
                node.accumulate = partial(self._accumulated, later, like, device)
            if like.numel() < tensors[0].numel() and self.blocks.is_too_wide(node):
                self.blocks.keep(node)
            placeholders.append(self._placeholder(node))
        if isinstance(foreseen, Tensor):
            return placeholders[0]
        return tuple(None if each is None else placeholders.pop(0) for each in foreseen)

    def _overwrite(self, step: TracedStep) -> bool:
        """Defer a copy over the whole of a tensor's memory. Returns whether it could."""
        target, source = step.arguments["self"], step.arguments["src"]
        if not _is_whole(target) or source.device != target.device:
            return False
        later, like, device = self._for_later(step), _meta(target), target.device

        def run(parts: list[Tensor], shape: list[int]) -> Tensor:
            block = blocks.dense(tuple(map(range, shape)), like, device)
            return self._copy(later.given(self=block, src=parts[0]))

        node = self._node(like, device, [source], aligned([source], like.shape, range(like.ndim)), run)
        self.precision = self.precision.after(target.dtype)
        self._pending[target.untyped_storage()] = node
        return True

    def _node(self, like: Tensor, device: torch.device, tensors: list[Tensor], axes: Axes, run: Any) -> Node:
        operands = list(map(self.view, tensors))
        for operand in operands:
            if operand.node.depth >= MOST_DEPTH:
                self.blocks.keep(operand.node)
        return Node(like, device, None, operands, axes, run, depth=1 + max(each.node.depth for each in operands))

    def _placeholder(self, node: Node) -> Tensor:
        like, device = node.like, node.device
        if like.numel() > (self._most_lent or 0):
            nothing = torch._C._construct_storage_from_data_pointer(0, device, like.nbytes)
            tensor = torch.empty(0, dtype=like.dtype, device=device).set_(nothing, 0, like.shape, like.stride())
        else:
            tensor = torch.empty_strided(like.shape, like.stride(), dtype=like.dtype, device=device)
        self._pending[tensor.untyped_storage()] = node
        return tensor

    def _for_later(self, step: TracedStep) -> TracedStep:
        """A copy of the step to run later: without its tensors, and safe from what the reference does next."""
        return replace(step, arguments=tree_map_only(Tensor, _meta, step.arguments), scalars=deepcopy(step.scalars))

    def _block(
        self, step: TracedStep, position: int, dtype: torch.dtype, parts: list[Tensor], shape: list[int]
    ) -> Tensor:
        given, remaining = step.arguments, iter(parts)
        step = replace(step, arguments=tree_map_only(Tensor, lambda _: next(remaining), given))
        if step.name in _PRODUCTS and not discrete(dtype):
            # PyTorch's own product would cost much, and tell nothing.
            step = replace(step, result=torch.empty(shape, dtype=dtype, device=parts[0].device))
            self._finish(step, reductions.RULES[step.name])
            return step.result.copy_(self.shadows.read(step.result).value)
        block = list(tensors_in([super()._apply(step, parts)]))[position]
        if step.name == "_to_copy" and (shadow := self.shadows.of(block)):
            # Whether the cast of a product is still one depends on the whole tensors, not on their blocks.
            cast, source = _on_meta(replace(step, arguments=given)), given["self"]
            behind = self.shadows.product(parts[0]) if _is_whole(source) and cast.stride() == source.stride() else None
            norm = behind.norm if behind else None
            norm = norm and partial(_laid_out, norm, layout(parts[0]), block.stride())
            shadow.product = behind and Product(behind.terms, norm)
        return block

    def _accumulated(self, step: TracedStep, like: Tensor, device: torch.device, parts: Parts) -> Tensor:
        axes = reduced_axes(step)

        def terms() -> Iterator[tuple[tuple[slice, ...], Estimate]]:
            for box, block in parts():
                place = tuple(slice(None) if a in axes else slice(r.start, r.stop) for a, r in enumerate(box))
                yield place, self.shadows.read(block)

        step = replace(step, result=torch.empty_like(like, device=device))
        self._finish(step, partial(reductions.variance if step.name == "var" else reductions.total, parts=terms))
        return step.result.copy_(self.shadows.read(step.result).value)

    def _rank(self, step: TracedStep, source: NodeView, used: Tensor) -> None:
        """Compute a deferred maximum's indices, for all rows at once. This waits because they are seldom used."""
        require_free(used.device, math.prod(source.shape) * WORKING_BYTES)
        step = step.given(self=self.blocks.block(source, source.box))
        found = step.run()[1]
        indices = torch.empty(0, dtype=found.dtype, device=used.device).set_(used.untyped_storage(), 0, found.shape)
        indices.copy_(found)
        if not ranking.finds_first(step):
            self.rankings.add(ranking.Ranking(step, indices), indices)

    def _copy_for_readers(self, storage: torch.UntypedStorage) -> None:
        """Before a storage is overwritten, give the deferred steps that read it a copy."""
        if readers := list(self._readers.pop(storage, ())):
            copy = self.shadows.copied(storage)
            for node in readers:
                node.whole = torch.empty(0, dtype=node.like.dtype, device=node.device).set_(copy)


def _laid_out(norm: Callable[[], Tensor], place: tuple[Any, ...], strides: tuple[int, ...]) -> Tensor:
    part = norm().as_strided(*place)
    return part.new_empty_strided(part.shape, strides).copy_(part)


def _targets(step: TracedStep) -> list[Tensor]:
    written = (each.name for each in step.operator._schema.arguments if each.alias_info and each.alias_info.is_write)
    return list(tensors_in(step.arguments.get(name) for name in {*written, *written_out(step.operator)}))


def _is_whole(tensor: Tensor) -> bool:
    """Whether the tensor covers each element of its storage exactly once."""
    return bool(tensor.untyped_storage().nbytes() == tensor.nbytes and is_non_overlapping_and_dense_or_false(tensor))


def _meta(tensor: Tensor) -> Tensor:
    storage = torch.UntypedStorage(tensor.untyped_storage().nbytes(), device="meta")
    shape, strides, offset = layout(tensor)
    return torch.empty(0, dtype=tensor.dtype, device="meta").set_(storage, offset, shape, strides)


def _on_meta(step: TracedStep) -> Any:
    """The step's results without their values, or None where PyTorch cannot tell their shapes so."""
    arguments = tree_map_only(Tensor, _meta, step.arguments)
    try:
        return step.call(step.operator, arguments | ({"device": torch.device("meta")} if "device" in arguments else {}))
    except Exception:
        return None
