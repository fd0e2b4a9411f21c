"""Inputs aimed at reductions, in which random data would average a lost element away.

Each is an ordinary input set with one tensor changed. That tensor has either a few spikes, which then decide the
result, or long masked stretches. A row is all the elements of one reduction. docs/design/bounds.md says more.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import ml_dtypes
import numpy as np

from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import Array, is_float
from opsuite.spec.op import SHORTEST_ROW, Signature, Tensor
from opsuite.spec.schema import Shape

SMALLEST_TILE = 8
SPIKE = 16.0  # as a logit, it outweighs a million ordinary ones
SPIKES_IN_A_ROW = 3  # so few that each still shows in bfloat16
SCATTERED_IN_A_ROW = 32
MOST_TURNS = 4
SMALL_ELEMENTS, SMALL_FLOPS = 2**20, 2**27  # a case above either gets a single turn


@dataclass(frozen=True)
class Aim:
    """How one targeted input set changes one input. If its rows cannot cover all positions, several sets take turns."""

    kind: Literal["spikes", "tall spikes", "masked"]
    tensor: Tensor
    axes: tuple[int, ...]
    turn: int
    turns: int

    @property
    def description(self) -> str:
        if self.kind == "masked":
            return f"long stretches of {self.tensor.name} masked"
        return f"spikes at the ends and tile edges of {self.tensor.name}"

    @property
    def extents(self) -> Shape:
        return tuple(self.tensor.shape[axis] for axis in self.axes)

    def apply(self, signature: Signature, ordinary: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        """The changed inputs. Those that do not change are shared with the ordinary set."""
        given = ordinary[signature.inputs.index(self.tensor)]
        # Logits keep their random background, or a top-k would be all ties. Zeros add nothing to any other sum.
        changed = given.copy() if self.tensor.maskable else np.zeros_like(given)
        rows = np.moveaxis(changed, self.axes, range(-len(self.axes), 0))
        if self.kind == "masked":
            self._mask(rows, rng)
        else:
            self._add_spikes(rows, rng)
        return [
            changed if tensor == self.tensor else self._companion(tensor, array, changed)
            for tensor, array in zip(signature.inputs, ordinary, strict=True)
        ]

    def _slots(self) -> Array:
        """A number for each row. The numbering continues across turns, so that each turn covers new positions."""
        count = self.tensor.size // math.prod(self.extents)
        return self.turn * count + np.arange(count)

    def _add_spikes(self, rows: Array, rng: np.random.Generator) -> None:
        # Every turn must take its positions from the same list.
        edges = _joint_edges(self.extents, self.extents)
        slots, length = self._slots(), math.prod(self.extents)
        dealt = np.arange(0, len(edges), len(slots) * self.turns)
        positions = edges[(slots[:, None] + dealt) % len(edges)]
        is_linear = self.tensor.role == "weight"
        if is_linear and length <= SCATTERED_IN_A_ROW * len(slots) and self.tensor.size > 4 * length:
            # With enough rows, give every position a spike in some row. This catches edges that depend on the data.
            each = min(math.ceil(2 * length / len(slots)), length // 8)
            scattered = np.resize(rng.permutation(length), (len(slots), each))
            positions = np.hstack([positions, scattered])
        height = SPIKE
        if self.kind == "tall spikes":
            height = min(max(SPIKE, length / len(dealt)), float(ml_dtypes.finfo(rows.dtype).max) / 32)
        # The first of a row is its tallest, and decides a maximum.
        heights = height * np.hstack([np.full((len(slots), 1), 1 + 1 / 16), np.ones_like(positions[:, 1:])])
        if is_linear and rows.dtype.kind != "u":
            heights *= rng.choice([-1, 1], heights.shape)
        row = np.unravel_index(np.arange(len(slots))[:, None], rows.shape[: -len(self.axes)] or (1,))
        target = rows if rows.ndim > len(self.axes) else rows[None]
        target[(*row, *np.unravel_index(positions, self.extents))] = heights.astype(rows.dtype)

    def _mask(self, rows: Array, rng: np.random.Generator) -> None:
        """Mask each row's start, end, middle or a random stretch. Some elements stay, so the answer is finite."""
        length = math.prod(self.extents)
        tail = min(3, length - _power_of_two_below(length))  # so that a first block of any size is wholly masked
        first, stop = sorted(rng.choice(length, 2, replace=False))
        stretches = np.array([(0, length - tail), (3, length), (2, length - 2), (first, stop)])
        position = np.arange(length)
        patterns = (stretches[:, :1] <= position) & (position < stretches[:, 1:])
        masked = patterns[self._slots() % len(patterns)].reshape(rows.shape)
        if rows.dtype == bool:
            rows[...] = ~masked
        else:
            rows[masked] = -np.inf

    def _companion(self, tensor: Tensor, array: Array, changed: Array) -> Array:
        """Adjust another input to suit the changed one: a loss's targets must neither be masked nor cancel a spike."""
        if tensor.role == "probability":
            return np.full_like(array, 0.5)
        if tensor.role != "index" or len(self.tensor.reduced) != 1:
            return array
        by_class = np.moveaxis(changed, self.tensor.reduced[0], -1)
        if by_class.shape != (*array.shape, tensor.classes):
            return array
        chosen = by_class.argmin(-1) if self.kind == "tall spikes" else by_class.argmax(-1)
        return np.where((array >= 0) & (array < tensor.classes) & (array != tensor.ignored), chosen, array).astype(
            array.dtype
        )


def aims_at(problem: Problem) -> list[Aim]:
    """The targeted input sets that a case needs."""
    signature = problem.signature
    tensors = (*signature.inputs, *signature.outputs)
    is_small = signature.flops <= SMALL_FLOPS and max(signature.scratch, *(t.size for t in tensors)) <= SMALL_ELEMENTS
    totals = all(result.shape == () for result in signature.results)
    return [
        aim
        for tensor, placement in zip(signature.inputs, problem.inputs, strict=True)
        if tensor.reduced and tensor.size and not placement.is_expanded
        for aim in _aims_at(tensor, tensor.storage(problem.dtype), totals, MOST_TURNS if is_small else 1)
    ]


def _aims_at(tensor: Tensor, dtype: np.dtype[np.generic], totals: bool, most_turns: int) -> Iterator[Aim]:
    def series(kind: Literal["spikes", "tall spikes", "masked"], axes: tuple[int, ...]) -> Iterator[Aim]:
        extents = tuple(tensor.shape[axis] for axis in axes)
        if math.prod(extents) < SHORTEST_ROW:
            return
        # The axes of a weight or a gradient are mostly reduced one by one, so that its rows are many.
        rows = tensor.size // (max(extents) if tensor.role == "weight" else math.prod(extents))
        in_a_row = 1 if tensor.maskable else SPIKES_IN_A_ROW  # only one can decide a maximum
        needed = 3 if kind == "masked" else len(_joint_edges(extents, 0)) / in_a_row
        turns = min(math.ceil(needed / rows), most_turns)
        yield from (Aim(kind, tensor, axes, turn, turns) for turn in range(turns))

    every_axis = tuple(range(len(tensor.shape)))
    axes = tuple(sorted({every_axis[axis] for axis in tensor.reduced}))
    # A loss adds up its rows too, and none of them gives zero. So a spike there must outweigh all the others.
    tall = totals and is_float(dtype)
    if tall:
        yield from series("tall spikes", every_axis)
    if dtype.kind != "b" and not (tall and axes == every_axis):
        yield from series("spikes", axes)
    if tensor.maskable:
        yield from series("masked", axes)


def _edges(length: int) -> list[int]:
    """The positions that a kernel is likeliest to drop: the ends, each tile's boundary, and each last tile's start."""
    tiles = [2**power for power in reversed(range(length.bit_length())) if SMALLEST_TILE <= 2**power < length]
    sides = (side for tile in tiles for side in (tile - 1, tile))
    return list(dict.fromkeys([length - 1, 0, *sides, *((length - 1) // tile * tile for tile in tiles)]))


@lru_cache(maxsize=64)
def _joint_edges(extents: Shape, seed: int | Shape) -> Array:
    """The edges of several reduced axes as flat positions, both for tiling them as one and for tiling each."""
    positions, rng = _edges(math.prod(extents)), np.random.default_rng(seed)
    for axis, extent in enumerate(extents):
        for edge in _edges(extent) if 1 < extent < math.prod(extents) else ():
            index = rng.integers(extents)
            index[axis] = edge
            positions.append(int(np.ravel_multi_index(tuple(index), extents)))
    return np.array(list(dict.fromkeys(positions)))


def _power_of_two_below(length: int) -> int:
    return 1 << (length - 1).bit_length() - 1
