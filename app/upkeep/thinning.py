"""Thinning old results to one a week, if the operator has asked for that. Failures and changes are kept."""

import logging
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import pairwise

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from app.alerts.rejudge import lock_alerts
from app.alerts.thresholds import alert_policy, read_thresholds
from app.detection.screen import DRIFT_REACH
from app.rules.comparable import Point, Points
from app.rules.onsets import Onset, speed_changes
from app.rules.outcomes import WRONG, Outcome
from app.runtime.service import Service
from app.storage.db.cascade import delete_rows, references_to
from app.storage.db.statements import batches, database_now
from app.storage.db.tables import Base, ResultRow, Run, Series
from app.storage.results.history import newest_points

SERIES_AT_ONCE = 50  # in one transaction, so that other writers get their turn
NOTE = "Some of its results were thinned out as they aged. Its totals still count them."

log = logging.getLogger(__name__)


def thin_old_results(service: Service) -> None:
    if not service.settings.thin_after_days:
        return
    with service.database.read() as session:
        cutoff = database_now(session) - timedelta(days=service.settings.thin_after_days)
        long = select(ResultRow.series_id).group_by(ResultRow.series_id)
        long = long.having(func.count() > DRIFT_REACH, func.min(ResultRow.measured_at) < cutoff)
        series_ids = session.scalars(long).all()
    for ids in batches(series_ids, SERIES_AT_ONCE):
        with service.database.read() as session:
            thresholds, histories = read_thresholds(session), newest_points(session, ids, None)
            dull = [
                key
                for series in session.scalars(select(Series).where(Series.id.in_(ids)))
                for key in _dull(
                    histories[series.id], cutoff, alert_policy(thresholds, series, imported=True).min_change
                )
            ]
        for batch in batches(dull):
            with service.database.write() as session:
                _delete_uncited(session, batch)


def _dull(points: Points, cutoff: datetime, min_change: float) -> list[int]:
    """Return the ids of the points that may be deleted. Detection needs the newest ones, so those always stay."""
    old = [point for point in points[:-DRIFT_REACH] if point.at < cutoff]
    weekly = {(point.at.isocalendar()[:2], point.place.node, point.method): point.id for point in reversed(old)}
    kept = {*weekly.values(), *(point.id for point in old if point.outcome in (*WRONG, Outcome.KNOWN))}
    if kept >= {point.id for point in old}:
        return []
    by_node: dict[str | None, list[Point]] = defaultdict(list)
    for point in points:
        by_node[point.place.node].append(point)
    turns = [Onset(*pair) for own in by_node.values() for pair in pairwise(own) if _differ(*pair)]
    turns += [change.onsets[0] for change in speed_changes(points, min_change)]
    kept.update(key for turn in turns for key in turn.ids if key)
    return [point.id for point in old if point.id not in kept]


def _differ(before: Point, after: Point) -> bool:
    return (before.outcome, before.bits) != (after.outcome, after.bits) or bool(Onset(before, after).upgrade)


def _delete_uncited(session: Session, ids: list[int]) -> None:
    """Delete the results that no other row refers to. A run's last result is kept, since it dates an import."""
    lock_alerts(session)
    later = aliased(ResultRow)
    has_later = select(later.id).where(later.run_id == ResultRow.run_id, later.position > ResultRow.position).exists()
    cited = references_to(Base.metadata.tables[ResultRow.__tablename__])
    uncited = (~select(column).where(column == key).exists() for column, key in cited)
    query = select(ResultRow.id, ResultRow.run_id).where(ResultRow.id.in_(ids), has_later, *uncited)
    if not (runs := dict(session.execute(query).all())):
        return
    for run in session.scalars(select(Run).where(Run.id.in_(set(runs.values())))):
        run.notes = run.notes if NOTE in run.notes else [*run.notes, NOTE]
    delete_rows(session, ResultRow, ResultRow.id.in_(runs))
    log.info("Thinned out %d old results", len(runs))
