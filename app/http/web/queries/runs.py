"""What pages tell of a run or a schedule, beyond its own row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session, joinedload

from app.alerts.queries import Headline, headlines
from app.compare.sides import run_devices
from app.rules.names import MAIN_TRACK
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertState
from app.runs.queries import is_of_suite, suite_of
from app.runs.schedules.manage import in_words, list_schedules, order_of
from app.runs.submit import RunOrder
from app.storage import fleet
from app.storage.db.paging import Page, PageRequest
from app.storage.db.tables import Alert, Job, ResultRow, Run, RunState, Schedule, Series, TrackedCase

MOST_ALERTS = 10
FIRST_FEW = 5
MOST_STOPPED = 50


def devices_of(session: Session, runs: Sequence[Run]) -> defaultdict[int, list[str]]:
    placed, devices = run_devices([run.id for run in runs]), defaultdict(list)
    for run_id, device in session.execute(select(placed).order_by(placed.c.device)):
        devices[run_id].append(device)
    return devices


def baseline_of(session: Session, run: Run, devices: Sequence[str]) -> str | None:
    """What to compare it with on its own devices: `main` for a branch, or else the last run like it before its date."""
    on_main = select(Series.id).filter_by(track=MAIN_TRACK, backend=run.backend).where(Series.device.in_(devices))
    if run.track != MAIN_TRACK and session.scalar(on_main.limit(1)):
        return f"track:{MAIN_TRACK}"
    # Its oldest series lead to the runs that had the same cases on the same device.
    oldest = select(ResultRow.series_id).filter_by(run_id=run.id).distinct().order_by(ResultRow.series_id)
    sharing = select(ResultRow.run_id).where(ResultRow.series_id.in_(session.scalars(oldest.limit(FIRST_FEW)).all()))
    alike = select(Run.id).filter_by(backend=run.backend, state=RunState.DONE)
    alike = alike.where(Run.id.in_(sharing), is_of_suite(suite_of(run)), Run.explore.is_(None) == (not run.explore))
    earlier = tuple_(Run.measured_at, Run.id) < (run.measured_at or run.created_at, run.id)
    previous_id = session.scalar(alike.where(earlier).order_by(Run.measured_at.desc(), Run.id.desc()).limit(1))
    return f"run:{previous_id}" if previous_id else None


def alerts_opened_by(session: Session, run: Run) -> list[Headline]:
    opened = select(Alert).where(Alert.run_id == run.id).order_by(Alert.id).limit(MOST_ALERTS)
    return headlines(session, session.scalars(opened).all())


def first_with(session: Session, run: Run, outcomes: Sequence[Outcome]) -> Sequence[ResultRow]:
    if not any(map(run.outcome_counts.get, outcomes)):
        return []
    query = select(ResultRow).where(ResultRow.run_id == run.id, ResultRow.outcome.in_(outcomes))
    query = query.options(joinedload(ResultRow.series)).order_by(ResultRow.position, ResultRow.id)
    return session.scalars(query.limit(FIRST_FEW)).all()


def can_repeat(session: Session, run: Run) -> bool:
    """An import can be repeated where it holds one backend's results, and not only another tool's benchmarks."""
    if not (run.import_format and run.backend):
        return bool(run.backend)
    ops = Series.op.in_(fleet.known_ops(session, run.backend))
    return (
        session.scalar(select(ResultRow.id).join(ResultRow.series).where(ResultRow.run_id == run.id, ops).limit(1))
        is not None
    )


def last_stopped(session: Session) -> Sequence[TrackedCase]:
    stopped = select(TrackedCase).where(TrackedCase.stopped_at.is_not(None))
    return session.scalars(stopped.order_by(TrackedCase.stopped_at.desc()).limit(MOST_STOPPED)).all()


def shrinking_in(session: Session, run: Run) -> Sequence[str | None]:
    """The smallest failing case so far of each search that is shrinking one."""
    if run.state.ended or not run.explore:
        return []
    running = select(Job.shrinking).filter_by(run_id=run.id, state=RunState.RUNNING)
    return session.scalars(running.where(Job.shrinking.is_not(None)).order_by(Job.id)).all()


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
