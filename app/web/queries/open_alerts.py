"""A track's open alerts, worst first, and how many others there are."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import case, select
from sqlalchemy.orm import Session

from app.alerts.costs import costs_of
from app.alerts.mutes import is_muted
from app.alerts.queries import Headline, headlines
from app.db.tables import Alert, AlertState, Severity
from app.rules.cost import ModelCost, greatest_share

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
    """The gravest first, then what costs a model most, then the newest."""
    query = select(Alert.id, Alert.track, Alert.state, Alert.severity, is_muted(session).label("muted"))
    query = query.where(Alert.state.in_([state for state in AlertState if state.active]))
    active = session.execute(query.order_by(case(_RANK, value=Alert.severity), Alert.id.desc())).all()
    waiting = [row for row in active if row.state is AlertState.OPEN and not row.muted]
    own = [row for row in waiting if row.track == track]
    alerts = session.scalars(select(Alert).where(Alert.id.in_([row.id for row in own[:MOST_RANKED]]))).all()
    costs = costs_of(session, alerts)
    ranked = sorted(
        headlines(session, alerts),
        key=lambda line: (_RANK[line.severity], -greatest_share(costs[line.alert.id].total), -line.alert.id),
    )
    return OpenAlerts(
        worst=[(line, costs[line.alert.id].total) for line in ranked[:SHOWN]],
        by_severity=Counter(line.severity for line in ranked) + Counter(row.severity for row in own[MOST_RANKED:]),
        by_track=Counter(row.track for row in waiting),
        acknowledged=sum(row.track == track and row.state is AlertState.ACKNOWLEDGED for row in active),
        muted=sum(row.track == track and bool(row.muted) for row in active),
    )
