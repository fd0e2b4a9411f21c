"""A series' results over a range of days, and the series that can be drawn beside it."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import false, null, select
from sqlalchemy.orm import Session, joinedload

from app.db.paging import Page, PageRequest, paginate
from app.db.tables import ResultRow, Series, record_of
from app.db.tables.results import MEASURED
from app.results.history import ORDER, is_excluded
from app.results.queries import Days
from app.rules.measures import is_exact
from app.rules.outcomes import WRONG, Outcome
from opsuite.errors import InputError
from opsuite.measures import Measure

MOST_SIBLINGS = 60


class Sample(NamedTuple):
    """As much of a result as a chart shows."""

    id: int
    run_id: int
    at: datetime
    outcome: Outcome
    disturbed: bool
    method: str | None
    environment_id: str
    excluded: bool
    value: float | None  # of the measure that is charted
    error_share: float | None
    ran: str | None
    remark: str | None

    @property
    def is_set_apart(self) -> bool:
        return self.disturbed or self.excluded

    @property
    def went_wrong(self) -> bool:
        return self.outcome in WRONG or self.outcome is Outcome.KNOWN


def samples_of(session: Session, series_id: int, days: Days, measure: Measure) -> list[Sample]:
    """Oldest first, with those that do not count."""
    query: Any = select(
        *(ResultRow.id, ResultRow.run_id, ResultRow.measured_at, ResultRow.outcome),
        *((false(), null()) if is_exact(measure) else (ResultRow.disturbed, ResultRow.timing_method)),
        *(ResultRow.environment_id, is_excluded(session), ResultRow.details, ResultRow.status),
        *(getattr(ResultRow, name) for name in ("median_s", *MEASURED)),
    )
    query = query.where(ResultRow.series_id == series_id, *days.hold_result()).order_by(*ORDER)
    samples = []
    for row in session.connection().execute(query):
        record = record_of(row.details, row.status)
        remark = f"disturbed: {'; '.join(record.disturbed)}" if record.disturbed else record.reason
        samples.append(Sample._make((*row[:8], measure.of(row), record.error_share, record.ran, remark)))
    return samples


def newest_results(session: Session, series_id: int, days: Days, page: PageRequest) -> Page[ResultRow]:
    query = select(ResultRow).where(ResultRow.series_id == series_id, *days.hold_result())
    return paginate(session, query, ORDER, page, descending=True)


def siblings_of(session: Session, series: Series, chosen: Collection[int]) -> list[Series]:
    """The same case on other backends, variants, devices and tracks. `chosen` ones are never cut off."""
    query = select(Series).where(Series.case_id == series.case_id, Series.id != series.id)
    query = query.order_by(Series.id.not_in(chosen), Series.variant, Series.id).limit(MOST_SIBLINGS)
    found = session.scalars(query.options(joinedload(Series.latest))).all()
    if strangers := set(chosen) - {sibling.id for sibling in found}:
        raise InputError("with", f"series {min(strangers)} is not another series of this case")
    return sorted(found, key=lambda other: (other.variant, other.track, other.device, other.backend))
