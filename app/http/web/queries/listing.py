"""The list of series, in the order in which a reader wants them: those in trouble first, then by shape."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session, joinedload

from app.http.web.formats import device_name
from app.rules.outcomes import WRONG
from app.storage.db.paging import PageRequest, start_of
from app.storage.db.tables import CaseRow, ProblemRow, Series
from app.storage.results.queries import is_archived
from app.storage.results.search import SeriesFilter, narrowed, slowdowns

MOST_SORTED_BY_SHAPE = 5000


@dataclass(frozen=True)
class SeriesListing:
    items: list[Series]
    next: str | None
    total: int


def list_worst_first(session: Session, search: SeriesFilter, request: PageRequest) -> SeriesListing:
    start = start_of(request)
    end = start + request.limit
    is_slower = Series.id.in_(slowdowns().with_only_columns(ProblemRow.series_id))
    urgency = case((Series.latest_outcome.in_(WRONG), 0), (is_slower, 1), else_=2).label("urgency")
    # The database leaves out an outer join that the count does not need.
    matches = narrowed(select(Series.id, urgency, Series.op, CaseRow.label).outerjoin_from(Series, CaseRow), search)
    total = session.execute(matches.with_only_columns(func.count())).scalar_one()
    if total <= MOST_SORTED_BY_SHAPE:
        rows = session.connection().execute(matches).all()
        ordered = sorted((rank, op, by_numbers(label), key) for key, rank, op, label in rows)
        ids = [key for *_, key in ordered[start:end]]
    else:
        in_order = matches.order_by(urgency, Series.op, CaseRow.label, Series.id)
        ids = list(session.scalars(in_order.offset(start).limit(request.limit)))
    found = session.scalars(select(Series).where(Series.id.in_(ids)).options(joinedload(Series.latest)))
    return SeriesListing(
        sorted(found, key=lambda series: ids.index(series.id)), str(end) if end < total else None, total
    )


@lru_cache(maxsize=4 * MOST_SORTED_BY_SHAPE)
def by_numbers(label: str) -> str:
    """Puts 8×64 before 16×64."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(13), label)


MOST_OPS = 500


@dataclass(frozen=True)
class FilterChoices:
    tracks: list[str]
    backends: list[str]
    devices: dict[str, str]  # each with the name that it is shown by


def choices(session: Session) -> FilterChoices:
    query = select(Series.track, Series.backend, Series.device, Series.on_cpu).where(~is_archived(Series.track))
    rows = session.execute(query.distinct()).all()
    return FilterChoices(
        tracks=sorted({row.track for row in rows}),
        backends=sorted({row.backend for row in rows}),
        devices=dict(sorted((row.device, device_name(row.device, row.on_cpu)) for row in rows)),
    )


def measured_ops(session: Session) -> list[str]:
    return list(session.scalars(select(Series.op).distinct().order_by(Series.op).limit(MOST_OPS)))
