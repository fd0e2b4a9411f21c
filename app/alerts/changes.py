"""Since when and what changed, for showing: a series' changes, and the trouble that a result is part of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import or_, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.findings import shows
from app.alerts.thresholds import alert_policy, read_thresholds
from app.db.tables import AlertKind, AlertMember, ResultRow, Run, Series, Symptom
from app.detection import LOOKBACK
from app.results.history import newest_points
from app.rules.environments import Difference, stack_difference
from app.rules.onsets import OutputEvent, SpeedChange, output_changes, speed_changes, wrong_since

_NO_TROUBLE = (AlertKind.COVERAGE, AlertKind.OUTPUT)  # the result is neither wrong nor slow


@dataclass(frozen=True)
class Trouble:
    """The spell of wrong or slow results that one belongs to."""

    last_good: ResultRow | None
    first_bad: ResultRow | None
    slowdown: AlertMember | None = None

    @property
    def environment_change(self) -> Difference:
        if not (self.last_good and self.first_bad):
            return {}
        return stack_difference(self.last_good.environment.facts, self.first_bad.environment.facts)


def recent_changes(session: Session, series: Series) -> list[SpeedChange]:
    """They are worked out when asked for, and notify nobody."""
    points = newest_points(session, [series.id], LOOKBACK, timed=True)[series.id]
    if not points:
        return []
    imported = session.get_one(Run, points[-1].run_id).import_format is not None
    return speed_changes(points, alert_policy(read_thresholds(session), series, imported=imported).min_change)


def recent_output_changes(session: Session, series_id: int, until: datetime | None = None) -> list[OutputEvent]:
    """Whether or not the series is watched."""
    return output_changes(newest_points(session, [series_id], LOOKBACK, until=until)[series_id])


def output_change_at(session: Session, result: ResultRow) -> OutputEvent | None:
    events = recent_output_changes(session, result.series_id, result.measured_at) if result.bits else []
    return next((event for event in events if event.after.id == result.id), None)


def spells_around(session: Session, result: ResultRow) -> Sequence[AlertMember]:
    """The newest first."""
    not_over = or_(AlertMember.recovered_at.is_(None), AlertMember.recovered_at > result.measured_at)
    query = select(AlertMember).where(AlertMember.series_id == result.series_id, not_over)
    query = query.where(AlertMember.since <= result.measured_at).options(joinedload(AlertMember.alert))
    return session.scalars(query.order_by(AlertMember.since.desc(), AlertMember.alert_id.desc())).all()


def trouble_of(session: Session, result: ResultRow) -> Trouble | None:
    """What its alert says, or would have said. None for a good result, and for one that does not count."""
    spells = spells_around(session, result)
    if not (spells or result.status.went_wrong):
        return None
    points = newest_points(session, [result.series_id], None, until=result.measured_at)[result.series_id]
    point = next((point for point in points if point.id == result.id), None)
    if point is None:
        return None

    def load(*ids: int | None) -> list[ResultRow | None]:
        return [session.get(ResultRow, key) if key else None for key in ids]

    counted = {None, *(point.id for point in points)}
    for spell in spells:
        is_outdated = not counted >= {spell.last_good_id, spell.first_bad_id}  # one that is over is not revised
        is_about_it = spell.symptom.kind not in _NO_TROUBLE and spell.symptom is not Symptom.DISTURBED_NODE
        if is_about_it and not is_outdated and (point.id == spell.first_bad_id or shows(spell, point)):
            last_good, first_bad = load(spell.last_good_id, spell.first_bad_id)
            return Trouble(last_good, first_bad, spell if spell.before_s else None)
    if not result.status.went_wrong:
        return None
    last_good, first_bad = load(*wrong_since(points, point).ids)
    return Trouble(last_good, first_bad)
