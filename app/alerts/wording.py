"""An alert in words, for messages, pages and the terminal alike."""

from collections import defaultdict
from statistics import median

from app.alerts.queries import AffectedCase, AlertReport
from app.rules.cost import SUM_OF_OP_TIMES, in_words
from app.rules.environments import Difference, node_of, stack_of
from app.rules.measures import measure_of, spell_change, spell_level
from app.rules.outcomes import NOT_RUN, WRONG
from app.rules.symptoms import Ending, Symptom
from app.rules.verdicts import ALERTS, PairVerdict, judge_timing
from app.storage.db.tables import ProblemRow, Remeasurement, ResultRow
from opsuite.results import Result
from opsuite.units import format_seconds

LONGEST_REASON = 200
FACTS_SHOWN = 8
MODELS_SHOWN = 5
ENDINGS = {
    Ending.RECOVERED: "recovered",
    Ending.NODE_RECOVERED: "still slow on a normal run",
    Ending.SUPERSEDED: "now in another alert",
    Ending.NOISE: "noise",
    Ending.UNTRACKED: "no longer tracked",
    Ending.REMOVED: "removed from its suite",
    Ending.NOT_OFFERED: "no longer offered",
    Ending.DROPPED: "no longer run",
    Ending.ARCHIVED: "archived",
    Ending.WITHDRAWN: "withdrawn",
}


def lines(report: AlertReport) -> list[str]:
    """Return the lines of an alert's message."""
    alert = report.alert
    count = f"{report.series_named} series" if report.series_named else None
    facts = (f"{report.severity} {alert.kind} alert", count, alert.device, f"track {alert.track}")
    body = [", ".join(filter(None, facts)), *([alert.reason] if alert.reason else [])]
    if alert.series_count:
        last_good = f"run {report.last_good_run_id}" if report.last_good_run_id else "none"
        body.append(f"First bad: run {report.first_bad_run_id}. Last good: {last_good}.")
    if alert.first_bad and alert.last_good:
        body.append(f"Environment: {environment_change(alert.environment_change)}")
    body += [f"Cost to {cost.subject}: {cost.summary}" for cost in report.costs[:MODELS_SHOWN]]
    if report.costs:
        more = len(report.costs) - MODELS_SHOWN
        body += [*([f"and {more} more models"] if more > 0 else []), SUM_OF_OP_TIMES]
    cases = report.worst[: report.series_named]
    for case in cases:
        series = case.problem.series
        body.append(f"• {series.case.label}{f' ({series.variant})' if series.variant else ''}: {what_changed(case)}")
        if case.costs and report.series_named > 1:
            body.append(f"  Cost to {in_words(case.costs)}")
        if change := case.algorithm_change:
            body.append(f"  Algorithm: {change['before']} → {change['after']}")
        body += [f"  {line}" for line in (*map(capitalised, case.causes), *evidence(case))]
    if report.series_named > len(cases):
        body.append(f"and {report.series_named - len(cases)} more series")
    return body


def environment_change(difference: Difference) -> str:
    changes = [f"{name} {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in difference.items()]
    more = [f"and {len(changes) - FACTS_SHOWN} more"] if len(changes) > FACTS_SHOWN else []
    return ", ".join(changes[:FACTS_SHOWN] + more) or "no change"


def what_changed(case: AffectedCase) -> str:
    problem = case.problem
    if problem.before_s and problem.after_s:
        return slowdown(problem, problem.first_bad) + _method_change(problem)
    if problem.first_bad is None:
        return "no longer in the suite"
    record = problem.first_bad.record
    if problem.symptom is Symptom.NONDETERMINISTIC:
        return "no longer deterministic: calls on the same inputs give different bits, all within the bound"
    if problem.symptom is Symptom.OUTPUT_CHANGED and problem.last_good:
        return f"output changed on the same inputs, and is still within the bound{_errors(problem.last_good, record)}"
    if problem.symptom is Symptom.METHOD_CHANGED:
        return _method_change(problem).removeprefix("; ")
    if problem.symptom is Symptom.DISTURBED_NODE:
        return "disturbed: " + "; ".join(record.disturbed)[:LONGEST_REASON]
    before = f"{problem.last_good.outcome} → " if problem.last_good else ""
    reason = record.reason or ", ".join(record.faults)
    return f"{before}{problem.first_bad.outcome}" + (f" ({reason[:LONGEST_REASON]})" if reason else "")


def _method_change(problem: ProblemRow) -> str:
    before, after = (result.timing_method if result else None for result in (problem.last_good, problem.first_bad))
    return (
        f"; the kernel changed its timing method from {before} to {after}"
        if before and after and before != after
        else ""
    )


def _errors(last_good: ResultRow, first_bad: Result) -> str:
    before, after = last_good.record.error_share, first_bad.error_share
    return "" if before is None or after is None else f" (worst error {before:.0%} → {after:.0%} of the bound)"


def slowdown(problem: ProblemRow, first_bad: ResultRow | None) -> str:
    """Describe the levels before and now, and the first bad result's value if that differs from the current level."""
    measure, before, after = measure_of(problem.symptom), problem.before_s or 1, problem.after_s or 1
    old, new, change = spell_level(measure, before), spell_level(measure, after), spell_change(after / before, measure)
    if problem.symptom is Symptom.UNSTABLE:
        return f"swings between {old} and {new} ({change})"
    if problem.drifts:
        return f"{old} → {new} ({change}, a drift)"
    first = measure.of(first_bad) if first_bad else None
    if first and judge_timing(first, after, ALERTS) is not PairVerdict.WITHIN_NOISE:
        return f"{old} → {new} ({change}); the first bad result took {measure.spell(first)}"
    return f"{old} → {new} ({change})"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def evidence(case: AffectedCase) -> list[str]:
    """Return a line for each node that measured the case again."""
    by_place = defaultdict(list)
    for remeasurement in case.remeasurements:
        facts = remeasurement.environment.facts
        elsewhere = "" if stack_of(facts) == case.problem.stack else ", in another environment"
        by_place[f"{node_of(facts) or 'a worker'}{elsewhere}"].append(remeasurement)
    timed = case.problem.after_s is not None
    return [f"Re-measured on {place}: {_outcome(group, timed)}" for place, group in by_place.items()]


def _outcome(remeasurements: list[Remeasurement], timed: bool) -> str:
    timings = [r.median_s for r in remeasurements if r.median_s and not r.disturbed]
    if timed and timings:
        return f"{format_seconds(median(timings))}, the median of {len(timings)}"
    ran = [r for r in remeasurements if r.outcome not in NOT_RUN]
    return f"{sum(r.outcome in WRONG for r in ran)} of {len(ran)} went wrong" if ran else "it did not run"
