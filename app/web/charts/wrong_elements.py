"""Where along each axis of an output its wrong elements lie."""

import math
from typing import NamedTuple

from opsuite.results import Result


class Span(NamedTuple):
    first: int
    last: int
    worst: int
    length: int | None  # of the axis, where the output's shape is known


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
