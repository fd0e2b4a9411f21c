"""Drawing a case's numbers, so that few cases meet many of the conditions on which kernels branch.

The `edge` suite is drawn here with a fixed seed. A change to what is drawn starts new histories for its cases.
"""

import math
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from opsuite.spaces.choices import Choice, Values
from opsuite.spaces.sizes import (
    EVERY_SIZE,
    LARGE_PAIRS,
    RARE_PARAMETERS,
    SIZES,
    SMALL_STEPS,
    Band,
    alignment_of,
    band_of,
    kind_of,
)

T = TypeVar("T", bound=Hashable)

# Fast paths want several things at once: aligned sizes, square windows and few unusual parameters.
_ALIGNED_SHARE = 0.3
_USUAL_STEPS = {(0,): 56, (1,): 20, (2,): 20, (3, 4, 6): 4}
_SQUARE_SHARE, _EQUAL_SIZES_SHARE = 0.55, 0.18
_RARE_LEFT_ALONE = 0.4
_MOST_TAPS = 128  # of one window; a reference loops over them
_LEAST_WELCOME = 0.08
_LEAD_IMPORTANCE = 4


class Sampler:
    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed)
        self._tried: Counter[tuple[str, int]] = Counter()
        self._accepted: Counter[tuple[str, int]] = Counter()
        self._met: dict[Choice, dict[Hashable, list[int]]] = defaultdict(dict)  # how often each option met each trait
        self._credit: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
        self._decks: dict[Hashable, list[Any]] = defaultdict(list)
        self._aligned = False
        self.leads: dict[Choice, int] = {}

    def begin(self) -> None:
        self._aligned, self.leads = self._random.random() < _ALIGNED_SHARE, {}

    def structure(self, choices: Collection[Choice]) -> dict[Choice, int]:
        """The options and small numbers, which settle what axes a case has."""
        values = {choice: self._option(choice) for choice in choices if choice.kind == "option"}
        families: dict[str, list[Choice]] = defaultdict(list)  # numbers named by axis, such as stride0 and stride1
        for choice in choices:
            if choice.kind == "small":
                families[choice.name.rstrip("0123456789")].append(choice)
        for family in families.values():
            values |= zip(family, self._window(family), strict=True)
        return values

    def sizes(self, axes: Sequence[Choice], large: bool) -> dict[Choice, int]:
        """One axis leads, or two in a large case."""
        if not axes:
            return {}
        lead = self._in_turn("lead", {axis: kind_of(axis.name).turns for axis in axes})
        if not large:
            bands = {
                band: weight for band, weight in kind_of(lead.name).leading.items() if SIZES[band][-1] >= lead.least
            }
            self.leads = {lead: self._size(lead, self._in_turn(lead, bands or {Band.GRID: 1}))}
        elif others := [axis for axis in axes if axis != lead]:
            self.leads = dict(
                zip(self._shuffled((lead, self._random.choice(others))), self._random.choice(LARGE_PAIRS), strict=True)
            )
        else:
            self.leads = {lead: math.prod(self._random.choice(LARGE_PAIRS))}
        followers = [axis for axis in axes if axis not in self.leads]
        sizes = self.leads | {a: self._size(a, self._weighted(kind_of(a.name).following)) for a in followers}
        # Square images and matrices, and as many queries as keys.
        for pair in pairwise(axes):
            source, copy = sorted(pair, key=followers.__contains__)
            alike = copy in followers and kind_of(copy.name).following is kind_of(source.name).following
            if alike and self._random.random() < _EQUAL_SIZES_SHARE:
                sizes[copy] = max(sizes[source], copy.least)
        return sizes

    def lighten(self, values: Values, excess: float) -> dict[Choice, int] | None:
        """Lower numbers until their product has fallen by `excess`. The leads go last. None if nothing can fall."""
        lower = dict(values)
        while excess > 1:
            candidates = [c for c, value in lower.items() if c.kind != "option" and value > c.simplest]
            candidates = [c for c in candidates if c not in self.leads] or (candidates if lower == values else [])
            if not candidates:
                break
            (choice,) = self._random.choices(candidates, [_readiness_to_fall(c, lower[c]) for c in candidates])
            before = lower[choice]
            lower[choice] = max(self._at_most(choice, int(before / min(max(excess, 1.5), 8))), choice.simplest)
            excess *= max(lower[choice], 1) / before if choice.kind == "size" else 0.7
        return None if lower == values else lower

    def options(self, values: Values) -> dict[Choice, int]:
        """The dtype, layout and other options that these numbers, and the options before them, have met least."""
        traits = dict.fromkeys(["any", *_traits(values)], 1) | dict.fromkeys(_traits(self.leads), _LEAD_IMPORTANCE)
        chosen: dict[Choice, int] = {}
        for choice in (choice for choice in values if choice.key and len(choice.weights) > 1):
            met = self._met[choice]
            counts = [(met.setdefault(t, [0] * len(choice.weights)), importance) for t, importance in traits.items()]
            # Only those that have not had more than their share so far.
            weights = [weight * self._welcome(choice, at) for at, weight in enumerate(choice.weights)]
            uses = met["any"]
            due = [at for at, weight in enumerate(weights) if uses[at] * sum(weights) <= weight * (sum(uses) + 2)]
            gains = {at: sum(importance * _gain(seen[at]) for seen, importance in counts) for at in due}
            chosen[choice] = best = max(self._shuffled(gains), key=gains.__getitem__)
            for seen, _ in counts:
                seen[best] += 1
            traits[choice.name, best] = 2
            if choice.key == "dtype":
                traits |= {(trait, best): _LEAD_IMPORTANCE for trait in _traits(self.leads)}
        return chosen

    def learn(self, values: Values, accepted: bool) -> None:
        for choice, value in values.items():
            self._tried[_declinable(choice, value)] += 1
            self._accepted[_declinable(choice, value)] += accepted

    def _welcome(self, choice: Choice, value: int) -> float:
        """Falls for as long as the backend has accepted no try with this value, and never to zero."""
        if not self._tried:
            return 1.0
        key = _declinable(choice, value)
        if self._accepted[key] or not self._accepted[_declinable(choice, choice.least)]:
            return 1.0
        return max(0.6 ** self._tried[key], _LEAST_WELCOME)

    def _option(self, choice: Choice) -> int:
        weights = enumerate(choice.weights, start=choice.least)
        return self._weighted({option: weight * self._welcome(choice, option) for option, weight in weights})

    def _window(self, family: list[Choice]) -> list[int]:
        steps = _USUAL_STEPS if self._aligned else SMALL_STEPS
        if family[0].key in RARE_PARAMETERS and self._random.random() < _RARE_LEFT_ALONE:
            return [choice.least for choice in family]
        square = self._aligned or self._random.random() < _SQUARE_SHARE
        numbers: list[int] = []
        for choice in family:
            number = choice.least + self._deal(choice, self._weighted(steps))
            number = number if self._random.random() < self._welcome(choice, number) else choice.least
            numbers.append(numbers[0] if square and numbers else number)
        while len(numbers) > 1 and math.prod(numbers) > _MOST_TAPS and numbers != [c.least for c in family]:
            at = self._random.randrange(len(numbers))
            numbers[at] = family[at].least  # which leaves a flat window
        return numbers

    def _size(self, axis: Choice, band: Band) -> int:
        return max(self._deal(axis, self._deal(axis, _by_alignment(band, self._is_aligned(axis)))), axis.least)

    def _is_aligned(self, axis: Choice) -> bool:
        return self._aligned or self._random.random() < kind_of(axis.name).aligned

    def _at_most(self, choice: Choice, limit: int) -> int:
        sizes = _aligned_sizes() if self._is_aligned(choice) else EVERY_SIZE
        near = sizes[bisect_right(sizes, limit * 2 // 3) : bisect_right(sizes, limit)]
        return self._random.choice(near) if near else sizes[bisect_right(sizes, limit) - 1]

    def _deal(self, choice: Choice, cards: tuple[T, ...]) -> T:
        """Every card comes up before any comes again."""
        deck: list[T] = self._decks[choice, cards]
        deck += [] if deck else self._shuffled(cards)
        return deck.pop()

    def _in_turn(self, name: Hashable, weights: Mapping[T, int]) -> T:
        """As `_weighted` on average, but evenly spread."""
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
def _by_alignment(band: Band, aligned: bool) -> tuple[tuple[int, ...], ...]:
    """Powers of two count twice, and so do the sizes just above them, where a last tile holds one element."""
    if band <= Band.FEW:
        return tuple((size,) for size in SIZES[band])
    either = ("power of two", "power of two", "16", "8")
    alignments = either if aligned else ("power of two", "16", "8", "even", "odd", "one below", *["one above"] * 2)
    groups = (tuple(size for size in SIZES[band] if alignment_of(size) == alignment) for alignment in alignments)
    return tuple(filter(None, groups))


@cache
def _aligned_sizes() -> list[int]:
    return [size for size in EVERY_SIZE if size <= 4 or size % 8 == 0]


def _gain(meetings: int) -> int:
    """In whole numbers, which every version of Python adds up alike."""
    return 10**6 // (1 + meetings) ** 2


def _readiness_to_fall(choice: Choice, value: int) -> int:
    """Sizes of 1 hide mistakes in strides, so large numbers fall first. Windows keep their shape while they can."""
    return (value - choice.simplest).bit_length() ** 3 * (kind_of(choice.name).yielding if choice.kind == "size" else 4)


def _traits(values: Values) -> list[Hashable]:
    """What a kernel may ask about these numbers."""
    traits: list[Hashable] = []
    for choice, value in values.items():
        if choice.kind == "option" and not choice.key:
            traits.append((choice.name, value))
        elif choice.kind == "small":
            traits.append((choice.name, min(value - choice.least, 2)))
        elif choice.kind == "size":
            if value == 0:
                return ["empty"]  # its other numbers are not put to the test
            traits.append((choice.name, band_of(value)))
            traits += [(choice.name, alignment_of(value), value > 128)] if value >= 8 else []
    return traits


def _declinable(choice: Choice, value: int) -> tuple[str, int]:
    return choice.name, value if choice.kind == "option" else int(value > choice.least)
