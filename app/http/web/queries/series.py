"""What a series' pages show: its results over time, its trend, and what surrounds one result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import false, null, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.changes import problems_around
from app.alerts.queries import Headline, headlines
from app.rules.comparable import Point, timings_like
from app.rules.measures import is_exact
from app.rules.noise import noise_ratio
from app.rules.outcomes import WRONG, Outcome
from app.rules.verdicts import COMPARISON, PairVerdict, judge_timing
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.tables import ProblemRow, Remeasurement, ResultRow, Series, record_of
from app.storage.db.tables.results import MEASURED
from app.storage.results.history import ORDER, is_excluded, newest_points
from app.storage.results.queries import Days
from app.storage.results.search import slowdowns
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


POINTS = 20


@dataclass(frozen=True)
class Trend:
    points: list[Point]
    ratio: float | None = None  # the latest timing over the usual one before it, or the slowdown that stands
    stands_out: bool = False  # from the series' noise
    alert_id: int | None = None  # of the slowdown that stands


def trends_of(session: Session, series_ids: Collection[int]) -> dict[int, Trend]:
    points = newest_points(session, list(series_ids), POINTS)
    problems = {s.series_id: s for s in session.scalars(slowdowns().where(ProblemRow.series_id.in_(series_ids)))}
    return {key: _trend(points[key], problems.get(key)) for key in series_ids}


def _trend(points: list[Point], problem: ProblemRow | None) -> Trend:
    # A line through timings of two methods would show a change where there is none.
    alike = {point.id for point in timings_like(points, None)}
    points = [point for point in points if point.id in alike or not point.seconds]
    if problem and problem.before_s and problem.after_s:
        return Trend(points, problem.after_s / problem.before_s, True, problem.alert_id)
    earlier = [point.seconds for point in points[:-1] if point.seconds]
    if not earlier or not points[-1].seconds:
        return Trend(points)
    usual, latest, noise = median(earlier), points[-1].seconds, noise_ratio(earlier, against_level=True)
    stands_out = noise is not None and judge_timing(usual, latest, COMPARISON, noise) is not PairVerdict.WITHIN_NOISE
    return Trend(points, latest / usual, stands_out)


_WHOLE = (joinedload(ResultRow.series), joinedload(ResultRow.environment))
_PLANS_APART = timedelta(days=1)  # an import may hold years of each plan


def plans_of(session: Session, result: ResultRow) -> list[ResultRow]:
    """Each plan's result in the same run: the default, then the fastest first. Empty if there was only one."""
    shared = {name: getattr(result.series, name) for name in ("case_id", "backend", "device", "track")}
    query = select(ResultRow).where(
        ResultRow.series_id.in_(select(Series.id).filter_by(**shared)),
        ResultRow.run_id == result.run_id,
        ResultRow.measured_at.between(result.measured_at - _PLANS_APART, result.measured_at + _PLANS_APART),
    )
    found = session.scalars(query.options(*_WHOLE)).all()
    farthest_first = sorted(
        found, key=lambda r: (abs(r.measured_at - result.measured_at), r is not result), reverse=True
    )
    plans = {plan.series_id: plan for plan in farthest_first}.values()
    in_order = sorted(plans, key=lambda plan: (bool(plan.series.variant), plan.median_s is None, plan.median_s or 0))
    return in_order if len(in_order) > 1 else []


def remeasurements_of(session: Session, result: ResultRow) -> Sequence[Remeasurement]:
    return session.scalars(
        select(Remeasurement).where(Remeasurement.result_id == result.id).order_by(Remeasurement.id)
    ).all()


def alerts_about(session: Session, result: ResultRow) -> list[Headline]:
    return headlines(session, list(dict.fromkeys(p.alert for p in problems_around(session, result) if p.alert)))


def counts(session: Session, result: ResultRow) -> bool:
    return session.scalar(select(ResultRow.id).where(ResultRow.id == result.id, ~is_excluded(session))) is not None
