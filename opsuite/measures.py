"""The numbers that are tracked for each result, and how each is written."""

from enum import StrEnum

from opsuite.units import format_bytes, format_seconds


class Measure(StrEnum):
    """Each value names an attribute of a result, and of every record that stands for one."""

    TIME = "median_s"
    SPEEDUP = "speedup"
    MEMORY = "peak_bytes"
    LAUNCH = "launch_s"
    FIRST_CALL = "first_call_s"

    @property
    def noun(self) -> str:
        return _NOUNS[self]

    def of(self, result: object) -> float | None:
        value: float | None = getattr(result, self)
        return value

    def spell(self, value: float) -> str:
        if self is Measure.SPEEDUP:
            return f"{value:.2f}×"
        return format_bytes(value) if self is Measure.MEMORY else format_seconds(value)


_NOUNS = {
    Measure.TIME: "time",
    Measure.SPEEDUP: "speed-up",
    Measure.MEMORY: "peak memory",
    Measure.LAUNCH: "launch time",
    Measure.FIRST_CALL: "first call",
}


def speedup(baseline_s: float | None, median_s: float | None) -> float | None:
    return baseline_s / median_s if baseline_s and median_s else None
