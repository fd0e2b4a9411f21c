"""Where in a row of versions one case changed. Position 0 is the good end, and the last position the bad one.

A search keeps no interval. It reads its steps off all measurements so far, so one that is measured again can move them.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import NamedTuple

from app.compare.rules.judging import ComparedPair, Doubt, best_of, judge_pair, time_ratio
from app.compare.rules.pairing import Pair, ResultSummary
from app.compare.rules.standards import Standard
from app.rules.verdicts import PairVerdict
from opsuite.results import Status

FLAKY_TRIES = 7  # of each side of a boundary, for a case that has both passed and failed at one version
MOST_DISTURBED = 3  # timings of one version, before it is given up
MOST_SKIPPED = 15  # in one step. From then on they are taken for one broken stretch, and only its edges are sought
# A slowdown may come in several steps. One with less than this share of its logarithm is more likely noise.
SMALLEST_SHARE = 0.25


class CaseKey(NamedTuple):
    case_id: str
    variant: str


class Bracket(NamedTuple):
    """Two positions at which a case differs, with none between them at which it is known."""

    good: int
    bad: int


# What the newer version did, as reports and `--out` put it.
KINDS = {
    PairVerdict.NEWLY_FAILING: "broke",
    PairVerdict.SLOWER: "slower",
    PairVerdict.ONLY_BASE: "unsupported",
    PairVerdict.FIXED: "fixed",
    PairVerdict.FASTER: "faster",
    PairVerdict.ONLY_HEAD: "supported",
}


@dataclass(frozen=True)
class BracketedChange:
    step: Bracket
    kind: str
    pair: ComparedPair  # with the older version as its base
    skipped: dict[int, str]  # why the case's results within the step say nothing, by position
    is_flaky: bool
    is_gradual: bool


def key_of(found: ResultSummary) -> CaseKey:
    return CaseKey(found.case_id, found.variant)


@dataclass(frozen=True)
class Bisection:
    """The caller adds to `tries` and `untestable` as it measures."""

    tries: Mapping[int, Sequence[ResultSummary]]  # by position; both ends have some
    last: int
    untestable: Collection[int]
    standard: Standard

    @property
    def verdict(self) -> PairVerdict:
        return self._judge(Bracket(0, self.last))

    @property
    def has_changed(self) -> bool:
        return self.verdict in KINDS and self.verdict is not PairVerdict.FASTER

    @property
    def was_executed(self) -> bool:
        return any(self._at(end).status.executed for end in (0, self.last))

    def steps(self) -> list[Bracket]:
        if not self.has_changed:
            return []
        neighbours = [Bracket(*pair) for pair in pairwise(self._known())]
        if self.verdict is not PairVerdict.SLOWER:
            return [step for step in neighbours if _state(self._at(step.good)) != _state(self._at(step.bad))]
        # If noise has split the step in two, measuring the larger part again will mend that.
        return list(filter(self._is_slowdown, neighbours)) or [max(neighbours, key=self._ratio)]

    def open_positions(self, step: Bracket) -> list[int]:
        return [position for position in range(step.good + 1, step.bad) if self._is_open(position)]

    def next_position(self, step: Bracket) -> int | None:
        """The middle of the widest gap between those that were skipped."""
        closed = sorted(set(range(step.good, step.bad + 1)).difference(self.open_positions(step)))
        gaps = [(low, high) for low, high in pairwise(closed) if high - low > 1]
        if len(closed) - 2 >= MOST_SKIPPED:
            gaps = [gap for gap in gaps if step.good in gap or step.bad in gap]
        return sum(max(gaps, key=lambda gap: gap[1] - gap[0])) // 2 if gaps else None

    def doubt_about(self, step: Bracket) -> Doubt | None:
        standard = replace(self.standard, failure_tries=FLAKY_TRIES) if self._is_flaky() else self.standard
        return judge_pair(Pair(self.tries[step.good], self.tries[step.bad]), standard).measure_again

    def changes(self, is_backwards: bool) -> Iterator[BracketedChange]:
        """`is_backwards` says that the good end is the newer."""
        for step in self.steps():
            is_gradual = self.verdict is PairVerdict.SLOWER and not self._is_slowdown(step)
            if is_gradual:
                slower = filter(self._is_slowdown, (Bracket(*pair) for pair in combinations(self._known(), 2)))
                step = min(slower, key=lambda wide: wide.bad - wide.good)
            if self._judge(step) not in KINDS:  # one way of being wrong gave way to another
                continue
            pair = self._compare(*reversed(step) if is_backwards else step)
            tried = (position for position in range(step.good + 1, step.bad) if position in self.tries)
            skipped = {position: self._why_skipped(position) for position in tried if not self._tells(position)}
            yield BracketedChange(step, KINDS.get(pair.verdict, "fixed"), pair, skipped, self._is_flaky(), is_gradual)

    def _at(self, position: int) -> ResultSummary:
        return best_of(self.tries[position])

    def _compare(self, base: int, head: int) -> ComparedPair:
        return judge_pair(Pair(self.tries[base], self.tries[head]), self.standard)

    def _judge(self, step: Bracket) -> PairVerdict:
        return self._compare(*step).verdict

    def _ratio(self, step: Bracket) -> float:
        return self._compare(*step).ratio or 1

    def _is_slowdown(self, step: Bracket) -> bool:
        least = self._ratio(Bracket(0, self.last)) ** SMALLEST_SHARE
        return self._judge(step) is PairVerdict.SLOWER and self._ratio(step) >= least

    def _known(self) -> list[int]:
        return sorted(filter(self._tells, self.tries))

    def _tells(self, position: int) -> bool:
        """An error that neither end has is more likely a broken import or build than the change that is sought."""
        if not self.tries[position]:
            return False
        found, ends = self._at(position), (self._at(0), self._at(self.last))
        if all(end.status is Status.PASS for end in ends):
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


def _state(found: ResultSummary) -> tuple[Status, str]:
    """An error's reason begins with the exception's name."""
    reason = found.whole and found.whole.reason if found.status is Status.ERROR else None
    return found.status, (reason or "").partition(":")[0]
