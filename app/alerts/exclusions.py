"""Excluding a node's results for a period, which also withdraws the alerts that rest on them alone."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, and_, or_, select, update
from sqlalchemy.orm import Session

from app import fleet
from app.alerts.detect import lock_alerts, resolve_recovered
from app.db.paging import Page, PageRequest, paginate
from app.db.statements import fetch
from app.db.tables import AlertMember, Environment, Exclusion, ResultRow, Symptom
from app.results.history import is_excluded, lock_exclusions, refresh_latest
from app.rules.outcomes import NOT_RUN, WRONG
from opsuite.errors import InputError

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def list_exclusions(session: Session, page: PageRequest) -> Page[Exclusion]:
    return paginate(session, select(Exclusion), (Exclusion.id,), page)


def add_exclusion(session: Session, *, node: str, since: datetime, until: datetime, note: str) -> Exclusion:
    fleet.check_node(session, node)
    if since < _EARLIEST:
        raise InputError("since", f"must not be before {_EARLIEST.year}")
    if not since < until < _LATEST:
        raise InputError("until", f"must be after since, and before {_LATEST.year}")
    lock_exclusions(session)
    exclusion = Exclusion(node=node, since=since, until=until, note=note)
    session.add(exclusion)
    session.flush()
    refresh_latest(session, _series_under(session, exclusion))
    lock_alerts(session)
    _withdraw_spells(session)
    resolve_recovered(session)
    return exclusion


def delete_exclusion(session: Session, exclusion_id: int) -> None:
    lock_exclusions(session)
    exclusion = fetch(session, Exclusion, exclusion_id)
    session.delete(exclusion)
    session.flush()
    refresh_latest(session, _series_under(session, exclusion))


def _series_under(session: Session, exclusion: Exclusion) -> Sequence[int]:
    query = select(ResultRow.series_id).join(Environment).distinct()
    on_node = or_(Environment.gpu_uuid == exclusion.node, Environment.host == exclusion.node)
    return session.scalars(query.where(on_node, ResultRow.measured_at.between(exclusion.since, exclusion.until))).all()


def _withdraw_spells(session: Session) -> None:
    """End those that began with an excluded result, unless one that still counts bears them out."""
    excluded = is_excluded(session)
    began_excluded = select(ResultRow.id).where(ResultRow.id == AlertMember.first_bad_id, excluded)
    later = select(ResultRow.id).where(ResultRow.series_id == AlertMember.series_id)
    borne_out = later.where(ResultRow.measured_at >= AlertMember.since, ~excluded, _shows_the_symptom())
    baseless = (AlertMember.recovered_at.is_(None), began_excluded.exists(), ~borne_out.exists())
    # A spell of no length hides no point from later judgements.
    session.execute(update(AlertMember).where(*baseless).values(recovered_at=AlertMember.since))


def _shows_the_symptom() -> ColumnElement[bool]:
    symptom = AlertMember.symptom
    return or_(
        and_(symptom.in_([Symptom.WRONG, Symptom.FLAKY, Symptom.FAULTY_NODE]), ResultRow.outcome.in_(WRONG)),
        and_(symptom == Symptom.NOT_RUN, ResultRow.outcome.in_(NOT_RUN)),
        and_(symptom == Symptom.DISTURBED_NODE, ResultRow.disturbed),
        and_(~ResultRow.disturbed, ResultRow.median_s > (AlertMember.before_s + AlertMember.after_s) / 2),
    )
