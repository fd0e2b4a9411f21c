"""What a run's page tells beyond the run itself."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app import fleet
from app.alerts.queries import Headline, headlines
from app.db.tables import Alert, Job, ResultRow, Run, RunState, Series, TrackedCase
from app.rules.names import MAIN_TRACK
from app.rules.outcomes import Outcome

MOST_ALERTS = 10
FIRST_FEW = 5
MOST_STOPPED = 50


def baseline_of(session: Session, run: Run) -> str | None:
    """What to compare it with: `main` for a branch, otherwise the last run like it that was done before it."""
    on_main = select(Series.id).filter_by(track=MAIN_TRACK, backend=run.backend).limit(1)
    if run.track != MAIN_TRACK and session.scalar(on_main):
        return f"track:{MAIN_TRACK}"
    alike = select(Run.id).filter_by(suite=run.suite, backend=run.backend, track=run.track, state=RunState.DONE)
    alike = alike.where(Run.explore.is_not(None) if run.explore else Run.explore.is_(None))
    previous_id = session.scalar(alike.where(Run.id < run.id).order_by(Run.id.desc()).limit(1))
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
