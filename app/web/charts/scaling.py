"""An op's latest timings against the size of the problem. static/scaling.js draws them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.tables import CaseRow, ResultRow, Series, record_of
from app.results.history import is_excluded
from app.results.search import SeriesFilter, narrowed
from app.web.charts.labels import plain
from app.web.formats import device_name, figure, percent
from opsuite.cases import COMMON_KEYS
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.units import format_seconds

MOST_POINTS = 3000
_LARGEST_FACTOR = 2**63

Size = Callable[[Any], float]


def scaling_chart(session: Session, search: SeriesFilter) -> Json | None:
    """Of default plans only. None where no timing has a size."""
    query: Any = select(
        *(Series.op, Series.backend, Series.device, Series.on_cpu, Series.track, CaseRow.label, CaseRow.canonical),
        *(ResultRow.id, ResultRow.median_s, ResultRow.disturbed, ResultRow.checked, ResultRow.details),
        *(ResultRow.status, ResultRow.timing_method),
    )
    query = query.join_from(Series, CaseRow).join(ResultRow, ResultRow.id == Series.latest_result_id)
    query = narrowed(query, search).where(Series.variant == "", ResultRow.median_s > 0, ~is_excluded(session))
    rows = session.connection().execute(query.order_by(Series.id).limit(MOST_POINTS)).all()
    measure, size_of = _measure(rows)
    several_tracks = len({row.track for row in rows}) > 1
    methods = {(row.backend, row.device, row.timing_method) for row in rows}
    several_methods = len(methods) > len({target[:2] for target in methods})
    groups = defaultdict(list)
    for row in rows:
        if 0 < (size := size_of(row)) < math.inf:
            words = [row.backend, device_name(row.device, row.on_cpu), *([row.track] if several_tracks else [])]
            words += [row.timing_method] if several_methods and row.timing_method else []
            groups[" · ".join(words)].append(_point(row, size))
    if not groups:
        return None
    return {
        "measure": measure,
        "groups": [{"name": plain(name), "points": groups[name]} for name in sorted(groups)],
        "has_ceiling": any(point["share"] is not None for points in groups.values() for point in points),
        "cut_short": len(rows) == MOST_POINTS,
    }


def _measure(rows: Sequence[Any]) -> tuple[str, Size]:
    """The best measure of size that nearly all of the results have."""
    if sum(_flops(row) > 0 for row in rows) >= 0.9 * len(rows):
        return "FLOPs", _flops
    if all(map(_has_built_in_shapes, rows)):
        return "input elements", lambda row: sum(math.prod(row.canonical[key]) for key in OPS[row.op].shapes)
    return "product of the numbers in the case", lambda row: _product(row.canonical.get("params", row.canonical))


def _has_built_in_shapes(row: Any) -> bool:
    """A plugin's op may have a built-in's name, and other keys."""
    is_op = row.op in OPS and "op" in row.canonical
    return is_op and all(isinstance(row.canonical.get(key), list) for key in OPS[row.op].shapes)


def _flops(row: Any) -> float:
    rates = record_of(row.details, row.status).throughput
    return float(rates["tflops"] * 1e12 * row.median_s) if rates else 0


def _product(keys: Json) -> float:
    values = [item for value in keys.values() for item in (value if isinstance(value, list) else [value])]
    sizes = [float(value) for value in values if type(value) in (int, float) and 1 <= value < _LARGEST_FACTOR]
    return math.prod(sizes) if sizes else 0


def _point(row: Any, size: float) -> Json:
    rates = record_of(row.details, row.status).throughput
    share = rates.get("roofline_share") if rates else None
    remarks = [format_seconds(row.median_s), *["disturbed"] * row.disturbed, *["timed only"] * (not row.checked)]
    return {
        "id": row.id,
        "size": size,
        "seconds": row.median_s,
        "share": share,
        "dtype": str(row.canonical.get("dtype", COMMON_KEYS["dtype"][0])),
        "disturbed": row.disturbed,
        "hover": plain(
            row.label,
            ", ".join(remarks),
            f"{figure(rates['tflops'])} TFLOP/s, {figure(rates['gbps'])} GB/s" if rates else None,
            None if share is None else f"{percent(share)} of the ceiling",
        ),
    }
