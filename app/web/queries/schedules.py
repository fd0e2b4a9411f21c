"""What pages tell of a schedule beyond the schedule itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.paging import Page, PageRequest
from app.db.tables import Alert, Run, Schedule
from app.rules.symptoms import AlertState
from app.runs.submit import RunOrder
from app.schedules.manage import in_words, list_schedules, order_of


@dataclass(frozen=True)
class ScheduleReport:
    schedule: Schedule
    order: RunOrder
    when: str
    last_runs: list[Run]  # of each backend
    alert: Alert | None  # that it did not happen


def list_reports(session: Session, page: PageRequest) -> Page[ScheduleReport]:
    schedules = list_schedules(session, page)
    return Page(report_on(session, schedules.items), schedules.next)


def report_on(session: Session, schedules: Sequence[Schedule]) -> list[ScheduleReport]:
    ids = [schedule.id for schedule in schedules]
    newest = select(func.max(Run.id)).where(Run.schedule_id.in_(ids)).group_by(Run.schedule_id, Run.backend)
    runs = session.scalars(select(Run).where(Run.id.in_(newest)).order_by(Run.id)).all()
    standing = select(Alert).where(Alert.schedule_id.in_(ids), Alert.state != AlertState.RESOLVED)
    alerts = {alert.schedule_id: alert for alert in session.scalars(standing)}
    return [ScheduleReport(s, order_of(s), in_words(s.cron), _last_of(s, runs), alerts.get(s.id)) for s in schedules]


def _last_of(schedule: Schedule, runs: Sequence[Run]) -> list[Run]:
    own, backends = [run for run in runs if run.schedule_id == schedule.id], order_of(schedule).backends
    return [run for run in own if run.backend in backends] if backends else own[-1:]
