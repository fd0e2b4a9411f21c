"""The smallest slowdown that matters: a series' own, else its op's, else the default."""

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app.alerts.rules.problems import SeriesInfo
from app.alerts.scope import check_scope
from app.rules.verdicts import ALERTS, ALERTS_ON_WORKER_CPU, Policy, Thresholds
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import fetch
from app.storage.db.tables import Series, Threshold
from app.storage.results.history import LONG_AGO, Changes
from opsuite.errors import InputError

LOWEST, HIGHEST = 0.001, 100


def read_thresholds(session: Session) -> Thresholds:
    rules = session.scalars(select(Threshold)).all()
    by_series = {rule.series_id: rule.min_change for rule in rules if rule.series_id}
    return Thresholds(by_series, {rule.op: rule.min_change for rule in rules if rule.op})


def alert_policy(thresholds: Thresholds, series: Series | SeriesInfo, *, imported: bool) -> Policy:
    return thresholds.apply(ALERTS_ON_WORKER_CPU if series.on_cpu and not imported else ALERTS, series.op, series.id)


def list_thresholds(session: Session, page: PageRequest) -> Page[Threshold]:
    return paginate(session, select(Threshold), (Threshold.id,), page)


def set_threshold(session: Session, *, op: str | None, series_id: int | None, min_change: float) -> Threshold:
    if (op is None) == (series_id is None):
        raise InputError("op", "give either op or series_id")
    if not LOWEST <= min_change <= HIGHEST:
        raise InputError("min_change", f"must be from {LOWEST:.1%} to {HIGHEST:,.0%}, not {100 * min_change:g}%")
    check_scope(session, op, series_id)
    scope = {"op": op, "series_id": series_id}
    rule = session.scalar(select(Threshold).filter_by(**scope)) or Threshold(**scope)
    rule.min_change = min_change
    session.add(rule)
    return rule


def delete_threshold(session: Session, threshold_id: int) -> Threshold:
    rule = fetch(session, Threshold, threshold_id)
    session.delete(rule)
    return rule


def changed_by(session: Session, rule: Threshold) -> Changes:
    """Return the series that the threshold affects. It applies to their whole history."""
    covered = select(Series.id).where(or_(Series.id == rule.series_id, Series.op == rule.op))
    return dict.fromkeys(session.scalars(covered), LONG_AGO)
