"""Drawing tries, weighted to where kernels break, and away from what the backend keeps declining."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from opsuite.explore.choices import Choice, Values

_PRIMES = (11, 13, 19, 23, 29, 37, 53, 67, 97, 131, 251)


def _either_side(*multiples: int) -> tuple[int, ...]:
    return tuple(multiple + step for multiple in multiples for step in (-1, 0, 1))


Band = tuple[int, ...]

_TILES = (*_either_side(8, 16, 32, 64), 12, 24, 48, 49, 80)
_BLOCKS = (*_PRIMES, *_either_side(96, 128, 192, 256))
_ROWS = (*_either_side(512, 768, 1024, 2048, 4096), 320, 384, 704, 1000, 1280, 3584, 5120, 8192, 8193, 32769)
# Each band of sizes, with its weight.
SIZES: dict[Band, int] = {
    (0,): 3,
    (1,): 14,
    (2, 3, 4, 5, 6, 7): 28,
    _TILES: 21,
    _BLOCKS: 14,
    _ROWS: 12,
    (65535, 65536, 65537, 65537, 65600, 70001): 8,
}
# Kernels have fast paths for what models use: several sizes of a tile or more, and few unusual parameters.
_MODEL_LIKE_SHARE = 0.2
_MODEL_SIZES: dict[Band, int] = {(1, 2, 3, 4): 25, (8, 16, 32, 64, 128): 35, _TILES: 25, _BLOCKS: 15}
_MODEL_SMALL: dict[Band, int] = {(0,): 50, (1,): 24, (2,): 20, (3, 4, 6): 6}
# As steps above the least.
_SMALL: dict[Band, int] = {(0,): 36, (1,): 20, (2,): 17, (3, 4): 12, (5, 6, 7, 8): 9, (10, 14, 15, 16, 31, 32): 6}
_SIMPLEST_OPTION_WEIGHT = 2
_SAME_ON_EVERY_AXIS = {"small": 0.5, "size": 0.2}
_LEAST_WEIGHT = 0.08
_THRESHOLDS = (1, 16, 256, 1024, 65535)
_CANDIDATES = 10


class Sampler:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._tried: Counter[tuple[str, int]] = Counter()
        self._accepted: Counter[tuple[str, int]] = Counter()
        self._met: Counter[tuple[object, ...]] = Counter()
        self._decks: dict[tuple[str, Band], list[int]] = defaultdict(list)

    def draw(self, choices: Iterable[Choice]) -> Values:
        values: dict[Choice, int] = {}
        shared: dict[str, int | None] = {}  # for numbers named by axis, such as stride0 and stride1
        model_like = self._random.random() < _MODEL_LIKE_SHARE
        for choice in choices:
            value, family = self._pick(choice, model_like), choice.name.rstrip("0123456789")
            square = choice.kind != "option" and (
                model_like or self._random.random() < _SAME_ON_EVERY_AXIS[choice.kind]
            )
            same = shared.setdefault(family, value if square and not family.endswith("-") else None)
            values[choice] = value if same is None else same
        return values

    def lighten(self, values: Values) -> Values | None:
        """Lower one number of a try that is too large, sparing the largest size while there is another to lower."""
        sizes = sorted((c for c in values if c.kind == "size" and values[c] > 1), key=values.__getitem__)
        smalls = [c for c in values if c.kind == "small" and values[c] > c.least]
        heavy = sizes[:-1] + [c for c in smalls if values[c] > c.least + 1]
        if not (candidates := heavy or smalls or sizes):
            return None
        (choice,) = self._random.choices(candidates, [values[c].bit_length() ** 2 for c in candidates])
        lower = [size for band in SIZES for size in band if choice.simplest <= size <= values[choice] // 2]
        return {**values, choice: self._random.choice(lower or [choice.simplest])}

    def vary(self, values: Values) -> Values:
        """The same numbers, with the dtype, layout and other options that such numbers have met least."""
        options = [choice for choice in values if choice.kind == "option" and choice.key]
        corners = _corners(values)

        def meetings(chosen: Values) -> list[tuple[object, ...]]:
            named = {choice.name: value for choice, value in chosen.items()}
            return [(c, met) for c in corners for met in (*named.items(), (named["dtype"], named["layout"]))]

        def novelty(chosen: Values) -> float:
            welcome = math.prod(self._welcome(choice, value) for choice, value in chosen.items())
            return welcome * sum((1 + self._met[meeting]) ** -2 for meeting in meetings(chosen))

        best = max(({choice: self._option(choice) for choice in options} for _ in range(_CANDIDATES)), key=novelty)
        self._met.update(meetings(best))
        return {**values, **best}

    def learn(self, values: Values, accepted: bool) -> None:
        for choice, value in values.items():
            self._tried[_trait(choice, value)] += 1
            self._accepted[_trait(choice, value)] += accepted

    def _pick(self, choice: Choice, model_like: bool) -> int:
        if choice.kind == "option":
            return self._option(choice)
        if choice.kind == "size":
            return max(self._deal(choice, _MODEL_SIZES if model_like else SIZES), choice.least)
        value = choice.least + self._deal(choice, _MODEL_SMALL if model_like else _SMALL)
        return value if self._random.random() < self._welcome(choice, value) else choice.least

    def _option(self, choice: Choice) -> int:
        assert choice.most is not None
        options = range(choice.least, choice.most + 1)
        weights = [self._welcome(choice, option) for option in options]
        weights[0] *= _SIMPLEST_OPTION_WEIGHT if choice.key and len(options) > 2 else 1
        return self._random.choices(options, weights)[0]

    def _welcome(self, choice: Choice, value: int) -> float:
        """Falls for as long as the backend has accepted no try with this trait, and never to zero."""
        trait = _trait(choice, value)
        if self._accepted[trait] or not self._accepted[_trait(choice, choice.least)]:
            return 1.0
        return max(0.6 ** self._tried[trait], _LEAST_WEIGHT)

    def _deal(self, choice: Choice, bands: dict[Band, int]) -> int:
        """From a shuffled deck, so that a number takes every value of a band before it takes one again."""
        (band,) = self._random.choices(list(bands), list(bands.values()))
        deck = self._decks[choice.name, band]
        deck += [] if deck else self._random.sample(band, len(band))
        return deck.pop()


def _corners(values: Values) -> list[tuple[str, object]]:
    numbers = {choice.name: value for choice, value in values.items() if choice.kind != "option"}
    if any(choice.kind == "size" and value == 0 for choice, value in values.items()):
        return [("empty", 0)]  # its other numbers are not put to the test
    above = [(name, limit) for name, value in numbers.items() for limit in _THRESHOLDS if value > limit]
    return [*above, *((name, f"{value % 8 == 0}") for name, value in numbers.items() if value > 8)]


def _trait(choice: Choice, value: int) -> tuple[str, int]:
    return choice.name, value if choice.kind == "option" else int(value > choice.least)
