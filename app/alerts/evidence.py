"""What re-measurements make of a finding: confirmed, noise, flaky, or the fault of one node."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import median

from app.alerts.findings import Finding, Slowdown
from app.db.tables import Symptom
from app.detection import MIN_REMEASUREMENTS, is_confirmed
from app.rules.history import Points, timings_like
from app.rules.onsets import is_wrong
from app.rules.outcomes import NOT_RUN


def is_remeasurable(finding: Finding) -> bool:
    return bool(finding.slowdown.baseline) if finding.slowdown else finding.symptom is Symptom.WRONG


def weigh(findings: list[Finding], remeasurements: Mapping[int, Points]) -> list[Finding]:
    """The findings that stand, each with the symptom that the evidence gives it."""
    standing, untested = [], []
    verdicts: dict[tuple[Symptom, str | None], set[Symptom | None]] = defaultdict(set)
    for finding in findings:
        own, peers = _comparable(finding, remeasurements.get(finding.subject.id, []))
        if not (own or peers):
            untested.append(finding)
            continue
        tested = replace(finding, remeasured_id=(own or peers)[0].id)
        slowdown = finding.slowdown
        verdict = _weigh_slowdown(tested, slowdown, own, peers) if slowdown else _weigh_fault(tested, own, peers)
        verdicts[finding.symptom, finding.point.place.node].add(verdict.symptom if verdict else None)
        standing += [verdict] if verdict else []

    # Only so many cases are re-measured. Where those all blame their node, it is to blame for the rest as well.
    for finding in untested:
        if finding.proven:
            blames_node = verdicts[finding.symptom, finding.point.place.node] - {None} == {Symptom.FAULTY_NODE}
            standing.append(replace(finding, symptom=Symptom.FAULTY_NODE) if blames_node else finding)
    return standing


def _comparable(finding: Finding, remeasurements: Points) -> tuple[Points, Points]:
    """Those on the finding's own node, and on others. Only its own stack can bear it out or refute it."""
    if not is_remeasurable(finding):
        return [], []
    place = finding.point.place
    alike = [p for p in remeasurements if p.place.stack == place.stack and p.outcome not in NOT_RUN]
    usable = timings_like(alike, finding.slowdown.method) if finding.slowdown else alike
    own = [point for point in usable if point.place.node == place.node]
    peers = [point for point in usable if point.place.node != place.node]
    least = MIN_REMEASUREMENTS if finding.slowdown else 1
    return own if len(own) >= least else [], peers if len(peers) >= least else []


def _weigh_fault(finding: Finding, own: Points, peers: Points) -> Finding:
    if own and peers and all(map(is_wrong, own)) and not any(map(is_wrong, peers)):
        return replace(finding, symptom=Symptom.FAULTY_NODE)
    # A wrong result is never noise: one that does not come again is a race, most likely.
    return finding if all(map(is_wrong, own)) else replace(finding, symptom=Symptom.FLAKY)


def _weigh_slowdown(finding: Finding, slowdown: Slowdown, own: Points, peers: Points) -> Finding | None:
    baseline, timings = slowdown.baseline, [point.seconds for point in own or peers]
    if baseline is None or not is_confirmed(baseline, timings):
        return None
    confirmed = replace(finding, slowdown=replace(slowdown, after_s=median([*timings, slowdown.after_s])))
    if own and peers and median(point.seconds for point in peers) < (baseline.level + baseline.slow_limit) / 2:
        return replace(confirmed, symptom=Symptom.FAULTY_NODE)
    return confirmed
