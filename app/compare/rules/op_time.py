"""A model's op time from run to run, which calls moved it, and what other plans and backends would save of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import NamedTuple

from app.compare.rules.judging import time_ratio
from app.compare.rules.pairing import Measurement
from app.rules.cost import Step
from app.rules.history import same_method
from app.rules.noise import NOISE_TIMINGS, noise_ratio
from app.rules.outcomes import CORRECT
from app.rules.verdicts import COMPARISON, PairVerdict, judge_timing

_LEVEL_RUNS = 3  # before a change, so that one odd night is not taken for the level


@dataclass(frozen=True)
class MeasuredStep:
    """What one run found, on one backend and device."""

    run_id: int
    at: datetime
    step: Step
    results: Mapping[str, Measurement]  # of the default plan, by case id


@dataclass(frozen=True)
class Estimate:
    measured: MeasuredStep
    timings: dict[str, Measurement]  # by case id; a case that no run has timed is absent

    def seconds_in(self, case_id: str) -> float:
        return self.measured.step.calls[case_id] * (self.timings[case_id].trusted_s or 0)

    @property
    def op_time_s(self) -> float:
        return self.measured.step.op_time({key: found.trusted_s or 0 for key, found in self.timings.items()})

    @property
    def by_op(self) -> dict[str, float]:
        """The costliest first."""
        seconds: dict[str, float] = {}
        for case_id, found in self.timings.items():
            seconds[found.op] = seconds.get(found.op, 0) + self.seconds_in(case_id)
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))

    @property
    def borrowed(self) -> int:
        """How many of the timings are another run's."""
        return sum(found.run_id != self.measured.run_id for found in self.timings.values())


def estimate_op_times(runs: Sequence[MeasuredStep]) -> list[Estimate]:
    """Oldest first, as `runs` are. A run with no usable timing of its own is left out.

    A case that failed, was disturbed, was left out or was timed by another method takes its last timing from an earlier
    run, or else its first from a later one. So every sum is over the same cases, and a failure never looks like a gain.
    """
    timed = [[found for found in run.results.values() if found.trusted_s] for run in runs]
    methods = {found.case_id: found.method for some in timed for found in some if found.method}
    usable = [{m.case_id: m for m in some if same_method(m.method, methods.get(m.case_id))} for some in timed]
    known = {case_id: found for own in reversed(usable) for case_id, found in own.items()}
    estimates = []
    for run, own in zip(runs, usable, strict=True):
        known |= own
        if not own.keys().isdisjoint(run.step.calls):
            estimates.append(Estimate(run, {key: known[key] for key in run.step.calls if key in known}))
    return estimates


class Load(NamedTuple):
    """What one case adds to a step."""

    calls: int
    seconds: float  # of one call


class CallChange(NamedTuple):
    case_id: str
    timing: Measurement  # its newest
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


def call_changes(history: Sequence[Estimate]) -> list[CallChange]:
    """Each case's last change of its count or its time that still holds, with the most time added first."""
    newest = {case_id: found for estimate in history for case_id, found in estimate.timings.items()}
    changes = filter(None, (_last_change(history, found) for found in newest.values()))
    return sorted(changes, key=lambda change: (-change.added_s, change.case_id))


def _last_change(history: Sequence[Estimate], newest: Measurement) -> CallChange | None:
    """A time must change by as much as a comparison asks for, both between two runs and between their levels."""
    key = newest.case_id
    calls = [estimate.measured.step.calls.get(key, 0) for estimate in history]
    times = [estimate.timings.get(key, newest).trusted_s or 0 for estimate in history]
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


def best_alternative(current: Measurement, others: Iterable[Measurement]) -> Measurement | None:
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
