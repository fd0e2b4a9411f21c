"""Reading alerts, with a fixed number of queries for a page of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.mutes import is_muted, mutes_of
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch
from app.db.tables import Alert, AlertKind, AlertMember, AlertState, Delivery, Message, Mute, Remeasurement

WORST_CASES = 5

_WITH_ONSET = (joinedload(Alert.last_good), joinedload(Alert.first_bad))


@dataclass(frozen=True)
class AlertFilter:
    state: AlertState | None = None
    kind: AlertKind | None = None
    track: str | None = None
    muted: bool | None = None


@dataclass(frozen=True)
class AffectedCase:
    member: AlertMember
    remeasurements: list[Remeasurement]

    @property
    def algorithm_change(self) -> dict[str, str] | None:
        results = (self.member.last_good, self.member.first_bad)
        before, after = (result.record.ran if result else None for result in results)
        return {"before": before, "after": after} if before and after and before != after else None


@dataclass(frozen=True)
class AlertReport:
    """All that the API, a page or a message says of an alert."""

    alert: Alert
    worst: list[AffectedCase]
    mute: Mute | None
    deliveries: list[Delivery]

    @property
    def first_bad_run_id(self) -> int | None:
        return self.alert.first_bad.run_id if self.alert.first_bad else self.alert.run_id

    @property
    def last_good_run_id(self) -> int | None:
        return self.alert.last_good.run_id if self.alert.last_good else None


def list_alerts(
    session: Session, wanted: AlertFilter, page: PageRequest, cases: int = WORST_CASES
) -> Page[AlertReport]:
    exact = {name: value for name in ("state", "kind", "track") if (value := getattr(wanted, name))}
    query = select(Alert).filter_by(**exact).options(*_WITH_ONSET)
    if wanted.muted is not None:
        query = query.where(is_muted(session) if wanted.muted else ~is_muted(session))
    alerts = paginate(session, query, (Alert.id,), page, descending=True)
    return Page(_reports(session, alerts.items, cases), alerts.next)


def get_alert(session: Session, alert_id: int, cases: int = WORST_CASES) -> AlertReport:
    session.flush()  # what follows reloads the alert
    alert = fetch(session, Alert, alert_id, options=_WITH_ONSET, populate_existing=True)
    return _reports(session, [alert], cases)[0]


def _reports(session: Session, alerts: Sequence[Alert], cases: int) -> list[AlertReport]:
    ids = [alert.id for alert in alerts]
    worst, mutes = _worst_cases(session, ids, cases), mutes_of(session, ids)
    deliveries = defaultdict(list)
    sent_for_them = select(Delivery).join(Message).where(Message.alert_id.in_(ids))
    for delivery in session.scalars(sent_for_them.order_by(Delivery.message_id, Delivery.target)):
        deliveries[delivery.message.alert_id].append(delivery)
    return [AlertReport(alert, worst[alert.id], mutes.get(alert.id), deliveries[alert.id]) for alert in alerts]


def _worst_cases(session: Session, alert_ids: list[int], each: int) -> dict[int, list[AffectedCase]]:
    """Those that have not recovered come first: wrong results, then the greatest slowdowns."""
    slowdown = (AlertMember.after_s / AlertMember.before_s).desc().nulls_first()
    order = (AlertMember.recovered_at.is_not(None), slowdown, AlertMember.first_bad_id, AlertMember.series_id)
    rank = func.row_number().over(partition_by=AlertMember.alert_id, order_by=order).label("rank")
    ranked = (
        select(AlertMember.alert_id, AlertMember.series_id, rank).where(AlertMember.alert_id.in_(alert_ids)).subquery()
    )
    members = session.scalars(
        select(AlertMember)
        .join(ranked, and_(ranked.c.alert_id == AlertMember.alert_id, ranked.c.series_id == AlertMember.series_id))
        .where(ranked.c.rank <= each)
        .order_by(ranked.c.rank)
        .options(joinedload(AlertMember.series), joinedload(AlertMember.first_bad), joinedload(AlertMember.last_good))
    ).all()
    evidence: dict[int | None, list[Remeasurement]] = defaultdict(list)
    remeasured = Remeasurement.result_id.in_([member.evidence_id for member in members if member.evidence_id])
    for remeasurement in session.scalars(select(Remeasurement).where(remeasured).order_by(Remeasurement.id)):
        evidence[remeasurement.result_id].append(remeasurement)
    cases = defaultdict(list)
    for member in members:
        cases[member.alert_id].append(AffectedCase(member, evidence[member.evidence_id]))
    return cases
