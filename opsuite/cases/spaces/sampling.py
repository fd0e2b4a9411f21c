"""Drawing a case's numbers, so that few cases meet many of the conditions on which kernels branch.

The `edge` suite's random sample has a fixed seed. A change to what it draws starts new histories for its cases.
"""

import math
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from opsuite.cases.case import COMMON_KEYS
from opsuite.cases.spaces.choices import RARE_WEIGHT, Choice, Values
from opsuite.cases.spaces.coverage import Condition, Coverage, conditions_in, conditions_of
from opsuite.cases.spaces.sizes import (
    EVERY_SIZE,
    LARGE_PAIRS,
    RARE_PARAMETERS,
    SIZES,
    SMALL_STEPS,
    Band,
    alignment_of,
    kind_of,
)

T = TypeVar("T", bound=Hashable)

# Fast paths want several things at once: aligned sizes, square windows and few unusual parameters.
_ALIGNED_SHARE = 0.3
_DEFAULTS_SHARE = 0.2  # many kernels take no option but its default, and must meet every size all the same
_USUAL_STEPS = {(0,): 56, (1,): 20, (2,): 20, (3, 4, 6): 4}
_SQUARE_SHARE, _EQUAL_SIZES_SHARE = 0.55, 0.18
_RARE_LEFT_ALONE = 0.4
_MOST_TAPS = 128  # of one window; a reference loops over them
_LEAST_ACCEPTANCE = 0.08
_UNITS_SHARE, _FLAT_SHARE = 0.1, 0.25  # of tries with most axes of size 1, and of square windows that are flattened
_CANDIDATES = 12  # for each size


class Sampler:
    """Draws the numbers of each try, favouring conditions that earlier tries have not covered."""

    def __init__(self, seed: int | str, *, frozen: bool = False) -> None:
        """A `frozen` sampler draws the `edge` suite's random sample, so its behaviour must never change."""
        self._random, self._frozen = random.Random(seed), frozen
        self._tried: Counter[tuple[str, int]] = Counter()
        self._accepted: Counter[tuple[str, int]] = Counter()
        self._coverage = Coverage()
        self._uses: dict[Choice, list[int]] = {}  # of each option
        self._tied: set[Choice] = set()  # the axes that are equal, or 1, on purpose
        self._credit: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
        self._decks: dict[Hashable, list[Any]] = defaultdict(list)
        self._aligned = self._defaults = False
        self.leads: dict[Choice, int] = {}

    def begin(self) -> None:
        self._aligned, self.leads, self._tied = self._random.random() < _ALIGNED_SHARE, {}, set()
        self._defaults = self._random.random() < _DEFAULTS_SHARE

    def structure(self, choices: Collection[Choice]) -> dict[Choice, int]:
        """Draw the options and small numbers, which decide what axes the case has."""
        values = {choice: self._option(choice) for choice in choices if choice.kind == "option"}
        families: dict[str, list[Choice]] = defaultdict(list)  # numbers named by axis, such as stride0 and stride1
        for choice in choices:
            if choice.kind == "small":
                families[choice.name.rstrip("0123456789")].append(choice)
        for family in families.values():
            values |= zip(family, self._window(family), strict=True)
        return values

    def sizes(self, axes: Sequence[Choice], large: bool) -> dict[Choice, int]:
        """Draw the axes' sizes. One axis, or two in a large case, is the lead and gets a long size."""
        if not axes:
            return {}
        lead = self._in_turn("lead", {axis: kind_of(axis.name).turns for axis in axes})
        if not large:
            bands = {
                band: weight for band, weight in kind_of(lead.name).leading.items() if SIZES[band][-1] >= lead.least
            }
            self.leads = {lead: self._size(lead, self._in_turn(lead, bands or {Band.GRID: 1}))}
        else:
            lengths = self._random.choice(self._deal("large", LARGE_PAIRS))
            if others := [axis for axis in axes if axis != lead]:
                self.leads = dict(zip(self._shuffled((lead, self._random.choice(others))), lengths, strict=True))
            else:
                self.leads = {lead: math.prod(lengths)}
        followers = [axis for axis in axes if axis not in self.leads]
        sizes = self.leads | {a: self._size(a, self._weighted(kind_of(a.name).following)) for a in followers}
        if self._sometimes(_UNITS_SHARE):
            kept = self._random.choice(axes)
            units = [axis for axis in followers if axis != kept and not kind_of(axis.name).compiled]
            self._tied.update(units)
            return sizes | {axis: axis.simplest for axis in units}
        # Square images and matrices, and as many queries as keys.
        for pair in pairwise(axes):
            source, copy = sorted(pair, key=followers.__contains__)
            alike = copy in followers and kind_of(copy.name).following is kind_of(source.name).following
            if alike and self._random.random() < _EQUAL_SIZES_SHARE:
                sizes[copy] = max(sizes[source], copy.least)
                self._tied.update(pair)
        return sizes

    def lighten(self, values: Values, excess: float) -> dict[Choice, int] | None:
        """Lower numbers until their product has fallen by `excess`, the lead axes last. None if nothing can fall."""
        lower = dict(values)
        while excess > 1:
            candidates = [c for c, value in lower.items() if c.kind != "option" and value > c.simplest]
            candidates = [c for c in candidates if c not in self.leads] or (candidates if lower == values else [])
            if not candidates:
                break
            (choice,) = self._random.choices(candidates, [_lowering_weight(c, lower[c]) for c in candidates])
            before = lower[choice]
            lower[choice] = max(self._at_most(choice, int(before / min(max(excess, 1.5), 8))), choice.simplest)
            excess *= max(lower[choice], 1) / before if choice.kind == "size" else 0.7
        return None if lower == values else lower

    def options(self, values: Values) -> dict[Choice, int]:
        """Choose the dtype, layout and other options that add the most coverage with these numbers."""
        open_ = [choice for choice in values if choice.key and len(choice.weights) > 1]
        open_ = [choice for choice in open_ if not self._keeps_default(choice)]
        held = conditions_in({choice: value for choice, value in values.items() if choice not in open_})
        chosen: dict[Choice, int] = {}
        for choice in open_:
            # Consider only the options that have not yet had more than their share.
            weights = [weight * self._acceptance(choice, at) for at, weight in enumerate(choice.weights)]
            uses = self._uses.setdefault(choice, [0] * len(weights))
            whole, turns = sum(weights), sum(uses) + 2
            due = [at for at, weight in enumerate(weights) if uses[at] * whole <= weight * turns]
            chosen[choice] = best = self._best(choice, self._shuffled(due), held)
            uses[best] += 1
            held += conditions_of(choice, best) if _is_covered(choice) else ()
        return chosen

    def resize(self, values: Values, slack: float) -> dict[Choice, int]:
        """Choose sizes that add more coverage, with a product of at most `slack` times the present one."""
        axes = [choice for choice in values if choice.kind == "size"]
        if not all(values[axis] for axis in axes):
            return {}
        free = [axis for axis in axes if axis not in self.leads and axis not in self._tied]
        free.sort(key=lambda axis: kind_of(axis.name).yielding * self._random.random())
        held = conditions_in({c: value for c, value in values.items() if c not in free and _is_covered(c)})
        room, sizes = slack * math.prod(values[axis] for axis in free), {}
        for at, axis in enumerate(free):
            # The axes still to come keep a second element, without which their strides would not matter.
            limit = max(room / math.prod(min(values[later], 2) for later in free[at + 1 :]), axis.least, 1)
            offered, shares = _following(axis.name, self._is_aligned(axis))
            most = shares[bisect_right(offered, limit) - 1]
            drawn = {offered[bisect_right(shares, self._random.random() * most)] for _ in range(_CANDIDATES)}
            drawn |= {values[axis]} if values[axis] <= limit else set()
            sizes[axis] = self._best(axis, sorted(max(size, axis.least) for size in drawn), held)
            held += conditions_of(axis, sizes[axis])
            room /= sizes[axis]
        return sizes

    def record(self, values: Values) -> None:
        self._coverage.add(conditions_in({c: value for c, value in values.items() if _is_covered(c)}))

    def learn(self, values: Values, accepted: bool) -> None:
        for choice, value in values.items():
            self._tried[_acceptance_key(choice, value)] += 1
            self._accepted[_acceptance_key(choice, value)] += accepted

    def _sometimes(self, share: float) -> bool:
        return not self._frozen and self._random.random() < share

    def _best(self, choice: Choice, candidates: Sequence[int], held: Sequence[Condition]) -> int:
        """The first candidate that adds the most coverage."""
        if len(candidates) == 1:
            return candidates[0]
        gains = self._coverage.gains(choice, candidates, held)
        return candidates[gains.index(max(gains))]

    def _acceptance(self, choice: Choice, value: int) -> float:
        """A weight that falls, though never to zero, while the backend refuses every try with this value."""
        if not self._tried:
            return 1.0
        key = _acceptance_key(choice, value)
        if self._accepted[key] or not self._accepted[_acceptance_key(choice, choice.least)]:
            return 1.0
        return max(0.6 ** self._tried[key], _LEAST_ACCEPTANCE)

    def _option(self, choice: Choice) -> int:
        if self._keeps_default(choice):
            return choice.least
        weights = enumerate(choice.weights, start=choice.least)
        return self._weighted({option: weight * self._acceptance(choice, option) for option, weight in weights})

    def _keeps_default(self, choice: Choice) -> bool:
        return self._defaults and choice.key is not None and choice.key not in COMMON_KEYS

    def _window(self, family: list[Choice]) -> list[int]:
        steps = _USUAL_STEPS if self._aligned else SMALL_STEPS
        if family[0].key in RARE_PARAMETERS and self._random.random() < _RARE_LEFT_ALONE:
            return [choice.least for choice in family]
        square = self._aligned or self._random.random() < _SQUARE_SHARE
        numbers: list[int] = []
        for choice in family:
            number = choice.least + self._deal(choice, self._weighted(steps))
            number = number if self._random.random() < self._acceptance(choice, number) else choice.least
            numbers.append(numbers[0] if square and numbers else number)
        if square and len(family) > 1 and self._sometimes(_FLAT_SHARE):
            for at in self._random.sample(range(len(family)), self._random.randrange(1, len(family))):
                numbers[at] = family[at].least
        while len(numbers) > 1 and math.prod(numbers) > _MOST_TAPS and numbers != [c.least for c in family]:
            at = self._random.randrange(len(numbers))
            numbers[at] = family[at].least  # which leaves a flat window
        return numbers

    def _size(self, axis: Choice, band: Band) -> int:
        return max(self._deal(axis, self._deal(axis, _groups(axis.name, band, self._is_aligned(axis)))), axis.least)

    def _is_aligned(self, axis: Choice) -> bool:
        return self._aligned or self._random.random() < kind_of(axis.name).aligned

    def _at_most(self, choice: Choice, limit: int) -> int:
        sizes = _aligned_sizes() if self._is_aligned(choice) else EVERY_SIZE
        near = sizes[bisect_right(sizes, limit * 2 // 3) : bisect_right(sizes, limit)]
        return self._random.choice(near) if near else sizes[bisect_right(sizes, limit) - 1]

    def _deal(self, name: Hashable, cards: tuple[T, ...]) -> T:
        """Draw from `cards` without replacement, and reshuffle when they run out."""
        deck: list[T] = self._decks[name, cards]
        deck += [] if deck else self._shuffled(cards)
        return deck.pop()

    def _in_turn(self, name: Hashable, weights: Mapping[T, int]) -> T:
        """A weighted round robin: the same shares as `_weighted`, but evenly spread."""
        credit, total = self._credit[name], sum(weights.values())
        for candidate, weight in weights.items():
            credit[candidate] = credit.get(candidate, 0) + weight * 5040 // total
        best = max(self._shuffled(weights), key=credit.__getitem__)
        credit[best] -= 5040
        return best

    def _weighted(self, weights: Mapping[T, float]) -> T:
        return self._random.choices(list(weights), list(weights.values()))[0]

    def _shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random.random())


@cache
def _groups(axis: str, band: Band, aligned: bool) -> tuple[tuple[int, ...], ...]:
    """A band's sizes, in groups that a kernel treats alike.

    Powers of two count twice, and so do the sizes just above them, where a last tile holds one element.
    """
    if band <= Band.FEW:
        return tuple((size,) for size in SIZES[band])
    either = ("power of two", "power of two", "16", "8")
    alignments = either if aligned else ("power of two", "16", "8", "even", "odd", "one below", *["one above"] * 2)
    groups = (tuple(size for size in SIZES[band] if alignment_of(size) == alignment) for alignment in alignments)
    return (*filter(None, groups), *((size,) for size in kind_of(axis).compiled if size in SIZES[band]))


@cache
def _aligned_sizes() -> list[int]:
    return [size for size in EVERY_SIZE if size <= 4 or size % 8 == 0]


@cache
def _following(axis: str, aligned: bool) -> tuple[list[int], list[int]]:
    """An axis's sizes and their cumulative weights. Those are integers, so every Python version sums them alike."""
    shares: Counter[int] = Counter()
    for band, weight in kind_of(axis).following.items():
        groups = _groups(axis, band, aligned)
        for group in groups:
            for size in group:
                shares[size] += 10**6 * weight // (len(groups) * len(group))
    sizes = sorted(shares)
    return sizes, list(accumulate(shares[size] for size in sizes))


@cache
def _is_covered(choice: Choice) -> bool:
    """Whether a choice counts towards coverage. A float such as `eps` does not, as it seldom picks a code path."""
    return choice.weights[1:2] != (RARE_WEIGHT,)


def _lowering_weight(choice: Choice, value: int) -> int:
    """The weight for lowering this number. Large ones go first, since sizes of 1 hide mistakes in strides."""
    return (value - choice.simplest).bit_length() ** 3 * (kind_of(choice.name).yielding if choice.kind == "size" else 4)


def _acceptance_key(choice: Choice, value: int) -> tuple[str, int]:
    return choice.name, value if choice.kind == "option" else int(value > choice.least)
