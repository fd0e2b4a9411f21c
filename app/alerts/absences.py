"""Coverage alerts that have no series: a run that executed nothing, and a scheduled run that did not happen."""

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.lifecycle import resolve
from app.alerts.outbox import announce_new_alerts
from app.db.statements import database_now
from app.db.tables import (
    Alert,
    AlertKind,
    AlertMember,
    AlertState,
    ResultRow,
    Run,
    RunState,
    Schedule,
    Severity,
    Symptom,
)
from app.rules.names import storable
from app.rules.outcomes import NOT_RUN


def judge_whole_run(session: Session, run: Run, outdated: bool) -> None:
    if run.state is RunState.CANCELLED:  # whoever cancelled it knows that it did not happen
        return
    schedule = session.get(Schedule, run.schedule_id) if run.schedule_id else None
    if schedule and run.reason:
        report_schedule(session, schedule, f"Run {run.id} failed. {run.reason}")
        return
    if schedule:
        # A run that was itself late proves nothing about the next.
        resolve(session, Alert.schedule_id == schedule.id, Alert.last_seen_at <= run.created_at)
    same_target = (Alert.symptom == Symptom.NOTHING_RAN, Alert.backend == run.backend, Alert.track == run.track)
    if set(run.outcome_counts).difference(NOT_RUN):
        resolve(session, *same_target)
    elif not (outdated or _is_explained_by_its_series(session, run) or _unresolved(session, *same_target)):
        _report_empty_run(session, run)


def report_schedule(session: Session, schedule: Schedule, reason: str) -> None:
    """A schedule has one alert, however often it fails. A paused one has none, as no later run would end it."""
    if schedule.paused:
        return
    now = database_now(session)
    if alert := _unresolved(session, Alert.schedule_id == schedule.id):
        alert.reason, alert.last_seen_at = storable(reason), now
        return
    title = f"The scheduled run {schedule.name} did not happen"
    backend, track = schedule.run["backend"], schedule.run["track"]
    alert = Alert(
        symptom=Symptom.SCHEDULE, title=title, backend=backend, track=track, schedule_id=schedule.id, last_seen_at=now
    )
    _open(session, alert, reason)


def _report_empty_run(session: Session, run: Run) -> None:
    results = select(ResultRow).where(ResultRow.run_id == run.id)
    first = session.scalar(results.options(joinedload(ResultRow.series)).order_by(ResultRow.position).limit(1))
    newest = session.scalar(results.with_only_columns(func.max(ResultRow.measured_at)))
    title = f"Run {run.id} executed nothing" + (f" on {run.backend}" if run.backend else "")
    alert = Alert(
        symptom=Symptom.NOTHING_RAN,
        title=title,
        backend=run.backend,
        track=run.track,
        run_id=run.id,
        last_seen_at=newest or run.ended_at,
    )
    reason = run.reason or (first.record.reason if first else next(iter(run.notes), None))
    _open(session, alert, reason or "Every case was skipped or unsupported.")


def _open(session: Session, alert: Alert, reason: str) -> None:
    alert.kind, alert.state, alert.severity = AlertKind.COVERAGE, AlertState.OPEN, Severity.MAJOR
    alert.reason, alert.opened_at = storable(reason), database_now(session)
    session.add(alert)
    announce_new_alerts(session)


def _unresolved(session: Session, *chosen: ColumnElement[bool]) -> Alert | None:
    return session.scalar(select(Alert).where(Alert.state != AlertState.RESOLVED, *chosen).limit(1))


def _is_explained_by_its_series(session: Session, run: Run) -> bool:
    stopped = select(AlertMember.alert_id).join(ResultRow, ResultRow.series_id == AlertMember.series_id)
    ongoing = (AlertMember.symptom == Symptom.NOT_RUN, AlertMember.recovered_at.is_(None))
    return session.scalar(stopped.where(ResultRow.run_id == run.id, *ongoing).limit(1)) is not None
