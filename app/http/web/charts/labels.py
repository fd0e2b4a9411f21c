"""Text and units for Plotly."""

from collections.abc import Iterable
from html import escape

from opsuite.measures import Measure

LONGEST_LINE = 90

_SECONDS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
_UNITS = {
    Measure.MEMORY: (("GiB", 2.0**30), ("MiB", 2.0**20), ("KiB", 2.0**10), ("B", 1.0)),
    Measure.SPEEDUP: (("×", 1.0),),
}


def plain(*lines: str | None) -> str:
    """Plotly reads tags, links among them, in every label."""
    cut = (line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines if line)
    return "<br>".join(escape(line, quote=False) for line in cut)


def unit_for(values: Iterable[float], measure: Measure = Measure.TIME) -> tuple[str, float]:
    """Its name, and its size in seconds or bytes."""
    greatest, units = max(values, default=0), _UNITS.get(measure, _SECONDS)
    return next(((name, size) for name, size in units if greatest >= size), units[-1])


def axis_title(measure: Measure, unit: str) -> str:
    return f"{'median time' if measure is Measure.TIME else measure.noun} ({unit})"
