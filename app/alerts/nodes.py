"""Judging from a history whether the trouble lies with one GPU or host. evidence.py does so from re-measurements."""

from datetime import timedelta

from app.alerts.findings import Finding, Subject, is_after_onset, is_during, shows
from app.db.tables import AlertMember, Symptom
from app.rules.history import Point, Points, heads, same_method, spell_start
from app.rules.onsets import Onset, is_wrong, onset_at, verdicts
from app.rules.outcomes import NOT_RUN

STAYS_DISTURBED = 3  # points in a row on one node
SIDE_BY_SIDE = timedelta(hours=1)

_SYMPTOMS = (Symptom.FAULTY_NODE, Symptom.DISTURBED_NODE)


def mark_recoveries(subject: Subject) -> None:
    """Only the node itself can clear its name, unless it has left the fleet."""
    for spell in subject.ongoing(*_SYMPTOMS):
        points = [point for point in subject.points if point.outcome not in NOT_RUN]
        last_word = next((head for head in heads(points) if head.place.node == spell.node), None)
        if points and (last_word is None or (is_after_onset(spell, last_word) and _is_healthy(spell, last_word))):
            spell.recovered_at = (last_word or points[-1]).at


def find(subject: Subject) -> Finding | None:
    points = verdicts(subject.points)
    accused = {spell.node for spell in subject.ongoing(*_SYMPTOMS)}
    for head in heads(points):
        if head.place.node in accused:
            continue
        if is_wrong(head) and head.place.node and (onset := _confined_fault(points, head)):
            return Finding(Symptom.FAULTY_NODE, subject, head, [onset])
        if head.disturbed and (onset := _lasting_disturbance(points, head)):
            return Finding(Symptom.DISTURBED_NODE, subject, head, [onset])
    return None


def lacks_a_witness(subject: Subject, spell: AlertMember) -> bool:
    """Whether it blames a node on the history's word alone, and no other node's pass is left to bear that out."""
    if spell.symptom is not Symptom.FAULTY_NODE or spell.evidence_id or spell.before_s or not subject.is_imported:
        return False
    points = verdicts(subject.points)
    failures = (point for point in points if is_during(spell, point) and shows(spell, point))
    return not any(_confined_fault([p for p in points if p.at <= head.at + SIDE_BY_SIDE], head) for head in failures)


def _confined_fault(points: Points, head: Point) -> Onset | None:
    """Other nodes with the same software pass while this one fails."""
    alike = [point for point in points if point.place.stack == head.place.stack and point.place.node]
    own = [point for point in alike if point.place.node == head.place.node]
    start = spell_start(own, is_wrong)
    first_bad = own[start]
    others = [point for point in alike if point.place.node != head.place.node]
    beside = [p for p in others if p.run_id == head.run_id and abs(p.at - head.at) <= SIDE_BY_SIDE]
    # A single failure and a later pass elsewhere may just be a fault and its fix.
    between = [point for point in others if first_bad.at <= point.at <= head.at]
    if not (beside or between) or any(is_wrong(p) for p in others if p.at >= first_bad.at or p in beside):
        return None
    return onset_at(own, start)


def _lasting_disturbance(points: Points, head: Point) -> Onset | None:
    own = [point for point in points if point.place.node == head.place.node]
    start = spell_start(own, lambda point: point.disturbed)
    return onset_at(own, start) if len(own) - start >= STAYS_DISTURBED else None


def _is_healthy(spell: AlertMember, point: Point) -> bool:
    if spell.symptom is Symptom.DISTURBED_NODE:
        return point.seconds > 0
    if spell.before_s and spell.after_s:
        is_fast = 0 < point.seconds < (spell.before_s + spell.after_s) / 2
        return is_fast and same_method(point.method, spell.timing_method)
    return not is_wrong(point)
