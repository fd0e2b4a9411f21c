"""A few points as a line the size of a word."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.rules.comparable import Point
from app.rules.outcomes import WRONG, Outcome

WIDTH, HEIGHT, MARGIN = 104, 26, 4
LEAST_SPAN = 0.25  # of the slowest timing, so that noise alone does not fill the height


@dataclass(frozen=True)
class Sparkline:
    line: list[tuple[float, float]]
    wrong_at: list[float]
    width: int = WIDTH
    height: int = HEIGHT

    @property
    def points(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.line)


def sparkline(points: Sequence[Point]) -> Sparkline:
    step = (WIDTH - 2 * MARGIN) / max(len(points) - 1, 1)
    placed = [(round(WIDTH - MARGIN - back * step, 1), point) for back, point in enumerate(reversed(points))][::-1]
    timings = [point.seconds for point in points if point.seconds] or [1.0]
    low, high = min(timings), max(timings)

    def height_of(seconds: float) -> float:
        above_middle = (seconds / high - (low / high + 1) / 2) / max(1 - low / high, LEAST_SPAN)
        return round(HEIGHT / 2 - above_middle * (HEIGHT - 2 * MARGIN), 1)

    return Sparkline(
        line=[(x, height_of(point.seconds)) for x, point in placed if point.seconds],
        wrong_at=[x for x, point in placed if point.outcome in (*WRONG, Outcome.KNOWN)],
    )
