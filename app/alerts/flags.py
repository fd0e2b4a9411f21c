"""Keeping the flags on timings up to date: first each series' own, then those that follow from many series."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.alerts.loading import Judged
from app.alerts.rules.controls import RunTiming, in_slow_sessions
from app.alerts.rules.grouping import ONE_NIGHT
from app.detection.early import SEVERAL, is_beyond_chance
from app.rules.symptoms import Flag
from app.storage.db.statements import batches, insert_missing, is_among
from app.storage.db.tables import Environment, FlagRow, ResultRow, Run, Series
from app.storage.results.days import summarise_run
from app.storage.results.history import USABLE, Changes, earliest, is_excluded


def store_own_flags(session: Session, judged: Iterable[Judged]) -> set[int]:
    """Store the flags that each series derived from its own history. Return the runs whose UNUSUAL flags changed."""
    added: list[dict[str, Any]] = []
    removed: dict[Flag, list[int]] = defaultdict(list)
    for each in judged:
        derived = {(found.point.id, found.flag): found for found in each.judgement.flags}
        # A young step's upgrade and chance may have changed, so it is always written again.
        kept = {key for key in each.stored_flags & derived.keys() if key[1] is not Flag.YOUNG_STEP}
        for result_id, flag in each.stored_flags - kept:
            removed[flag].append(result_id)
        for point, flag, step, chance in (derived[key] for key in derived.keys() - kept):
            timing = {"result_id": point.id, "series_id": each.series.id, "run_id": point.run_id, "at": point.at}
            added.append(timing | {"flag": flag, "step": step, "chance": chance})
    run_ids = {row["run_id"] for row in added if row["flag"] is Flag.UNUSUAL}
    run_ids |= _remove(session, Flag.UNUSUAL, removed[Flag.UNUSUAL])
    _remove(session, Flag.YOUNG_STEP, removed[Flag.YOUNG_STEP])
    insert_missing(session, FlagRow, added)
    return run_ids


def refresh_slow_runs(session: Session, run_ids: Collection[int]) -> Changes:
    """Decide again which of these runs were on a slow machine. Return the series whose SLOW_RUN flags changed."""
    changes = []
    flagged = select(FlagRow.run_id).where(FlagRow.flag.in_([Flag.UNUSUAL, Flag.SLOW_RUN])).group_by(FlagRow.run_id)
    flagged = flagged.having(func.count() >= SEVERAL)
    for run_id in [key for ids in batches(run_ids) for key in session.scalars(flagged.where(FlagRow.run_id.in_(ids)))]:
        unusual = set(session.scalars(select(FlagRow.result_id).filter_by(run_id=run_id, flag=Flag.UNUSUAL)))
        query = select(ResultRow.id, Series.id, ResultRow.measured_at, Series.device, Series.backend, Series.op)
        query = query.join_from(ResultRow, Series).where(ResultRow.run_id == run_id, *USABLE, ~is_excluded(session))
        slow = in_slow_sessions([RunTiming(*row, row[0] in unusual) for row in session.connection().execute(query)])
        stored = select(FlagRow.result_id, FlagRow.series_id, FlagRow.run_id, FlagRow.at).filter_by(
            run_id=run_id, flag=Flag.SLOW_RUN
        )
        derived = {(timing.result_id, timing.series_id, run_id, timing.at) for timing in slow}
        if changed := _replace(session, Flag.SLOW_RUN, session.execute(stored), derived):
            changes.append(changed)
            summarise_run(session, session.get_one(Run, run_id))
    return earliest(*changes)


def refresh_shared_steps(session: Session, track: str, since: datetime) -> Changes:
    """Flag the young steps that several series of the track share, and return the series whose flags changed.

    Imports cannot be measured again, so other series confirm a step instead, whichever file they came from.
    """
    on_track = select(FlagRow.step).join(Series).where(Series.track == track, FlagRow.step.is_not(None))
    changes = []
    for step in session.scalars(on_track.where(FlagRow.at >= since - ONE_NIGHT).distinct()).all():
        columns = (FlagRow.result_id, FlagRow.series_id, FlagRow.run_id, FlagRow.at)
        of_step = on_track.with_only_columns(*columns).where(FlagRow.step == step)
        young = of_step.where(FlagRow.flag == Flag.YOUNG_STEP).join(ResultRow, ResultRow.id == FlagRow.result_id)
        rows = session.execute(young.join(Environment).add_columns(FlagRow.chance, Environment.stack)).all()
        is_shared = False
        if len(rows) >= SEVERAL:
            dates = [row.at for row in rows]
            upgraded = select(func.count(ResultRow.series_id.distinct())).join_from(ResultRow, Environment).join(Series)
            upgraded = upgraded.where(
                Environment.stack.in_({row.stack for row in rows}), Series.track == track, *USABLE
            )
            upgraded = upgraded.where(ResultRow.measured_at.between(min(dates) - ONE_NIGHT, max(dates) + ONE_NIGHT))
            count = session.execute(upgraded.where(~is_excluded(session))).scalar_one()
            is_shared = is_beyond_chance(len(rows), max(count, 1) * sum(row.chance for row in rows) / len(rows))
        stored = session.execute(of_step.where(FlagRow.flag == Flag.SHARED_STEP))
        changes.append(_replace(session, Flag.SHARED_STEP, stored, rows if is_shared else (), step))
    return earliest(*changes)


def _replace(
    session: Session,
    flag: Flag,
    stored: Iterable[Sequence[Any]],
    derived: Iterable[Sequence[Any]],
    step: str | None = None,
) -> Changes:
    """Replace the stored flags with the derived ones.

    Each row starts with its result id, series id, run id and date.
    """
    old, new = ({tuple(timing[:4]) for timing in some} for some in (stored, derived))
    _remove(session, flag, [timing[0] for timing in old - new])
    names = ("result_id", "series_id", "run_id", "at")
    insert_missing(session, FlagRow, [dict(zip(names, each, strict=True), flag=flag, step=step) for each in new - old])
    return {series_id: at for _, series_id, _, at in sorted(old ^ new, key=lambda timing: timing[3], reverse=True)}


def _remove(session: Session, flag: Flag, result_ids: Collection[int]) -> set[int]:
    """Remove the flag from these results, and return the ids of their runs."""
    going = delete(FlagRow).where(FlagRow.flag == flag).returning(FlagRow.run_id)
    chosen = (going.where(is_among(session, FlagRow.result_id, ids)) for ids in batches(result_ids))
    return {run_id for statement in chosen for run_id in session.connection().scalars(statement)}
