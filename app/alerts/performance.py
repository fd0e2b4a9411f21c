"""Judging whether a series has become slower, or is back to speed. Timings of different methods never meet."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import median

from app.alerts.findings import Finding, Slowdown, Subject, has_ended
from app.db.tables import AlertMember, AlertState, Symptom
from app.detection import RECENT, Baseline, find_baseline, has_recovered, is_suspicious
from app.detection.fitting import USUAL_SPAN
from app.detection.policy import DRIFT_GAPS, HOLD, REACHED_SPAN
from app.detection.together import YOUNG, chance_of_young_step, is_beyond_chance, is_young_step
from app.rules.history import Point, Points, by_method, leading, lineage, spell_start, timings_like
from app.rules.onsets import Onset, SpeedChange, changes_along, onset_at
from app.rules.verdicts import PairVerdict, judge_timing

# A drift rises from the median of REACHED_SPAN or more points in this reach, so from no less than this rank.
DRIFT_REACH = REACHED_SPAN + max(DRIFT_GAPS) + USUAL_SPAN
DRIFT_RANK = REACHED_SPAN // 2 + 1


def mark_recoveries(subject: Subject) -> None:
    for spell in subject.ongoing(Symptom.SLOWER):
        recorded = (point.method for point in subject.points if point.method and point.at >= spell.since)
        spell.timing_method = spell.timing_method or next(recorded, None)
        points = timings_like(subject.sound_points, spell.timing_method)
        if _is_back_to_speed(subject, spell, points):
            spell.recovered_at = points[-1].at


def may_have_changed(subject: Subject, distant_low_s: float | None) -> bool:
    """A cheap test that spares most series the loading of their long history, and the search through it."""
    lines = [line for timings in by_method(subject.sound_points).values() for line in _lines_of(timings)]
    if lines and subject.fresh > 1:  # the change may lie anywhere among the new points
        return True
    for line in lines:
        values = [point.seconds for point in line]
        if len(values) <= HOLD:
            if distant_low_s:  # its earlier timings are out of this window
                return True
            continue
        # The newest points, against the lowest level that the detector could compare them with.
        levels = [sorted(values[end - HOLD : end])[HOLD // 2] for end in range(HOLD, len(values) + 1)]
        sudden = max(values[-1], levels[-1]) / min(levels)
        creeping = median(values[-REACHED_SPAN:]) / (distant_low_s or min(levels))
        recovering = _reported_level(subject.slow_spells(line[-1].method)) / levels[-1]
        if max(sudden, creeping, recovering) >= subject.policy.limit():
            return True
    return False


def find(subject: Subject, history: Points, can_remeasure: bool) -> list[Finding]:
    """The slowdowns that no alert has told of, and today's level for those that one has.

    `history` is the series' last LOOKBACK usable timings, and as many more as the run added.
    """
    findings: list[Finding] = []
    for method, timings in by_method(subject.without_faulty_nodes(history)).items():
        points = subject.without_past_spells(timings, Symptom.SLOWER, method)
        for rank, line in enumerate(_lines_of(points)):
            if subject.is_old_news(points, line[-1], Symptom.SLOWER):
                continue
            changes = changes_along(line, subject.policy.min_change)
            if changes and rank == 0:
                _follow(subject, line, changes[-1], method)
            found = _lasting_slowdowns(subject, line, changes, method)
            if not found and can_remeasure:
                found = list(_suspicious_point(subject, line, method))
            if found:
                findings += found
                break
    return findings


def has_young_step(subject: Subject) -> bool:
    return any(_young_step(subject, line, start) for line, start in _upgrades(subject, only_slower=True))


def find_together(subjects: Iterable[Subject]) -> list[Finding]:
    """The young steps that so many of these series took at one upgrade that chance does not explain it."""
    expected: dict[str, float] = defaultdict(float)
    stepped = defaultdict(list)
    for subject in subjects:
        for line, start in _upgrades(subject):
            upgrade = repr(onset_at(line, start).upgrade)
            expected[upgrade] += chance_of_young_step(start, len(line) - start)
            if finding := _young_step(subject, line, start):
                stepped[upgrade].append(finding)
    believed = (group for upgrade, group in stepped.items() if is_beyond_chance(len(group), expected[upgrade]))
    return [finding for group in believed for finding in group if _is_news(finding)]


def _lines_of(points: Points) -> list[list[Point]]:
    """The history of the newest stack and, if the newest point is a straggler, that of its stack too."""
    ends = {end.place.stack: end for end in (leading(points), points[-1])} if points else {}
    return [lineage(points, end) for end in ends.values()]


def _reported_level(spells: Iterable[AlertMember]) -> float:
    """The level that an alert, open or accepted, has told of. Only a rise above it is news."""
    return max((spell.after_s or 0 for spell in spells), default=0)


def _is_news(finding: Finding) -> bool:
    subject, slowdown = finding.subject, finding.slowdown
    assert slowdown
    before = max(slowdown.before_s, _reported_level(subject.slow_spells(slowdown.method)))
    explained = bool(finding.onsets[0].environment_change)
    return judge_timing(before, slowdown.after_s, subject.policy, explained=explained) is PairVerdict.SLOWER


def _halfway(before: float, after: float) -> Baseline:
    """Where the history has made the case, re-measurements need only be nearer the new level than the old."""
    return Baseline(level=before, low=before, high=before, slow_limit=math.sqrt(before * after))


def _follow(subject: Subject, line: Points, last: SpeedChange, method: str | None) -> None:
    """Keep the series' spells at today's level, where it has partly recovered or is still drifting."""
    change, spells = last.change, subject.slow_spells(method)
    if change.direction == "faster":
        for spell in spells:
            assert spell.before_s
            assert spell.after_s
            is_partial = spell.before_s * subject.policy.limit() <= change.after < spell.after_s
            if is_partial and spell.since < last.first_after.at:
                spell.after_s = spell.told_s = change.after
    elif change.shape == "drift" and spells and spells[-1].alert.state is not AlertState.ACCEPTED:
        *lower, top = spells
        if last.onsets[0].last_good and last.onsets[0].last_good.at <= top.since <= line[change.found_at].at:
            before, onsets = _above(line, last, _reported_level(lower))
            if before < change.after:
                top.before_s, top.after_s, top.drifts = before, change.after, True
                top.begin_at(onsets[0])


def _above(line: Points, found: SpeedChange, floor: float) -> tuple[float, list[Onset]]:
    """The level and the onsets of the part of a slowdown that lies above `floor`."""
    if found.change.shape == "step" or floor <= found.change.before:
        return max(found.change.before, floor), found.onsets
    start = spell_start(line[: found.change.found_at], lambda point: point.seconds > floor)
    return floor, [onset_at(line, max(start, found.change.onset))]


def _lasting_slowdowns(subject: Subject, line: Points, changes: list[SpeedChange], method: str | None) -> list[Finding]:
    """One for each cause, oldest first."""
    values, policy = [point.seconds for point in line], subject.policy
    floor = _reported_level(subject.slow_spells(method))
    past = subject.past(Symptom.SLOWER, Symptom.FAULTY_NODE, method=method)
    last_recovery = max((spell.recovered_at for spell in past if spell.before_s and spell.recovered_at), default=None)
    findings: list[Finding] = []
    for rank, found in enumerate(changes):
        change, later = found.change, [other.change for other in changes[rank + 1 :]]
        if change.direction == "faster" or change.found_at <= len(values) - RECENT - subject.fresh:
            continue
        if last_recovery and line[change.onset if change.shape == "step" else change.found_at].at <= last_recovery:
            continue
        before, onsets = _above(line, found, floor)
        # What is left of it. The end of a short spell is no change, but shows in the level that the next rose from.
        undone_to = [other.after if other.direction == "faster" else other.before for other in later]
        after = min([change.after, *(level for level in undone_to if level * policy.limit() < change.after)])
        own_cause = change.shape == "step" and _has_own_cause(onsets[0], found.is_sharp)
        slowdown = Slowdown(before, after, _halfway(before, after), method, change.shape == "drift", own_cause)
        finding = Finding(Symptom.SLOWER, subject, line[-1], onsets, slowdown)
        if not _is_news(finding) or has_recovered(values, before, after, policy.min_change):
            continue
        if findings and (earlier := findings.pop()).slowdown:
            if own_cause:  # today's re-measurements say nothing of the earlier step
                findings.append(replace(earlier, slowdown=replace(earlier.slowdown, baseline=None)))
            else:
                deeper = replace(earlier.slowdown, after_s=after, baseline=_halfway(earlier.slowdown.before_s, after))
                finding = replace(earlier, slowdown=deeper)
        findings.append(finding)
        floor = after
    return findings


def _has_own_cause(onset: Onset, is_sharp: bool) -> bool:
    """A noisy drift is found in parts, and where each night has a commit, each part seems to have one."""
    return bool(onset.environment_change if is_sharp else onset.upgrade)


def _suspicious_point(subject: Subject, line: Points, method: str | None) -> Iterator[Finding]:
    values, policy = [point.seconds for point in line], subject.policy
    if not is_suspicious(values, policy.min_change):
        return
    usual = find_baseline(values[:-1], policy.min_change)
    assert usual is not None
    level, band = max(usual.level, _reported_level(subject.slow_spells(method))), usual.slow_limit / usual.level
    # A point that is only a little slow is no part of a far greater slowdown after it.
    start = spell_start(line, lambda point: point.seconds > max(level * band, math.sqrt(level * values[-1])))
    if not 0 < start < len(line):
        return
    onset = onset_at(line, start)
    baseline = replace(
        usual, level=level, slow_limit=level * policy.limit(band, explained=bool(onset.environment_change))
    )
    if values[-1] > baseline.slow_limit:
        own_cause = _has_own_cause(onset, is_sharp=values[start] > values[start - 1] * band)
        slowdown = Slowdown(level, values[-1], baseline, method, own_cause=own_cause)
        yield Finding(Symptom.SLOWER, subject, line[-1], [onset], slowdown, proven=False)


def _upgrades(subject: Subject, *, only_slower: bool = False) -> Iterator[tuple[Points, int]]:
    """Each line that was upgraded a few points ago, and the index of its first point since."""
    for timings in by_method(subject.sound_points).values():
        if only_slower and timings[-1].seconds < min(point.seconds for point in timings) * subject.policy.limit():
            continue
        line = lineage(timings, timings[-1])
        for start in (len(line) - age for age in YOUNG if len(line) - age >= HOLD):
            # A fact that differs at every point, such as a build's number, is no upgrade.
            if onset_at(line, start).upgrade.keys() - onset_at(line, start - 1).upgrade.keys():
                yield line, start
                break


def _young_step(subject: Subject, line: Points, start: int) -> Finding | None:
    before, since = [point.seconds for point in line[:start]], [point.seconds for point in line[start:]]
    if not is_young_step(before, since, subject.policy.min_change):
        return None
    slowdown = Slowdown(median(before[-USUAL_SPAN:]), median(since), None, line[-1].method, own_cause=True)
    floor = _reported_level(subject.slow_spells(slowdown.method))
    slowdown = replace(slowdown, before_s=max(slowdown.before_s, floor))
    return Finding(Symptom.SLOWER, subject, line[-1], [onset_at(line, start)], slowdown)


def _is_back_to_speed(subject: Subject, spell: AlertMember, points: Points) -> bool:
    before, after = spell.before_s, spell.after_s
    assert before
    assert after
    return has_ended(spell, points, lambda point: point.seconds > (before + after) / 2) and all(
        has_recovered([point.seconds for point in line], before, after, subject.policy.min_change)
        for line in _lines_of(points)
    )
