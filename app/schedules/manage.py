"""Creating, changing and deleting schedules."""

from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.absences import resolve
from app.alerts.detect import lock_alerts
from app.db.lookup import fetch
from app.db.paging import Page, PageRequest, paginate
from app.db.portable import database_now
from app.db.tables import Alert, Run, Schedule
from app.runs.submit import RunOrder, cases_of
from app.schedules.cron import next_time
from opsuite.errors import InputError
from opsuite.schema import brief


@dataclass(frozen=True, kw_only=True)
class ScheduleOrder:
    name: str
    cron: str
    timezone: str
    paused: bool
    run: RunOrder


def list_schedules(session: Session, page: PageRequest) -> Page[Schedule]:
    return paginate(session, select(Schedule), (Schedule.id,), page)


def get_schedule(session: Session, schedule_id: int) -> Schedule:
    return fetch(session, Schedule, schedule_id)


def save_schedule(session: Session, order: ScheduleOrder, schedule_id: int | None = None) -> Schedule:
    """Create a schedule, or replace the one with this id."""
    lock_alerts(session)  # as firing does
    schedule = Schedule() if schedule_id is None else get_schedule(session, schedule_id)
    if session.scalar(select(Schedule.id).where(Schedule.name == order.name)) not in (None, schedule_id):
        raise InputError("name", f"there already is a schedule named {brief(order.name)}")
    due = next_time(order.cron, order.timezone, database_now(session))
    try:
        cases_of(session, order.run)
    except InputError as error:
        raise error.within("run") from None
    schedule.name, schedule.cron, schedule.timezone = order.name, order.cron, order.timezone
    schedule.run, schedule.next_run_at = asdict(order.run), None if order.paused else due
    session.add(schedule)
    return schedule


def delete_schedule(session: Session, schedule_id: int) -> None:
    """Its runs stay. Its alert resolves, as nothing is missing any more."""
    # Runs are locked before alerts everywhere, and deleting the schedule updates them.
    session.execute(select(Run.id).where(Run.schedule_id == schedule_id).with_for_update(key_share=True))
    lock_alerts(session)
    schedule = get_schedule(session, schedule_id)
    resolve(session, Alert.schedule_id == schedule.id)
    session.delete(schedule)
