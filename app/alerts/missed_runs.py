"""Coverage alerts that have no series: runs that executed nothing, and a scheduled run that did not happen."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Select, func, or_, select, update
from sqlalchemy.orm import Session, joinedload

from app.alerts.events import triaged_state
from app.alerts.filing import discard
from app.alerts.outbox import announce_once
from app.rules.names import storable
from app.rules.outcomes import NOT_RUN
from app.rules.symptoms import AlertKind, AlertState, Symptom
from app.storage.db.statements import database_now, is_among
from app.storage.db.tables import Alert, ArchivedTrack, ProblemRow, ResultRow, Run, RunState, Schedule, Severity


def report_schedule(session: Session, schedule: Schedule, reason: str) -> None:
    """Open or update the schedule's one alert. A paused schedule gets none, because no later run would resolve it."""
    if schedule.paused:
        return
    unresolved = select(Alert).where(Alert.schedule_id == schedule.id, Alert.state != AlertState.RESOLVED)
    alert = session.scalar(unresolved.limit(1)) or _new_alert(
        session, Symptom.SCHEDULE, schedule.run["backend"], schedule.run["track"]
    )
    alert.title, alert.schedule_id = f"The scheduled run {schedule.name} did not happen", schedule.id
    alert.reason, alert.last_seen_at = storable(reason), database_now(session)
    announce_once(session, alert)


def resolve_schedule(session: Session, schedule: Schedule, missed_before: datetime | None = None) -> None:
    chosen = update(Alert).where(Alert.schedule_id == schedule.id, Alert.state != AlertState.RESOLVED)
    chosen = chosen.where(Alert.last_seen_at <= missed_before) if missed_before else chosen
    session.execute(chosen.values(state=AlertState.RESOLVED, resolved_at=database_now(session)))


def judge_scheduled_run(session: Session, run: Run) -> None:
    """Open or resolve the alert of the run's schedule. A cancelled run is ignored, since someone chose that."""
    schedule = session.get(Schedule, run.schedule_id) if run.schedule_id else None
    if schedule is None or run.state is RunState.CANCELLED:
        return
    if run.reason:
        report_schedule(session, schedule, f"Run {run.id} failed. {run.reason}")
        return
    # Every backend must have run again. A run that was itself late proves nothing about the next.
    done = select(Run.backend, func.max(Run.created_at)).filter_by(schedule_id=schedule.id, state=RunState.DONE)
    latest = dict(session.execute(done.group_by(Run.backend)).all()) | {run.backend: run.created_at}
    backends = schedule.run.get("backends") or [run.backend]
    if latest.keys() >= set(backends):
        resolve_schedule(session, schedule, min(latest[name] for name in backends))


def file_empty_runs(session: Session, track: str, since: datetime, *, deleted: bool = False) -> None:
    """Update the alerts about runs that executed nothing, for the runs from `since` on.

    If several runs of a backend in a row executed nothing, they share one alert.
    """
    session.flush()
    judged = select(Run).where(Run.track == track, Run.state.in_([RunState.DONE, RunState.FAILED]))
    judged = judged.where(Run.schedule_id.is_(None) | Run.reason.is_(None))  # a schedule has its own alert
    later = session.scalars(judged.where(Run.measured_at >= since).order_by(Run.measured_at, Run.id)).all()
    in_scope = or_(Alert.state != AlertState.RESOLVED, Alert.last_seen_at >= since, Alert.run_id.is_(None))
    of_track = select(Alert).filter_by(track=track, symptom=Symptom.NOTHING_RAN).order_by(Alert.id)
    alerts = list(session.scalars(of_track.where(in_scope, ~Alert.withdrawn)))
    for backend in sorted(
        {run.backend for run in later if _is_empty(run)} | {alert.backend for alert in alerts}, key=str
    ):
        runs = [*_empty_before(session, judged.where(Run.backend == backend), since)][::-1]
        runs += [run for run in later if run.backend == backend]
        own = [alert for alert in alerts if alert.backend == backend]
        for empty, next_run in _stretches(runs):
            first = next((run for run in (empty[0], empty[-1]) if not _is_explained_by_its_series(session, run)), None)
            if first is None:
                continue
            alike = list(session.scalars(of_track.where(is_among(session, Alert.run_id, [run.id for run in empty]))))
            alike = alike or [a for a in own if a.run_id is None][:1]
            alike.sort(key=lambda alert: not alert.is_triaged)
            alert = alike[0] if alike else _new_alert(session, Symptom.NOTHING_RAN, backend, track)
            _describe(session, alert, first, empty[-1], next_run)
            own = [other for other in own if other not in alike]
            for other in alike[1:]:
                discard(session, other, alert, deleted=deleted)
        for alert in own:
            discard(session, alert, None, deleted=deleted)


def _is_empty(run: Run) -> bool:
    return not set(run.outcome_counts).difference(NOT_RUN)


def _empty_before(session: Session, runs: Select[Run], since: datetime) -> Iterator[Run]:
    """Yield the runs before `since`, newest first, stopping at the first that executed something."""
    query = runs.where(Run.measured_at < since).order_by(Run.measured_at.desc(), Run.id.desc())
    with session.scalars(query.execution_options(yield_per=20)) as newest_first:
        for run in newest_first:
            if not _is_empty(run):
                return
            yield run


def _stretches(runs: list[Run]) -> Iterator[tuple[list[Run], Run | None]]:
    """Yield each sequence of consecutive empty runs, together with the run that ended it, if any."""
    empty: list[Run] = []
    for run in runs:
        if _is_empty(run):
            empty.append(run)
        elif empty:
            yield empty, run
            empty = []
    if empty:
        yield empty, None


def _describe(session: Session, alert: Alert, first: Run, last: Run, next_run: Run | None) -> None:
    results = select(ResultRow).where(ResultRow.run_id == first.id).options(joinedload(ResultRow.series))
    result = session.scalar(results.order_by(ResultRow.position).limit(1))
    reason = first.reason or (result.record.reason if result else next(iter(first.notes), None))
    alert.title = f"Run {first.id} executed nothing" + (f" on {first.backend}" if first.backend else "")
    alert.withdrawn = False
    alert.run_id, alert.reason = first.id, storable(reason or "Every case was skipped or unsupported.")
    alert.last_seen_at = (next_run or last).measured_at or alert.last_seen_at
    is_over = next_run is not None or session.get(ArchivedTrack, alert.track) is not None
    alert.state = AlertState.RESOLVED if is_over else triaged_state(session, alert.id)
    alert.resolved_at = (alert.resolved_at or database_now(session)) if is_over else None
    announce_once(session, alert)


def _new_alert(session: Session, symptom: Symptom, backend: str | None, track: str) -> Alert:
    now = database_now(session)
    alert = Alert(kind=AlertKind.COVERAGE, symptom=symptom, state=AlertState.OPEN, severity=Severity.MAJOR, title="")
    alert.backend, alert.track, alert.opened_at, alert.last_seen_at = backend, track, now, now
    session.add(alert)
    session.flush()
    return alert


def _is_explained_by_its_series(session: Session, run: Run) -> bool:
    stopped = select(ProblemRow.id).join(ResultRow, ResultRow.series_id == ProblemRow.series_id)
    not_over = ProblemRow.ended_at.is_(None) | (ProblemRow.ended_at > ResultRow.measured_at)
    stopped = stopped.where(ProblemRow.symptom == Symptom.NOT_RUN, ProblemRow.since <= ResultRow.measured_at, not_over)
    return session.scalar(stopped.where(ResultRow.run_id == run.id).limit(1)) is not None
