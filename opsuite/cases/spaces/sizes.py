"""The sizes at which kernels change their code path.

A kernel asks two things of an axis. Its band picks the algorithm: a thread, a warp or a block for each row, a row that
fits in shared memory or not, one launch or several. Its alignment picks the vector width, and the fast path that needs
no remainder. Every band holds every alignment.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache


class Band(IntEnum):
    EMPTY = 0
    ONE = 1
    FEW = 2  # less than a vector
    VECTOR = 3  # up to a warp
    TILE = 4
    BLOCK = 5  # up to the threads of a block
    ROW = 6  # a loop for each thread; the end of registers and of shared memory
    LONG = 7  # a split reduction
    GRID = 8  # past the second and third sizes of a grid, and past 16-bit counts


def _either_side(*limits: int) -> tuple[int, ...]:
    return tuple(limit + step for limit in limits for step in (-1, 0, 1))


# Either side of each limit; multiples of 16; multiples of 8 but not of 16; and the even and odd sizes between them.
SIZES: dict[Band, tuple[int, ...]] = {
    Band.EMPTY: (0,),
    Band.ONE: (1,),
    Band.FEW: (2, 3, 4, 5, 6, 7),
    Band.VECTOR: (8, 9, *_either_side(16), 31, 32, 24, 10, 12, 14, 20, 28, 11, 13, 19, 23),
    Band.TILE: (33, *_either_side(64), 127, 128, 48, 80, 96, 112, 40, 56, 72, 88, 120, 36, 50, 100, 37, 49, 77, 97),
    Band.BLOCK: (
        *(129, *_either_side(256, 512), 1023, 1024, 160, 192, 320, 384, 576, 768),
        *(136, 264, 520, 1000, 130, 196, 300, 770, 197, 333, 769),
    ),
    Band.ROW: (
        *(1025, *_either_side(2048, 4096), 8191, 8192, 1280, 1536, 2880, 3072, 3584, 5120, 7168),
        *(1032, 2056, 4104, 1500, 2050, 4100, 6006, 1031, 3001, 4099),
    ),
    Band.LONG: (8193, *_either_side(16384, 32768), 11008, 12288, 32000, 8200, 49160, 10002, 40004, 20011, 50257),
    Band.GRID: (65535, 65536, 65537, 65600, 65544, 65538, 70001),
}
EVERY_SIZE = sorted(size for sizes in SIZES.values() for size in sizes)
# Pairs of sizes that make over a million elements, which no single launch of an ordinary kernel holds at once.
# They are grouped by the band of the longer one.
LARGE_PAIRS = tuple(
    tuple((a, b) for a in SIZES[band] for b in EVERY_SIZE if b <= a and 2**20 <= a * b <= 5 * 2**18)
    for band in (Band.ROW, Band.LONG, Band.GRID)
)

# Windows, strides, paddings and counts of groups, as steps above the least, with their weights.
SMALL_STEPS = {
    **{(0,): 34, (1,): 22, (2,): 22, (3, 4): 11, (5, 6, 7): 7, (8, 10, 14, 15, 16, 31, 32): 4},
    (63, 64, 127, 128): 3,  # past a warp and a tile
}
RARE_PARAMETERS = ("dilation", "groups")  # any other value than the least turns most fast paths off


@dataclass(frozen=True)
class AxisKind:
    """How an axis's size is drawn. In each case one axis leads and is long, and the others follow and stay short."""

    names: str  # a regular expression
    turns: int  # how often it leads
    leading: Mapping[Band, int]
    following: Mapping[Band, int]
    yielding: int  # how readily it is lowered to keep a case small
    aligned: float = 0.0  # the share of cases in which it is aligned even though the other axes are not
    compiled: tuple[int, ...] = ()  # sizes that often get a specialised kernel, so each must be tried
    # The sizes of such axes in an ordinary small case, used in turn. They differ, so that swapping two axes shows.
    aligned_sizes: tuple[int, ...] = (16, 32, 48)
    ragged_sizes: tuple[int, ...] = (11, 19, 13)
    is_tiled: bool = True  # kernels cut it into tiles, and it may have any size
    is_batch: bool = False


_ANY_AXIS = AxisKind(
    r".*",
    turns=4,
    leading={Band.ROW: 16, Band.BLOCK: 16, Band.TILE: 8, Band.GRID: 6, Band.LONG: 5, Band.EMPTY: 1},
    following={Band.ONE: 13, Band.FEW: 19, Band.VECTOR: 21, Band.TILE: 29, Band.BLOCK: 18, Band.ROW: 3},
    yielding=6,
)
_AXIS_KINDS = (
    # These only count independent problems, which matters at the limits of a grid.
    AxisKind(
        r"batch.*|.*heads|experts|repeats|.*-[4-9]",
        turns=1,
        leading={Band.GRID: 8, Band.TILE: 4, Band.BLOCK: 4, Band.ROW: 3, Band.EMPTY: 2},
        following={Band.ONE: 30, Band.FEW: 58, Band.VECTOR: 12, Band.TILE: 3},
        yielding=64,
        aligned_sizes=(2, 3),
        ragged_sizes=(3, 2),
        is_tiled=False,
        is_batch=True,
    ),
    # Attention has a kernel for each depth, and few go past a block.
    AxisKind(
        r".*depth|head_?(dim|size)",
        turns=2,
        leading={Band.TILE: 10, Band.BLOCK: 10, Band.ROW: 1},
        following={Band.ONE: 2, Band.FEW: 8, Band.VECTOR: 30, Band.TILE: 55, Band.BLOCK: 15},
        yielding=1,
        aligned=0.6,
        compiled=(32, 64, 80, 96, 128, 192, 256),
        aligned_sizes=(64,),
        ragged_sizes=(128,),
        is_tiled=False,
    ),
    AxisKind(
        r"image\d",
        turns=2,
        leading={Band.TILE: 7, Band.BLOCK: 6, Band.ROW: 4, Band.GRID: 3},
        following={Band.ONE: 14, Band.FEW: 32, Band.VECTOR: 42, Band.TILE: 12, Band.BLOCK: 2},
        yielding=8,
        aligned_sizes=(8, 4, 6),
        ragged_sizes=(7, 5, 4),
        is_tiled=False,
    ),
    # The last axis of a shape of any rank, which is the contiguous one.
    replace(_ANY_AXIS, names=r".*-1", turns=8, yielding=3, aligned_sizes=(128, 16), ragged_sizes=(77, 5)),
    replace(_ANY_AXIS, names=r".*-3", aligned_sizes=(2,), ragged_sizes=(3,)),
    _ANY_AXIS,
)
_FIRSTS = [min(sizes) for sizes in SIZES.values()]


@cache
def kind_of(axis: str) -> AxisKind:
    return next(kind for kind in _AXIS_KINDS if re.fullmatch(kind.names, axis))


@cache
def band_of(size: int) -> Band:
    return Band(bisect_right(_FIRSTS, size) - 1)


@cache
def alignment_of(size: int) -> str:
    if size & (size - 1) == 0:
        return "power of two"
    if size % 8 == 0:
        return "16" if size % 16 == 0 else "8"
    if size % 2 == 0:
        return "even"
    return {1: "one above", 15: "one below"}.get(size % 16, "odd")
