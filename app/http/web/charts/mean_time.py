"""The mean time of one backend and device, placed in a box of 100 by 100 that the page stretches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.http.web.queries.last_days import TimeSlot
from app.http.web.queries.matrix import MatrixColumn
from app.rules.noise import noise_ratio

LEAST_SPAN = 1.12  # so that noise alone does not fill the height
MARGIN = 12


@dataclass(frozen=True)
class MeanTime:
    line: list[tuple[float, float]]  # from the start of the first timed step to the end of the last
    start_y: float
    time_ratio: float
    is_noise: bool  # it varies this much from one step to the next


def mean_times(by_target: Mapping[MatrixColumn, Sequence[TimeSlot]]) -> dict[MatrixColumn, MeanTime]:
    """Of the targets that have timings. They share a logarithmic scale, so that a small wobble looks small."""
    ratios = {
        target: found
        for target, steps in by_target.items()
        if (found := {place: step.time_ratio for place, step in enumerate(steps) if step.time_ratio})
    }
    span = max([LEAST_SPAN, *(max(1, *each.values()) / min(1, *each.values()) for each in ratios.values())])
    return {target: _placed(each, len(by_target[target]), span) for target, each in ratios.items()}


def _placed(ratios: dict[int, float], steps: int, span: float) -> MeanTime:
    points = {min(ratios): 1.0, **{place + 0.5: ratio for place, ratio in ratios.items()}}
    middle = math.sqrt(min(points.values()) * max(points.values()))

    def height_of(ratio: float) -> float:
        return round(50 - math.log(ratio / middle, span) * (100 - 2 * MARGIN), 1)

    line = [(round(100 * place / steps, 2), height_of(ratio)) for place, ratio in points.items()]
    latest, noise = ratios[max(ratios)], noise_ratio(list(ratios.values())) or 1
    return MeanTime(line, height_of(1), latest, is_noise=1 / noise < latest < noise)
