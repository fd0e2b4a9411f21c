"""The smallest slowdown that matters: a series' own, else its op's, else the default."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.findings import Subject
from app.alerts.performance import Sensitivity
from app.alerts.scope import check_scope
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch, hold_lock
from app.db.tables import Series, Threshold
from app.detection import MIN_CHANGE
from app.rules import verdicts
from opsuite.errors import InputError

DEFAULT = Sensitivity(min_change=MIN_CHANGE, min_unexplained=MIN_CHANGE)
# A worker shares its CPU with whatever else runs there, and a busy neighbour slows the re-measurements too.
ON_A_WORKERS_CPU = Sensitivity(min_change=0.25, min_unexplained=0.75)


class Thresholds:
    def __init__(self, session: Session, measured_here: bool) -> None:
        rules = session.scalars(select(Threshold)).all()
        self._by_series = {rule.series_id: rule.min_change for rule in rules if rule.series_id}
        self._by_op = {rule.op: rule.min_change for rule in rules if rule.op}
        self._measured_here = measured_here

    def of(self, series: Subject | Series) -> Sensitivity:
        if chosen := self._by_series.get(series.id) or self._by_op.get(series.op):
            return Sensitivity(min_change=chosen, min_unexplained=chosen)
        return ON_A_WORKERS_CPU if series.on_cpu and self._measured_here else DEFAULT


def read_thresholds(session: Session) -> verdicts.Thresholds:
    rules = session.scalars(select(Threshold)).all()
    by_series = {rule.series_id: rule.min_change for rule in rules if rule.series_id}
    return verdicts.Thresholds(by_series, {rule.op: rule.min_change for rule in rules if rule.op})


def list_thresholds(session: Session, page: PageRequest) -> Page[Threshold]:
    return paginate(session, select(Threshold), (Threshold.id,), page)


def set_threshold(session: Session, *, op: str | None, series_id: int | None, min_change: float) -> Threshold:
    if (op is None) == (series_id is None):
        raise InputError("op", "give either op or series_id")
    check_scope(session, op, series_id)
    hold_lock(session, "thresholds")
    scope = {"op": op, "series_id": series_id}
    rule = session.scalar(select(Threshold).filter_by(**scope)) or Threshold(**scope)
    rule.min_change = min_change
    session.add(rule)
    return rule


def delete_threshold(session: Session, threshold_id: int) -> None:
    session.delete(fetch(session, Threshold, threshold_id))
