"""Creating, changing and deleting schedules."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from sqlalchemy import select, union
from sqlalchemy.orm import Session

from app.alerts.missed_runs import resolve_schedule
from app.alerts.rejudge import lock_alerts
from app.errors import Conflict
from app.runs.submit import RunOrder, cases_by_backend
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import database_now, fetch
from app.storage.db.tables import Environment, Offer, Run, Schedule, Series, WorkerRow
from opsuite.cases.filter import check_known
from opsuite.errors import InputError
from opsuite.results import Json
from opsuite.spec.schema import brief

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


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()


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


def order_of(schedule: Schedule) -> RunOrder:
    return RunOrder(**schedule.run)


def save_schedule(session: Session, order: ScheduleOrder, schedule_id: int | None = None) -> Schedule:
    """Create a schedule, or replace the one with this id."""
    lock_alerts(session)  # as firing does
    schedule = Schedule() if schedule_id is None else get_schedule(session, schedule_id)
    _name(session, schedule, order.name)
    _time(session, schedule, order.cron, order.timezone, order.paused)
    _order(session, schedule, order.run)
    session.add(schedule)
    return schedule


def change_schedule(
    session: Session,
    schedule_id: int,
    *,
    name: str | None = None,
    cron: str | None = None,
    timezone: str | None = None,
    paused: bool | None = None,
    run: RunOrder | None = None,
    expected_version: str | None = None,
) -> Schedule:
    """Change the given fields. Only they are validated, so a schedule whose run is now invalid can still be paused."""
    lock_alerts(session)
    schedule = get_schedule(session, schedule_id)
    version = schedule.version
    _name(session, schedule, name or schedule.name)
    timing = (cron or schedule.cron, timezone or schedule.timezone, schedule.paused if paused is None else paused)
    if timing != (schedule.cron, schedule.timezone, schedule.paused):  # or a run that is due now would be skipped
        _time(session, schedule, *timing)
    if run:
        _order(session, schedule, run)
    if expected_version not in (None, version) and schedule.version != version:
        raise Conflict("Someone has edited this schedule in the meantime, so nothing was changed.")
    return schedule


def _name(session: Session, schedule: Schedule, name: str) -> None:
    if session.scalar(select(Schedule.id).where(Schedule.name == name)) not in (None, schedule.id):
        raise InputError("name", f"there already is a schedule named {brief(name)}")
    schedule.name = name


def _time(session: Session, schedule: Schedule, cron: str, timezone: str, paused: bool) -> None:
    due = next_time(cron, timezone, database_now(session))
    schedule.cron, schedule.timezone, schedule.next_run_at = cron, timezone, None if paused else due
    if paused and schedule.id:
        resolve_schedule(session, schedule)  # nothing is missing any more


def _order(session: Session, schedule: Schedule, order: RunOrder) -> None:
    try:
        cases_by_backend(session, order)
        _check_placement(session, order, schedule.run or {})
    except InputError as error:
        raise error.within("run") from None
    schedule.run = asdict(order)


def _check_placement(session: Session, order: RunOrder, before: Json) -> None:
    """Refuse a new host, device or environment that no worker or result has named, since it would miss every night.

    While there is no worker, there is nothing to check the names against.
    """
    if session.scalar(select(WorkerRow.name).limit(1)) is None:
        return
    for field, columns in {
        "host": (WorkerRow.host, Environment.host),
        "device": (Offer.device, Series.device),
        "environment": (Offer.environment, Run.environment),
    }.items():
        if (name := getattr(order, field)) not in (before.get(field), getattr(RunOrder, field)):
            known = filter(None, session.scalars(union(*(select(column) for column in columns))))
            check_known(field, field, name, sorted(known))


def delete_schedule(session: Session, schedule_id: int) -> None:
    """Delete a schedule and resolve its alert. Its runs stay."""
    # Runs are locked before alerts everywhere, and deleting the schedule updates them.
    session.execute(select(Run.id).where(Run.schedule_id == schedule_id).with_for_update(key_share=True))
    lock_alerts(session)
    schedule = get_schedule(session, schedule_id)
    resolve_schedule(session, schedule)
    session.delete(schedule)
