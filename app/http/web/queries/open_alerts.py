"""A track's open alerts, worst first, and how many others there are."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.mutes import is_muted
from app.alerts.queries import Headline, costs_of, headlines
from app.rules.cost import ModelCost, greatest_share
from app.rules.symptoms import AlertState
from app.storage.db.tables import Alert, Severity

SHOWN = 5
MOST_RANKED = 50  # the rest count with the severity that they were last stored with

_RANK = {severity: rank for rank, severity in enumerate(Severity)}


@dataclass(frozen=True)
class OpenAlerts:
    worst: list[tuple[Headline, list[ModelCost]]]
    by_severity: Counter[Severity]  # this and `by_track` leave out the muted
    by_track: Counter[str]
    acknowledged: int
    muted: int


def open_alerts(session: Session, track: str) -> OpenAlerts:
    """The gravest first, then what costs a model most, then the widest, then the newest."""
    muted = is_muted(session)
    active = select(Alert.track, Alert.state, Alert.severity, muted.label("muted"))
    kinds = active.where(Alert.state.in_([state for state in AlertState if state.active])).subquery()
    groups = session.execute(select(kinds, func.count().label("alerts")).group_by(*kinds.c)).all()
    by_track: Counter[str] = Counter()
    by_severity: Counter[Severity] = Counter()
    for group in groups:
        if group.state is AlertState.OPEN and not group.muted:
            by_track[group.track] += group.alerts
            by_severity[group.severity] += group.alerts if group.track == track else 0
    waiting = select(Alert).where(Alert.track == track, Alert.state == AlertState.OPEN, ~muted)
    waiting = waiting.order_by(case(_RANK, value=Alert.severity), Alert.id.desc())
    alerts = session.scalars(waiting.options(joinedload(Alert.first_bad)).limit(MOST_RANKED)).all()
    costs = costs_of(session, alerts)
    ranked = sorted(
        headlines(session, alerts),
        key=lambda line: (
            _RANK[line.severity],
            -greatest_share(costs[line.alert.id].total),
            -line.series_named,
            -line.alert.id,
        ),
    )
    by_severity.subtract(alert.severity for alert in alerts)
    by_severity.update(line.severity for line in ranked)
    own = [group for group in groups if group.track == track]
    return OpenAlerts(
        worst=[(line, costs[line.alert.id].total) for line in ranked[:SHOWN]],
        by_severity=by_severity,
        by_track=by_track,
        acknowledged=sum(group.alerts for group in own if group.state is AlertState.ACKNOWLEDGED),
        muted=sum(group.alerts for group in own if group.muted),
    )
