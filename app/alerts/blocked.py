"""The link between the gate and alerts: a slowdown that the gate blocks has an alert until someone accepts it."""

from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from app.alerts.rejudge import lock_alerts, rejudge
from app.rules.symptoms import AlertState, Flag, Symptom
from app.storage.db.statements import batches, insert_missing
from app.storage.db.tables import Alert, FlagRow, ProblemRow, ResultRow, Series

BLOCKING = (Symptom.SLOWER, Symptom.MORE_MEMORY)


class Slowdown(NamedTuple):
    series_id: int
    symptom: Symptom
    alert_id: int
    last_good_id: int
    is_accepted: bool


def flag_blocked_timings(session: Session, among: ColumnElement[bool], blocked: Set[int]) -> None:
    """Of the results that match `among`, flag exactly those in `blocked` as found slower by the gate."""
    lock_alerts(session)
    flagged = set(session.scalars(select(FlagRow.result_id).filter_by(flag=Flag.BLOCKED).join(ResultRow).where(among)))
    columns = (
        ResultRow.id.label("result_id"),
        ResultRow.series_id,
        ResultRow.run_id,
        ResultRow.measured_at.label("at"),
    )
    changes: dict[int, datetime] = {}
    for ids in batches(flagged ^ blocked):
        rows = session.execute(
            select(*columns).where(ResultRow.id.in_(ids)).order_by(ResultRow.measured_at.desc())
        ).all()
        session.execute(delete(FlagRow).where(FlagRow.flag == Flag.BLOCKED, FlagRow.result_id.in_(ids)))
        insert_missing(session, FlagRow, [r._asdict() | {"flag": Flag.BLOCKED} for r in rows if r.result_id in blocked])
        changes |= {row.series_id: row.at for row in rows}
    if changes:
        rejudge(session, changes)


def ongoing_slowdowns(session: Session, track: str, backend: str) -> list[Slowdown]:
    """Return one ongoing slowdown for each series and measure.

    If several are stacked, choose the first after the last accepted one, or that one itself if none follows.
    """
    query = select(ProblemRow.series_id, ProblemRow.symptom, Alert.id, ProblemRow.last_good_id)
    query = query.add_columns(Alert.state == AlertState.ACCEPTED)
    query = query.join(ProblemRow.alert).join(ProblemRow.series).where(Series.track == track, Series.backend == backend)
    slower = (ProblemRow.symptom.in_(BLOCKING), ProblemRow.ending.is_(None), ProblemRow.last_good_id.is_not(None))
    chosen: dict[tuple[int, Symptom], Slowdown] = {}
    for slowdown in map(Slowdown._make, session.execute(query.where(*slower).order_by(ProblemRow.since))):
        lower = chosen.get(key := (slowdown.series_id, slowdown.symptom))
        if lower is None or lower.is_accepted or slowdown.is_accepted:
            chosen[key] = slowdown
    return list(chosen.values())
