"""Where in a row of versions one case changed. Position 0 is the good end, and the last position the bad one.

A search keeps no interval. It reads its steps off all measurements so far, so one that is measured again can move them.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import combinations, pairwise
from typing import NamedTuple

from app.compare.rules.comparison import Measurement, compare_outcomes, judge_pair, time_ratio
from app.rules.verdicts import PairVerdict, Thresholds
from opsuite.results import Status

# How often both sides of a boundary are measured again, in turns.
CONFIRMATIONS = 1
TIMING_CONFIRMATIONS = 3
FLAKY_CONFIRMATIONS = 6
NEIGHBOUR_RATIO = 3  # a busy neighbour on a CPU's core can make a process take nearly this many times as long
MOST_DISTURBED = 3  # timings of one version, before it is given up
MOST_SKIPPED = 15  # in one step. From then on they are taken for one broken stretch, and only its edges are sought
# A slowdown may come in several steps. One with less than this share of its logarithm is more likely noise.
SMALLEST_SHARE = 0.25


class CaseKey(NamedTuple):
    case_id: str
    variant: str


class Step(NamedTuple):
    """Two positions at which a case differs, with none between them at which it is known."""

    good: int
    bad: int


class ChangeKind(StrEnum):
    """What the newer version did."""

    BROKE = "broke"
    SLOWER = "slower"
    UNSUPPORTED = "unsupported"
    FIXED = "fixed"
    FASTER = "faster"
    SUPPORTED = "supported"


_KINDS = {
    PairVerdict.NEWLY_FAILING: ChangeKind.BROKE,
    PairVerdict.SLOWER: ChangeKind.SLOWER,
    PairVerdict.ONLY_BASE: ChangeKind.UNSUPPORTED,
    PairVerdict.FIXED: ChangeKind.FIXED,
    PairVerdict.FASTER: ChangeKind.FASTER,
    PairVerdict.ONLY_HEAD: ChangeKind.SUPPORTED,
}


@dataclass(frozen=True)
class Change:
    step: Step
    kind: ChangeKind
    before: Measurement  # of the older version
    after: Measurement
    skipped: dict[int, str]  # why the case's results within the step say nothing, by position
    is_flaky: bool
    is_gradual: bool


def key_of(found: Measurement) -> CaseKey:
    return CaseKey(found.case_id, found.variant)


def best_of(tries: Sequence[Measurement]) -> Measurement:
    """A wrong result is never noise, so it comes first. A disturbance only adds time, so the fastest is next."""
    return min(tries, key=lambda m: (not m.status.went_wrong, not m.status.executed, m.disturbed, m.median_s or 0))


def turns_for(usual: int, base: Measurement, head: Measurement) -> int:
    """Twice as many for a change of time that a neighbour could have made."""
    ratio = time_ratio(base, head)
    return 2 * usual if ratio and head.on_cpu and max(ratio, 1 / ratio) < NEIGHBOUR_RATIO else usual


@dataclass(frozen=True)
class Search:
    """The caller adds to `tries`, `untestable` and `confirmations` as it measures."""

    tries: Mapping[int, Sequence[Measurement]]  # by position; both ends have some
    last: int
    untestable: Collection[int]
    thresholds: Thresholds
    confirmations: Counter[Step] = field(default_factory=Counter)

    @property
    def verdict(self) -> PairVerdict:
        return self._judge(Step(0, self.last))

    @property
    def has_changed(self) -> bool:
        return self.verdict in _KINDS and self.verdict is not PairVerdict.FASTER

    @property
    def was_executed(self) -> bool:
        return any(self._at(end).status.executed for end in (0, self.last))

    def steps(self) -> list[Step]:
        if not self.has_changed:
            return []
        neighbours = [Step(*pair) for pair in pairwise(self._known())]
        if self.verdict is not PairVerdict.SLOWER:
            return [step for step in neighbours if _state(self._at(step.good)) != _state(self._at(step.bad))]
        # If noise has split the step in two, measuring the larger part again will mend that.
        return list(filter(self._is_slowdown, neighbours)) or [max(neighbours, key=self._ratio)]

    def open_positions(self, step: Step) -> list[int]:
        return [position for position in range(step.good + 1, step.bad) if self._is_open(position)]

    def next_position(self, step: Step) -> int | None:
        """The middle of the widest gap between those that were skipped."""
        closed = sorted(set(range(step.good, step.bad + 1)).difference(self.open_positions(step)))
        gaps = [(low, high) for low, high in pairwise(closed) if high - low > 1]
        if len(closed) - 2 >= MOST_SKIPPED:
            gaps = [gap for gap in gaps if step.good in gap or step.bad in gap]
        return sum(max(gaps, key=lambda gap: gap[1] - gap[0])) // 2 if gaps else None

    def needs_confirming(self, step: Step) -> bool:
        if self.verdict is PairVerdict.SLOWER:
            return self.confirmations[step] < turns_for(TIMING_CONFIRMATIONS, *map(self._at, step))
        return self.confirmations[step] < (FLAKY_CONFIRMATIONS if self._is_flaky() else CONFIRMATIONS)

    def changes(self, is_backwards: bool) -> Iterator[Change]:
        """`is_backwards` says that the good end is the newer."""
        for step in self.steps():
            is_gradual = self.verdict is PairVerdict.SLOWER and not self._is_slowdown(step)
            if is_gradual:
                slower = filter(self._is_slowdown, (Step(*pair) for pair in combinations(self._known(), 2)))
                step = min(slower, key=lambda wide: wide.bad - wide.good)
            if self._judge(step) not in _KINDS:  # one way of being wrong gave way to another
                continue
            before, after = map(self._at, reversed(step) if is_backwards else step)
            kind = _KINDS.get(judge_pair(before, after, self.thresholds).verdict, ChangeKind.FIXED)
            tried = (position for position in range(step.good + 1, step.bad) if position in self.tries)
            skipped = {position: self._why_skipped(position) for position in tried if not self._tells(position)}
            yield Change(step, kind, before, after, skipped, self._is_flaky(), is_gradual)

    def _at(self, position: int) -> Measurement:
        return best_of(self.tries[position])

    def _judge(self, step: Step) -> PairVerdict:
        return judge_pair(self._at(step.good), self._at(step.bad), self.thresholds).verdict

    def _ratio(self, step: Step) -> float:
        return time_ratio(self._at(step.good), self._at(step.bad)) or 1

    def _is_slowdown(self, step: Step) -> bool:
        least = self._ratio(Step(0, self.last)) ** SMALLEST_SHARE
        return self._judge(step) is PairVerdict.SLOWER and self._ratio(step) >= least

    def _known(self) -> list[int]:
        return sorted(filter(self._tells, self.tries))

    def _tells(self, position: int) -> bool:
        """An error that neither end has is more likely a broken import or build than the change that is sought."""
        if not self.tries[position]:
            return False
        found, ends = self._at(position), (self._at(0), self._at(self.last))
        if compare_outcomes(*ends) is None:
            return time_ratio(ends[0], found) is not None
        return _state(found) in map(_state, ends) or (found.status.executed and found.status is not Status.ERROR)

    def _is_open(self, position: int) -> bool:
        if position in self.untestable or position not in self.tries:
            return position not in self.untestable
        tries = self.tries[position]
        return (
            0 < len(tries) < MOST_DISTURBED and self._at(position).status is Status.PASS and not self._tells(position)
        )

    def _is_flaky(self) -> bool:
        return any(len({found.status.went_wrong for found in tries}) > 1 for tries in self.tries.values())

    def _why_skipped(self, position: int) -> str:
        if not self.tries[position]:
            return "does not offer this plan"
        found = self._at(position)
        return "gave no timing that can be compared" if found.status is Status.PASS else f"gave {found.trouble}"


def _state(found: Measurement) -> tuple[Status, str]:
    """An error's reason begins with the exception's name."""
    reason = found.whole and found.whole.reason if found.status is Status.ERROR else None
    return found.status, (reason or "").partition(":")[0]
