"""Updating the stored problems and alerts. They change only here, by judging some series again from some time on."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, or_, select
from sqlalchemy.orm import Session

from app.alerts.filing import file_alerts
from app.alerts.flags import refresh_shared_steps, refresh_slow_runs, store_own_flags
from app.alerts.loading import Judged, judge
from app.alerts.missed_runs import file_empty_runs
from app.alerts.rules.problems import SeriesProblem
from app.rules.symptoms import Ending, Symptom
from app.storage.db.database import Database
from app.storage.db.statements import batches, hold_lock, is_among
from app.storage.db.tables import AbsenceRow, Environment, ProblemRow, ResultRow, Series, StaleSeries
from app.storage.results.history import Changes, earliest
from app.storage.results.sightings import Moves

SERIES_AT_ONCE = 500  # a change to more is judged in parts
# One transaction judges for about this long, and no more series than this, so that other writers get their turn.
PART_SECONDS = 1.0
PART_SIZE = 5000
# A writer that waits for SQLite polls the lock only ten times a second, so it needs a gap to get its turn.
GAP_SECONDS = 0.15

_FIELDS = [field.name for field in fields(SeriesProblem)]


def lock_alerts(session: Session) -> None:
    """Take the lock for changing alerts. Without it, two runs that end together would each open the same alert."""
    hold_lock(session, "alerts")


def rejudge(
    session: Session,
    changes: Changes,
    *,
    judged: Mapping[int, Judged] | None = None,
    deleted: bool = False,
    announce: bool = True,
) -> None:
    """Bring problems, alerts and messages up to date. Call it after the facts have changed, holding `lock_alerts`.

    `changes` says from when each series' history differs. `judged` holds judgements that this transaction has already
    made.
    """
    judged = _derive(session, changes, judged or {})
    affected = _affected(judged)
    symptoms: dict[str, set[Symptom]] = defaultdict(set)
    for each in affected:
        symptoms[each.series.track].update(problem.symptom for problem in (*each.stored, *each.judgement.problems))
    for track, since in _starts(affected).items():
        refile(session, track, since, symptoms[track], deleted=deleted, announce=announce)
    for track, since in _starts(judged.values()).items():
        file_empty_runs(session, track, since, deleted=deleted)


def refile(
    session: Session,
    track: str,
    since: datetime,
    symptoms: Iterable[Symptom] = Symptom,
    *,
    deleted: bool = False,
    announce: bool = True,
) -> None:
    """Group the stored problems into alerts again. This last step of `rejudge` is enough if no problem has changed."""
    if changes := file_alerts(session, track, since, set(symptoms), deleted=deleted, announce=announce):
        rejudge(session, changes)


def rejudge_soon(session: Session, changes: Changes, *, deleted: bool = False) -> None:
    """Call `rejudge` for a few series, but only mark them as stale if there are many.

    Call `catch_up` after the commit.
    """
    if len(changes) <= SERIES_AT_ONCE:
        rejudge(session, changes, deleted=deleted)
        return
    _mark_stale(session, earliest(changes, _take_stale(session, changes)), deleted=deleted)


def catch_up(database: Database) -> None:
    """Judge the stale series, in parts. Any server may do it, since the one that marked them may have died."""
    while True:
        with database.read() as session:
            if session.scalar(select(StaleSeries.series_id).limit(1)) is None:
                return
        time.sleep(GAP_SECONDS)
        with database.write() as session:
            lock_alerts(session)
            _judge_stale_part(session)


def with_reordered_stacks(session: Session, moves: Moves) -> Changes:
    """Return the series to judge again because these stacks' first-seen dates changed, and so perhaps their order."""
    if not moves:
        return {}
    environments = select(Environment.id).where(Environment.stack.in_({stack for stack, _ in moves}))
    used = select(ResultRow.id).where(
        ResultRow.series_id == ProblemRow.series_id, ResultRow.environment_id.in_(environments)
    )
    since = min(at for _, at in moves)
    troubled = select(ProblemRow.series_id).where(ProblemRow.last_seen_at >= since, used.exists()).distinct()
    return dict.fromkeys(session.scalars(troubled), since)


def _derive(session: Session, changes: Changes, judged: Mapping[int, Judged]) -> Mapping[int, Judged]:
    """Store the flags and problems of these series, and of any other series whose flags change as a result."""
    session.flush()
    changes, judged = earliest(changes, _take_stale(session, changes)), dict(judged)
    waiting = {key: at for key, at in changes.items() if key not in judged or at < judged[key].since}
    for batch in judge(session, waiting):
        judged |= batch
    # What many series show together can change the verdict on each.
    shared = [refresh_slow_runs(session, store_own_flags(session, judged.values()))]
    shared += [refresh_shared_steps(session, track, since) for track, since in _starts(judged.values()).items()]
    moved = earliest(*shared)
    moved = earliest(moved, {key: judged[key].since for key in moved if key in judged}, _take_stale(session, moved))
    for batch in judge(session, moved):
        judged |= batch
    _store(session, _affected(judged))
    return judged


def _affected(judged: Mapping[int, Judged]) -> list[Judged]:
    return [
        each for each in judged.values() if each.stored or each.judgement.problems or each.plan_absences is not None
    ]


def _judge_stale_part(session: Session) -> None:
    """Judge one part of a track's stale series.

    The track's alerts are updated only after the last part, so that no message describes a half-finished state.
    """
    if (track := session.scalar(select(Series.track).join_from(StaleSeries, Series).limit(1))) is None:
        return
    stale = (
        select(StaleSeries.series_id, StaleSeries.since, StaleSeries.deleted).join(Series).where(Series.track == track)
    )
    if not (rows := session.execute(stale.where(~StaleSeries.judged).order_by(StaleSeries.id).limit(PART_SIZE)).all()):
        rows = session.execute(stale).all()
        since, deleted = min(row.since for row in rows), any(row.deleted for row in rows)
        _take_stale(session, [row.series_id for row in rows])
        refile(session, track, since, deleted=deleted)
        file_empty_runs(session, track, since, deleted=deleted)
        return
    judged: dict[int, Judged] = {}
    deadline = time.monotonic() + PART_SECONDS
    for batch in judge(session, {row.series_id: row.since for row in rows}):
        judged |= batch
        if time.monotonic() > deadline:
            break
    derived = _derive(session, {key: each.since for key, each in judged.items()}, judged)
    starts = {each.series.id: each.since for each in _affected(derived)}
    _mark_stale(session, starts, deleted=any(row.deleted for row in rows), judged=True)


def _mark_stale(session: Session, changes: Changes, *, deleted: bool, judged: bool = False) -> None:
    if rows := [{"series_id": key, "since": at, "deleted": deleted, "judged": judged} for key, at in changes.items()]:
        session.connection().execute(insert(StaleSeries), rows)


def _take_stale(session: Session, series_ids: Iterable[int]) -> Changes:
    if session.scalar(select(StaleSeries.series_id).limit(1)) is None:
        return {}
    taking = delete(StaleSeries).returning(StaleSeries.series_id, StaleSeries.since)
    chosen = (taking.where(is_among(session, StaleSeries.series_id, ids)) for ids in batches(series_ids))
    return {key: since for statement in chosen for key, since in session.connection().execute(statement)}


def _starts(judged: Iterable[Judged]) -> dict[str, datetime]:
    """Return, for each track, the earliest time from which one of its series was judged."""
    starts: dict[str, datetime] = {}
    for each in judged:
        starts[each.series.track] = min(each.since, starts.get(each.series.track, each.since))
    return starts


def _store(session: Session, affected: list[Judged]) -> None:
    connection = session.connection()

    def keys(some: Iterable[Judged]) -> list[dict[str, object]]:
        return [{"key": each.series.id, "start": each.since} for each in some]

    if replaced := keys(each for each in affected if each.stored):
        not_over = or_(ProblemRow.ending.is_(None), ProblemRow.last_seen_at >= bindparam("start"))
        connection.execute(delete(ProblemRow).where(ProblemRow.series_id == bindparam("key"), not_over), replaced)
    if rows := [{name: getattr(p, name) for name in _FIELDS} for each in affected for p in each.judgement.problems]:
        connection.execute(insert(ProblemRow), rows)
    if plans := keys(each for each in affected if each.plan_absences is not None):
        derived = (AbsenceRow.ending == Ending.NOT_OFFERED, AbsenceRow.at >= bindparam("start"))
        connection.execute(delete(AbsenceRow).where(AbsenceRow.series_id == bindparam("key"), *derived), plans)
    gone = [(each.series.id, absence) for each in affected for absence in each.plan_absences or ()]
    if gone:
        connection.execute(insert(AbsenceRow), [a._asdict() | {"series_id": key, "retires": True} for key, a in gone])
