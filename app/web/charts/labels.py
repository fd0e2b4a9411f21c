"""Text and units for Plotly."""

from collections.abc import Iterable
from html import escape

LONGEST_LINE = 90

_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def plain(*lines: str | None) -> str:
    """Plotly reads tags, links among them, in every label."""
    cut = (line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines if line)
    return "<br>".join(escape(line, quote=False) for line in cut)


def unit_for(timings: Iterable[float]) -> tuple[str, float]:
    """Its name, and its size in seconds."""
    longest = max(timings, default=0)
    return next(((name, size) for name, size in _UNITS if longest >= size), _UNITS[-1])
