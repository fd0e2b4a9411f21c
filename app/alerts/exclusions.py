"""Excluding a node's results for a period, after which their series are judged again."""

from datetime import UTC, datetime

from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session

from app.alerts.absences import with_variants
from app.alerts.flags import refresh_slow_runs
from app.alerts.rejudge import lock_alerts, rejudge_soon
from app.alerts.rules.faults import SIDE_BY_SIDE
from app.storage import fleet
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import fetch
from app.storage.db.tables import Environment, Exclusion, Remeasurement, ResultRow
from app.storage.results.days import summarise_series
from app.storage.results.history import Measurement, earliest, first_dates, lock_exclusions, refresh_latest
from opsuite.errors import InputError

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def list_exclusions(session: Session, page: PageRequest) -> Page[Exclusion]:
    return paginate(session, select(Exclusion), (Exclusion.id,), page)


def add_exclusion(session: Session, *, node: str, since: datetime, until: datetime, note: str) -> Exclusion:
    fleet.check_node(session, node)
    if since < _EARLIEST:
        raise InputError("since", f"must not be before {_EARLIEST.year}")
    if not since < until < _LATEST:
        raise InputError("until", f"must be after the start, and before {_LATEST.year}")
    lock_exclusions(session)
    exclusion = Exclusion(node=node, since=since, until=until, note=note)
    session.add(exclusion)
    _apply(session, exclusion)
    return exclusion


def delete_exclusion(session: Session, exclusion_id: int) -> None:
    lock_exclusions(session)
    exclusion = fetch(session, Exclusion, exclusion_id)
    session.delete(exclusion)
    _apply(session, exclusion)


def _apply(session: Session, exclusion: Exclusion) -> None:
    session.flush()
    on_node = or_(Environment.gpu_uuid == exclusion.node, Environment.host == exclusion.node)

    def covered(table: Measurement) -> Select[int]:
        during = table.measured_at.between(exclusion.since, exclusion.until)
        return select(table.run_id).join(Environment, Environment.id == table.environment_id).where(on_node, during)

    own = first_dates(session, ResultRow.id.in_(covered(ResultRow).with_only_columns(ResultRow.id).correlate(None)))
    refresh_latest(session, own)
    lock_alerts(session)
    # A re-measurement affects the verdicts of its whole run, and a result affects those measured beside it on other
    # nodes.
    remeasured = first_dates(session, ResultRow.run_id.in_(covered(Remeasurement)))
    beside = {key: at - SIDE_BY_SIDE for key, at in own.items()}
    slow = refresh_slow_runs(session, session.scalars(covered(ResultRow).distinct()).all())
    rejudge_soon(session, earliest(with_variants(session, beside), remeasured, slow))
    summarise_series(session, own)
