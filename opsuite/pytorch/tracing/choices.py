"""Decisions that rounding could tip either way, such as a tie in top-k. The reference is run for each outcome."""

import math
from dataclasses import dataclass
from itertools import combinations, islice

import torch
from torch import Tensor

from opsuite.pytorch.tracing.estimate import Estimate

MOST_RUNS = 256
# Extra runs combine several decisions' outcomes at random: at least this many, and more while within this many steps.
JOINT_RUNS, JOINT_STEPS = 16, 10_000
ELEMENTS_AT_ONCE = 2**20
# If not every outcome can be tried, a few likely ones are. Their runs may handle this many elements in total.
FEWEST_RUNS, MOST_ELEMENTS = 3, 2**28
MOST_CONTESTED = 64  # scores on each side of a top-k's cut, whose exchanges are tried
MOST_FLIPS = 4  # uncertain elements in a row of a mask whose combinations are all likely to be tried


class Decisions:
    """Picks each uncertain decision's outcome for one run. Run 0 takes the likeliest."""

    def __init__(self, run: int) -> None:
        self.run = run
        self.widest_pick = 0  # the largest k of any uncertain top-k
        self.row_lengths: set[int] = set()  # of the scores in uncertain rankings
        self._ways: list[int] = []
        self._ranking_runs = 0
        self._settled = False
        self._too_many_ways = False  # a decision has too many outcomes to try
        self._generator = torch.Generator().manual_seed(run)

    def runs_needed(self, steps: int, elements: int, rankings_matter: bool) -> int:
        """How many runs to make, for a reference with this many steps and elements."""
        if not (rankings_matter or self._settled):
            return 1
        joint = max(JOINT_RUNS, JOINT_STEPS // max(steps, 1))
        affordable = max(MOST_ELEMENTS // (16 if self._too_many_ways else 1) // max(elements, 1), FEWEST_RUNS)
        return min(math.prod(self._ways), max(self._ways, default=0) + joint, MOST_RUNS, affordable)

    def all_tried_in(self, runs: int) -> bool:
        """Whether this many runs try every outcome of each decision."""
        return not self._too_many_ways and max(self._ways, default=0) <= runs

    def settle(self, uncertain: Estimate, likeliest: Tensor) -> Tensor:
        """Definite values for integers or booleans that could each be at either end of a range."""
        low, high = uncertain.ends
        self._settled = True
        flips = int(torch.atleast_1d(uncertain.error > 0).sum(-1).max())
        self._ways.append(3 if flips == 1 else 2 ** (1 + min(flips, MOST_FLIPS)))
        way = max(self.run - self._ranking_runs, 0)  # an earlier ranking has its turn first
        if way < 3:
            return (likeliest, low.ceil(), high.floor())[way]
        return torch.where(self._random(2, low) == 0, low.ceil(), high.floor())

    def rank(self, scores: Estimate, rounded: Tensor, k: int, ordered: bool) -> Tensor:
        """The indices of each row's k largest scores. `rounded` has the scores as PyTorch computed them."""
        order = scores.value.argsort(dim=1, descending=True, stable=True)
        ranking = _SortedScores(*(end.gather(1, order) for end in scores.ends))
        sets, valid, every_set = ranking.sets(k)
        swaps = ranking.swaps(k, ordered)
        counts = valid.sum(1)
        most = int(counts.max())
        ways = most * len(swaps)
        if ways == 1:
            return order[:, :k]
        self._ways.append(ways)
        self._ranking_runs = max(self._ranking_runs, ways - 1)
        self.widest_pick = max(self.widest_pick, k)
        self.row_lengths.add(order.shape[1])
        if ways > MOST_RUNS or not every_set:
            self._too_many_ways = True
            # Most kernels take either the first or the last of equal scores.
            if self.run == 1:
                return rounded.argsort(dim=1, descending=True, stable=True)[:, :k]
            if self.run == 2:
                return rounded.argsort(dim=1, stable=True).flip(1)[:, :k]
        way = torch.full_like(counts, self.run) if self.run < ways else self._random(ways, counts)
        nth = (way % most % counts)[:, None]
        places = sets[(valid.cumsum(1) <= nth).sum(1)]
        distance, phase = torch.tensor(swaps, device=order.device)[way // most].T[..., None]
        return order.gather(1, ranking.swapped(places, distance, phase, ordered))

    def _random(self, limit: int, like: Tensor) -> Tensor:
        return torch.randint(limit, like.shape, generator=self._generator, device="cpu").to(like.device)


@dataclass(frozen=True)
class _SortedScores:
    """The range of each score, in rows that are sorted from the largest down. A place is a column of these."""

    low: Tensor
    high: Tensor

    def sets(self, k: int) -> tuple[Tensor, Tensor, bool]:
        """The sets of k places that may be a top k, nearest first; which each row allows; and whether that is all."""
        low, high = self.low, self.high
        leaving: list[int] = []
        entering: list[int] = []
        if k < low.shape[1]:
            leaving = _columns(low[:, :k] <= high[:, k:].amax(1, keepdim=True))[::-1]
            entering = [k + place for place in _columns(high[:, k:] >= low[:, :k].amin(1, keepdim=True))]
        every_set = math.comb(len(leaving) + len(entering), len(leaving)) <= 2 * MOST_RUNS
        if not every_set:
            leaving, entering = leaving[:MOST_CONTESTED], entering[:MOST_CONTESTED]
        exchanges = (
            sorted({*range(k), *added} - {*removed})
            for size in range(min(len(leaving), len(entering)) + 1)
            for added in combinations(entering, size)
            for removed in combinations(leaving, size)
        )
        sets = torch.tensor(list(islice(exchanges, 2 * MOST_RUNS)), device=low.device)
        contested = torch.tensor(leaving + entering, dtype=torch.long, device=low.device)
        valid = torch.ones(len(low), len(sets), dtype=torch.bool, device=low.device)
        low, high = low[:, contested], high[:, contested]
        inside = valid.new_zeros(len(sets), self.low.shape[1]).scatter_(1, sets, True)[:, contested]
        at_once = max(1, ELEMENTS_AT_ONCE // max(low.numel(), 1))
        for first in range(1, len(sets), at_once):
            chosen = inside[first : first + at_once]
            weakest, strongest = high[:, None].where(chosen, math.inf), low[:, None].where(~chosen, -math.inf)
            valid[:, first : first + at_once] = weakest.amin(2) >= strongest.amax(2)
        return sets, valid, every_set

    def swaps(self, k: int, ordered: bool) -> list[tuple[int, int]]:
        """Distances and phases for `swapped` that bring each score to every place that it could take."""
        swaps = [(k, 0)]  # which swaps nothing
        for distance in range(1, min(k, MOST_RUNS)):
            close = self.high[:, distance:k] >= self.low[:, : k - distance]
            places = close.any(0).nonzero() if ordered else torch.arange(k - distance)
            phases = (places // distance % 2).unique().tolist()
            if not phases:
                break
            swaps += [(distance, phase) for phase in phases]
        return swaps

    def swapped(self, places: Tensor, distance: Tensor, phase: Tensor, ordered: bool) -> Tensor:
        """Pair each place with one at that distance, and swap the pairs whose order is uncertain."""
        own = torch.arange(places.shape[1], device=places.device)
        partner = torch.where(own // distance % 2 == phase, own + distance, own - distance)
        others = places.gather(1, torch.where((partner >= 0) & (partner < len(own)), partner, own))
        close = self.high.gather(1, torch.maximum(places, others)) >= self.low.gather(1, torch.minimum(places, others))
        return torch.where(close, others, places) if ordered else others


def _columns(mask: Tensor) -> list[int]:
    return list(mask.any(0).nonzero().flatten().tolist())
