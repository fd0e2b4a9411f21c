"""A model's op time from run to run, which calls moved it, and what other plans and backends would save of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from statistics import median
from typing import NamedTuple

from app.compare.rules.judging import time_ratio
from app.compare.rules.pairing import ResultSummary
from app.rules.comparable import same_method
from app.rules.cost import ModelStep
from app.rules.noise import NOISE_TIMINGS, noise_ratio
from app.rules.outcomes import CORRECT
from app.rules.verdicts import COMPARISON, PairVerdict, judge_timing

_LEVEL_RUNS = 3  # before a change, so that one odd night is not taken for the level


class CallTiming(NamedTuple):
    """A usable timing. A model's history has tens of thousands, so it holds no more than the sums need."""

    result_id: int
    run_id: int
    series_id: int
    seconds: float
    method: str | None
    op: str


@dataclass(frozen=True)
class MeasuredStep:
    """What one run found, on one backend and device."""

    run_id: int
    at: datetime
    step: ModelStep
    timings: Mapping[str, CallTiming]  # of the default plan, by case id


@dataclass(frozen=True)
class StepEstimate:
    measured: MeasuredStep
    timings: dict[str, CallTiming]  # by case id; a case that no run has timed is absent

    @property
    def op_time_s(self) -> float:
        return self.measured.step.op_time({key: found.seconds for key, found in self.timings.items()})

    @property
    def by_op(self) -> dict[str, float]:
        """The costliest first."""
        seconds: dict[str, float] = {}
        calls = self.measured.step.calls
        for case_id, found in self.timings.items():
            seconds[found.op] = seconds.get(found.op, 0) + calls[case_id] * found.seconds
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))

    @cached_property
    def borrowed(self) -> int:
        """How many of the timings are another run's."""
        return sum(found.run_id != self.measured.run_id for found in self.timings.values())


def estimate_op_times(runs: Sequence[MeasuredStep]) -> list[StepEstimate]:
    """Oldest first, as `runs` are. A run with no usable timing of its own is left out.

    A case that failed, was disturbed, was left out or was timed by another method takes its last timing from an earlier
    run, or else its first from a later one. So every sum is over the same cases, and a failure never looks like a gain.
    """
    methods = {key: found.method for run in runs for key, found in run.timings.items() if found.method}
    usable = [{key: t for key, t in run.timings.items() if same_method(t.method, methods.get(key))} for run in runs]
    known = {case_id: found for own in reversed(usable) for case_id, found in own.items()}
    estimates = []
    for run, own in zip(runs, usable, strict=True):
        known |= own
        if not own.keys().isdisjoint(run.step.calls):
            estimates.append(StepEstimate(run, {key: known[key] for key in run.step.calls if key in known}))
    return estimates


class Load(NamedTuple):
    """What one case adds to a step."""

    calls: int
    seconds: float  # of one call


class CallChange(NamedTuple):
    case_id: str
    timing: CallTiming  # its newest
    before: Load
    after: Load
    last_before: MeasuredStep
    first_after: MeasuredStep

    @property
    def added_s(self) -> float:
        return self.after.calls * self.after.seconds - self.before.calls * self.before.seconds

    @property
    def time_ratio(self) -> float:
        return self.after.seconds / self.before.seconds


def newest_timings(history: Sequence[StepEstimate]) -> dict[str, CallTiming]:
    return {case_id: found for estimate in history for case_id, found in estimate.timings.items()}


def call_changes(history: Sequence[StepEstimate]) -> list[CallChange]:
    """Each case's last change of its count or its time that still holds, with the most time added first."""
    changes = filter(None, (_last_change(history, *item) for item in newest_timings(history).items()))
    return sorted(changes, key=lambda change: (-change.added_s, change.case_id))


def _last_change(history: Sequence[StepEstimate], key: str, newest: CallTiming) -> CallChange | None:
    """A time must change by as much as a comparison asks for, both between two runs and between their levels."""
    calls = [estimate.measured.step.calls.get(key, 0) for estimate in history]
    times = [estimate.timings.get(key, newest).seconds for estimate in history]
    if len(set(calls)) == 1 and judge_timing(min(times), max(times), COMPARISON) is PairVerdict.WITHIN_NOISE:
        return None
    noise = None
    for at in reversed(range(1, len(history))):
        step = judge_timing(times[at - 1], times[at], COMPARISON)
        if step is PairVerdict.WITHIN_NOISE and calls[at - 1] == calls[at]:
            continue
        before, after = median(times[max(at - _LEVEL_RUNS, 0) : at]), median(times[at:][-_LEVEL_RUNS:])
        noise = noise or noise_ratio(times[-NOISE_TIMINGS:]) or 1
        has_moved = step is not PairVerdict.WITHIN_NOISE and judge_timing(before, after, COMPARISON, noise) is step
        if has_moved or calls[at - 1] != calls[at]:
            loads = Load(calls[at - 1], before if has_moved else after), Load(calls[at], after)
            return CallChange(key, newest, *loads, history[at - 1].measured, history[at].measured)
    return None


def best_alternative(current: ResultSummary, others: Iterable[ResultSummary]) -> ResultSummary | None:
    """The fastest result of the case that was checked and correct, on the same device and by the same method.

    It must be faster by as much as a comparison asks for, or the luckiest of many equal plans would pass for a saving.
    """
    ratios = [
        (ratio, other)
        for other in others
        if (other.case_id, other.device, other.method) == (current.case_id, current.device, current.method)
        if other.key != current.key and other.outcome in CORRECT and (ratio := time_ratio(current, other))
    ]
    ratio, best = min(ratios, key=lambda pair: pair[0], default=(1, None))
    return best if judge_timing(1, ratio, COMPARISON) is PairVerdict.FASTER else None
