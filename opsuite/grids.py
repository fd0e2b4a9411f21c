"""Grids: `grid.KEY` lists values, and a case stands for every combination of them."""

import itertools
import math
from collections.abc import Iterator

from opsuite.errors import InputError
from opsuite.results import Json

MAX_CASES = 100_000

Grid = dict[str, list[object]]


def grid_of(table: Json) -> Grid:
    grid = table.get("grid", {})
    if not isinstance(grid, dict):
        raise InputError("grid", 'must be a table of lists, such as grid.dtype = ["float32", "float16"]')
    for key, choices in grid.items():
        if not isinstance(choices, list) or not choices:
            raise InputError(f"grid.{key[:60]}", "must be a list of one or more values")
        if key in table:
            raise InputError(f"grid.{key[:60]}", "is also given outside the grid")
    return grid


class Expansion:
    """Expands the grids of one suite or list, and refuses one that would exceed the limit before expanding it."""

    def __init__(self, limit: int, shared: Grid | None = None) -> None:
        self._limit, self._shared, self._count = limit, shared or {}, 0

    def of(self, entry: Json) -> Iterator[Json]:
        own = grid_of(entry)
        grid = own | {key: choices for key, choices in self._shared.items() if key not in entry and key not in own}
        self._count += math.prod(map(len, grid.values()))
        if self._count > self._limit:
            raise InputError("grid" if grid else "op", f"makes the suite exceed the limit of {self._limit:,} cases")
        fixed = {key: value for key, value in entry.items() if key != "grid"}
        for combination in itertools.product(*grid.values()):
            yield fixed | dict(zip(grid, combination, strict=True))
