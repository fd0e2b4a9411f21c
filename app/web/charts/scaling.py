"""An op's latest timings against the size of the problem. static/scaling.js draws them."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.tables import CaseRow, ResultRow, Series, record_of
from app.results.history import is_excluded
from app.results.search import SeriesFilter, narrowed
from app.web.charts.labels import plain
from app.web.formats import device_name, figure, percent
from opsuite.cases import COMMON_KEYS
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.problem import built_in_problem
from opsuite.results import Json, Throughput
from opsuite.units import format_seconds

MOST_POINTS = 3000
_LARGEST_FACTOR = 2**63


def scaling_chart(session: Session, search: SeriesFilter) -> Json | None:
    """Of default plans only. None where no timing has a size."""
    query: Any = select(
        *(Series.case_id, Series.backend, Series.device, Series.on_cpu, Series.track, CaseRow.label, CaseRow.canonical),
        *(ResultRow.id, ResultRow.median_s, ResultRow.disturbed, ResultRow.checked, ResultRow.details),
        *(ResultRow.status, ResultRow.timing_method),
    )
    query = query.join_from(Series, CaseRow).join(ResultRow, ResultRow.id == Series.latest_result_id)
    query = narrowed(query, search).where(Series.variant == "", ResultRow.median_s > 0, ~is_excluded(session))
    rows = session.connection().execute(query.order_by(Series.id).limit(MOST_POINTS)).all()
    rates = {row.id: record_of(row.details, row.status).throughput for row in rows}
    measure, sizes = _sizes(rows, rates)
    several_tracks = len({row.track for row in rows}) > 1
    methods = {(row.backend, row.device, row.timing_method) for row in rows}
    several_methods = len(methods) > len({target[:2] for target in methods})
    groups = defaultdict(list)
    for row in rows:
        if 0 < (size := sizes[row.case_id]) < math.inf:
            words = [row.backend, device_name(row.device, row.on_cpu), *([row.track] if several_tracks else [])]
            words += [row.timing_method] if several_methods and row.timing_method else []
            groups[" · ".join(words)].append(_point(row, size, rates[row.id]))
    if not groups:
        return None
    return {
        "measure": measure,
        "groups": [{"name": plain(name), "points": groups[name]} for name in sorted(groups)],
        "has_ceiling": any(point["share"] is not None for points in groups.values() for point in points),
        "without_size": len(rows) - sum(map(len, groups.values())),
        "cut_short": len(rows) == MOST_POINTS,
    }


def _sizes(rows: Sequence[Any], rates: dict[int, Throughput | None]) -> tuple[str, dict[str, float]]:
    """The best measure of size that the cases share, and each case's size by it.

    A built-in op's FLOPs follow from its case. A plugin's op has them only where a result of that case reports them.
    """
    cases = {row.case_id: row.canonical for row in rows}
    works = {key: work for key, case in cases.items() if (work := _work_of(json.dumps(case)))}
    flops = {row.case_id: rate["tflops"] * 1e12 * row.median_s for row in rows if (rate := rates[row.id])}
    flops |= {key: work.flops for key, work in works.items()}
    if len(flops) == len(cases) and any(flops.values()):
        return "FLOPs", flops
    if len(works) == len(cases):
        return "input elements", {key: work.elements for key, work in works.items()}
    return "product of the case's numbers", {key: _product(case.get("params", case)) for key, case in cases.items()}


class _Work(NamedTuple):
    flops: float
    elements: int


@lru_cache(maxsize=10 * MOST_POINTS)
def _work_of(case_json: str) -> _Work | None:
    """None for a benchmark, and for a plugin's op."""
    case = json.loads(case_json)
    if case.get("op") not in OPS:
        return None
    try:
        signature = built_in_problem(case).signature
    except InputError:  # a plugin's op may have a built-in one's name
        return None
    return _Work(signature.flops, sum(tensor.size for tensor in signature.inputs))


def _product(keys: Json) -> float:
    values = [item for value in keys.values() for item in (value if isinstance(value, list) else [value])]
    sizes = [float(value) for value in values if type(value) in (int, float) and 1 <= value < _LARGEST_FACTOR]
    return math.prod(sizes) if sizes else 0


def _point(row: Any, size: float, rates: Throughput | None) -> Json:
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
            None if share is None else f"{percent(share)} of the device's peak",
        ),
    }
