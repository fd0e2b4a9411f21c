"""The pattern of an output's wrong elements, in words and as a small map. It often names the bug: a tail, or a tile."""

import math
from typing import NamedTuple

import numpy as np

from opsuite.numerics.dtypes import Array

MAP_SIZE = 48  # cells along each side
# A cell shows its worst error: within the bound; over 1, 10, 100 or 1,000 times it; or not finite.
MAP_SIGNS = ".1234!"
_LEVELS = (1, 10, 100, 1000, np.finfo(np.float64).max)

_NEARLY_ALL = 0.9  # a region counts as wholly wrong at this share, since some elements stay right by luck
_SAMPLES_OF_A_BLOCK, _MOST_SAMPLES, _FEWEST_SAMPLES = 128, 4096, 4
_MOST_LISTED, _MOST_SEARCHED = 4, 2**22
_FIT = 0.1  # a factor or an offset must explain all but this share of an error


class _IndexPattern(NamedTuple):
    words: str
    is_list: bool = False  # just a list of indices, which says little


class WrongElements:
    """Summarises where an output is wrong, block by block, in memory that does not grow with the errors' count."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape or (1,)
        self._count, self._first = 0, math.inf  # the first is a flat index
        self._on_axis = [np.zeros(length, bool) for length in self._shape]
        self._on_rows = np.zeros(math.prod(self._shape[:-1]), bool)  # a row is all of the last axis
        self._map = np.zeros((min(len(self._on_rows), MAP_SIZE), min(self._shape[-1], MAP_SIZE)), np.uint8)
        self._kinds = dict.fromkeys(("NaN", "infinite", "0"), 0)
        self._samples = np.empty((3, 0))

    def add(self, shares: Array, actual: Array, expected: Array, bound: Array, origin: list[int]) -> None:
        """Add a block with at least one wrong element. `shares` are errors over bounds. Arrays may be on a GPU."""
        on_host = np.broadcast_arrays(*map(_on_host, (shares, actual, expected, bound)))
        shares, actual, expected, bound = map(np.atleast_1d, on_host)
        levels = np.searchsorted(_LEVELS, shares).astype(np.uint8)
        wrong: Array = levels > 0
        indices = [start + np.arange(size) for start, size in zip(origin or [0], wrong.shape, strict=True)]
        for axis, marks in enumerate(self._on_axis):
            marks[indices[axis]] |= wrong.any(axis=tuple(other for other in range(wrong.ndim) if other != axis))
        rows = np.ravel(np.ravel_multi_index(np.ix_(np.arange(1), *indices[:-1]), (1, *self._shape[:-1])))
        self._on_rows[rows] |= wrong.any(axis=-1).ravel()
        self._mark_on_map(levels.reshape(len(rows), -1), rows, indices[-1])

        places = np.flatnonzero(wrong)
        row, column = divmod(int(places[0]), wrong.shape[-1])
        self._count += len(places)
        self._first = min(self._first, int(rows[row]) * self._shape[-1] + int(indices[-1][column]))
        values = actual[shares > 1]
        for kind, found in zip(self._kinds, (np.isnan(values), np.isinf(values), values == 0), strict=True):
            self._kinds[kind] += int(found.sum())
        if self._samples.shape[1] < _MOST_SAMPLES:
            some = np.unravel_index(places[:: -(-len(places) // _SAMPLES_OF_A_BLOCK)], wrong.shape)
            self._samples = np.hstack([self._samples, [each[some] for each in (actual, expected, bound)]])

    def error_map(self) -> list[str]:
        """The map as lines of text. The leading axes run down it, and the last one across."""
        return ["".join(MAP_SIGNS[level] for level in row) for row in self._map.tolist()]

    def describe(self, worst_share: float, unwritten: int) -> str:
        """The pattern in words: "3 whole rows, where row % 32 = 31; actual is 0.5 × expected; 40 times the bound"."""
        values = "never written" if unwritten == self._count else self._values()
        size = f"{worst_share:,.{int(worst_share < 10)}f}" if worst_share < 1e6 else "over a million"
        return "; ".join(filter(None, [self._places(), values, f"{size} times the bound" if worst_share > 1 else ""]))

    def _mark_on_map(self, levels: Array, rows: Array, columns: Array) -> None:
        height, width = self._map.shape
        cells, starts = np.unique(columns * width // self._shape[-1], return_index=True)
        worst = np.maximum.reduceat(levels, starts, axis=1)
        np.maximum.at(self._map, np.ix_(rows * height // len(self._on_rows), cells), worst)

    def _places(self) -> str:
        shape, count, size = self._shape, self._count, math.prod(self._shape)
        if count == size:
            return "every element" if size > 1 else ""
        names = {1: ["index"], 2: ["row", "column"]}.get(len(shape)) or [f"index[{n}]" for n in range(len(shape))]
        found = [_condition(name, marks) for name, marks in zip(names, self._on_axis, strict=True)]
        *leading, columns = (int(np.count_nonzero(marks)) for marks in self._on_axis)
        rows = int(np.count_nonzero(self._on_rows))
        box, tail = math.prod(leading) * columns, int(size - self._first)
        if count >= _NEARLY_ALL * tail and tail < box:
            return f"the last {tail:,} elements, counted along the rows"
        if count >= _NEARLY_ALL * box:
            return self._region(found, rows, columns) + _where(found)
        if count >= _NEARLY_ALL * rows * columns:
            found = [_condition("row", self._on_rows), found[-1]]
            return self._region(found, rows, columns) + _where(found, ", with the leading axes flattened")
        where = _where([each for each in found if each and not each.is_list])
        return _counted(count, "element") + where if where else f"{count / size:.2%} of the elements, scattered"

    def _region(self, conditions: list[_IndexPattern | None], rows: int, columns: int) -> str:
        limited = [axis for axis, condition in enumerate(conditions) if condition]
        last = len(conditions) - 1
        if not limited:
            return (
                "nearly every element"
                if self._count >= _NEARLY_ALL * math.prod(self._shape)
                else _counted(self._count, "element")
            )
        if len(limited) == 1 and last > 2 and 0 < limited[0] < last and self._on_axis[limited[0]].sum() == 1:
            return "one whole head or channel"
        if last and columns == self._shape[-1] > 1:
            return _counted(rows, "whole row")
        is_columns = last and rows == len(self._on_rows) > 1
        return _counted(columns, "whole column") if is_columns else _counted(self._count, "element")

    def _values(self) -> str:
        if kind := next((kind for kind, count in self._kinds.items() if count == self._count), None):
            return f"actual is {kind}"
        actual, expected, bound = self._samples
        if len(actual) < _FEWEST_SAMPLES or not np.isfinite(self._samples).all():
            return f"{self._kinds['NaN']:,} are NaN" if self._kinds["NaN"] else ""
        error = np.abs(actual - expected)
        with np.errstate(all="ignore"):
            factor, offset = np.median(actual / expected), np.median(actual - expected)
            digits = 3 + (0 < abs(factor - 1) < 0.1)
            for guess, words in (
                (factor * expected, f"actual is {factor:.{digits}g} × expected"),
                (expected + offset, f"actual is expected {'+' if offset > 0 else '−'} {abs(offset):.3g}"),
            ):
                left = np.abs(actual - guess)
                if np.mean(left <= _FIT * error) >= _NEARLY_ALL and np.all(left <= np.maximum(_FIT * error, 2 * bound)):
                    return words
        return ""


def _condition(name: str, marks: Array) -> _IndexPattern | None:
    """Describe what an axis's marked indices have in common. None if all are marked, or no pattern fits."""
    length, count = len(marks), int(np.count_nonzero(marks))
    first, last = int(np.argmax(marks)), length - 1 - int(np.argmax(marks[::-1]))
    if count == length:
        return None
    if last == length - 1 and count == length - first:
        return _IndexPattern(f"{name} = {first} (the last)" if count == 1 else f"{name} ≥ {first} (the last {count:,})")
    if count == last - first + 1:
        return _IndexPattern(_span(name, first, last))
    if count > _MOST_SEARCHED:
        return None
    indices = np.flatnonzero(marks)
    if periodic := _period(name, indices, length):
        return _IndexPattern(periodic)
    return _IndexPattern(f"{name} is one of {', '.join(map(str, indices))}", True) if count <= _MOST_LISTED else None


def _period(name: str, indices: Array, length: int) -> str | None:
    """Describe indices that repeat with a period. With only two runs, it must be a power of two to count."""
    starts = indices[np.diff(indices, prepend=-2) > 1]
    period = int(starts[-1] - starts[-2])
    residues = np.unique(indices % period)
    low, high = int(residues[0]), int(residues[-1])
    expected = int(np.sum((length - residues + period - 1) // period))
    is_regular = len(residues) == high - low + 1 and expected == len(indices)
    if not is_regular or (len(starts) == 2 and period & (period - 1)):
        return None
    residue = f"{name} % {period}"
    return f"{residue} ≥ {low}" if low < high == period - 1 else _span(residue, low, high)


def _span(name: str, first: int, last: int) -> str:
    if first == last:
        return f"{name} = {first}"
    return f"{first} ≤ {name} ≤ {last}" if first else f"{name} < {last + 1}"


def _where(conditions: list[_IndexPattern | None], remark: str = "") -> str:
    words = " and ".join(condition.words for condition in conditions if condition)
    return f", where {words}{remark}" if words else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _on_host(array: Array) -> Array:
    return array.get() if hasattr(array, "get") else np.asarray(array)
