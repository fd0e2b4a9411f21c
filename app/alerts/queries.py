"""Reading alerts, with a fixed number of queries for a page of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.mutes import is_muted, is_series_muted, mutes_of
from app.alerts.rules.problems import MUCH_SLOWER
from app.rules.causes import explain
from app.rules.cost import CostTarget, ModelCost, TimeChange, cost_of, greatest_share
from app.rules.measures import RISES, measure_of, spell_change
from app.rules.names import name_some
from app.rules.symptoms import AlertKind, AlertState, Symptom
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import fetch
from app.storage.db.tables import Alert, Delivery, Message, Mute, ProblemRow, Remeasurement, RunModel, Series, Severity
from app.storage.results.models import models_for
from opsuite.measures import Measure


class AlertCosts(NamedTuple):
    total: list[ModelCost]
    by_series: dict[int, list[ModelCost]]  # only those that a model calls


def costs_of(session: Session, alerts: Sequence[Alert]) -> dict[int, AlertCosts]:
    """Return what each alert's ongoing slowdowns cost. Models use the default plan, so variants cost nothing."""
    costs: dict[int, AlertCosts] = defaultdict(lambda: AlertCosts([], {}))
    slower = [alert.id for alert in alerts if alert.symptom is Symptom.SLOWER]
    if not slower or session.scalar(select(RunModel.run_id).limit(1)) is None:
        return costs
    columns = (Series.id, Series.track, Series.case_id, Series.backend, Series.device)
    query = select(ProblemRow.alert_id, ProblemRow.before_s, ProblemRow.after_s, *columns).join(ProblemRow.series)
    query = query.where(ProblemRow.alert_id.in_(slower), ProblemRow.ended_at.is_(None), Series.variant == "")
    changes: dict[str, dict[int, dict[int, TimeChange]]] = defaultdict(lambda: defaultdict(dict))
    for row in session.execute(query):
        target = CostTarget(row.backend, row.device)
        changes[row.track][row.alert_id][row.id] = TimeChange(row.case_id, target, row.before_s, row.after_s, target)
    for track, by_alert in changes.items():
        models = models_for(session, chain(*(own.values() for own in by_alert.values())), track)
        for alert_id, own in by_alert.items():
            total, each = cost_of(list(own.values()), models)
            costs[alert_id] = AlertCosts(total, {key: some for key, some in zip(own, each, strict=True) if some})
    return costs


WORST_CASES = 5
ROOM_FOR_OPS = 100  # characters of a title; an imported benchmark's name can take them all

_TITLES = {
    Symptom.WRONG: "{ops} went wrong on {backends}",
    Symptom.FLAKY: "{ops} turned flaky on {backends}",
    Symptom.SLOWER: "{ops} got {slower} on {backends}",
    Symptom.MORE_MEMORY: "{ops} began to use {slower} memory on {backends}",
    Symptom.SLOWER_LAUNCH: "The launch of {ops} got {slower} on {backends}",
    Symptom.UNSTABLE: "{ops} turned unstable on {backends}, and at times {slower}",
    Symptom.METHOD_CHANGED: "{ops} began to wait for the GPU or to use other streams on {backends}",
    Symptom.SLOW_NODE: "Unrelated ops on several backends got {slower} together on {node}",
    Symptom.NOT_RUN: "{ops} stopped running on {backends}",
    Symptom.VANISHED: "Cases of {ops} vanished from their suite on {backends}",
    Symptom.OUTPUT_CHANGED: "The output of {ops} changed on {backends}",
    Symptom.NONDETERMINISTIC: "{ops} stopped being deterministic on {backends}",
    Symptom.FAULTY_NODE: "Faults are confined to {node}",
    Symptom.DISTURBED_NODE: "Measurements on {node} stay disturbed",
}
_MINOR = (Symptom.DISTURBED_NODE, Symptom.OUTPUT_CHANGED, Symptom.METHOD_CHANGED)
_WITH_ONSET = (joinedload(Alert.last_good), joinedload(Alert.first_bad))


@dataclass(frozen=True)
class AlertFilter:
    state: AlertState | None = None
    kind: AlertKind | None = None
    track: str | None = None
    muted: bool | None = None


@dataclass(frozen=True)
class Headline:
    """An alert's current title and severity. They describe its series that are still bad and not muted, if any."""

    alert: Alert
    title: str
    severity: Severity
    series_named: int


@dataclass(frozen=True)
class AffectedCase:
    problem: ProblemRow
    remeasurements: list[Remeasurement]
    costs: Sequence[ModelCost] = ()

    @property
    def causes(self) -> list[str]:
        """For a rise in any measure, describe what the call did differently and, for time, what its baseline did."""
        problem = self.problem
        if not (problem.after_s and problem.last_good and problem.first_bad):
            return []
        is_of_time = measure_of(problem.symptom) is Measure.TIME
        return explain(problem.last_good.record, problem.first_bad.record, with_baseline=is_of_time)

    @property
    def algorithm_change(self) -> dict[str, str] | None:
        results = (self.problem.last_good, self.problem.first_bad)
        before, after = (result.record.ran if result else None for result in results)
        return {"before": before, "after": after} if before and after and before != after else None


@dataclass(frozen=True)
class AlertReport(Headline):
    """All that the API, a page or a message says of an alert."""

    worst: list[AffectedCase]
    mute: Mute | None
    deliveries: list[Delivery]
    costs: list[ModelCost]  # what all its slowdowns together cost each model that makes one of the calls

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
    query = select(Alert).filter_by(**exact, withdrawn=False).options(*_WITH_ONSET)
    if wanted.muted is not None:
        query = query.where(is_muted(session) if wanted.muted else ~is_muted(session))
    alerts = paginate(session, query, (Alert.id,), page, descending=True)
    return Page(_reports(session, alerts.items, cases), alerts.next)


def get_alert(session: Session, alert_id: int, cases: int = WORST_CASES) -> AlertReport:
    session.flush()  # what follows reloads the alert
    alert = fetch(session, Alert, alert_id, options=_WITH_ONSET, populate_existing=True)
    return _reports(session, [alert], cases)[0]


def headlines(session: Session, alerts: Sequence[Alert]) -> list[Headline]:
    """Work out the alerts' titles and severities. The stored ones can be stale, because mutes expire."""
    if not alerts:
        return []
    ratio = (ProblemRow.after_s / ProblemRow.before_s).label("ratio")
    problems = select(
        ProblemRow.alert_id, _standing(session).label("standing"), Series.id, Series.op, Series.backend, ratio
    )
    each = problems.join(ProblemRow.series).where(ProblemRow.alert_id.in_([alert.id for alert in alerts])).subquery()
    keys = (each.c.alert_id, each.c.standing, each.c.op, each.c.backend)
    query = select(
        *keys, func.count(each.c.id.distinct()).label("size"), func.max(each.c.ratio).label("ratio")
    ).group_by(*keys)
    named: dict[int, list[Any]] = defaultdict(list)
    for row in session.execute(query.order_by(each.c.standing)):
        if not named[row.alert_id] or named[row.alert_id][0].standing == row.standing:
            named[row.alert_id].append(row)
    return [_headline(alert, named[alert.id]) for alert in alerts]


def _standing(session: Session) -> ColumnElement[int]:
    """Return a sort key: ongoing problems first, then muted ones, then ended ones. The query must join `Series`."""
    return case((ProblemRow.ended_at.is_not(None), 2), (is_series_muted(session), 1), else_=0)


def _headline(alert: Alert, groups: Sequence[Any]) -> Headline:
    if not groups:
        return Headline(alert, alert.title, alert.severity, 0)
    count, ratio = sum(group.size for group in groups), max(group.ratio or 1 for group in groups)
    title = _TITLES[alert.symptom].format(
        ops=name_some({group.op for group in groups}, ROOM_FOR_OPS),
        backends=name_some({group.backend for group in groups}),
        slower=("up to " if count > 1 else "") + spell_change(ratio, measure_of(alert.symptom)),
        node=alert.node or alert.device or "an unnamed node",
    )
    slight = alert.symptom in _MINOR or (alert.symptom in (*RISES.values(), Symptom.UNSTABLE) and ratio < MUCH_SLOWER)
    severity = Severity.CRITICAL if alert.symptom is Symptom.WRONG else Severity.MINOR if slight else Severity.MAJOR
    return Headline(alert, title, severity, count)


def _reports(session: Session, alerts: Sequence[Alert], cases: int) -> list[AlertReport]:
    ids = [alert.id for alert in alerts]
    costs = costs_of(session, alerts)
    worst, mutes = _worst_cases(session, ids, cases, costs), mutes_of(session, ids)
    deliveries = defaultdict(list)
    sent_for_them = select(Delivery).join(Message).where(Message.alert_id.in_(ids))
    for delivery in session.scalars(sent_for_them.order_by(Delivery.message_id, Delivery.target)):
        deliveries[delivery.message.alert_id].append(delivery)
    return [
        AlertReport(
            **vars(headline), worst=worst[key], mute=mutes.get(key), deliveries=deliveries[key], costs=costs[key].total
        )
        for key, headline in zip(ids, headlines(session, alerts), strict=True)
    ]


def _worst_cases(
    session: Session, alert_ids: list[int], each: int, costs: Mapping[int, AlertCosts]
) -> dict[int, list[AffectedCase]]:
    """Return each alert's worst cases. Ongoing ones come first: wrong results, then the costliest, then the slowest."""
    slowdown = (ProblemRow.after_s / ProblemRow.before_s).desc().nulls_first()
    standing = _standing(session).label("standing")
    order = (standing.element, slowdown, ProblemRow.first_bad_id, ProblemRow.series_id)
    rank = func.row_number().over(partition_by=ProblemRow.alert_id, order_by=order).label("rank")
    ranked = (
        select(ProblemRow.id, ProblemRow.series_id, standing, rank)
        .join(ProblemRow.series)
        .where(ProblemRow.alert_id.in_(alert_ids))
        .subquery()
    )
    shares = {key: {s: greatest_share(own) for s, own in costs[key].by_series.items()} for key in alert_ids}
    costliest = {series for own in shares.values() for series in nlargest(each, own, key=own.__getitem__)}
    rows = session.execute(
        select(ProblemRow, ranked.c.standing)
        .join(ranked, ranked.c.id == ProblemRow.id)
        .where((ranked.c.rank <= each) | ranked.c.series_id.in_(costliest))
        .order_by(ranked.c.rank)
        .execution_options(populate_existing=True)
        .options(joinedload(ProblemRow.series), joinedload(ProblemRow.first_bad), joinedload(ProblemRow.last_good))
    ).all()
    problems = [
        m for m, _ in sorted(rows, key=lambda row: (row[1], -shares[row[0].alert_id or 0].get(row[0].series_id, 0)))
    ]
    evidence: dict[int | None, list[Remeasurement]] = defaultdict(list)
    remeasured = Remeasurement.result_id.in_([problem.evidence_id for problem in problems if problem.evidence_id])
    for remeasurement in session.scalars(select(Remeasurement).where(remeasured).order_by(Remeasurement.id)):
        evidence[remeasurement.result_id].append(remeasurement)
    cases: dict[int, list[AffectedCase]] = defaultdict(list)
    shown = set()
    for problem in problems:
        assert problem.alert_id
        # A series that is timed in two ways shows one slowdown in both.
        if len(cases[problem.alert_id]) < each and (problem.alert_id, problem.series_id) not in shown:
            shown.add((problem.alert_id, problem.series_id))
            own = costs[problem.alert_id].by_series.get(problem.series_id, ())
            cases[problem.alert_id].append(AffectedCase(problem, evidence[problem.evidence_id], own))
    return cases
