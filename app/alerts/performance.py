"""Judging whether a series has become slower, or is back to speed. The statistics are in app.detection."""

import math
from dataclasses import dataclass, replace

from app.alerts.findings import Finding, Slowdown, Subject, has_ended
from app.db.tables import AlertMember, Symptom
from app.detection import RECENT, Baseline, Change, find_baseline, find_changes, has_recovered, is_suspicious
from app.detection.fitting import NOISE_SPAN
from app.rules.history import Onset, Point, Points, leading, lineage, spell_start

# Points by which noise can misplace an onset.
STEP_DOUBT = 2
DRIFT_DOUBT = 10


@dataclass(frozen=True)
class Sensitivity:
    min_change: float
    min_unexplained: float  # the same, for a slowdown that no change of software goes with


def timed(points: Points) -> list[Point]:
    return [point for point in points if point.seconds]


def lines_of(points: Points) -> list[list[Point]]:
    """The history of the newest stack and, if the newest point is a straggler, that of its stack too."""
    ends = {end.place.stack: end for end in (leading(points), points[-1])} if points else {}
    return [lineage(points, end) for end in ends.values()]


def mark_recoveries(subject: Subject, sensitivity: Sensitivity) -> None:
    for spell in subject.ongoing(Symptom.SLOWER):
        points = timed(subject.sound_points)
        if _is_back_to_speed(spell, points, sensitivity):
            spell.recovered_at = points[-1].at


def find(subject: Subject, timings: Points, sensitivity: Sensitivity, can_remeasure: bool) -> Finding | None:
    """`timings` are the series' last LOOKBACK usable points, and as many more as the run added."""
    points = subject.without_past_spells(subject.without_faulty_nodes(timings), Symptom.SLOWER)
    for line in lines_of(points):
        if subject.is_old_news(points, line[-1], Symptom.SLOWER):
            continue
        finding = _lasting_slowdown(subject, line, sensitivity)
        if finding is None and can_remeasure:
            finding = _suspicious_point(subject, line, sensitivity)
        if finding:
            return finding
    return None


def _lasting_slowdown(subject: Subject, line: Points, sensitivity: Sensitivity) -> Finding | None:
    values = [point.seconds for point in line]
    reported_s = _reported_level(subject)
    last_recovery = max((s.recovered_at for s in subject.spells if s.before_s and s.recovered_at), default=None)

    def is_news(change: Change) -> bool:
        return (
            change.direction == "slower"
            and change.onset > 0
            and change.found_at > len(values) - RECENT - subject.fresh
            and (last_recovery is None or line[change.onset].at > last_recovery)
            and change.after >= max(change.before, reported_s) * _least_ratio(_onsets(line, change)[0], sensitivity)
            and not has_recovered(values, max(change.before, reported_s), change.after, sensitivity.min_change)
        )

    changes = list(filter(is_news, find_changes(values, sensitivity.min_change)))
    if not changes:
        return None
    before, after = max(changes[0].before, reported_s), max(change.after for change in changes)
    # The history has made the case already. Re-measurements need only be nearer the new level than the old.
    halfway = Baseline(level=before, low=before, high=before, slow_limit=math.sqrt(before * after))
    return Finding(Symptom.SLOWER, subject, line[-1], _onsets(line, changes[0]), Slowdown(before, after, halfway))


def _suspicious_point(subject: Subject, line: Points, sensitivity: Sensitivity) -> Finding | None:
    values = [point.seconds for point in line]
    if not is_suspicious(values, sensitivity.min_change):
        return None
    usual = find_baseline(values[:-1], sensitivity.min_change)
    assert usual is not None
    level = max(usual.level, _reported_level(subject))
    limit = usual.slow_limit * level / usual.level
    # A point that is only a little slow is no part of a far greater slowdown after it.
    start = spell_start(line, lambda point: point.seconds > max(limit, math.sqrt(level * values[-1])))
    if not 0 < start < len(line):
        return None
    onset = Onset(line[start - 1], line[start])
    baseline = replace(usual, level=level, slow_limit=max(limit, level * _least_ratio(onset, sensitivity)))
    if values[-1] <= baseline.slow_limit:
        return None
    return Finding(Symptom.SLOWER, subject, line[-1], [onset], Slowdown(level, values[-1], baseline), proven=False)


def _reported_level(subject: Subject) -> float:
    """The level that an alert, open or accepted, has told of. Only a rise above it is news."""
    return max((spell.after_s or 0 for spell in subject.ongoing(Symptom.SLOWER)), default=0)


def _least_ratio(onset: Onset, sensitivity: Sensitivity) -> float:
    least = sensitivity.min_change if onset.environment_change else sensitivity.min_unexplained
    return (1 + least) * (1 - 1e-9)  # rounding must not decide on a change of exactly the threshold


def _onsets(line: Points, change: Change) -> list[Onset]:
    """The places near the detector's onset, nearest first. For a step, one with a change of software is likelier."""
    doubt = DRIFT_DOUBT if change.shape == "drift" else STEP_DOUBT if _is_blurred(line, change) else 0
    near = range(max(change.onset - doubt, 1), min(change.onset + doubt + 1, len(line)))
    onsets = [Onset(line[index - 1], line[index]) for index in sorted(near, key=lambda i: abs(i - change.onset))]
    return sorted(onsets, key=lambda onset: not onset.environment_change) if change.shape == "step" else onsets


def _is_blurred(line: Points, change: Change) -> bool:
    """Whether the noise reaches halfway up the step, so that a point on one level can pass for one on the other."""
    earlier = find_baseline([point.seconds for point in line[: change.onset][-NOISE_SPAN:]])
    return earlier is None or earlier.high / earlier.level > math.sqrt(change.ratio)


def _is_back_to_speed(spell: AlertMember, points: Points, sensitivity: Sensitivity) -> bool:
    assert spell.before_s is not None
    assert spell.after_s is not None
    before, after = spell.before_s, spell.after_s
    return has_ended(spell, points, lambda point: point.seconds > (before + after) / 2) and all(
        has_recovered([point.seconds for point in line], before, after, sensitivity.min_change)
        for line in lines_of(points)
    )
