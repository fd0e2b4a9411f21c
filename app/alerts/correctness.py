"""Correctness alerts: a series joins one when its latest result goes wrong, and leaves it by passing.

Only series whose latest result belongs to the run are judged, so importing old results raises nothing.
"""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, and_, func, literal, or_, select, tuple_
from sqlalchemy.orm import Session, aliased

from app.db.columns import UtcDateTime
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, ResultRow, Run, Series
from app.results.outcome import CORRECT, WRONG, Outcome
from opsuite.results import Status

OPS_IN_TITLE = 3

_LONG_AGO = literal(datetime(1900, 1, 1, tzinfo=UTC), UtcDateTime)
_STILL_WRONG = and_(
    AlertMember.alert_id == Alert.id,
    AlertMember.series_id == Series.id,
    AlertMember.recovered_at.is_(None),
    Alert.kind == AlertKind.CORRECTNESS,
)


def mark_recoveries(session: Session, run: Run) -> None:
    # Running to the end mends an error or a crash, but only a checked pass mends a wrong output.
    bad = aliased(ResultRow)
    mended = or_(ResultRow.outcome.in_(CORRECT), and_(ResultRow.outcome == Outcome.TIMED, bad.status != Status.FAIL))
    query = select(AlertMember).where(
        _STILL_WRONG,
        ResultRow.id == Series.latest_result_id,
        ResultRow.run_id == run.id,
        bad.id == AlertMember.first_bad_id,
        mended,
    )
    for member in session.scalars(query).all():
        member.recovered_at = run.ended_at


def open_alerts(session: Session, run: Run) -> None:
    """One alert for each backend and device on which series newly went wrong."""
    groups = defaultdict(list)
    for row in session.execute(_newly_wrong(run)):
        groups[row.backend, row.device].append(row)
    for (backend, device), rows in groups.items():
        alert = Alert(
            kind=AlertKind.CORRECTNESS,
            state=AlertState.OPEN,
            title=_title({row.op for row in rows}, backend),
            backend=backend,
            device=device,
            track=run.track,
            run_id=run.id,
            series_count=len(rows),
            opened_at=run.ended_at,
        )
        session.add(alert)
        session.flush()
        session.add_all(
            AlertMember(alert_id=alert.id, series_id=row.id, first_bad_id=row.first_bad, last_good_id=row.last_good)
            for row in rows
        )


def _newly_wrong(run: Run) -> Select[Any]:
    """Series that are wrong and in no alert, each with its last pass and the first wrong result after that."""
    past, good = aliased(ResultRow), aliased(ResultRow)
    one_of_its_results = select(past.id).where(past.series_id == Series.id).limit(1).correlate(Series, good)
    last_good = one_of_its_results.where(past.status == Status.PASS).order_by(past.measured_at.desc(), past.id.desc())
    since_good = tuple_(past.measured_at, past.id) > tuple_(
        func.coalesce(good.measured_at, _LONG_AGO), func.coalesce(good.id, 0)
    )
    first_bad = one_of_its_results.where(past.outcome.in_(WRONG), since_good).order_by(past.measured_at, past.id)
    columns: list[Any] = [Series.id, Series.op, Series.backend, Series.device]
    return (
        select(*columns, good.id.label("last_good"), first_bad.scalar_subquery().label("first_bad"))
        .select_from(ResultRow)
        .join(Series, and_(Series.id == ResultRow.series_id, Series.latest_result_id == ResultRow.id))
        .outerjoin(good, good.id == last_good.correlate(None).correlate(Series).scalar_subquery())
        .where(ResultRow.run_id == run.id, ResultRow.outcome.in_(WRONG))
        .where(~select(AlertMember.series_id).where(_STILL_WRONG).exists())
        .order_by(ResultRow.position)
    )


def _title(ops: set[str], backend: str) -> str:
    named = ", ".join(sorted(ops)[:OPS_IN_TITLE])
    more = f" and {len(ops) - OPS_IN_TITLE} more" if len(ops) > OPS_IN_TITLE else ""
    return f"{named}{more} went wrong on {backend}"
