"""Where an output's wrong elements lie: along each axis, and on a map."""

import math
import re
from typing import NamedTuple

from opsuite.judging.pattern import MAP_SIGNS, MAP_SIZE
from opsuite.results import Result


class Span(NamedTuple):
    first: int
    last: int
    worst: int
    length: int | None  # of the axis, where the output's shape is known


class ErrorMap(NamedTuple):
    width: int
    height: int
    paths: dict[int, str]  # SVG paths of the cells, by their place in MAP_SIGNS


def map_of(result: Result) -> ErrorMap | None:
    rows = [row[:MAP_SIZE] for row in (result.mismatch and result.mismatch.get("map")) or []][:MAP_SIZE]
    if not any(rows):
        return None
    paths = {
        level: "".join(
            f"M{run.start()} {y}h{len(run[0])}v1h-{len(run[0])}z"
            for y, row in enumerate(rows)
            for run in re.finditer(f"{re.escape(sign)}+", row)
        )
        for level, sign in enumerate(MAP_SIGNS[1:], start=1)
    }
    return ErrorMap(max(map(len, rows)), len(rows), {level: path for level, path in paths.items() if path})


def spans_of(result: Result) -> list[Span]:
    if not (mismatch := result.mismatch):
        return []
    region, worst = mismatch["region"], mismatch["index"]
    if len(region) != len(worst) or any(len(ends) != 2 for ends in region):  # an import may say anything
        return []
    fitting = (
        shape
        for shape in result.output_shapes or []
        if len(shape) == len(region)
        and math.prod(shape) == mismatch["total"]
        and all(max(*ends, at) < length for ends, at, length in zip(region, worst, shape, strict=True))
    )
    lengths = next(fitting, [None] * len(region))
    return [Span(first, last, at, length) for (first, last), at, length in zip(region, worst, lengths, strict=True)]
