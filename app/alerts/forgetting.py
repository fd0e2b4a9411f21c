"""Bringing alerts to where they would stand had a run never happened.

`find_traces` reads what the run left in the alerts, before it is deleted. `forget` then judges the history again.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Select, and_, func, or_, select
from sqlalchemy.orm import Session

from app.alerts import coverage, nodes
from app.alerts.absences import judge_whole_run
from app.alerts.findings import Subject
from app.alerts.grouping import file_findings, recount
from app.alerts.judging import mark_recoveries
from app.alerts.lifecycle import ONGOING, follow_onset, settle_alerts
from app.alerts.loading import load_subjects
from app.alerts.plans import recall_plans
from app.alerts.revision import is_outdated, rest_on_what_counts, revise_from
from app.db.cascade import delete_rows
from app.db.statements import batches
from app.db.tables import Alert, AlertMember, AlertState, ResultRow, Run, RunState, Series, Symptom
from app.detection import LOOKBACK
from app.results.history import is_retired
from app.rules.outcomes import NOT_RUN


@dataclass(frozen=True)
class Traces:
    backend: str | None
    track: str
    spans: dict[int, tuple[datetime, datetime]]  # by series, the dates of the run's first and last result
    citing: set[tuple[int, int]]  # the alert and series of each spell that begins at one of its results
    alert_ids: set[int]
    suite_successor: int | None


def find_traces(session: Session, run: Run) -> Traces:
    dates = select(ResultRow.series_id, func.min(ResultRow.measured_at), func.max(ResultRow.measured_at))
    spans = session.execute(dates.filter_by(run_id=run.id).group_by(ResultRow.series_id))
    own = select(ResultRow.id).filter_by(run_id=run.id)
    cites = or_(
        AlertMember.first_bad_id.in_(own),
        AlertMember.last_good_id.in_(own),
        and_(AlertMember.symptom == Symptom.VANISHED, Alert.run_id == run.id),
    )
    citing = session.execute(select(AlertMember.alert_id, AlertMember.series_id).join(Alert).where(cites))
    return Traces(
        run.backend,
        run.track,
        {key: (first, last) for key, first, last in spans},
        {(alert_id, series_id) for alert_id, series_id in citing},
        alerts_touched(session, run),
        coverage.successor_in_suite(session, run),
    )


def alerts_touched(session: Session, run: Run) -> set[int]:
    """Those that it opened, and those of its series that were not over before it."""
    spells = select(AlertMember.alert_id).join(ResultRow, ResultRow.series_id == AlertMember.series_id)
    spells = spells.where(ResultRow.run_id == run.id, ONGOING | (AlertMember.recovered_at >= ResultRow.measured_at))
    return set(session.scalars(spells.union(select(Alert.id).filter_by(run_id=run.id))))


def forget(session: Session, traces: Traces) -> None:
    """Call it holding the alerts' lock, once the run and the series that it alone had are gone."""
    revived = recall_plans(session, traces.spans)
    reach = _reach(session, traces) | dict.fromkeys(revived, 1)
    retired = {key for ids in batches(reach) for key in session.scalars(_retired_among(ids))}
    touched = set(traces.alert_ids)
    for batch in load_subjects(session, reach):
        for subject in batch:
            for spell in list(subject.spells):
                if subject.id not in retired and _may_go_on(subject, spell, traces, subject.id in revived):
                    touched.add(spell.alert_id)
                    _end_anew(subject, spell)
                if (spell.alert_id, subject.id) in traces.citing and spell.symptom is not Symptom.VANISHED:
                    _begin_anew(session, subject, spell)
                if spell in subject.ongoing(spell.symptom) and nodes.lacks_a_witness(subject, spell):
                    _drop(session, subject, spell)
    _find_vanished_anew(session, traces)
    revise_from(session, {key: count for key, count in reach.items() if key not in retired})
    tidy_alerts(session, touched)
    _judge_empty_runs(session, traces)
    settle_alerts(session)


def tidy_alerts(session: Session, alert_ids: Collection[int]) -> None:
    """After they have lost series or results. One that is left without a cause goes, with its messages and mutes."""
    session.flush()
    for ids in batches(alert_ids):
        for alert in session.scalars(select(Alert).where(Alert.id.in_(ids))).all():
            recount(session, alert)
            if not (alert.series_count or (alert.symptom is Symptom.NOTHING_RAN and alert.run_id)):
                delete_rows(session, Alert, Alert.id == alert.id)
                session.expunge(alert)
            elif alert.series_count:
                follow_onset(session, alert)


def _retired_among(ids: list[int]) -> Select[int]:
    return select(Series.id).where(Series.id.in_(ids), is_retired())


def _reach(session: Session, traces: Traces) -> dict[int, int]:
    """For each series, how many of its newest points are to be judged again."""
    cited = {series_id for _, series_id in traces.citing}
    reach = {}
    for ids in batches(traces.spans):
        start = min(traces.spans[key][0] for key in ids)
        spells = select(func.min(AlertMember.since)).where(AlertMember.series_id == Series.id)
        begun = spells.where(ONGOING | (AlertMember.recovered_at >= start)).correlate(Series).scalar_subquery()
        newer = select(func.count()).where(ResultRow.series_id == Series.id)
        counts = (newer.where(ResultRow.measured_at >= since).scalar_subquery() for since in (start, begun))
        for key, after_run, in_spells in session.execute(select(Series.id, *counts).where(Series.id.in_(ids))):
            if in_spells or after_run <= LOOKBACK or key in cited:  # no judge reads further back
                reach[key] = max(after_run, in_spells, 1)
    return reach


def _may_go_on(subject: Subject, spell: AlertMember, traces: Traces, is_revived: bool) -> bool:
    """Whether the run had a part in ending it."""
    if spell.recovered_at is None or spell.recovered_at == spell.since or not subject.points:
        return False
    # `release` ends a spell just after its last result, and not because of any result.
    if spell.recovered_at - datetime.resolution in {point.at for point in subject.points}:
        return is_revived and spell.recovered_at > subject.points[-1].at
    span = traces.spans.get(subject.id)
    return span is not None and spell.since <= span[1] and span[0] <= spell.recovered_at


def _end_anew(subject: Subject, spell: AlertMember) -> None:
    """Judge it as the end of each later run did."""
    points, spell.recovered_at = subject.points, None
    for end, point in enumerate(points, start=1):
        if point.at > spell.since and (end == len(points) or points[end].run_id != point.run_id):
            mark_recoveries(replace(subject, points=points[:end], spells=[spell]))
            if spell.recovered_at:
                return
    if spell.alert.state is AlertState.RESOLVED:
        spell.alert.state, spell.alert.resolved_at = AlertState.OPEN, None


def _begin_anew(session: Session, subject: Subject, spell: AlertMember) -> None:
    end = spell.recovered_at
    rest_on_what_counts(replace(subject, points=[p for p in subject.points if end is None or p.at < end]), spell)
    if spell.recovered_at == spell.since:
        _drop(session, subject, spell)


def _drop(session: Session, subject: Subject, spell: AlertMember) -> None:
    subject.spells.remove(spell)
    session.delete(spell)


def _find_vanished_anew(session: Session, traces: Traces) -> None:
    formers: dict[int, Alert] = {}
    run_ids = {traces.suite_successor}
    for key in sorted(traces.citing):
        if (spell := session.get(AlertMember, key)) and spell.symptom is Symptom.VANISHED:
            alert = session.get_one(Alert, spell.alert_id)
            if spell.recovered_at is None:
                formers[spell.series_id] = alert
                run_ids.add(alert.run_id)
            session.delete(spell)
    # The run may have been the last to hold a case that earlier runs had lacked too.
    latest = select(ResultRow.run_id).join(Series, Series.latest_result_id == ResultRow.id)
    holders = {key for ids in batches(formers) for key in session.scalars(latest.where(Series.id.in_(ids)))}
    run_ids |= {coverage.successor_in_suite(session, session.get_one(Run, key)) for key in holders}
    for alert in set(formers.values()):
        recount(session, alert)
    for run_id in sorted(filter(None, run_ids)):
        run = session.get_one(Run, run_id)
        findings = coverage.still_vanished_since(session, run)
        file_findings(session, [replace(found, former=formers.get(found.subject.id)) for found in findings])
        coverage.redate_vanished(session, run)
        for alert in set(formers.values()):
            alert.run_id = alert.run_id or (run_id if alert.series_count else None)


def _judge_empty_runs(session: Session, traces: Traces) -> None:
    """The first of the last runs that executed nothing has the alert."""
    ended = Run.state.in_([RunState.DONE, RunState.FAILED])
    query = select(Run).filter_by(backend=traces.backend, track=traces.track).where(ended)
    first = None
    with session.scalars(query.order_by(Run.ended_at.desc()).execution_options(yield_per=20)) as newest_first:
        for run in newest_first:
            if set(run.outcome_counts).difference(NOT_RUN):
                break
            first = run
    if first is None:
        return
    if alert := session.scalar(select(Alert).filter_by(symptom=Symptom.NOTHING_RAN, run_id=first.id)):
        if alert.state is AlertState.RESOLVED:
            alert.state, alert.resolved_at = AlertState.OPEN, None
    else:
        judge_whole_run(session, first, is_outdated(session, first))
