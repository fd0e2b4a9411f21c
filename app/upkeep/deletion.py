"""Deleting runs, a series or a track, with whatever followed from it alone. Each is one transaction.

After a large one, call `catch_up` to judge the series that it has left stale.
"""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, aliased

from app.alerts import absences
from app.alerts.flags import refresh_shared_steps, refresh_slow_runs
from app.alerts.loading import judge
from app.alerts.missed_runs import file_empty_runs
from app.alerts.rejudge import lock_alerts, refile, rejudge_soon, with_reordered_stacks
from app.errors import NotFound
from app.rules.names import FILE_LABEL, MAIN_TRACK
from app.rules.symptoms import AlertState, Symptom
from app.runs.queries import keep_others_out
from app.storage.db.cascade import delete_rows
from app.storage.db.statements import batches, fetch
from app.storage.db.tables import (
    AbsenceRow,
    Alert,
    ArchivedTrack,
    Message,
    ProblemRow,
    Remeasurement,
    ResultRow,
    Run,
    Series,
    TrackedCase,
)
from app.storage.results.days import ChangedDays, days_changed_by, summarise_days, summarise_tracks
from app.storage.results.history import Changes, date_runs, earliest, first_dates, lock_exclusions, refresh_latest
from app.storage.results.sightings import refresh_sightings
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
    alert_ids: list[int]  # the active alerts that are removed or judged again, and the resolved ones that reopen


def preview_runs(session: Session, run_ids: Collection[int]) -> Preview:
    runs = [fetch(session, Run, key) for key in sorted(set(run_ids))]
    standing = (key for run in runs for key in _standing(session, _alerts_of_run(run)))
    return Preview(
        subject=_name_runs(runs),
        runs=len(runs),
        unfinished_runs=sum(not run.state.ended for run in runs),
        results=_count(session, ResultRow.run_id.in_(run_ids)),
        series=_count(session, _only_in(run_ids)),
        tracked_cases=sum(not _measured_again_in(session, case, run_ids) for case in _found_by(session, run_ids)),
        alert_ids=sorted({*standing, *_reopened_without(session, runs)}),
    )


def _name_runs(runs: Sequence[Run]) -> str:
    if len(runs) > 1:
        return f"{len(runs):,} runs"
    [run] = runs
    date = f"{run.measured_at or run.created_at:%Y-%m-%d}"
    facts = ", ".join(filter(None, (run.labels.get(FILE_LABEL), date, run.commit and f"commit {run.commit}")))
    return f"{'import' if run.import_format else 'run'} {run.id} ({facts}) of the track {run.track}"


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


def delete_runs(session: Session, run_ids: Collection[int]) -> None:
    """Delete these runs. A worker or server that is still busy with one notices that it is gone, and stops."""
    _lock_histories(session, run_ids)
    for run_id in sorted(set(run_ids), reverse=True):
        _delete_run(session, run_id)


def _delete_run(session: Session, run_id: int) -> None:
    run = fetch(session, Run, run_id)
    track, since, days = run.track, run.measured_at or run.created_at, days_changed_by(session, run)
    changes, environments = _changes_without(session, run), _environments(session, ResultRow.run_id == run_id)
    emptied = session.scalars(select(Series.id).where(_only_in([run_id]))).all()
    for case in _found_by(session, [run_id]):
        case.run_id = _measured_again_in(session, case, [run_id]) or run_id
    missing = _delete_runs(session, [run_id])
    for ids in batches(emptied):
        delete_rows(session, Series, Series.id.in_(ids))
    refresh_latest(session, changes)
    _rejudge(session, track, min([since, *changes.values()]), earliest(changes, missing), environments, emptied)
    summarise_days(session, track, days)
    log.info("Deleted run %d", run_id)


def delete_series(session: Session, series_id: int) -> None:
    """Delete a series, update its runs' totals, and delete the finished runs that held nothing else."""
    holding = select(Run.id).where(Run.id.in_(select(ResultRow.run_id).filter_by(series_id=series_id)))
    _lock_histories(session, session.scalars(holding.where(Run.ended_at.is_(None))).all())
    series, run_ids = fetch(session, Series, series_id), session.scalars(holding).all()
    track, op, lacking = series.track, series.op, session.scalars(holding.where(_holds_case_only_in(series))).all()
    own = first_dates(session, ResultRow.series_id == series_id)
    # Its re-measurements also affected the verdicts on the other cases of their runs.
    remeasured = select(Remeasurement.run_id).join(ResultRow).where(ResultRow.series_id == series_id).correlate(None)
    changes = [absences.with_variants(session, own), first_dates(session, ResultRow.run_id.in_(remeasured))]
    environments = _environments(session, ResultRow.series_id == series_id)
    emptied = session.scalars(select(Run.id).where(_holds_only(series_id))).all()
    changes += [absences.absent_in(session, AbsenceRow.run_id.in_(ids)) for ids in batches(emptied)]
    since = min(filter(None, [*own.values(), session.scalar(holding.with_only_columns(func.min(Run.measured_at)))]))
    _take_from_totals(session, series_id)
    delete_rows(session, Series, Series.id == series_id)
    for ids in batches(run_ids):
        date_runs(session, Run.id.in_(ids) & Run.ended_at.is_not(None))
    changes += [_delete_runs(session, emptied), refresh_slow_runs(session, run_ids)]
    changes.append(absences.refresh_missing_cases(session, filter(None, (session.get(Run, key) for key in lacking))))
    _rejudge(session, track, since, earliest(*changes), environments, [series_id])
    summarise_days(session, track, [ChangedDays(op, since.date(), None)])
    log.info("Deleted series %d", series_id)


def delete_track(session: Session, track: str) -> None:
    _lock_histories(session, session.scalars(select(Run.id).filter_by(track=track, ended_at=None)).all())
    _check_track(session, track)
    environments = _environments(session, ResultRow.series_id.in_(select(Series.id).filter_by(track=track)))
    for table in (Message, Alert, Run, Series, TrackedCase, ArchivedTrack):
        delete_rows(session, table, table.track == track)
    rejudge_soon(session, with_reordered_stacks(session, refresh_sightings(session, environments)))
    summarise_tracks(session, [track])
    log.info("Deleted the track %s", track)


def _check_track(session: Session, track: str) -> None:
    if track == MAIN_TRACK:
        raise InputError("track", f"{MAIN_TRACK} cannot be deleted as a whole; delete its runs or series")
    if not (_count(session, Run.track == track) or _count(session, Alert.track == track)):
        raise NotFound("track", track)


def _lock_histories(session: Session, run_ids: Collection[int]) -> None:
    """Stop results from arriving, so that none is added to a series that is about to be deleted.

    The runs' rows are left unlocked, since a transaction that this one waits for may have to change them.
    """
    for run_id in sorted(run_ids):
        keep_others_out(session, run_id)
    lock_exclusions(session)
    lock_alerts(session)


def _changes_without(session: Session, run: Run) -> Changes:
    own = absences.with_variants(session, first_dates(session, ResultRow.run_id == run.id))
    return earliest(own, absences.absent_in(session, AbsenceRow.run_id == run.id))


def _delete_runs(session: Session, run_ids: Collection[int]) -> Changes:
    """Delete the runs, and return the series whose absence from the next run of each suite changes as a result."""
    following = (run for key in run_ids for run in absences.successors(session, session.get_one(Run, key)))
    successors = {run.id for run in following}.difference(run_ids)
    for ids in batches(run_ids):
        delete_rows(session, Message, Message.path.in_([f"/runs/{key}" for key in ids]))
        delete_rows(session, Run, Run.id.in_(ids))
    session.expunge_all()
    return absences.refresh_missing_cases(session, [session.get_one(Run, key) for key in sorted(successors)])


def _rejudge(
    session: Session,
    track: str,
    since: datetime,
    changes: Changes,
    environments: Collection[str],
    gone: Collection[int],
) -> None:
    reordered = with_reordered_stacks(session, refresh_sightings(session, environments))
    changes = dict(earliest(changes, reordered, refresh_shared_steps(session, track, since)))
    for series_id in gone:
        changes.pop(series_id, None)
    rejudge_soon(session, changes, deleted=True)
    if gone:  # their problems went with them
        refile(session, track, since, deleted=True)
    file_empty_runs(session, track, since, deleted=True)


def _alerts_of_run(run: Run) -> ColumnElement[bool]:
    """Match the alerts that the run opened, and those of its series that had not ended before it."""
    problems = select(ProblemRow.alert_id).join(ResultRow, ResultRow.series_id == ProblemRow.series_id)
    problems = problems.where(ResultRow.run_id == run.id, ProblemRow.last_seen_at >= ResultRow.measured_at)
    return Alert.id.in_(problems) | (Alert.run_id == run.id)


def _reopened_without(session: Session, runs: Sequence[Run]) -> set[int]:
    """Return the resolved alerts that would be active if the runs had never happened."""
    run_ids, changes = [run.id for run in runs], earliest(*(_changes_without(session, run) for run in runs))
    dates = {run: run.measured_at or run.created_at for run in runs}
    resolved = (Alert.state == AlertState.RESOLVED, ~Alert.withdrawn)
    ended = select(ProblemRow.series_id).join(Alert).where(*resolved, Alert.track.in_({run.track for run in runs}))
    ended = ended.where(ProblemRow.last_seen_at >= min([*dates.values(), *changes.values()]))
    doubtful = {key: changes[key] for key in session.scalars(ended) if key in changes}
    judged = (each for batch in judge(session, doubtful, without=run_ids) for each in batch.values())
    reopened = {p.alert_id for each in judged for p in each.judgement.problems if p.alert_id and not p.ending}
    for run, since in dates.items():
        alike = {"track": run.track, "backend": run.backend}
        later = select(Run.id).filter_by(**alike).where(Run.measured_at > since, Run.id.not_in(run_ids))
        empty = select(Alert.id).filter_by(**alike, symptom=Symptom.NOTHING_RAN, last_seen_at=since)
        reopened.update(session.scalars(empty.where(*resolved, ~later.exists())))
    return reopened


def _count(session: Session, *chosen: ColumnElement[bool]) -> int:
    return session.execute(select(func.count()).where(*chosen)).scalar_one()


def _standing(session: Session, chosen: ColumnElement[bool]) -> list[int]:
    return list(session.scalars(select(Alert.id).where(chosen, Alert.state != AlertState.RESOLVED).order_by(Alert.id)))


def _alerts_of(series_id: int) -> Select[Any]:
    return select(ProblemRow.alert_id).filter_by(series_id=series_id)


def _only_in(run_ids: Collection[int]) -> ColumnElement[bool]:
    own = select(ResultRow.series_id).where(ResultRow.run_id.in_(run_ids))
    others = select(ResultRow.id).where(ResultRow.series_id == Series.id, ResultRow.run_id.not_in(run_ids))
    return Series.id.in_(own) & ~others.correlate(Series).exists()


def _holds_only(series_id: int) -> ColumnElement[bool]:
    """Match the finished runs that hold only this series. Explorations never match, since they also count tries."""
    others = select(ResultRow.id).where(ResultRow.run_id == Run.id, ResultRow.series_id != series_id)
    holds = Run.id.in_(select(ResultRow.run_id).filter_by(series_id=series_id))
    is_complete = Run.ended_at.is_not(None) | Run.import_format.is_not(None)
    return holds & is_complete & Run.explore.is_(None) & ~others.correlate(Run).exists()


def _holds_case_only_in(series: Series) -> ColumnElement[bool]:
    """Whether a run will lack a case that has other devices or variants, once this series is gone."""
    others = select(Series.id).filter_by(case_id=series.case_id, backend=series.backend, track=series.track)
    others = others.where(Series.id != series.id)
    held = select(ResultRow.run_id).where(ResultRow.series_id.in_(others))
    return others.exists() & Run.id.not_in(held)


def _environments(session: Session, chosen: ColumnElement[bool]) -> Collection[str]:
    remeasured = select(Remeasurement.environment_id).join(ResultRow, ResultRow.id == Remeasurement.result_id)
    return session.scalars(select(ResultRow.environment_id).where(chosen).union(remeasured.where(chosen))).all()


def _found_by(session: Session, run_ids: Collection[int]) -> Collection[TrackedCase]:
    return session.scalars(select(TrackedCase).where(TrackedCase.run_id.in_(run_ids))).all()


def _measured_again_in(session: Session, case: TrackedCase, without: Collection[int]) -> int | None:
    """Return another run that measured the case. If there is one, the case stays tracked, so that it keeps running."""
    series = select(Series.id).filter_by(case_id=case.case_id, backend=case.backend, track=case.track)
    others = (ResultRow.series_id.in_(series), ResultRow.run_id.not_in(without))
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
