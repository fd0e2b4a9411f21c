"""An op's latest results against one of its parameters, with a line for each backend. static/scaling.js draws them."""

import json
from collections.abc import Mapping
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.http.web.charts.labels import axis_title, plain, unit_for
from app.http.web.charts.sweeps import Plot, plot_of
from app.http.web.formats import percent
from app.http.web.queries.shapes import Latest, OpResults
from app.rules.measures import is_exact
from app.rules.outcomes import Outcome
from app.storage.db.statements import is_among
from app.storage.db.tables import ResultRow
from opsuite.cases.case import COMMON_KEYS
from opsuite.measures import Measure
from opsuite.results import Json

MOST_PANELS = 6
ROOFLINE: Literal["roofline_share"] = "roofline_share"

Charted = Measure | Literal["roofline_share"]


class ScalingChart(NamedTuple):
    plot: Plot
    titles: list[str]  # of its panels
    data: Json
    left_out: int  # of the results that have a value


def scaling_chart(session: Session, op: OpResults, charted: Charted, axis: str | None) -> ScalingChart | None:
    """None where no result has both a value and a place on the axis."""
    if isinstance(charted, Measure):
        values = {result.id: value for result in op.results if (value := charted.of(result)) is not None}
        unit, size = unit_for(values.values(), charted)
        title = axis_title(charted, unit)
    else:
        values, size, title = _roofline_shares(session, op), 0.01, "share of the measured peak (%)"
    cases = {result.case_id: result.case for result in op.results if result.id in values}
    if not (plot := plot_of(cases, axis) if cases else None):
        return None

    def line(results: list[Latest], positions: Mapping[str, float]) -> Json:
        """In columns, since it can have thousands of points."""
        placed = (result for result in results if result.id in values and result.case_id in positions)
        some = sorted(placed, key=lambda result: positions[result.case_id])
        return {
            "id": [result.id for result in some],
            "x": [positions[result.case_id] for result in some],
            "y": [min(values[result.id] / size, 1e300) for result in some],
            "mark": [_mark(result, charted, plot.has_lines) for result in some],
            "hover": [_hover(result, charted, values[result.id]) for result in some],
        }

    sweeps = sorted(plot.sweeps[:MOST_PANELS], key=lambda sweep: sweep.title)
    panels = [[line(results, sweep.positions) for results in op.lines.values()] for sweep in sweeps]
    limits = {Measure.SPEEDUP: (1, plain(op.baseline or "baseline")), ROOFLINE: (100, "measured peak")}
    data = {
        "names": list(map(plain, op.lines)),
        "panels": panels,
        "titles": {"x": plain(plot.axis), "y": title},
        "has_lines": plot.has_lines,
        "limit": limits.get(charted),
    }
    shown = sum(len(each["id"]) for panel in panels for each in panel)
    return ScalingChart(plot, [sweep.title for sweep in sweeps], data, len(values) - shown)


def _roofline_shares(session: Session, op: OpResults) -> dict[int, float]:
    timed = is_among(session, ResultRow.id, [result.id for result in op.results if result.median_s])
    rows = session.connection().execute(select(ResultRow.id, ResultRow.details).where(timed))
    shares = {key: details.get("throughput", {}).get(ROOFLINE) for key, details in rows}
    return {key: share for key, share in shares.items() if share is not None}


def _mark(result: Latest, charted: Charted, has_lines: bool) -> str:
    """What its symbol tells. On a line, the panel's title has the dtype."""
    if _is_disturbed(result, charted):
        return "disturbed"
    dtype = None if has_lines or "dtype" not in result.case else json.loads(result.case).get("dtype")
    return dtype if dtype in COMMON_KEYS["dtype"] else COMMON_KEYS["dtype"][0]


def _hover(result: Latest, charted: Charted, value: float) -> str:
    spelt = charted.spell(value) if isinstance(charted, Measure) else f"{percent(value)} of the device's peak"
    remarks = ", disturbed" * _is_disturbed(result, charted) + ", timed only" * (result.outcome is Outcome.TIMED)
    return plain(result.label, f"{result.backend}: {spelt}{remarks}")


def _is_disturbed(result: Latest, charted: Charted) -> bool:
    return result.disturbed and not (isinstance(charted, Measure) and is_exact(charted))
