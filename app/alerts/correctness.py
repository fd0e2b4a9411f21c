"""Judging whether a series has gone wrong, flips back and forth, or is right again."""

from itertools import pairwise

from app.alerts.findings import Finding, Subject, has_ended, is_after_onset
from app.db.tables import Symptom
from app.rules.history import Points, lineage
from app.rules.onsets import is_wrong, verdicts, wrong_since
from app.rules.outcomes import Outcome

CALM = 10  # flips are counted among this many points, and as many without a flip end a flaky spell
FLIPS_ON_ONE_STACK = 3
FLIPS_ACROSS_STACKS = 5  # where each point has a new commit, one break and its fix are no flakiness


def mark_recoveries(subject: Subject) -> None:
    for spell in subject.ongoing(Symptom.WRONG, Symptom.FLAKY):
        points = verdicts(subject.sound_points)
        if spell.symptom is Symptom.WRONG:
            ended = has_ended(spell, points, is_wrong)
        else:
            line = [p for p in lineage(points, points[-1]) if is_after_onset(spell, p)] if points else []
            # One that now fails every time is flaky no more either, and opens an alert of its own.
            settled = len(line) >= CALM and _flips(line) == 0
            ended = settled and (is_wrong(line[-1]) or has_ended(spell, points, is_wrong))
        if ended:
            spell.recovered_at = points[-1].at


def find(subject: Subject) -> Finding | None:
    points = verdicts(subject.sound_points)
    head = subject.unreported(points, Symptom.WRONG, is_wrong)
    if head is None or any(subject.ongoing(Symptom.WRONG, Symptom.FLAKY)):
        return None
    symptom = Symptom.FLAKY if _is_flaky(lineage(points, head)) else Symptom.WRONG
    onset = wrong_since(subject.without_mended_spells(points, Symptom.WRONG, head), head)
    return Finding(symptom, subject, head, [onset])


def is_newly_fixed(subject: Subject, run_id: int) -> bool:
    """Whether a known issue has just stopped showing."""
    newest = subject.points[-1]
    if newest.outcome is not Outcome.FIXED or newest.run_id != run_id:
        return False
    earlier = [point.outcome for point in subject.points[:-1]]
    return Outcome.KNOWN in earlier and Outcome.FIXED not in earlier


def _is_flaky(line: Points) -> bool:
    on_its_stack = [point for point in line if point.place.stack == line[-1].place.stack]
    return _flips(on_its_stack) >= FLIPS_ON_ONE_STACK or _flips(line) >= FLIPS_ACROSS_STACKS


def _flips(points: Points) -> int:
    return sum(is_wrong(one) != is_wrong(other) for one, other in pairwise(points[-CALM:]))
