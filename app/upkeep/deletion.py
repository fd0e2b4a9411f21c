"""Deleting a run, a series or a track, with whatever followed from it alone. Each is one transaction."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, aliased

from app.alerts.forgetting import alerts_touched, find_traces, forget, tidy_alerts
from app.alerts.lifecycle import lock_alerts, settle_alerts
from app.db.cascade import delete_rows
from app.db.statements import batches, fetch
from app.db.tables import (
    Alert,
    AlertMember,
    AlertState,
    ArchivedTrack,
    Message,
    Remeasurement,
    ResultRow,
    Run,
    Series,
    TrackedCase,
)
from app.errors import NotFound
from app.results.days import summarise_tracks
from app.results.history import lock_exclusions, refresh_latest
from app.results.sightings import refresh_sightings
from app.rules.names import MAIN_TRACK
from app.runs.queries import lock_run
from opsuite.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preview:
    """What a deletion would take with it."""

    subject: str
    runs: int
    unfinished_runs: int
    results: int
    series: int
    tracked_cases: int
    alert_ids: list[int]  # the standing ones that go, or are judged again


def preview_run(session: Session, run_id: int) -> Preview:
    run = fetch(session, Run, run_id)
    touched = alerts_touched(session, run)
    return Preview(
        subject=f"{'import' if run.import_format else 'run'} {run.id} of the track {run.track}",
        runs=1,
        unfinished_runs=int(not run.state.ended),
        results=_count(session, ResultRow.run_id == run.id),
        series=_count(session, _only_in(run.id)),
        tracked_cases=sum(not _measured_again_in(session, case) for case in _found_by(session, run.id)),
        alert_ids=[key for key in _standing(session, Alert.track == run.track) if key in touched],
    )


def preview_series(session: Session, series_id: int) -> Preview:
    series = fetch(session, Series, series_id)
    name = " ".join(filter(None, (series.case.label, series.variant)))
    return Preview(
        subject=f"the series {name} on {series.backend}, {series.device}, of the track {series.track}",
        runs=_count(session, _holds_only(series.id)),
        unfinished_runs=0,
        results=_count(session, ResultRow.series_id == series.id),
        series=1,
        tracked_cases=0,
        alert_ids=_standing(session, Alert.id.in_(_alerts_of(series.id))),
    )


def preview_track(session: Session, track: str) -> Preview:
    _check_track(session, track)
    return Preview(
        subject=f"the track {track}",
        runs=_count(session, Run.track == track),
        unfinished_runs=_count(session, Run.track == track, Run.ended_at.is_(None)),
        results=_count(session, ResultRow.series_id.in_(select(Series.id).filter_by(track=track))),
        series=_count(session, Series.track == track),
        tracked_cases=_count(session, TrackedCase.track == track),
        alert_ids=_standing(session, Alert.track == track),
    )


def delete_run(session: Session, run_id: int) -> None:
    """Workers that have a job of it find the job gone, and leave it. So does a server that is judging an import."""
    run = lock_run(session, run_id)
    _lock_histories(session)
    traces, environments = find_traces(session, run), _environments(session, ResultRow.run_id == run_id)
    emptied = session.scalars(select(Series.id).where(_only_in(run_id))).all()
    for case in _found_by(session, run_id):
        case.run_id = _measured_again_in(session, case) or run_id
    delete_rows(session, Message, Message.path == f"/runs/{run_id}")
    delete_rows(session, Run, Run.id == run_id)
    for ids in batches(emptied):
        delete_rows(session, Series, Series.id.in_(ids))
    session.expunge_all()
    refresh_latest(session, traces.spans)
    refresh_sightings(session, environments)
    forget(session, traces)
    summarise_tracks(session, [traces.track])
    log.info("Deleted run %d", run_id)


def delete_series(session: Session, series_id: int) -> None:
    """Its results leave their runs' totals. A finished run that held nothing else goes too."""
    holding = Run.id.in_(select(ResultRow.run_id).filter_by(series_id=series_id))
    _lock_unfinished(session, holding)
    _lock_histories(session)
    track = fetch(session, Series, series_id).track
    alert_ids = session.scalars(_alerts_of(series_id)).all()
    environments = _environments(session, ResultRow.series_id == series_id)
    emptied = session.scalars(select(Run.id).where(_holds_only(series_id))).all()
    _take_from_totals(session, series_id)
    delete_rows(session, Series, Series.id == series_id)
    session.expunge_all()
    refresh_sightings(session, environments)
    tidy_alerts(session, alert_ids)
    for ids in batches(emptied):
        opened = session.scalars(select(Alert.id).where(Alert.run_id.in_(ids))).all()
        delete_rows(session, Run, Run.id.in_(ids))
        session.expunge_all()
        tidy_alerts(session, opened)
    settle_alerts(session)
    summarise_tracks(session, [track])
    log.info("Deleted series %d", series_id)


def delete_track(session: Session, track: str) -> None:
    _lock_unfinished(session, Run.track == track)
    _lock_histories(session)
    _check_track(session, track)
    environments = _environments(session, ResultRow.series_id.in_(select(Series.id).filter_by(track=track)))
    for table in (Message, Alert, Run, Series, TrackedCase, ArchivedTrack):
        delete_rows(session, table, table.track == track)
    refresh_sightings(session, environments)
    summarise_tracks(session, [track])
    log.info("Deleted the track %s", track)


def _check_track(session: Session, track: str) -> None:
    if track == MAIN_TRACK:
        raise InputError("track", f"{MAIN_TRACK} cannot be deleted as a whole; delete its runs or series")
    if not (_count(session, Run.track == track) or _count(session, Alert.track == track)):
        raise NotFound("track", track)


def _lock_unfinished(session: Session, chosen: ColumnElement[bool]) -> None:
    for run_id in session.scalars(select(Run.id).where(chosen, Run.ended_at.is_(None)).order_by(Run.id)).all():
        lock_run(session, run_id)


def _lock_histories(session: Session) -> None:
    """No result arrives meanwhile, so none is added to a series that is about to go."""
    lock_exclusions(session)
    lock_alerts(session)


def _count(session: Session, *chosen: ColumnElement[bool]) -> int:
    return session.execute(select(func.count()).where(*chosen)).scalar_one()


def _standing(session: Session, chosen: ColumnElement[bool]) -> list[int]:
    return list(session.scalars(select(Alert.id).where(chosen, Alert.state != AlertState.RESOLVED).order_by(Alert.id)))


def _alerts_of(series_id: int) -> Select[Any]:
    return select(AlertMember.alert_id).filter_by(series_id=series_id)


def _only_in(run_id: int) -> ColumnElement[bool]:
    others = select(ResultRow.id).where(ResultRow.series_id == Series.id, ResultRow.run_id != run_id)
    return Series.id.in_(select(ResultRow.series_id).filter_by(run_id=run_id)) & ~others.correlate(Series).exists()


def _holds_only(series_id: int) -> ColumnElement[bool]:
    """An exploration also counts tries that left no result, so it stays."""
    others = select(ResultRow.id).where(ResultRow.run_id == Run.id, ResultRow.series_id != series_id)
    holds = Run.id.in_(select(ResultRow.run_id).filter_by(series_id=series_id))
    is_complete = Run.ended_at.is_not(None) | Run.import_format.is_not(None)
    return holds & is_complete & Run.explore.is_(None) & ~others.correlate(Run).exists()


def _environments(session: Session, chosen: ColumnElement[bool]) -> Collection[str]:
    remeasured = select(Remeasurement.environment_id).join(ResultRow, ResultRow.id == Remeasurement.result_id)
    return session.scalars(select(ResultRow.environment_id).where(chosen).union(remeasured.where(chosen))).all()


def _found_by(session: Session, run_id: int) -> Collection[TrackedCase]:
    return session.scalars(select(TrackedCase).filter_by(run_id=run_id)).all()


def _measured_again_in(session: Session, case: TrackedCase) -> int | None:
    """Then it stays tracked, or its failing series would never run again."""
    series = select(Series.id).filter_by(case_id=case.case_id, backend=case.backend, track=case.track)
    others = (ResultRow.series_id.in_(series), ResultRow.run_id != case.run_id)
    return session.scalar(select(func.min(ResultRow.run_id)).where(*others))


def _take_from_totals(session: Session, series_id: int) -> None:
    other = aliased(ResultRow)
    beside = (other.run_id == ResultRow.run_id, other.position == ResultRow.position, other.series_id != series_id)
    has_variants = select(other.id).where(*beside).correlate(ResultRow).exists()
    query = select(Run, ResultRow.status, ResultRow.outcome, has_variants).join_from(ResultRow, Run)
    for run, status, outcome, case_stays in session.execute(query.where(ResultRow.series_id == series_id)).all():
        run.status_counts = dict(Counter(run.status_counts) - Counter([str(status)]))
        run.outcome_counts = dict(Counter(run.outcome_counts) - Counter([str(outcome)]))
        if not case_stays:
            run.cases_done, run.cases_total = run.cases_done - 1, run.cases_total - 1
