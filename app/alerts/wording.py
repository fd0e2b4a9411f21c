"""An alert in words, for messages, pages and the terminal alike."""

from collections import defaultdict
from collections.abc import Collection
from statistics import median

from app.alerts.queries import AffectedCase, AlertReport
from app.db.tables import Alert, Remeasurement, Symptom
from app.rules.environments import Difference, node_of, stack_of
from app.rules.names import name_some
from app.rules.outcomes import NOT_RUN, WRONG
from opsuite.units import format_seconds

ROOM_FOR_OPS = 100  # characters of a title; an imported benchmark's name can take them all
LONGEST_REASON = 200
FACTS_SHOWN = 8

_TITLES = {
    Symptom.WRONG: "{ops} went wrong on {backends}",
    Symptom.FLAKY: "{ops} turned flaky on {backends}",
    Symptom.SLOWER: "{ops} got {slower} on {backends}",
    Symptom.NOT_RUN: "{ops} stopped running on {backends}",
    Symptom.VANISHED: "Cases of {ops} vanished from their suite on {backends}",
    Symptom.FAULTY_NODE: "Faults are confined to {node}",
    Symptom.DISTURBED_NODE: "Measurements on {node} stay disturbed",
}


def speed_change(ratio: float) -> str:
    if ratio < 1:
        return f"{1 - ratio:.0%} faster"
    return f"{ratio:.1f}× slower" if ratio >= 2 else f"{ratio - 1:.0%} slower"


def title(alert: Alert, ops: Collection[str], backends: Collection[str], worst_ratio: float) -> str:
    return _TITLES[alert.symptom].format(
        ops=name_some(ops, ROOM_FOR_OPS),
        backends=name_some(backends),
        slower=("up to " if alert.series_count > 1 else "") + speed_change(worst_ratio),
        node=alert.node or alert.device or "an unnamed node",
    )


def lines(report: AlertReport) -> list[str]:
    """The body of an alert's message."""
    alert = report.alert
    count = f"{alert.series_count} series" if alert.series_count else None
    facts = (f"{alert.severity} {alert.kind} alert", count, alert.device, f"track {alert.track}")
    body = [", ".join(filter(None, facts)), *([alert.reason] if alert.reason else [])]
    if alert.series_count:
        last_good = f"run {report.last_good_run_id}" if report.last_good_run_id else "none"
        body.append(f"First bad: run {report.first_bad_run_id}. Last good: {last_good}.")
    if alert.first_bad and alert.last_good:
        body.append(f"Environment: {environment_change(alert.environment_change)}")
    for case in report.worst:
        series = case.member.series
        body.append(f"• {series.case.label}{f' ({series.variant})' if series.variant else ''}: {what_changed(case)}")
        if change := case.algorithm_change:
            body.append(f"  Algorithm: {change['before']} → {change['after']}")
        body += [f"  {line}" for line in evidence(case)]
    if alert.series_count > len(report.worst):
        body.append(f"and {alert.series_count - len(report.worst)} more series")
    return body


def environment_change(difference: Difference) -> str:
    changes = [f"{name} {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in difference.items()]
    more = [f"and {len(changes) - FACTS_SHOWN} more"] if len(changes) > FACTS_SHOWN else []
    return ", ".join(changes[:FACTS_SHOWN] + more) or "no change"


def what_changed(case: AffectedCase) -> str:
    member = case.member
    if member.before_s and member.after_s:
        levels = f"{format_seconds(member.before_s)} → {format_seconds(member.after_s)}"
        return f"{levels} ({speed_change(member.after_s / member.before_s)})"
    if member.first_bad is None:
        return "no longer in the suite"
    record = member.first_bad.record
    if member.symptom is Symptom.DISTURBED_NODE:
        return "disturbed: " + "; ".join(record.disturbed)[:LONGEST_REASON]
    before = f"{member.last_good.outcome} → " if member.last_good else ""
    reason = record.reason or ", ".join(record.faults)
    return f"{before}{member.first_bad.outcome}" + (f" ({reason[:LONGEST_REASON]})" if reason else "")


def evidence(case: AffectedCase) -> list[str]:
    """A line for each node that measured the case again."""
    by_place = defaultdict(list)
    for remeasurement in case.remeasurements:
        facts = remeasurement.environment.facts
        elsewhere = "" if stack_of(facts) == case.member.stack else ", in another environment"
        by_place[f"{node_of(facts) or 'a worker'}{elsewhere}"].append(remeasurement)
    timed = case.member.after_s is not None
    return [f"Re-measured on {place}: {_outcome(group, timed)}" for place, group in by_place.items()]


def _outcome(remeasurements: list[Remeasurement], timed: bool) -> str:
    timings = [r.median_s for r in remeasurements if r.median_s and not r.disturbed]
    if timed and timings:
        return f"{format_seconds(median(timings))}, the median of {len(timings)}"
    ran = [r for r in remeasurements if r.outcome not in NOT_RUN]
    return f"{sum(r.outcome in WRONG for r in ran)} of {len(ran)} went wrong" if ran else "it did not run"
