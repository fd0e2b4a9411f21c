"""Bringing the stored alerts in line with the groups that their problems form. An alert keeps its id throughout."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from app.alerts.absences import absent_in
from app.alerts.events import inherit_history, record
from app.alerts.loading import PROBLEM_COLUMNS
from app.alerts.outbox import announce_group
from app.alerts.queries import headlines
from app.alerts.rules.grouping import Group, Member, group_problems
from app.alerts.rules.problems import SeriesProblem
from app.alerts.snapshots import read_snapshots
from app.rules.symptoms import AlertKind, AlertState, Occasion, Symptom
from app.storage.db.cascade import delete_rows
from app.storage.db.statements import batches, database_now, is_among
from app.storage.db.tables import (
    AbsenceRow,
    Alert,
    AlertAction,
    AlertEvent,
    Message,
    Mute,
    ProblemRow,
    ResultRow,
    Series,
    Severity,
)
from app.storage.results.history import Changes

_SHARED_CAUSE = (
    "Several backends slowed down in the same run, across unrelated ops. The likely cause is the machine or something"
    " that they share, such as a driver, and not one library."
)


def file_alerts(
    session: Session,
    track: str,
    since: datetime,
    symptoms: Collection[Symptom],
    *,
    deleted: bool = False,
    announce: bool = True,
) -> Changes:
    """Group the track's problems into alerts, and store those. Problems that ended before `since` are left alone.

    Set `deleted` if results have been deleted. Returns the series to judge again, which are those whose coverage alert
    has become accepted or has ceased to be.
    """
    session.flush()
    symptoms = set(symptoms) - {Symptom.NOTHING_RAN, Symptom.SCHEDULE}
    in_scope = or_(Alert.state != AlertState.RESOLVED, Alert.last_seen_at >= since)
    scope = select(Alert).where(Alert.track == track, Alert.symptom.in_(symptoms), ~Alert.withdrawn, in_scope)
    alerts = {alert.id: alert for alert in session.scalars(scope.order_by(Alert.id))}
    is_new = ProblemRow.alert_id.is_(None) & (ProblemRow.last_seen_at >= since) & ProblemRow.symptom.in_(symptoms)
    groups = group_problems(
        _members(session, track, ProblemRow.alert_id.in_(scope.with_only_columns(Alert.id)), is_new)
    )
    known = {snapshot.alert_id for group in groups for member in group.members for snapshot in member.covering}
    for ids in batches(known - alerts.keys()):
        alerts |= {
            alert.id: alert for alert in session.scalars(select(Alert).where(Alert.id.in_(ids), Alert.withdrawn))
        }
    was_accepted = _accepted_losses(alerts.values())
    was_standing = {key for key, alert in alerts.items() if alert.state is not AlertState.RESOLVED}

    assigned, now = _assign_ids(groups, alerts.keys()), database_now(session)
    filed = {
        group: alerts[assigned[group]] if group in assigned else _new_alert(session, group, track, now)
        for group in groups
    }
    taken = set(assigned.values())
    emptied = {key: alert for key, alert in alerts.items() if key not in taken and not alert.withdrawn}
    heirs: dict[int, Alert] = {}
    for group, alert in filed.items():
        heirs |= dict.fromkeys(_take_members(session, alert, group, emptied), alert)
        _update(session, alert, group, now)
    flipped = was_accepted ^ _accepted_losses(filed.values())
    changes = absent_in(session, AbsenceRow.alert_id.in_(flipped)) if flipped else {}
    for key, alert in emptied.items():
        discard(session, alert, heirs.get(key), deleted=deleted)
    session.flush()
    for some in batches(filed.values()):
        for headline in headlines(session, some):
            headline.alert.title, headline.alert.severity = headline.title, headline.severity
    for group, alert in filed.items() if announce else ():
        announce_group(session, alert, group, now, was_standing=alert.id in was_standing)
    return changes


def discard(session: Session, alert: Alert, heir: Alert | None, *, deleted: bool) -> None:
    """Remove an alert that no longer has a cause. `heir` is the alert that took over its series, if any.

    If someone knows of the alert, its page stays and says that it was withdrawn. But an alert about deleted results is
    deleted with them.
    """
    traces = (select(table.id).filter_by(alert_id=alert.id).exists() for table in (AlertEvent, Message, Mute))
    is_known = session.scalar(select(or_(*traces)))
    alert.withdrawn, alert.is_triaged, alert.series_count = True, False, 0
    if not is_known or (deleted and not heir):
        delete_rows(session, Alert, Alert.id == alert.id)
        session.expunge(alert)
        return
    alert.state, alert.resolved_at = AlertState.RESOLVED, alert.resolved_at or database_now(session)
    moved = f"After their history changed, its series moved to alert {heir.id}." if heir else None
    alert.reason = moved or "It was withdrawn, because the results that count no longer show it."


def _members(session: Session, track: str, *selections: ColumnElement[bool]) -> list[Member]:
    good, bad = aliased(ResultRow), aliased(ResultRow)
    name = (Series.case_id, Series.backend, Series.variant, Series.device)
    query = select(
        *name, good.measured_at, func.coalesce(bad.run_id, ProblemRow.run_id), ProblemRow.id, *PROBLEM_COLUMNS
    )
    query = query.join_from(ProblemRow, Series).outerjoin(good, good.id == ProblemRow.last_good_id)
    query = query.outerjoin(bad, bad.id == ProblemRow.first_bad_id)
    query = query.where(Series.track == track, ProblemRow.reported_at.is_not(None))
    members = [
        Member(row[6], SeriesProblem(*row[7:]), row[:4], row[1], row[3], row[4], row[5])
        for chosen in selections
        for row in session.connection().execute(query.where(chosen))
    ]
    snapshots = read_snapshots(session, {member.problem.series_id for member in members})
    for member in members:
        member.snapshots = snapshots.get(member.problem.series_id, ())
    return members


def _assign_ids(groups: Sequence[Group], available: Collection[int]) -> dict[Group, int]:
    """Choose an existing alert for each group: the one that most of its problems were in, or one that reported them."""
    former = {group: Counter(member.former_alert_id for member in group.members) for group in groups}
    wishes: list[tuple[Group, int | None]] = []
    for group in groups:  # when alerts merge, the triaged one survives
        triaged = group.triage.alert_id if group.triage else None
        if triaged in former[group] or not any(triaged in others for others in former.values()):
            wishes.append((group, triaged))
    wishes += [(group, key) for group in groups for key, _ in former[group].most_common()]
    wishes += [(group, s.alert_id) for group in groups for member in group.members for s in reversed(member.covering)]
    ids: dict[Group, int] = {}
    free = set(available)
    for group, key in wishes:
        if key is not None and key in free and group not in ids:
            ids[group] = key
            free.remove(key)
    return ids


def _new_alert(session: Session, group: Group, track: str, now: datetime) -> Alert:
    symptom = group.members[0].problem.symptom
    alert = Alert(
        kind=symptom.kind, symptom=symptom, state=AlertState.OPEN, track=track, opened_at=now, last_seen_at=now
    )
    alert.title, alert.severity = "", Severity.MINOR  # both are settled once it has its series
    session.add(alert)
    session.flush()
    return alert


def _take_members(session: Session, alert: Alert, group: Group, emptied: Collection[int]) -> set[int]:
    """Move the group's problems into the alert, with people's notes. Return the ids of the alerts that they left."""
    moved = [member for member in group.members if member.problem.alert_id != alert.id]
    for ids in batches(member.id for member in moved):
        session.connection().execute(
            update(ProblemRow).where(is_among(session, ProblemRow.id, ids)).values(alert_id=alert.id)
        )
    seen = [
        (member, snapshot) for member in group.members for snapshot in member.covering if snapshot.alert_id != alert.id
    ]
    left = [
        snapshot for member, snapshot in seen if member.problem.alert_id != alert.id or snapshot.alert_id in emptied
    ]
    for key in sorted({snapshot.alert_id for snapshot in left if snapshot.occasion is not Occasion.ANNOUNCED}):
        inherit_history(session, alert, key)
    return {snapshot.alert_id for snapshot in left} | {member.former_alert_id or 0 for member in moved}


def _update(session: Session, alert: Alert, group: Group, now: datetime) -> None:
    first, shown = group.members[0].problem, (group.ongoing or group.members)[0].problem
    is_triaged = group.triage is not None and not group.is_worse_than_triaged
    if alert.is_triaged and not is_triaged and group.ongoing:
        record(session, alert.id, AlertAction.WORSENED if group.triage else AlertAction.LAPSED, None)
    alert.state, alert.is_triaged, alert.withdrawn = group.state, is_triaged, False
    alert.resolved_at = (alert.resolved_at or now) if group.ended_at else None
    alert.symptom, alert.reason = first.symptom, _SHARED_CAUSE if first.symptom is Symptom.SLOW_NODE else None
    backends, devices = {member.backend for member in group.members}, {member.device for member in group.members}
    alert.backend = backends.pop() if len(backends) == 1 else None
    alert.device = devices.pop() if len(devices) == 1 else None
    alert.node = first.node if first.symptom.kind is AlertKind.NODE else None
    alert.run_id, alert.series_count = first.run_id, len({member.problem.series_id for member in group.members})
    alert.last_good_id, alert.first_bad_id = shown.last_good_id, shown.first_bad_id
    alert.environment_change = shown.environment_change
    alert.last_seen_at = max(member.problem.last_seen_at for member in group.members)


def _accepted_losses(alerts: Iterable[Alert]) -> set[int]:
    """Return the ids of the accepted coverage alerts, whose absences therefore apply. See `absence_holds`."""
    lost = (alert for alert in alerts if alert.kind is AlertKind.COVERAGE and alert.is_triaged)
    return {alert.id for alert in lost if not alert.state.active}
