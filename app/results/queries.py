"""Reading results and series."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, joinedload

from app.db.lookup import fetch
from app.db.paging import Page, PageRequest, paginate
from app.db.tables import AlertMember, Remeasurement, ResultRow, Series
from app.results.outcome import Outcome


@dataclass(frozen=True)
class SeriesFilter:
    op: str | None = None
    backend: str | None = None
    device: str | None = None
    track: str | None = None
    alert: int | None = None


@dataclass(frozen=True, order=True)
class Target:
    """A backend on a device model."""

    backend: str
    device: str
    on_cpu: bool


@dataclass
class Matrix:
    """How many series have each latest outcome, by op and target."""

    cells: dict[str, dict[Target, dict[str, int]]] = field(default_factory=dict)

    @property
    def targets(self) -> list[Target]:
        return sorted({target for row in self.cells.values() for target in row})


def run_results(session: Session, run_id: int, page: PageRequest, outcome: Outcome | None = None) -> Page[ResultRow]:
    query = _whole_results().where(ResultRow.run_id == run_id)
    if outcome:
        query = query.where(ResultRow.outcome == outcome)
    return paginate(session, query, (ResultRow.position, ResultRow.id), page)


def run_remeasurements(session: Session, run_id: int, page: PageRequest) -> Page[Remeasurement]:
    return paginate(session, select(Remeasurement).where(Remeasurement.run_id == run_id), (Remeasurement.id,), page)


def history(session: Session, series_id: int, page: PageRequest, *, newest_first: bool = False) -> Page[ResultRow]:
    query = _whole_results().where(ResultRow.series_id == series_id)
    return paginate(session, query, (ResultRow.measured_at, ResultRow.id), page, descending=newest_first)


def get_series(session: Session, series_id: int) -> Series:
    return fetch(session, Series, series_id, options=[joinedload(Series.latest)])


def list_series(session: Session, wanted: SeriesFilter, page: PageRequest) -> Page[Series]:
    exact = {name: value for name in ("op", "backend", "device", "track") if (value := getattr(wanted, name))}
    query = select(Series).filter_by(**exact).options(joinedload(Series.latest))
    if wanted.alert is not None:
        query = query.where(Series.id.in_(select(AlertMember.series_id).where(AlertMember.alert_id == wanted.alert)))
    return paginate(session, query, (Series.id,), page)


def outcome_matrix(session: Session, track: str) -> Matrix:
    columns = (Series.op, Series.backend, Series.device, Series.on_cpu, Series.latest_outcome)
    query = select(*columns, func.count()).where(Series.track == track).group_by(*columns).order_by(Series.op)
    matrix = Matrix()
    for op, backend, device, on_cpu, outcome, count in session.execute(query):
        matrix.cells.setdefault(op, defaultdict(dict))[Target(backend, device, on_cpu)][str(outcome)] = count
    return matrix


def tracks(session: Session) -> list[str]:
    return list(session.scalars(select(Series.track).distinct().order_by(Series.track)))


def _whole_results() -> Select[Any]:
    return select(ResultRow).options(
        joinedload(ResultRow.series, innerjoin=True), joinedload(ResultRow.environment, innerjoin=True)
    )
