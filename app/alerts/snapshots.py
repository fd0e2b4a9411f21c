"""Snapshots: what an alert said of each of its series when a person acted on it, or when a message was written."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.alerts.rules.problems import ProblemSnapshot, SeriesProblem
from app.rules.symptoms import AlertState, Occasion
from app.storage.db.statements import batches, is_among
from app.storage.db.tables import Alert, ProblemRow, ResultRow, SnapshotRow
from app.storage.results.history import is_excluded, newest_result_id


def take_snapshots(
    session: Session,
    alert: Alert,
    occasion: Occasion,
    problems: Iterable[SeriesProblem | ProblemRow] | None = None,
    *,
    greatest_ratio: float | None = None,
) -> None:
    """Record the given problems, or else all of the alert's. Slowdowns are capped at `greatest_ratio`."""
    if problems is None:
        problems = session.scalars(
            select(ProblemRow).filter_by(alert_id=alert.id).execution_options(populate_existing=True)
        )
    last_id = newest_result_id(session)
    state = AlertState.OPEN if alert.state is AlertState.RESOLVED else alert.state
    rows = []
    for problem in problems:
        level = max(problem.level_s or 0, problem.after_s or 0) or None
        if level and problem.before_s and greatest_ratio:
            level = min(level, problem.before_s * greatest_ratio)
        until = problem.last_seen_at
        if problem.ended_id and problem.ended_at:  # the result that ended the problem is not part of it
            until = max(problem.ended_at - datetime.resolution, problem.since)
        same = {name: getattr(problem, name) for name in ("series_id", "symptom", "timing_method", "since")}
        own = {"alert_id": alert.id, "occasion": occasion, "state": state, "level_s": level, "until": until}
        rows.append(same | own | {"first_id": problem.first_bad_id, "last_id": last_id})
    if rows:
        session.connection().execute(insert(SnapshotRow), rows)


def read_snapshots(session: Session, series_ids: Collection[int]) -> dict[int, list[ProblemSnapshot]]:
    """Read each series' snapshots, oldest first, with the date range of their results that still exist and count."""
    found: dict[int, list[ProblemSnapshot]] = defaultdict(list)
    if not series_ids:
        return found
    shown = select(ResultRow.measured_at).where(
        ResultRow.series_id == SnapshotRow.series_id,
        ResultRow.measured_at.between(SnapshotRow.since, SnapshotRow.until),
        ResultRow.id <= SnapshotRow.last_id,
        ~is_excluded(session),
    )
    dates = (
        shown.order_by(order).limit(1).scalar_subquery()
        for order in (ResultRow.measured_at, ResultRow.measured_at.desc())
    )
    query = select(
        SnapshotRow.series_id, *(getattr(SnapshotRow, name) for name in ProblemSnapshot._fields[:-2]), *dates
    )
    for ids in batches(series_ids):
        chosen = query.where(is_among(session, SnapshotRow.series_id, ids)).order_by(SnapshotRow.id)
        for series_id, *columns in session.connection().execute(chosen):
            found[series_id].append(ProblemSnapshot(*columns))
    return found
