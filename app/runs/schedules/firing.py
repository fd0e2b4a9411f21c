"""Starting the runs that are due, and alerting on those that do not happen."""

from datetime import datetime, timedelta

from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session

from app.alerts.missed_runs import report_schedule
from app.alerts.rejudge import lock_alerts
from app.errors import Conflict
from app.rules.symptoms import AlertState
from app.runs.dispatch import wake_idle_workers
from app.runs.matching import Candidates
from app.runs.schedules.manage import get_schedule, next_time, order_of
from app.runs.submit import RunOrder, cases_of, queue_run
from app.runtime.service import Service
from app.storage.db.statements import database_now
from app.storage.db.tables import Alert, Run, Schedule
from opsuite.errors import InputError

LATE = timedelta(minutes=10)
LONGEST_RUN_HOURS = 12

# The runs that block a schedule's next one. A run started by hand does not: the next one queues behind it.
_HOLDS_UP = Run.ended_at.is_(None) & ~Run.by_hand


def fire_schedules(service: Service) -> None:
    with service.database.read() as session:
        if session.scalar(_needing_attention(database_now(session)).limit(1)) is None:
            return
    with service.database.write() as session:
        # A second server waits here, and then finds that the next time has moved on.
        lock_alerts(session)
        now = database_now(session)
        for schedule in session.scalars(_needing_attention(now)).all():
            _attend(session, schedule, now)
    wake_idle_workers(service)


def run_now(service: Service, schedule_id: int) -> list[Run]:
    """Start a schedule's runs at once, even if it is paused. Its next due time does not change."""
    with service.database.write() as session:
        lock_alerts(session)
        schedule = get_schedule(session, schedule_id)
        if unfinished := session.scalar(select(Run).filter_by(schedule_id=schedule.id, ended_at=None).limit(1)):
            raise Conflict(f"Run {unfinished.id} of this schedule is still {unfinished.state}.")
        orders = order_of(schedule).per_backend
        runs = [queue_run(session, order, cases_of(session, order), schedule.id, by_hand=True) for order in orders]
    wake_idle_workers(service)
    return runs


def _needing_attention(now: datetime) -> Select[Schedule]:
    too_old = Run.created_at < now - timedelta(hours=LONGEST_RUN_HOURS)
    stuck = select(Run.id).where(Run.schedule_id == Schedule.id, _HOLDS_UP, too_old).exists()
    reported = select(Alert.id).where(Alert.schedule_id == Schedule.id, Alert.state != AlertState.RESOLVED).exists()
    return (
        select(Schedule)
        .where(or_(Schedule.next_run_at <= now, Schedule.next_run_at.is_not(None) & stuck & ~reported))
        .order_by(Schedule.id)
    )


def _attend(session: Session, schedule: Schedule, now: datetime) -> None:
    unfinished = session.scalars(select(Run).where(Run.schedule_id == schedule.id, _HOLDS_UP).order_by(Run.id)).all()
    due = schedule.next_run_at
    if due and due <= now:
        schedule.next_run_at = next_time(schedule.cron, schedule.timezone, now)
        if now - due > LATE or next_time(schedule.cron, schedule.timezone, due) <= now:
            report_schedule(session, schedule, f"No server was up when it was due, at {due:%Y-%m-%d %H:%M} UTC.")
        for order in order_of(schedule).per_backend:
            if all(run.backend != order.backend for run in unfinished):  # a stuck backend does not block the others
                _start(session, schedule, order)
    for run in unfinished[:1]:
        since = f"{run.created_at:%Y-%m-%d %H:%M} UTC"
        report_schedule(session, schedule, f"Run {run.id}, from {since}, is still {run.state}.")


def _start(session: Session, schedule: Schedule, order: RunOrder) -> None:
    if mismatch := Candidates.find(session, order.backend, order.environment, order.host).mismatch(order.device):
        report_schedule(session, schedule, mismatch)
        return
    try:
        queue_run(session, order, cases_of(session, order), schedule.id)
    except InputError as error:  # its suite, or a plugin's op, has changed since
        report_schedule(session, schedule, f"Its run is no longer valid: {error}")
