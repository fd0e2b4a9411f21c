"""Judging whether a series has gone wrong, flips back and forth, or is right again."""

from itertools import pairwise

from app.alerts.findings import Finding, Subject, has_ended, is_after_onset
from app.db.tables import Symptom
from app.rules.history import Onset, Point, Points, lineage, spell_start, standing_bad
from app.rules.outcomes import NOT_RUN, WRONG, Outcome

CALM = 10  # flips are counted among this many points, and as many without a flip end a flaky spell
FLIPS_ON_ONE_STACK = 3
FLIPS_ACROSS_STACKS = 5  # where each point has a new commit, one break and its fix are no flakiness


def is_wrong(point: Point) -> bool:
    return point.outcome in WRONG


def verdicts(points: Points) -> list[Point]:
    """The points that say whether the kernel is right. An unchecked run mends a crash, but not a wrong output."""
    kept: list[Point] = []
    for point in points:
        proves_nothing = point.outcome is Outcome.TIMED and kept and kept[-1].outcome is Outcome.FAIL
        if point.outcome not in NOT_RUN and not proves_nothing:
            kept.append(point)
    return kept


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
    current = subject.without_past_spells(points, Symptom.WRONG)
    head = standing_bad(current, is_wrong)
    if head is None or any(subject.ongoing(Symptom.WRONG, Symptom.FLAKY)):
        return None
    if subject.is_old_news(points, head, Symptom.WRONG):
        return None
    line = lineage(current, head)
    start = spell_start(line, is_wrong)
    last_good = next((p for p in reversed(line[:start]) if not is_wrong(p) and p.outcome is not Outcome.KNOWN), None)
    symptom = Symptom.FLAKY if _is_flaky(lineage(points, head)) else Symptom.WRONG
    return Finding(symptom, subject, head, [Onset(last_good, line[start])])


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
