"""The numbers that are tracked for each result, and how each is written."""

from enum import StrEnum
from typing import Any

from opsuite.units import format_bytes, format_seconds


class Measure(StrEnum):
    """A tracked quantity. Except for the speed-up, each value is the name of a field of a result."""

    TIME = "median_s"
    SPEEDUP = "speedup"
    MEMORY = "peak_bytes"
    LAUNCH = "launch_s"
    FIRST_CALL = "first_call_s"

    @property
    def noun(self) -> str:
        return _NOUNS[self]

    def of(self, result: Any) -> float | None:
        value: float | None = (
            speedup(result.baseline_s, result.median_s) if self is Measure.SPEEDUP else getattr(result, self)
        )
        return value

    def spell(self, value: float) -> str:
        if self is Measure.SPEEDUP:
            return f"{value:.2f}×"
        return format_bytes(value) if self is Measure.MEMORY else format_seconds(value)


_GREATEST_SPEEDUP = 1e18  # an import can claim any time, and JSON has no infinity
_NOUNS = {
    Measure.TIME: "time",
    Measure.SPEEDUP: "speed-up",
    Measure.MEMORY: "peak memory",
    Measure.LAUNCH: "launch time",
    Measure.FIRST_CALL: "first call",
}


def speedup(baseline_s: float | None, median_s: float | None) -> float | None:
    return min(baseline_s / median_s, _GREATEST_SPEEDUP) if baseline_s and median_s else None
