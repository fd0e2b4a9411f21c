"""What a change costs each model that makes the call. Comparisons, the gate and alerts all ask here.

A model's op time is the sum, over its cases, of the calls in one step times the time of one call.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opsuite.units import format_seconds

SUM_OF_OP_TIMES = (
    "Op time is the sum of calls × time per call over a model's cases. It is not the time of a whole step, "
    "which also depends on overlap, caches and gaps between kernels."
)
_LARGEST_SHARE = 1e18  # an import can claim any time, and JSON has no infinity


class CostTarget(NamedTuple):
    backend: str
    device: str


@dataclass(frozen=True)
class ModelStep:
    """The calls that one model makes in one step."""

    model_id: int  # 0 for one that is not stored
    model: str
    calls: Mapping[str, int]  # by case id
    coverage: float | None = None  # the share of the model's op time that these cases express, where that is known
    description: str | None = None

    def op_time(self, timings: Mapping[str, float]) -> float:
        """Return the op time of one step, counting only the cases that have a timing."""
        return sum(count * timings.get(case_id, 0) for case_id, count in self.calls.items())


class TimeChange(NamedTuple):
    """The time of one case before and after a change, with the backend's default plan."""

    case_id: str
    target: CostTarget
    before_s: float | None
    after_s: float | None  # None where it failed, did not run, or has no timing to compare with the one before
    new_target: (
        CostTarget | None
    )  # the same as before, unless it moved to another backend or device; None if it is gone


@dataclass(frozen=True)
class ModelCost:
    model_id: int
    model: str
    backend: str  # `backend` and `device` are the ones used after the change
    device: str
    added_s: float  # added to one step; negative where the change saves time
    share: float  # `added_s` as a share of `op_time_s`
    op_time_s: float  # before the change, over the cases that are timed
    cases: int  # how many cases the model has
    cases_timed: int
    cases_not_compared: int  # changed cases that lack a timing on one side; they count as unchanged
    coverage: float | None
    calls_before: int  # both counts cover only the cases that were compared
    calls_after: int

    @property
    def recount(self) -> str | None:
        return describe_recount(self.calls_before, self.calls_after)

    @property
    def amount(self) -> str:
        percent = abs(100 * self.share)
        share = "under 0.1" if 0 < percent < 0.05 else f"{percent:.1f}" if percent < 100 else f"{percent:,.0f}"
        amount = f"{signed_seconds(self.added_s)}, {share}% of its op time"
        return f"{amount}, with {self.recount}" if self.recount else amount

    @property
    def caveats(self) -> list[str]:
        """List the ways in which the figure covers only part of the model."""
        said = {
            f"{self.cases_timed:,} of its {self.cases:,} cases are timed": self.cases_timed < self.cases,
            f"{self.cases_not_compared:,} could not be compared": self.cases_not_compared,
            f"its cases cover {self.coverage or 0:.0%} of the model's op time": (self.coverage or 1) < 1,
        }
        return [words for words, applies in said.items() if applies]

    @property
    def subject(self) -> str:
        return f"{self.model} on {self.backend}, {self.device}"

    @property
    def summary(self) -> str:
        return self.amount + (f" ({'; '.join(self.caveats)})" if self.caveats else "")


@dataclass(frozen=True)
class KnownModel:
    """A model's calls, with the last known time of each case on one backend and device."""

    step: ModelStep
    target: CostTarget
    timings: Mapping[str, float]
    new_step: ModelStep | None = None  # the model's calls after the change, if they are known

    def calls_after(self, case_id: str) -> int:
        """Return how often the case is called after the change. If the new step lacks it, keep the old count."""
        return (self.new_step and self.new_step.calls.get(case_id)) or self.step.calls[case_id]


class Costs(NamedTuple):
    """What a set of changes costs each model. Every list is sorted by added share, greatest first."""

    total: list[ModelCost]  # of all the changes together
    each: list[list[ModelCost]]  # of each change alone, in the order given


def cost_of(changes: Sequence[TimeChange | None], models: Iterable[KnownModel]) -> Costs:
    """Work out how much time the changes add to each model's step.

    A call that lacks a timing on either side counts as unchanged, so that a failure never looks like a saving. Shares
    are relative to the whole model's op time, even if the changes touch only a few of its cases.
    """
    by_call: dict[tuple[CostTarget, str], list[tuple[int, TimeChange]]] = defaultdict(list)
    for index, change in enumerate(changes):
        if change:
            by_call[change.target, change.case_id].append((index, change))
    costs = Costs([], [[] for _ in changes])
    for model in models:
        own = [found for case_id in model.step.calls for found in by_call.get((model.target, case_id), ())]
        for target in {change.new_target for _, change in own if change.new_target}:
            _add_costs(costs, model, target, {i: change for i, change in own if change.new_target in (target, None)})
    return Costs(_ranked(costs.total), [_ranked(some) for some in costs.each])


def signed_seconds(seconds: float) -> str:
    return ("−" if seconds < 0 else "+") + format_seconds(abs(seconds))


def describe_recount(before: int, after: int) -> str | None:
    return f"{after:,} call{'s' * (after != 1)} instead of {before:,}" if after != before else None


def greatest_share(costs: Iterable[ModelCost]) -> float:
    """Return the largest share that is added or saved. Changes are ranked by this."""
    return max((abs(cost.share) for cost in costs), default=0)


def in_words(costs: Sequence[ModelCost], most: int = 3) -> str:
    """Summarise the greatest costs in a phrase that fits on one case's line."""
    greatest = sorted(costs, key=lambda cost: -abs(cost.share))
    more = [f"and {len(costs) - most} more"] if len(costs) > most else []
    return "; ".join([*(f"{cost.model}: {cost.amount}" for cost in greatest[:most]), *more])


def with_costs(detail: str, costs: Sequence[ModelCost]) -> str:
    return f"{detail}. Cost to {in_words(costs)}" if costs else detail


def weighted_ratio(changes: Iterable[TimeChange | None], models: Iterable[KnownModel]) -> tuple[float | None, int]:
    """Return the ratio of time after to time before, weighted by the models' calls, and the number of cases in it."""
    before: Counter[tuple[CostTarget, str]] = Counter()
    after: Counter[tuple[CostTarget, str]] = Counter()
    for model in models:
        for case_id, count in model.step.calls.items():
            before[model.target, case_id] += count
            after[model.target, case_id] += model.calls_after(case_id)
    times = [
        (before[call] * change.before_s, after[call] * change.after_s)
        for change in changes
        if change and change.before_s and change.after_s and (call := (change.target, change.case_id)) in before
    ]
    return (sum(new for _, new in times) / sum(old for old, _ in times) if times else None), len(times)


def _add_costs(costs: Costs, model: KnownModel, target: CostTarget, changes: Mapping[int, TimeChange]) -> None:
    step = model.step
    added = {
        i: model.calls_after(c.case_id) * c.after_s - step.calls[c.case_id] * c.before_s
        for i, c in changes.items()
        if c.before_s and c.after_s
    }
    if not added:
        return
    before = {**model.timings, **{c.case_id: c.before_s for c in changes.values() if c.before_s}}
    op_time_s, timed = step.op_time(before), len(before.keys() & step.calls.keys())

    def cost(indexes: Collection[int], not_compared: int) -> ModelCost:
        added_s, case_ids = sum(added[i] for i in indexes), [changes[i].case_id for i in indexes]
        share = min(added_s / op_time_s, _LARGEST_SHARE)
        sizes = (len(step.calls), timed, not_compared)
        calls = (sum(step.calls[key] for key in case_ids), sum(map(model.calls_after, case_ids)))
        return ModelCost(step.model_id, step.model, *target, added_s, share, op_time_s, *sizes, step.coverage, *calls)

    # If the model moves to another backend or device, all of its cases are affected.
    at_stake = len(changes) if target == model.target else len(step.calls)
    new_cases = len(model.new_step.calls.keys() - step.calls.keys()) if model.new_step else 0
    costs.total.append(cost(added, at_stake - len(added) + new_cases))
    for index in added:
        costs.each[index].append(cost([index], 0))


def _ranked(costs: list[ModelCost]) -> list[ModelCost]:
    return sorted(costs, key=lambda cost: (-cost.share, cost.model, cost.backend, cost.device))
