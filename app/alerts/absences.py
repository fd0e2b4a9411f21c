"""Absences: the times at which a series was missing from a run, or stopped being expected.

A series' own results cannot show these. People and the archiver record some absences. The others follow from what later
runs contained, and are derived again when those runs change. Each function that changes absences returns the series to
judge again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, and_, case, cast, delete, func, insert, or_, select, tuple_
from sqlalchemy.orm import Session, aliased

from app.alerts.rules.problems import Absence, SeriesInfo
from app.rules.names import MAIN_TRACK, name_some
from app.rules.outcomes import NOT_RUN
from app.rules.symptoms import Ending, Symptom
from app.storage.db.statements import batches, is_among
from app.storage.db.tables import AbsenceRow, Alert, ProblemRow, ResultRow, Run, RunState, Series, TrackedCase
from app.storage.results.history import Changes, absence_holds, earliest, is_excluded
from app.storage.results.queries import revision_used

_CASE = ("case_id", "backend", "device", "track")  # the plans of one case share these
# This tool omits failed tests, so its files are compared with each other even if they name no suite.
_OMITS_FAILURES = "pytest-benchmark"


def read_absences(session: Session, series_ids: Collection[int]) -> dict[int, list[Absence]]:
    query = select(AbsenceRow.series_id, AbsenceRow.at, AbsenceRow.ending, AbsenceRow.run_id)
    query = query.where(is_among(session, AbsenceRow.series_id, series_ids), absence_holds()).order_by(AbsenceRow.at)
    found = defaultdict(list)
    for series_id, at, ending, run_id in session.connection().execute(query):
        found[series_id].append(Absence(at, ending, run_id))
    return found


def stop_expecting(
    session: Session, chosen: ColumnElement[bool], ending: Ending, *, retires: bool = True, **owner: int
) -> Changes:
    """End the current problems of the chosen series. `owner` is the `run_id` or `alert_id` that causes this."""
    last_seen = select(func.max(ProblemRow.last_seen_at)).where(ProblemRow.series_id == Series.id).scalar_subquery()
    query = select(Series.id, ResultRow.measured_at, last_seen).join(ResultRow, ResultRow.id == Series.latest_result_id)
    dates = {key: max(latest, seen or latest) for key, latest, seen in session.execute(query.where(chosen))}
    rows = [{"series_id": key, "at": at, "ending": ending, "retires": retires} | owner for key, at in dates.items()]
    if rows:
        session.execute(insert(AbsenceRow), rows)
    return dates


def accept_lost_cases(session: Session, alert: Alert) -> Changes:
    """Stop expecting any plan of the alert's cases, since they were removed or refused on purpose."""
    lost = aliased(Series)
    cases = select(*(getattr(lost, name) for name in _CASE)).join(ProblemRow, ProblemRow.series_id == lost.id)
    cases = cases.where(ProblemRow.alert_id == alert.id, ProblemRow.ending.is_(None))
    is_lost = tuple_(*(getattr(Series, name) for name in _CASE)).in_(cases)
    # A refused case still reports that it did not run, but its variants report nothing.
    is_default, has_vanished = Series.variant == "", alert.symptom is Symptom.VANISHED
    return earliest(
        stop_expecting(session, is_lost & is_default, Ending.DROPPED, retires=has_vanished, alert_id=alert.id),
        stop_expecting(session, is_lost & ~is_default, Ending.DROPPED, alert_id=alert.id),
    )


def release_untracked(session: Session, run: Run) -> Changes:
    """End the problems of cases that stopped being tracked while the run was queued, since no later run would."""
    stopped = _tracked_for(run).where(TrackedCase.stopped_at >= run.created_at)
    own = select(ResultRow.series_id).filter_by(run_id=run.id)
    return stop_expecting(session, Series.case_id.in_(stopped) & Series.id.in_(own), Ending.UNTRACKED, run_id=run.id)


def absent_in(session: Session, chosen: ColumnElement[bool]) -> Changes:
    query = select(AbsenceRow.series_id, func.min(AbsenceRow.at)).where(chosen).group_by(AbsenceRow.series_id)
    return dict(session.execute(query).all())


def successors(session: Session, run: Run) -> list[Run]:
    """Return the runs that may be compared with this one: its suite's next run, and the next import with no suite."""
    following = (_neighbour(session, run, suite, later=True) for suite in dict.fromkeys([run.suite, None]))
    return [each for each in following if each]


def _predecessor(session: Session, run: Run) -> Run | None:
    return _neighbour(session, run, run.suite, later=False, of_any_suite=run.suite is None)


def _neighbour(session: Session, run: Run, suite: str | None, *, later: bool, of_any_suite: bool = False) -> Run | None:
    """Return the finished run of that suite just before or after this one, with the same filters.

    Imported files that name no suite count as the same suite if they have a test in common.
    """
    if run.measured_at is None or (suite is None and run.import_format != _OMITS_FAILURES):
        return None
    this = aliased(Run)
    # As text, since PostgreSQL cannot compare JSON.
    same_filters = (
        cast(Run.ops, Text).is_not_distinct_from(cast(this.ops, Text)),
        cast(Run.dtypes, Text).is_not_distinct_from(cast(this.dtypes, Text)),
    )
    query = select(Run).join(this, this.id == run.id).where(*same_filters, Run.state == RunState.DONE)
    query = query.where(Run.backend == run.backend, Run.track == run.track)
    query = query if of_any_suite else query.where(Run.suite == suite)
    if suite is None:
        own = aliased(ResultRow)
        shared = select(ResultRow.id).where(ResultRow.series_id.in_(select(own.series_id).filter_by(run_id=run.id)))
        query = query.where(Run.import_format == _OMITS_FAILURES, shared.where(ResultRow.run_id == Run.id).exists())
    if later:
        is_later = (Run.measured_at >= run.measured_at) & ((Run.measured_at > run.measured_at) | (Run.id > run.id))
        return session.scalar(query.where(is_later).order_by(Run.measured_at, Run.id).limit(1))
    is_earlier = (Run.measured_at <= run.measured_at) & ((Run.measured_at < run.measured_at) | (Run.id < run.id))
    return session.scalar(query.where(is_earlier).order_by(Run.measured_at.desc(), Run.id.desc()).limit(1))


def refresh_missing_cases(session: Session, runs: Iterable[Run]) -> Changes:
    """For each run, record which cases it lacks that its suite's previous run had."""
    changes: list[Changes] = []
    for run in runs:
        if run.state is not RunState.DONE or not (run.suite or run.import_format):
            continue
        derived = (AbsenceRow.run_id == run.id, AbsenceRow.ending.is_(None) | (AbsenceRow.ending == Ending.REMOVED))
        stored = {
            (key, at, ending)
            for key, at, ending in session.execute(
                select(AbsenceRow.series_id, AbsenceRow.at, AbsenceRow.ending).where(*derived)
            )
        }
        if (missing := _missing_cases(session, run)) != stored:
            session.execute(delete(AbsenceRow).where(*derived))
            rows = [
                {"series_id": key, "at": at, "ending": end, "run_id": run.id, "retires": bool(end)}
                for key, at, end in missing
            ]
            if rows:
                session.connection().execute(insert(AbsenceRow), rows)
            changes += [{key: at for key, at, _ in some} for some in (missing - stored, stored - missing)]
    return earliest(*changes)


def _missing_cases(session: Session, run: Run) -> set[tuple[int, datetime, Ending | None]]:
    if (previous := _predecessor(session, run)) is None:
        return set()
    assert run.measured_at
    held = select(Series.case_id, Series.backend).join(ResultRow, ResultRow.series_id == Series.id)
    present = {(case_id, backend) for case_id, backend in session.execute(held.where(ResultRow.run_id == run.id))}
    # A case that came with the suite only because it was tracked may leave it again.
    tracked = set(session.scalars(_tracked_for(run)))
    has_run = func.max(case((ResultRow.outcome.in_(NOT_RUN), 0), else_=1))
    before = held.add_columns(Series.id, Series.variant, func.max(ResultRow.measured_at), has_run)
    rows = session.execute(before.where(ResultRow.run_id == previous.id).group_by(Series.id))
    used = revision_used(session, run.suite, run.suite_revision)
    listed = set(used.case_ids) if used else None  # a case that the revision leaves out was removed on purpose
    vanished, removed = {}, {}
    for case_id, backend, key, variant, at, ran in rows:
        if (case_id, backend) in present or case_id in tracked:
            continue
        if listed is not None and case_id not in listed:
            removed[key] = max(at, run.measured_at)
        elif ran and not variant:
            vanished[key] = max(at, run.measured_at)
    if not (used and used.current and previous.suite_revision != used.revision):
        removed.clear()
    for ids in batches(list(removed)):
        assert used
        # Another suite or schedule that has run the case may do so again, so the case's alerts must stay.
        elsewhere = Run.suite.not_in([run.suite, used.name]) | (Run.suite.is_(None) & Run.schedule_id.is_not(None))
        for key in session.scalars(
            select(ResultRow.series_id).join(Run).where(elsewhere, ResultRow.series_id.in_(ids)).distinct()
        ):
            del removed[key]
    return {(key, at, None) for key, at in vanished.items()} | {
        (key, at, Ending.REMOVED) for key, at in removed.items()
    }


def _tracked_for(run: Run) -> Select[str]:
    on_its_tracks = TrackedCase.track.in_([run.track, MAIN_TRACK])
    return select(TrackedCase.case_id).where(TrackedCase.backend == run.backend, on_its_tracks)


def with_variants(session: Session, changes: Changes) -> Changes:
    """Add the other variants of these series' cases, since a run that tries a case's plans affects all of them."""
    own = aliased(Series)
    variants: dict[int, datetime] = {}
    same_case = and_(*(getattr(Series, name) == getattr(own, name) for name in _CASE))
    query = select(own.id, Series.id).join_from(own, Series, same_case).where(Series.variant != "")
    for ids in batches(changes):
        for key, variant in session.connection().execute(query.where(is_among(session, own.id, ids))):
            variants[variant] = min(changes[key], variants.get(variant, changes[key]))
    return earliest(changes, variants)


def _tries_plans() -> ColumnElement[bool]:
    """Whether a result's run tried all plans of its case. An import that lists any variant is assumed to have."""
    return ResultRow.outcome.not_in(NOT_RUN) & or_(Series.variant != "", Run.all_plans)


def plan_tries(
    session: Session, variants: Sequence[SeriesInfo], since: datetime
) -> dict[int, list[tuple[datetime, int]]]:
    """Return, for each of these series, the date and id of every run from `since` on that tried its case's plans."""
    if not variants:
        return {}
    keys = [getattr(Series, name) for name in _CASE]
    query = select(*keys, func.max(ResultRow.measured_at), ResultRow.run_id).join_from(Series, ResultRow).join(Run)
    query = query.where(*(key.in_({getattr(row, key.key) for row in variants}) for key in keys))
    query = query.where(ResultRow.measured_at >= since, ~is_excluded(session)).group_by(*keys, ResultRow.run_id)
    tries = defaultdict(list)
    for *of_case, at, run_id in session.execute(query.having(func.max(case((_tries_plans(), 1), else_=0)) == 1)):
        tries[tuple(of_case)].append((at, run_id))
    return {row.id: tries[tuple(getattr(row, name) for name in _CASE)] for row in variants}


def plan_notes(session: Session, run: Run) -> list[str]:
    """Describe the plans that appeared or disappeared in this run.

    Plans come and go with library versions, so this is a note on the run and not an alert.
    """
    here, earlier, sibling = aliased(ResultRow), aliased(ResultRow), aliased(Series)

    def last_before(series: type[Series]) -> Any:
        others = (earlier.series_id == series.id, earlier.run_id != run.id, earlier.measured_at <= here.measured_at)
        return select(func.max(earlier.measured_at)).where(*others).correlate(series, here).scalar_subquery()

    same_case = (getattr(sibling, name) == getattr(Series, name) for name in _CASE)
    tried_before = (
        select(sibling.id).where(*same_case, sibling.variant != "", last_before(sibling).is_not(None)).exists()
    )
    gone = select(AbsenceRow.id).where(AbsenceRow.series_id == Series.id, AbsenceRow.ending == Ending.NOT_OFFERED)
    gone = gone.where(AbsenceRow.at >= last_before(Series), AbsenceRow.at < here.measured_at).correlate(Series, here)
    plans = select(Series.op, Series.variant).distinct()
    came = plans.join(here, here.series_id == Series.id).where(here.run_id == run.id, here.outcome.not_in(NOT_RUN))
    came = came.where(Series.variant != "", gone.exists() | (last_before(Series).is_(None) & tried_before))
    ran_before = select(earlier.id).where(earlier.series_id == Series.id, earlier.outcome.not_in(NOT_RUN)).exists()
    went = plans.join(AbsenceRow).where(
        AbsenceRow.run_id == run.id, AbsenceRow.ending == Ending.NOT_OFFERED, ran_before
    )
    notes = []
    for heading, query in (("New plans", came), ("Plans no longer offered", went)):
        by_op = defaultdict(set)
        for op, variant in session.execute(query):
            by_op[op].add(variant)
        notes += [f"{heading} for {op}: {name_some(variants)}" for op, variants in sorted(by_op.items())]
    return notes
