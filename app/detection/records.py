"""The detector's results. Levels are in the same unit as the timings that it was given."""

from dataclasses import dataclass
from typing import Literal

Shape = Literal["step", "drift"]
Direction = Literal["slower", "faster"]


@dataclass(frozen=True)
class Change:
    """A lasting change of level, as it stood when it was found. Later points never revise it."""

    onset: int  # the first point that belongs to the new level
    found_at: int  # the point whose arrival revealed it
    shape: Shape
    before: float
    after: float

    @property
    def direction(self) -> Direction:
        return "slower" if self.after > self.before else "faster"

    @property
    def ratio(self) -> float:
        return self.after / self.before


@dataclass(frozen=True)
class Baseline:
    """A series' current level and noise band."""

    level: float
    low: float  # `low` to `high` is the noise band
    high: float
    slow_limit: float  # a timing above this is both outside the noise and slower by enough to matter
