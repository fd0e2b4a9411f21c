"""The speed index of one backend and device, placed in a box of 100 by 100 that the page stretches."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.web.queries.last_days import Step

START = 100
LEAST_SPAN = 12  # so that noise alone does not fill the height
MARGIN = 12


@dataclass(frozen=True)
class SpeedIndex:
    line: list[tuple[float, float]]  # from the start of the first timed step to the end of the last
    start_y: float
    latest: float
    time_ratio: float


def speed_index(steps: Sequence[Step]) -> SpeedIndex | None:
    """Higher is faster."""
    ratios = {place: step.time_ratio for place, step in enumerate(steps) if step.time_ratio}
    if not ratios:
        return None
    values = {min(ratios): float(START)} | {place + 0.5: START / ratio for place, ratio in ratios.items()}
    low, high = min(values.values()), max(values.values())

    def height_of(value: float) -> float:
        return round(50 - (value - (low + high) / 2) / max(high - low, LEAST_SPAN) * (100 - 2 * MARGIN), 1)

    line = [(round(100 * place / len(steps), 1), height_of(value)) for place, value in values.items()]
    return SpeedIndex(line, height_of(START), values[max(values)], ratios[max(ratios)])
