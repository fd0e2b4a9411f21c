"""Lazily computed tensors, and computing any block of one from blocks of its operands."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count, product

import torch
from torch import Tensor

from opsuite.pytorch.tracing.axes import Axes
from opsuite.pytorch.tracing.shadows import WORKING_BYTES, Product, Shadows, layout, require_free

Box = tuple[range, ...]  # a range along each axis
Parts = Callable[[], Iterable[tuple[Box, Tensor]]]

# Elements in a slice's largest block: the size that suits the device's cache, if cheap to reach, and the hard limit.
FITTING_ELEMENTS, MOST_ELEMENTS = {"cpu": 2**17, "cuda": 2**22}, 2**22
KEPT_ELEMENTS = 2**24  # a tensor up to this size is kept, rather than computed twice
# Work is counted in elements of a pointwise step.
STEP_WORK, READING_WORK, MULTIPLYING_WORK = 2**14, 1 / 4, 1 / 128
CHEAP, WORTHWHILE = 1.1, 1.6  # the growth in total work that a cut may cause: to fit the cache, and to fit at all

_numbers = count()


@dataclass(eq=False)
class Node:
    """A dense tensor, either held in `whole` or to be computed by `run`."""

    like: Tensor  # on the meta device
    device: torch.device
    whole: Tensor | None = None
    operands: list["NodeView"] = field(default_factory=list)
    axes: Axes = field(default_factory=lambda: Axes(frozenset(), ()))
    run: Callable[[list[Tensor], list[int]], Tensor] | None = None  # takes the operands' blocks and the result's shape
    # For a sum: the whole result from all the blocks of its operand, which it may go through more than once.
    accumulate: Callable[[Parts], Tensor] | None = None
    terms: int = 0  # products in each element
    reads: int = 1  # of each element of the first operand
    depth: int = 0
    computed: int = 0  # elements so far
    number: int = field(default_factory=_numbers.__next__)

    @property
    def view(self) -> "NodeView":
        return NodeView(self, *layout(self.like))


@dataclass(frozen=True)
class NodeView:
    """A strided view of a node."""

    node: Node
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def box(self) -> Box:
        return tuple(map(range, self.shape))

    def needs(self, box: Box) -> Box:
        """The box of the node that contains this box of the view."""
        like, first = self.node.like, self._first(box)
        moves = [(len(along) - 1, stride) for along, stride in zip(box, self.strides, strict=True) if len(along) > 1]
        needed, merged = list(map(range, like.shape)), []
        for axis in _innermost_first(like):
            # Axes count as one for as long as the view runs on from one into the next.
            merged.append(axis)
            unit, end = like.stride(merged[0]), like.stride(axis) * like.shape[axis]
            low = first % end // unit * unit
            high = low + sum(steps * (stride % end // unit * unit) for steps, stride in moves)
            if high < end:
                for each in reversed(merged):
                    start, last = (place // like.stride(each) % like.shape[each] for place in (low, high))
                    needed[each] = range(start, last + 1)
                    if start != last:
                        break
                merged = []
        return tuple(needed)

    def within(self, block: Tensor, held: Box, box: Box) -> Tensor:
        """This box of the view, from a block that holds that box of the node and is laid out in the node's order."""
        like, first = self.node.like, self._first(box)
        axes = [(like.stride(a), like.shape[a], held[a].start, block.stride(a)) for a in _innermost_first(like)]

        def place(index: int) -> int:
            return sum((index // stride % size - start) * own for stride, size, start, own in axes)

        strides = [place(first + s) - place(first) if len(r) > 1 else 1 for r, s in zip(box, self.strides, strict=True)]
        return block.as_strided(shape_of(box), strides, place(first))

    def held(self, box: Box) -> Tensor:
        """This box of the view, once the node is whole."""
        assert self.node.whole is not None
        return self.node.whole.as_strided(shape_of(box), self.strides, self._first(box))

    def _first(self, box: Box) -> int:
        return self.offset + sum(along.start * stride for along, stride in zip(box, self.strides, strict=True))


@dataclass
class Route:
    """The steps that compute one box, with their cost."""

    steps: list[tuple[Node, Box, list[Box]]] = field(default_factory=list)  # with the operands' boxes; the last first
    to_keep: list[Node] = field(default_factory=list)  # these are computed whole beforehand
    work: float = 0
    peak: float = 0  # elements in the largest block


class Blocks:
    """Computes blocks of lazy nodes, choosing how to slice them and which to keep whole."""

    def __init__(self, shadows: Shadows) -> None:
        self._shadows = shadows

    def slices(
        self, view: NodeView, box: Box | None = None, keeping: Node | None = None
    ) -> Iterator[tuple[Box, Tensor]]:
        """All of a view, or of a box of it, in blocks of a convenient size."""
        box = view.box if box is None else box
        shape, planned = self._plan(view, box, keeping)
        if shape != shape_of(box):
            # After one large free, glibc keeps freed blocks instead of unmapping them. Remapping would double the time.
            torch.empty(2**25 - 2**16, dtype=torch.uint8, device="cpu")
        for node in reversed(planned.to_keep):
            self.keep(node)
        for part in _tiles(box, shape):
            route = self._route(view, part)
            # A part that straddles two rows of an operand needs both.
            if part != box and route.peak > 2 * max(planned.peak, _fitting(view)) and not route.to_keep:
                yield from self.slices(view, part, keeping)
            else:
                yield part, self._follow(view, part, route)

    def middle(self, view: NodeView) -> Box:
        """The box of the view's middle slice."""
        shape, planned = self._plan(view, view.box, None)
        for node in reversed(planned.to_keep):
            self.keep(node)
        starts = (len(along) // step // 2 * step for along, step in zip(view.box, shape, strict=True))
        return tuple(range(start, start + step) for start, step in zip(starts, shape, strict=True))

    def block(self, view: NodeView, box: Box) -> Tensor:
        if view.node.whole is not None:
            return view.held(box)
        return self._joined(partial(self.slices, view, box), box, view.node, dense_like=None)

    def is_too_wide(self, node: Node) -> bool:
        """Whether even one element of it depends on more than a slice may hold."""
        return self._route(node.view, tuple(range(1) for _ in node.like.shape)).peak > MOST_ELEMENTS

    def keep(self, node: Node, into: Tensor | None = None) -> None:
        """Compute and store the whole node, and release its operands."""
        if node.whole is None:
            require_free(node.device, node.like.nbytes)
            parts: Parts = partial(self.slices, node.view, keeping=node)
            if node.accumulate and self._is_better_accumulated(node):
                parts = partial(iter, [(node.view.box, node.accumulate(partial(self.slices, node.operands[0])))])
            recipe = Node(**vars(node))  # from which a product's norm is computed, if that is ever asked for
            again = partial(self.slices, recipe.view, keeping=recipe)
            node.whole = self._joined(parts, node.view.box, node, node.like, into, again)
            node.operands, node.run, node.accumulate, node.depth = [], None, None, 0
        elif into is not None:
            self._joined(partial(iter, [(node.view.box, node.whole)]), node.view.box, node, node.like, into)

    def _is_better_accumulated(self, node: Node) -> bool:
        def total(view: NodeView, keeping: Node | None) -> tuple[float, float]:
            shape, route = self._plan(view, view.box, keeping)
            return _count(view.box, shape) * route.work, route.peak

        (work, peak), (reading, _) = total(node.view, node), total(node.operands[0], None)
        return peak > MOST_ELEMENTS or (peak > _fitting(node.view) and work > 4 * reading)

    def _plan(self, view: NodeView, box: Box, keeping: Node | None) -> tuple[list[int], Route]:
        """Choose the slices' shape by halving axes, each time the one that leaves the least total work."""

        def tried(shape: list[int]) -> tuple[float, list[int], Route]:
            route = self._route(view, next(_tiles(box, shape)), _count(box, shape), keeping)
            return _count(box, shape) * route.work, shape, route

        work, shape, route = tried(shape_of(box))
        while route.peak > _fitting(view):
            cuts = ([*shape[:a], -(-size // 2), *shape[a + 1 :]] for a, size in enumerate(shape) if size > 1)
            # Outer axes win a near tie, because their slices are contiguous.
            best = min(enumerate(map(tried, cuts)), key=lambda cut: cut[1][0] * (1 + cut[0] / 100), default=None)
            if best is None or best[1][0] > work * (WORTHWHILE if route.peak > MOST_ELEMENTS else CHEAP):
                break
            work, shape, route = best[1]
        return shape, route

    def _route(self, view: NodeView, box: Box, times: float = 0, keeping: Node | None = None) -> Route:
        """Plan the computing of one box. If there are `times` such boxes, mark nodes that are cheaper kept."""
        route = Route(work=STEP_WORK + size_of(box), peak=size_of(box))
        needed: dict[Node, Box] = {}
        waiting: list[tuple[int, Node]] = []

        def ask(view: NodeView, box: Box) -> None:
            if (node := view.node).whole is None:
                if node not in needed:
                    heapq.heappush(waiting, (-node.number, node))
                needs = view.needs(box)
                needed[node] = tuple(map(_hull, needs, needed.get(node, needs)))

        ask(view, box)
        while waiting:
            node = heapq.heappop(waiting)[1]
            box = tuple(r if a in node.axes.free else range(node.like.shape[a]) for a, r in enumerate(needed[node]))
            size, whole = size_of(box), node.like.numel()
            if times and node is not keeping and whole <= KEPT_ELEMENTS and node.computed + times * size >= 2 * whole:
                route.to_keep.append(node)
                route.work += whole * (2 + node.depth + node.terms * MULTIPLYING_WORK) / times
                continue
            boxes = [
                tuple(range(length) if tie is None else box[tie] for length, tie in zip(each.shape, ties, strict=True))
                for each, ties in zip(node.operands, node.axes.ties, strict=True)
            ]
            route.steps.append((node, box, boxes))
            route.work += STEP_WORK + size * (1 + node.terms * MULTIPLYING_WORK)
            route.peak = max(route.peak, size)
            for position, (operand, part) in enumerate(zip(node.operands, boxes, strict=True)):
                ask(operand, part)
                route.work += size_of(part) * READING_WORK * (1 if position else node.reads)
                held = operand.node.whole
                is_plain_factor = node.terms and held is not None and not self._shadows.of(held)
                route.peak = max(route.peak, size_of(part) / (4 if is_plain_factor else 1))
        return route

    def _follow(self, view: NodeView, box: Box, route: Route) -> Tensor:
        require_free(view.node.device, int(route.peak * WORKING_BYTES))
        blocks: dict[Node, tuple[Tensor, Box]] = {}
        uses = Counter([view.node, *(operand.node for node, _, _ in route.steps for operand in node.operands)])

        def take(view: NodeView, box: Box) -> Tensor:
            if view.node not in blocks:
                return view.held(box)
            uses[view.node] -= 1
            return view.within(*(blocks[view.node] if uses[view.node] else blocks.pop(view.node)), box)

        for node, own, boxes in reversed(route.steps):
            assert node.run is not None
            block = node.run(list(map(take, node.operands, boxes)), shape_of(own))
            assert (list(block.shape), block.dtype) == (shape_of(own), node.like.dtype)
            if block.storage_offset() or _distinct_strides(block) != _distinct_strides(dense(own, node.like, "meta")):
                block = self._joined(partial(iter, [(own, block)]), own, node, node.like)
            blocks[node] = block, own
            node.computed += block.numel()
        return take(view, box)

    def _joined(
        self,
        parts: Parts,
        box: Box,
        node: Node,
        dense_like: Tensor | None,
        into: Tensor | None = None,
        parts_again: Parts | None = None,
    ) -> Tensor:
        """One tensor from the parts of a box, with their estimates."""
        order = torch.empty(shape_of(box), dtype=node.like.dtype, device="meta") if dense_like is None else dense_like
        joined, behind = dense(box, order, node.device) if into is None else into, None
        for part, block in parts():
            place = joined[_index(part, box)]
            place.copy_(block)
            if self._shadows.of(block) or self._shadows.of(joined):
                self._shadows.write(place, self._shadows.read(block))
            behind = self._shadows.product(block)
        if behind and (shadow := self._shadows.of(joined)):
            norm = partial(self._joined_norm, parts_again or parts, box, order, node.device)
            shadow.product = Product(behind.terms, behind.norm and cache(norm))
        return joined

    def _joined_norm(self, parts: Parts, box: Box, order: Tensor, device: torch.device) -> Tensor:
        norms = dense(box, order, device, torch.float64)
        for part, block in parts():
            if (behind := self._shadows.product(block)) and behind.norm:
                norms[_index(part, box)] = behind.norm().as_strided(*layout(block))
        return norms


def shape_of(box: Box) -> list[int]:
    return list(map(len, box))


def size_of(box: Box) -> int:
    return math.prod(map(len, box))


def dense(box: Box, like: Tensor, device: torch.device | str, dtype: torch.dtype | None = None) -> Tensor:
    """An empty tensor for a box, with its axes in the same order in memory."""
    order = sorted(range(like.ndim), key=lambda axis: -like.stride(axis))
    return torch.empty_permuted(shape_of(box), order, dtype=dtype or like.dtype, device=device)


def _distinct_strides(tensor: Tensor) -> list[int]:
    return [stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]


def _innermost_first(like: Tensor) -> list[int]:
    return sorted((axis for axis, size in enumerate(like.shape) if size > 1), key=like.stride)


def _fitting(view: NodeView) -> int:
    return FITTING_ELEMENTS[view.node.device.type]


def _hull(a: range, b: range) -> range:
    return range(min(a.start, b.start), max(a.stop, b.stop))


def _tiles(box: Box, shape: list[int]) -> Iterator[Box]:
    steps = zip(box, shape, strict=True)
    return product(*([along[at : at + step] for at in range(0, len(along), step)] for along, step in steps))


def _count(box: Box, shape: list[int]) -> float:
    return math.prod(len(along) / step for along, step in zip(box, shape, strict=True))


def _index(part: Box, box: Box) -> tuple[slice, ...]:
    return tuple(slice(own.start - each.start, own.stop - each.start) for own, each in zip(part, box, strict=True))
