"""The first page: open alerts, and how many series stand where, by op and by backend and device."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastapi import Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app import fleet
from app.alerts.queries import AlertFilter, list_alerts
from app.db.paging import PageRequest
from app.db.tables import AlertMember, AlertState, Series
from app.http.dependencies import Reader
from app.results.history import is_retired
from app.results.queries import tracks
from app.results.search import OUTCOMES_OF, Standing, slowdowns
from app.rules.names import MAIN_TRACK, Name
from app.runs.queries import list_runs
from app.web.rendering import page_router, render

MOST_OPS = 150

_STANDING_OF = {outcome: standing for standing, outcomes in OUTCOMES_OF.items() for outcome in outcomes}

Counts = Counter[Standing]


class Target(NamedTuple):
    device: str
    backend: str
    on_cpu: bool


@dataclass(frozen=True)
class Matrix:
    rows: dict[str, dict[Target, Counts]]  # ops in trouble first
    targets: list[Target]
    totals: Counts
    ops_left_out: int


def matrix_of(session: Session, track: str) -> Matrix:
    cell = (Series.op, Series.device, Series.backend, Series.on_cpu)
    by_outcome: Any = select(Series.latest_outcome, func.count(), *cell).where(Series.track == track, ~is_retired())
    is_slower = Series.id.in_(slowdowns().with_only_columns(AlertMember.series_id))
    slower = select(func.count(), *cell).where(Series.track == track, is_slower).group_by(*cell)
    rows: dict[str, dict[Target, Counts]] = defaultdict(lambda: defaultdict(Counter))
    totals: Counts = Counter()

    def add(standing: Standing, count: int, op: str, device: str, backend: str, on_cpu: bool) -> None:
        rows[op][Target(device, backend, on_cpu)][standing] += count
        totals[standing] += count

    for row in session.execute(by_outcome.group_by(*cell, Series.latest_outcome)):
        add(_STANDING_OF[row.latest_outcome], *row[1:])
    for row in session.execute(slower):
        add(Standing.SLOWER, *row)

    def urgency(op: str) -> tuple[bool, bool, str]:
        present = {standing for counts in rows[op].values() for standing in counts}
        return Standing.FAILING not in present, Standing.SLOWER not in present, op

    shown = {op: dict(rows[op]) for op in sorted(rows, key=urgency)[:MOST_OPS]}
    return Matrix(shown, sorted({target for row in shown.values() for target in row}), totals, len(rows) - len(shown))


router = page_router()


@router.get("/")
def overview_page(request: Request, session: Reader, track: Name | None = None) -> Response:
    known = tracks(session)
    track = track or (MAIN_TRACK if MAIN_TRACK in known or not known else known[0])
    return render(
        request,
        "overview.html",
        alerts=list_alerts(session, AlertFilter(state=AlertState.OPEN, muted=False), PageRequest(limit=5)),
        matrix=matrix_of(session, track),
        track=track,
        tracks=known,
        runs=list_runs(session, PageRequest(limit=6)),
        workers=fleet.list_workers(session),
    )
