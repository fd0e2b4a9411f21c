"""Reading alerts."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session, joinedload

from app.db.paging import Page, PageRequest, paginate
from app.db.tables import Alert, AlertMember, AlertState


def list_alerts(session: Session, state: AlertState | None, page: PageRequest) -> Page[Alert]:
    query = select(Alert).where(Alert.state == state) if state else select(Alert)
    return paginate(session, query, (Alert.id,), page, descending=True)


def first_members(session: Session, alerts: Iterable[Alert], each: int) -> dict[int, list[AlertMember]]:
    """A few members of each alert, by the alert's id. Those that have not recovered come first."""
    order = (AlertMember.recovered_at.is_not(None), AlertMember.first_bad_id)
    rank = func.row_number().over(partition_by=AlertMember.alert_id, order_by=order).label("rank")
    ranked = (
        select(AlertMember.alert_id, AlertMember.series_id, rank)
        .where(AlertMember.alert_id.in_([alert.id for alert in alerts]))
        .subquery()
    )
    query = (
        select(AlertMember)
        .join(ranked, and_(ranked.c.alert_id == AlertMember.alert_id, ranked.c.series_id == AlertMember.series_id))
        .where(ranked.c.rank <= each)
        .order_by(ranked.c.rank)
        .options(joinedload(AlertMember.series), joinedload(AlertMember.first_bad), joinedload(AlertMember.last_good))
    )
    members = defaultdict(list)
    for member in session.scalars(query):
        members[member.alert_id].append(member)
    return members
