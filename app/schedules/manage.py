"""Creating, changing and deleting schedules."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.lifecycle import lock_alerts, resolve
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import database_now, fetch
from app.db.tables import Alert, Run, Schedule
from app.runs.submit import RunOrder, cases_of
from opsuite.errors import InputError
from opsuite.schema import brief

_FIELDS = 5


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError("timezone", f"unknown time zone {brief(timezone)}; give one such as Europe/Paris") from None
    if len(cron.split()) != _FIELDS:
        raise InputError("cron", 'needs five fields, as in "0 2 * * *": minute, hour, day, month and weekday')
    try:
        times = (time.astimezone(UTC) for time in CronSim(cron, after.astimezone(zone)))
        # In the hour that the end of summer time repeats, the next time by the clock can be in the past.
        return next(time for time in times if time > after)
    except (CronSimError, ValueError) as error:
        raise InputError("cron", f"is not a cron expression: {str(error).lower()}") from None
    except StopIteration:
        raise InputError("cron", "never comes due") from None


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
    if order.paused and schedule_id:
        resolve(session, Alert.schedule_id == schedule_id)  # nothing is missing any more
    return schedule


def delete_schedule(session: Session, schedule_id: int) -> None:
    """Its runs stay. Its alert resolves, as nothing is missing any more."""
    # Runs are locked before alerts everywhere, and deleting the schedule updates them.
    session.execute(select(Run.id).where(Run.schedule_id == schedule_id).with_for_update(key_share=True))
    lock_alerts(session)
    schedule = get_schedule(session, schedule_id)
    resolve(session, Alert.schedule_id == schedule.id)
    session.delete(schedule)
