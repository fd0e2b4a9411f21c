"""One result, and what surrounds it: the other plans of its case, its re-measurements and its alerts."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.alerts.changes import problems_around
from app.alerts.queries import Headline, headlines
from app.db.tables import Remeasurement, ResultRow, Series
from app.results.history import is_excluded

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
