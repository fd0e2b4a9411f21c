"""The problems that timings show: slower, unstable, a slow machine, and a timing method that the kernel changed.

A series' slowdowns are stacked in layers, and each is measured from the level of the one below it. Timings whose
methods have different settings are never compared. Memory and launch time use the same code, through `History.of`.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from app.alerts.rules.controls import Flagged, young_step_start
from app.alerts.rules.evidence import remeasured_seconds, weigh_slowdown
from app.alerts.rules.faults import has_ended, is_old_news
from app.alerts.rules.problems import WINDOW, History, Ledger, SeriesProblem
from app.detection import LOOKBACK, Baseline, Change, find_baseline, find_changes, is_suspicious
from app.detection.early import find_early_step
from app.detection.fitting import NOISE_SPAN, USUAL_SPAN
from app.detection.policy import HABIT, HOLD, RELAPSE_SPAN
from app.detection.screen import may_rise, may_swing
from app.detection.swings import find_swings
from app.detection.today import level_today
from app.rules.comparable import (
    Point,
    Points,
    by_setting,
    is_forced_by_kernel,
    leading,
    lineage,
    lineages,
    same_method,
    spell_start,
)
from app.rules.measures import RISES, is_exact
from app.rules.noise import noise_ratio
from app.rules.onsets import Onset, SpeedChange, changes_along, onset_at
from app.rules.symptoms import Ending, Flag, Symptom
from app.rules.verdicts import Policy
from opsuite.measures import Measure

CLEARLY_BACK = 2  # this many normal timings end a slowdown that was well outside the noise

_LAYERS = (*RISES.values(), Symptom.UNSTABLE, Symptom.SLOW_NODE)


class _Rise(NamedTuple):
    """A slowdown as one of the searches sees it."""

    before_s: float
    after_s: float
    onsets: list[Onset]  # where it may have begun, the likeliest first
    has_own_cause: bool  # the software changed with it, so it is not part of an earlier slowdown
    drifts: bool = False


def may_hold_slowdown(history: History, distant_low_s: float | None) -> bool:
    """Whether the last WINDOW points may hold a slowdown. This cheap test lets most series skip the full search."""
    if not history.points or history.points[-1].at < history.since:
        return False
    if any(
        problem.before_s or problem.timing_method or problem.symptom is Symptom.FAULTY_NODE
        for problem in history.earlier
    ):
        return any(point.seconds and point.at >= history.since for point in history.points)
    if history.remeasurements or any(flags != {Flag.UNUSUAL} for flags in history.flags.values()):
        return True
    if any(map(is_forced_by_kernel, {point.method for point in history.points})):
        return True
    limit = min(history.import_policy.limit(), history.worker_policy.limit())
    if is_exact(history.measure):
        values = [point.seconds for point in history.points if point.seconds]
        if any(later >= limit * earlier for earlier, later in pairwise(values)):
            return True
    for timings in by_setting(history.points).values():
        for line, _ in lineages(timings):
            values, start = [point.seconds for point in line], bisect_left(line, history.since, key=attrgetter("at"))
            if start == len(line):
                continue
            if find_early_step(values, limit - 1) if history.has_first_timing else start <= 2 * HOLD:
                return True
            jumps = (
                end for end in range(max(start, 2), len(values)) if values[end] >= limit * min(values[end - 2 : end])
            )
            if may_rise(values, start, limit, distant_low_s) or any(
                may_swing(values[: end + 1], limit) for end in jumps
            ):
                return True
            if line[-1].run_id == history.runs.ending and _stands_out(values, limit):
                return True
    return False


class SlowdownJudge:
    """Judges a series' timings one at a time, oldest first."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._history = ledger, ledger.history
        self._views: dict[str | None, _Timings] = {}
        self.confirmed: list[Flagged] = []

    @cached_property
    def _groups(self) -> dict[str | None, list[Point]]:
        return by_setting(self._history.points)

    @cached_property
    def _methods(self) -> dict[int, str | None]:
        return {point.id: method for method, group in self._groups.items() for point in group}

    def judge(self, point: Point) -> None:
        method = self._methods[point.id]
        if self._history.has_flag(point, Flag.SLOW_RUN):
            self._judge_slow_run(point, method)
            return
        if point.id not in self._view(method).places:  # its node is faulty
            return
        for problem in reversed(self._layers(method)):
            problem.timing_method = method
            self._end_if_over(problem, point)
        for rise in self._lasting_rises(point, method):
            self._raise(rise, point, method)
        if layers := self._layers(method):
            self._follow(layers[-1], point)
        for problem in self._layers(method):
            if problem.reported_at is None:
                self._confirm(problem, point)
        if self._history.has_flag(point, Flag.BLOCKED) or self._is_exact_rise(point, method):
            self._raise_at_once(point, method)
        if self._history.measure is not Measure.TIME:
            return
        if point.run_id not in self._history.runs.imported:
            self._judge_single_timing(point, method)
        if point.id in self._view(method).places:  # its node may just have been blamed
            self._judge_swings(point, method)
            self._judge_method(point, method)

    def _view(self, method: str | None) -> "_Timings":
        view = self._views.get(method)
        if view is None or view.revision != self._ledger.revision:
            view = self._views[method] = _Timings(self._ledger, self._groups[method], method)
        return view

    def _layers(self, method: str | None) -> list[SeriesProblem]:
        """Return the ongoing slowdowns, lowest first."""
        if not self._ledger.problems:
            return []
        return [problem for problem in self._ledger.ongoing(*_LAYERS) if same_method(problem.timing_method, method)]

    def _floor(self, method: str | None) -> float:
        return max((problem.level_s or 0 for problem in self._layers(method)), default=0)

    def _open(self, symptom: Symptom, rise: _Rise, point: Point, *, reported: bool = True) -> SeriesProblem:
        method = self._methods[point.id]
        for lower in self._layers(method)[-1:]:
            lower.after_s = lower.level_s = rise.before_s
        problem = self._ledger.open(symptom, point, rise.onsets[0], reported=reported)
        problem.timing_method, problem.after_s, problem.level_s = method, rise.after_s, rise.after_s
        self._begin(problem, rise, point)
        return problem

    def _begin(self, problem: SeriesProblem, rise: _Rise, point: Point) -> None:
        problem.begin_at(rise.onsets[0])
        problem.before_s, problem.drifts = rise.before_s, rise.drifts
        if len(rise.onsets) > 1:
            problem.doubt_from = min(good.at for good, _ in rise.onsets if good)
            problem.doubt_until = max(bad.at for _, bad in rise.onsets if bad)
        good = rise.onsets[0].last_good
        earlier = self._view(problem.timing_method).up_to(good, USUAL_SPAN) if good else []
        band = noise_ratio([point.seconds for point in earlier], against_level=True) or 1
        problem.back_s = rise.before_s * self._history.policy_at(point).limit(band)

    def _lasting_rises(self, point: Point, method: str | None) -> Iterator[_Rise]:
        """Yield the slowdowns that the history alone reveals at this point, without re-measurements."""
        view, min_change = self._view(method), self._history.policy_at(point).min_change
        for change, line in view.changes(min_change).get(point.id, ()):
            found = SpeedChange(change, line)
            rise = self._rise_of(found if found.is_sharp else self._refit(found, min_change), method)
            last_good = rise.onsets[0].last_good
            if not (last_good and _is_wandering(rise, lineage(view.raw_up_to(last_good, NOISE_SPAN), last_good))):
                yield rise
        if self._history.has_flag(point, Flag.SHARED_STEP):
            line = lineage(view.up_to(point, WINDOW + 1), point)
            if (start := young_step_start(line, min_change)) is not None:
                values = [each.seconds for each in line]
                yield _Rise(median(values[:start][-USUAL_SPAN:]), median(values[start:]), [onset_at(line, start)], True)

    def _refit(self, found: SpeedChange, min_change: float) -> SpeedChange:
        """Return the earlier drift that a faint step turns out to be part of, or else the step itself."""
        onset = found.line[found.change.onset].at
        for other in changes_along(found.line[-LOOKBACK:], min_change)[-1:]:
            change = other.change
            explains_it = (
                other.line[change.found_at].at >= onset and change.after * (1 + min_change) > found.change.after
            )
            if (change.shape, change.direction) == ("drift", "slower") and explains_it:
                return other
        return found

    def _rise_of(self, found: SpeedChange, method: str | None) -> _Rise:
        change, floor = found.change, self._floor(method)
        if change.shape == "step":
            # A noisy drift is found in parts. If every night has a new commit, each part would seem to have a cause, so
            # only a sharp step may be blamed on a commit.
            cause = found.onsets[0].environment_change if found.is_sharp else found.onsets[0].upgrade
            return _Rise(change.before, change.after, found.onsets, bool(cause))
        if floor <= change.before:
            return _Rise(change.before, change.after, found.onsets, False, drifts=True)
        start = min(spell_start(found.line, lambda point: point.seconds > floor), len(found.line) - 1)
        return _Rise(floor, change.after, [onset_at(found.line, max(start, change.onset))], False, drifts=True)

    def _raise(self, rise: _Rise, point: Point, method: str | None, verdict: Symptom | None = None) -> None:
        """Open a slowdown, or deepen the current one. `verdict` is what re-measurements showed, if there were any."""
        top = next(reversed(self._layers(method)), None)
        is_accepted = top is not None and self._cap_if_accepted(top, point)
        rise = rise._replace(before_s=max(rise.before_s, self._floor(method)))
        if rise.after_s < rise.before_s * self._history.policy_at(point).limit():
            return
        first_bad = rise.onsets[0].first_bad
        assert first_bad
        is_news = verdict is Symptom.FAULTY_NODE or is_accepted
        if (
            top
            and top.symptom is self._history.rise
            and not (is_news or (rise.has_own_cause and first_bad.at > top.since))
        ):
            self._deepen(top, point, rise.after_s)
        elif not is_old_news(self._ledger, self._view(method).up_to(point, WINDOW), self._history.rise):
            self._open(verdict or self._history.rise, rise, point, reported=verdict is not None)

    def _deepen(self, problem: SeriesProblem, point: Point, level_s: float) -> None:
        """Raise the problem's level. If it turns out to be a drift, fit its onset again."""
        problem.after_s = problem.level_s = level_s
        line = lineage(self._view(problem.timing_method).up_to(point, LOOKBACK), point)
        for found in changes_along(line, self._history.policy_at(point).min_change)[-1:]:
            change, is_lowest = found.change, problem is self._layers(problem.timing_method)[0]
            spans_it = line[change.onset - 1].at <= problem.since <= line[change.found_at].at
            if (change.shape, change.direction) == ("drift", "slower") and spans_it and change.before < level_s:
                problem.drifts = True
                if is_lowest:
                    self._begin(problem, _Rise(change.before, level_s, found.onsets, False, drifts=True), point)

    def _cap_if_accepted(self, problem: SeriesProblem, point: Point) -> bool:
        """If the problem is accepted, cap its level at the accepted one. Return whether it is accepted."""
        acceptance = self._ledger.acceptance(problem, point)
        if acceptance and acceptance.level_s:
            problem.level_s = min(acceptance.level_s, max(problem.level_s or 0, problem.after_s or 0))
        return acceptance is not None

    def _follow(self, problem: SeriesProblem, point: Point) -> None:
        """Update the top slowdown's current time, and move its level once a different level has held."""
        is_accepted = self._cap_if_accepted(problem, point)
        recent = self._view(problem.timing_method).up_to(point, WINDOW)
        if problem.symptom is Symptom.UNSTABLE or problem.found_at == point.at:
            return
        line = lineage(recent, leading(recent))
        values = [each.seconds for each in line if problem.spans(each)]
        if not values or line[-1] is not point:
            return
        assert problem.level_s
        policy, level, held = self._history.policy_at(point), problem.level_s, values[-HOLD:]
        today = next((s for s in (level_today(values), median(held)) if s >= _back_limit(problem)), max(held))
        if len(held) == HOLD and _back_limit(problem) <= median(held) and max(held) * policy.limit() < level:
            problem.level_s = median(held)
        elif len(held) == HOLD and min(held) > level and _is_beyond(values, level, policy):
            start = spell_start(line, lambda each: each.seconds > level * math.sqrt(policy.limit()))
            rise = _Rise(level, level_today(held, HOLD), [onset_at(line, max(start, 1))], False, problem.drifts)
            self._raise(rise, point, problem.timing_method)
            is_accepted = is_accepted or problem is not self._layers(problem.timing_method)[-1]
        if today >= _back_limit(problem):
            problem.after_s = min(today, problem.level_s) if is_accepted else today

    def _end_if_over(self, problem: SeriesProblem, point: Point) -> None:
        view = self._view(problem.timing_method)
        recent = view.up_to(point, WINDOW)
        assert problem.before_s
        assert problem.level_s
        limit, middle = _back_limit(problem), math.sqrt(problem.before_s * problem.level_s)
        if problem.symptom is Symptom.UNSTABLE:
            self._end_if_settled(problem, lineage(view.raw_up_to(point, WINDOW), point), middle)
            return
        if problem.symptom is Symptom.SLOW_NODE:
            since = [each for each in self._groups[problem.timing_method] if problem.spans(each) and each.at < point.at]
            if len(since) < HOLD:  # the machine has recovered, so any slowdown that remains is the kernel's
                self._ledger.end(problem, Ending.RECOVERED if point.seconds < limit else Ending.NODE_RECOVERED, point)
                return
        if not has_ended(problem, recent, lambda each: each.seconds >= limit):
            return
        ends = {each.place.stack: each for each in (leading(recent), point)}.values()
        if not all(_is_back(problem, [each.seconds for each in lineage(recent, end)]) for end in ends):
            return
        problem.after_s = problem.level_s
        first_back = recent[spell_start(recent, lambda each: each.seconds < limit and problem.spans(each))]
        self._ledger.end(problem, Ending.RECOVERED, point, first_back)

    def _end_if_settled(self, problem: SeriesProblem, line: Points, middle: float) -> None:
        last = line[-USUAL_SPAN:]
        if len(last) < USUAL_SPAN or len({point.seconds > middle for point in last}) > 1:
            return
        if last[-1].seconds <= middle:
            self._ledger.end(problem, Ending.RECOVERED, last[-1], last[0])
            return
        if problem is not self._layers(problem.timing_method)[-1]:  # a greater slowdown lies on top of it
            return
        self._ledger.end(problem, Ending.SUPERSEDED, last[-1])
        onset = onset_at(line, max(spell_start(line, lambda point: point.seconds > middle), 1))
        assert problem.before_s
        self._open(
            self._history.rise, _Rise(problem.before_s, median(p.seconds for p in last), [onset], False), last[-1]
        )

    def _confirm(self, problem: SeriesProblem, point: Point) -> None:
        """Report a slowdown that the history shows, once it is large enough and unless re-measurements refute it."""
        before, level = problem.before_s, problem.level_s
        assert before
        assert level
        if level < before * self._history.policy_at(point).limit(explained=bool(problem.environment_change)):
            return
        # The history already shows the slowdown, so re-measurements need only be nearer the new level than the old.
        halfway = Baseline(level=before, low=before, high=before, slow_limit=math.sqrt(before * level))
        if symptom := weigh_slowdown(self._history, point, halfway):
            self._ledger.report(problem, point, symptom)
            last_good = next((each for each in self._history.points if each.id == problem.last_good_id), None)
            self._ledger.suspect(point, Onset(last_good, point), problem.ratio)
        else:
            self._ledger.end(problem, Ending.NOISE, point)

    def _is_exact_rise(self, point: Point, method: str | None) -> bool:
        """Whether a counted measure rose at this point. One result is enough, unless the count is known to vary."""
        if not is_exact(self._history.measure):
            return False
        earlier = [each.seconds for each in lineage(self._view(method).raw_up_to(point, WINDOW), point)[:-1]]
        policy = self._history.policy_at(point)
        if not earlier or point.seconds < earlier[-1] * policy.limit():
            return False
        return point.seconds >= earlier[-1] * policy.limit(noise_ratio(earlier) or 1)

    def _raise_at_once(self, point: Point, method: str | None) -> None:
        """Report a slowdown that the gate would block, however short the history, so that someone can accept it."""
        view = self._view(method)
        line = view.up_to(point, HOLD + 1)
        if point.id in view.places and (earlier := [each.seconds for each in line[:-1]]):
            onset = onset_at(line, len(earlier))
            rise = _Rise(min(earlier[-1], median(earlier)), point.seconds, [onset], bool(onset.environment_change))
            self._raise(rise, point, method, self._history.rise)
        for problem in self._layers(method):
            if problem.reported_at is None:
                self._ledger.report(problem, point, self._history.rise)

    def _judge_single_timing(self, point: Point, method: str | None) -> None:
        """Report a worker's single slow timing at once if re-measurements confirm it, or else mark it as a suspect."""
        history, policy = self._history, self._history.policy_at(point)
        again, is_ending = remeasured_seconds(history, point), point.run_id == history.runs.ending
        for top in self._layers(method)[-1:]:
            if top.evidence_id and not again and point.seconds >= _back_limit(top):
                since = [each for each in self._view(method).up_to(point, HOLD) if top.spans(each)]
                self.confirmed += [Flagged(point, Flag.CONFIRMED)] if len(since) < HOLD else []
        if not (again or is_ending or history.has_flag(point, Flag.CONFIRMED)):
            return
        view = self._view(method)
        if point.id not in view.places or not _stands_out(
            [p.seconds for p in view.up_to(point, WINDOW)], policy.limit()
        ):
            return
        line = lineage(view.up_to(point, LOOKBACK), point)
        values = [each.seconds for each in line]
        if point.seconds < self._floor(method) * policy.limit() or not is_suspicious(values, policy.min_change):
            return
        usual = find_baseline(values[:-1], policy.min_change)
        assert usual
        level, band = max(usual.level, self._floor(method)), usual.slow_limit / usual.level
        # An earlier point that is only a little slow is not the start of a far greater slowdown.
        start = spell_start(line, lambda each: each.seconds > max(level * band, math.sqrt(level * point.seconds)))
        if not 0 < start < len(line):
            return
        onset = onset_at(line, start)
        baseline = replace(
            usual, level=level, slow_limit=level * policy.limit(band, explained=bool(onset.environment_change))
        )
        if point.seconds <= baseline.slow_limit or is_old_news(
            self._ledger, view.up_to(point, WINDOW), self._history.rise
        ):
            return
        self._ledger.suspect(point, onset, point.seconds / level)
        if (again or history.has_flag(point, Flag.CONFIRMED)) and (verdict := weigh_slowdown(history, point, baseline)):
            cause = onset.environment_change if values[start] > values[start - 1] * band else onset.upgrade
            self._raise(_Rise(level, median([*again, point.seconds]), [onset], bool(cause)), point, method, verdict)

    def _judge_slow_run(self, point: Point, method: str | None) -> None:
        """Judge a timing from a slow run. Consecutive slow runs are one problem, measured from the runs before them."""
        history, group = self._history, self._groups[method]
        line = group[: group.index(point) + 1]
        start = spell_start(line, lambda each: history.has_flag(each, Flag.SLOW_RUN))
        values = [each.seconds for each in line[start:]]
        for problem in self._layers(method):
            if problem.symptom is Symptom.SLOW_NODE and problem.since >= line[start].at:
                problem.after_s = max(level_today(values), problem.before_s or 0)
                problem.level_s = max(problem.level_s or 0, min(values[-HOLD:]))
                return
        normal = self._view(method).up_to(line[start - 1], USUAL_SPAN) if start else []
        if normal and history.has_flag(point, Flag.UNUSUAL):
            before = max(median(each.seconds for each in normal), self._floor(method))
            if point.seconds >= before * history.policy_at(point).limit():
                self._open(Symptom.SLOW_NODE, _Rise(before, point.seconds, [onset_at(line, start)], True), point)

    def _judge_swings(self, point: Point, method: str | None) -> None:
        view, policy = self._view(method), self._history.policy_at(point)
        limit = policy.limit(explained=False)
        if not view.may_swing_at(point, limit) or any(p.symptom is Symptom.UNSTABLE for p in self._layers(method)):
            return
        line = lineage(view.raw_up_to(point, RELAPSE_SPAN), point)
        swings = find_swings([each.seconds for each in line], limit)
        # If the rises come with upgrades, each has its own cause and the series is not unstable.
        if not swings or any(onset_at(line, start).upgrade for start in swings.rises[1:]):
            return
        onset = onset_at(line, swings.rises[0])
        for problem in self._layers(method):
            if (problem.before_s or 0) * limit > swings.low:
                self._ledger.end(problem, Ending.SUPERSEDED, point)
        if swings.high >= self._floor(method) * limit:
            self._open(Symptom.UNSTABLE, _Rise(swings.low, swings.high, [onset], True), point)

    def _judge_method(self, point: Point, method: str | None) -> None:
        """Report a kernel that begins to synchronise with the GPU, or to use other streams, even if it is no slower."""
        is_forced = is_forced_by_kernel(point.method)
        if not (is_forced or self._ledger.problems):
            return
        line = lineage(self._view(method).raw_up_to(point, WINDOW), point)
        standing = [p for p in self._ledger.ongoing(Symptom.METHOD_CHANGED) if same_method(p.timing_method, method)]
        if not any(is_forced_by_kernel(each.method) for each in line[-CLEARLY_BACK:]):
            for problem in standing:
                if has_ended(
                    problem, self._view(method).raw_up_to(point, WINDOW), lambda p: is_forced_by_kernel(p.method)
                ):
                    self._ledger.end(problem, Ending.RECOVERED, point)
        elif (
            not standing
            and len(line) > HOLD
            and spell_start(line, lambda p: p.method == point.method) == len(line) - HOLD
        ):
            onset = onset_at(line, len(line) - HOLD)
            assert onset.last_good
            is_told = any(problem.last_good_id == onset.last_good.id for problem in self._layers(method))
            if onset.last_good.method and not (is_forced_by_kernel(onset.last_good.method) or is_told):
                self._ledger.open(Symptom.METHOD_CHANGED, point, onset).timing_method = method


class _Timings:
    """The timings of one method that are the kernel's own: without slow runs, faulty nodes and past slowdowns."""

    def __init__(self, ledger: Ledger, group: Points, method: str | None) -> None:
        self._history, self.revision = ledger.history, ledger.revision
        flags = self._history.flags
        sound = ledger.without_faulty_nodes([p for p in group if Flag.SLOW_RUN not in flags.get(p.id, ())])
        self._points = ledger.without_past_problems(sound, *_LAYERS, method=method)
        self._raw = ledger.without_past_problems(sound, Symptom.UNSTABLE, Symptom.SLOW_NODE, method=method)
        self.places = {point.id: index for index, point in enumerate(self._points)}
        self._changes: dict[float, dict[int, list[tuple[Change, Points]]]] = {}

    @cached_property
    def _raw_places(self) -> dict[int, int]:
        return self.places if self._raw is self._points else {point.id: at for at, point in enumerate(self._raw)}

    @cached_property
    def _raw_values(self) -> list[float]:
        return [point.seconds for point in self._raw]

    def up_to(self, last: Point, count: int) -> Points:
        end = self.places.get(last.id)
        end = sum((point.at, point.id) < (last.at, last.id) for point in self._points) if end is None else end + 1
        return self._points[max(end - count, 0) : end]

    def raw_up_to(self, last: Point, count: int) -> Points:
        """Return points as `up_to` does, but keep those of slowdowns that have ended."""
        end = self._raw_places[last.id] + 1
        return self._raw[max(end - count, 0) : end]

    def may_swing_at(self, last: Point, limit: float) -> bool:
        end = self._raw_places.get(last.id, -1) + 1
        return may_swing(self._raw_values[max(end - WINDOW, 0) : end], limit)

    def changes(self, min_change: float) -> dict[int, list[tuple[Change, Points]]]:
        """Map a point's id to the slowdowns that the detector finds there, each with its lineage so far."""
        if min_change not in self._changes:
            found = self._changes.setdefault(min_change, {})
            for line, own_ids in lineages(self._points):
                values = [point.seconds for point in line]
                start = next((at for at, p in enumerate(line) if p.id in own_ids and p.at >= self._history.since), None)
                if start is None:
                    continue
                changes = find_changes(values, min_change) if may_rise(values, start, 1 + min_change) else []
                early = find_early_step(values, min_change) if self._history.has_first_timing else None
                for change in (*filter(None, [early]), *changes):
                    if change.direction == "slower" and change.onset and line[change.found_at].id in own_ids:
                        found.setdefault(line[change.found_at].id, []).append((change, line[: change.found_at + 1]))
        return self._changes[min_change]


def _back_limit(problem: SeriesProblem) -> float:
    """Return the time below which the series has recovered.

    It is at most halfway up the rise, so that noise does not end a slight slowdown.
    """
    assert problem.before_s
    assert problem.level_s
    return min(problem.back_s or math.inf, math.sqrt(problem.before_s * problem.level_s))


def _is_back(problem: SeriesProblem, values: list[float]) -> bool:
    """Whether the series is back at its old level.

    Two timings suffice if noise cannot explain them.
    """
    before, level, last = problem.before_s, problem.level_s, values[-HOLD:]
    assert before
    assert level
    assert problem.back_s
    clearly = min(_back_limit(problem), max(before, level * before / problem.back_s))
    if len(last) >= CLEARLY_BACK and max(last[-CLEARLY_BACK:]) <= clearly:
        return True
    return sum(seconds < _back_limit(problem) for seconds in last) >= HOLD - 1


def _is_wandering(rise: _Rise, earlier: Points) -> bool:
    """Whether a rise stays within the series' noise, and only reaches a level that it has often had."""
    values = [point.seconds for point in earlier]
    is_habit = sum(seconds >= rise.after_s for seconds in values) >= HABIT * len(values)
    return is_habit and rise.after_s < rise.before_s * (noise_ratio(values, against_level=True) or 1)


def _is_beyond(values: list[float], level: float, policy: Policy) -> bool:
    """Whether the last timings lie above a level by more than the threshold and the noise."""
    ratio = min(level_today(values, HOLD), values[-1]) / level
    return ratio >= policy.limit() and ratio >= (noise_ratio(values, against_level=True) or 1)


def _stands_out(values: list[float], limit: float) -> bool:
    """Whether the last timing could be suspicious."""
    earlier = values[-USUAL_SPAN - 1 : -1]
    return len(earlier) >= HOLD and values[-1] >= limit * min(median(earlier), median(earlier[-HOLD:]))
