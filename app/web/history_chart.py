"""The data of a series' chart. static/history.js draws it."""

from collections.abc import Sequence
from html import escape
from textwrap import shorten

from app.db.tables import ResultRow
from app.web.looks import OUTCOMES
from opsuite.results import Json
from opsuite.units import format_seconds

_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def history_chart(results: Sequence[ResultRow]) -> Json:
    longest = max((result.median_s or 0 for result in results), default=0)
    unit, size = next(((name, size) for name, size in _UNITS if longest >= size), _UNITS[-1])
    points = [
        {
            "at": result.measured_at.isoformat(),
            "time": None if result.median_s is None else result.median_s / size,
            "disturbed": result.disturbed,
            "word": OUTCOMES[result.outcome].word,
            "tone": OUTCOMES[result.outcome].tone,
            "run": result.run_id,
            "hover": _hover(result),
        }
        for result in results
    ]
    return {"unit": unit, "points": points}


def _hover(result: ResultRow) -> str:
    time = "" if result.median_s is None else f", {format_seconds(result.median_s)}"
    lines = [
        f"Run {result.run_id}: {OUTCOMES[result.outcome].word}{time}",
        result.details.get("reason"),
        result.details.get("ran"),
        *(f"disturbed: {cause}" for cause in result.details.get("disturbed", [])),
    ]
    # Plotly reads tags, links among them, in hover text.
    return "<br>".join(escape(shorten(line, 90, placeholder="…"), quote=False) for line in lines if line)
