"""One result, and what surrounds it: the other plans of its case, its alerts, and when its trouble began."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, literal, or_, select, tuple_
from sqlalchemy.orm import Session, joinedload

from app.db.tables import Alert, AlertMember, Remeasurement, ResultRow, Series
from app.errors import NotFound
from app.rules.environments import Difference, stack_difference
from opsuite.results import Status

_WHOLE = (joinedload(ResultRow.series), joinedload(ResultRow.environment))
_ORDER = (ResultRow.measured_at, ResultRow.id)
_PLANS_APART = timedelta(days=1)  # an import may hold years of each plan


@dataclass(frozen=True)
class Trouble:
    """The spell of wrong or slow results that one belongs to."""

    last_good: ResultRow | None
    first_bad: ResultRow | None
    before_s: float | None = None  # of a slowdown
    after_s: float | None = None

    @property
    def environment_change(self) -> Difference:
        if not (self.last_good and self.first_bad):
            return {}
        return stack_difference(self.last_good.environment.facts, self.first_bad.environment.facts)


def get_result(session: Session, result_id: int) -> ResultRow:
    if result := session.scalar(select(ResultRow).where(ResultRow.id == result_id).options(*_WHOLE)):
        return result
    raise NotFound("result", result_id)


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


def alerts_about(session: Session, result: ResultRow) -> Sequence[Alert]:
    ids = _spells_around(result).with_only_columns(AlertMember.alert_id)
    return session.scalars(select(Alert).where(Alert.id.in_(ids)).order_by(Alert.id.desc())).all()


def trouble_of(session: Session, result: ResultRow) -> Trouble | None:
    if result.status.went_wrong:
        return _wrong_spell(session, result)
    if result.status is not Status.PASS:
        return None
    ends = [joinedload(end).options(*_WHOLE) for end in (AlertMember.last_good, AlertMember.first_bad)]
    slow = _spells_around(result).where(AlertMember.after_s > AlertMember.before_s).options(*ends)
    spell = session.scalar(slow.order_by(AlertMember.since.desc()).limit(1))
    return Trouble(spell.last_good, spell.first_bad, spell.before_s, spell.after_s) if spell else None


def _spells_around(result: ResultRow) -> Select[Any]:
    not_over = or_(AlertMember.recovered_at.is_(None), AlertMember.recovered_at > result.measured_at)
    begun = AlertMember.since <= result.measured_at
    return select(AlertMember).where(AlertMember.series_id == result.series_id, begun, not_over)


def _wrong_spell(session: Session, result: ResultRow) -> Trouble:
    def place(of: ResultRow) -> Any:
        return tuple_(literal(of.measured_at, ResultRow.measured_at.type), literal(of.id, ResultRow.id.type))

    in_series = select(ResultRow).where(ResultRow.series_id == result.series_id).options(*_WHOLE).limit(1)
    passed_before = in_series.where(ResultRow.status == Status.PASS, tuple_(*_ORDER) < place(result))
    last_good = session.scalar(passed_before.order_by(*(key.desc() for key in _ORDER)))
    wrong = in_series.where(ResultRow.status.in_([status for status in Status if status.went_wrong]))
    since = [tuple_(*_ORDER) > place(last_good)] if last_good else []
    return Trouble(last_good, session.scalar(wrong.where(*since).order_by(*_ORDER)))
