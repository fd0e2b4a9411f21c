"""What a run's page tells beyond the run itself."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session, joinedload

from app import fleet
from app.alerts.queries import Headline, headlines
from app.compare.sides import run_devices
from app.db.tables import Alert, Job, ResultRow, Run, RunState, Series, TrackedCase
from app.rules.names import MAIN_TRACK
from app.rules.outcomes import Outcome
from app.runs.queries import is_of_suite, suite_of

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
