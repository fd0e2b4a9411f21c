"""Drawing tries, weighted to where kernels break, and away from what the backend keeps declining."""

import random
from collections import Counter
from collections.abc import Iterable

from opsuite.explore.choices import Choice, Values

_PRIMES = (11, 13, 19, 23, 29, 37, 53, 67, 97, 131, 251)


def _either_side(*multiples: int) -> tuple[int, ...]:
    return tuple(multiple + step for multiple in multiples for step in (-1, 0, 1))


# Each band of sizes, with its weight.
SIZES = {
    (0,): 4,
    (1,): 17,
    (2, 3, 4, 5, 6, 7): 33,
    (*_either_side(8, 16, 32, 64), 12, 24, 48): 20,
    (*_PRIMES, *_either_side(96, 128, 192, 256)): 12,
    (*_either_side(512, 768, 1024, 2048, 4096), 1000, 3584, 8193, 32769): 7,
    (65535, 65536, 65537, 65537, 65600, 70001): 7,
}
# As steps above the least.
_SMALL = {(0,): 40, (1,): 20, (2,): 17, (3, 4): 12, (5, 6, 7, 8): 8, (10, 12, 14, 15, 16, 32): 3}
_SIMPLEST_OPTION_WEIGHT = 2
_SAME_ON_EVERY_AXIS = {"small": 0.5, "size": 0.2}
_LEAST_WEIGHT = 0.08


class Sampler:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._tried: Counter[tuple[str, int]] = Counter()
        self._accepted: Counter[tuple[str, int]] = Counter()

    def draw(self, choices: Iterable[Choice]) -> Values:
        values: dict[Choice, int] = {}
        shared: dict[str, int | None] = {}  # for numbers named by axis, such as stride0 and stride1
        for choice in choices:
            value, family = self._pick(choice), choice.name.rstrip("0123456789")
            square = choice.kind != "option" and self._random.random() < _SAME_ON_EVERY_AXIS[choice.kind]
            same = shared.setdefault(family, value if square and not family.endswith("-") else None)
            values[choice] = value if same is None else same
        return values

    def lighten(self, values: Values) -> Values | None:
        """Lower one number of a try that is too large, sparing the largest size while there is another to lower."""
        sizes = sorted((c for c in values if c.kind == "size" and values[c] > 1), key=values.__getitem__)
        heavy = sizes[:-1] + [c for c in values if c.kind == "small" and values[c] > c.least + 1]
        if not (candidates := heavy or sizes):
            return None
        (choice,) = self._random.choices(candidates, [values[c].bit_length() ** 2 for c in candidates])
        lower = [size for band in SIZES for size in band if choice.simplest <= size <= values[choice] // 2]
        return {**values, choice: self._random.choice(lower or [choice.simplest])}

    def learn(self, values: Values, accepted: bool) -> None:
        for choice, value in values.items():
            self._tried[_trait(choice, value)] += 1
            self._accepted[_trait(choice, value)] += accepted

    def _pick(self, choice: Choice) -> int:
        if choice.most is not None:
            options = range(choice.least, choice.most + 1)
            weights = [self._welcome(choice, option) for option in options]
            weights[0] *= _SIMPLEST_OPTION_WEIGHT if choice.key and len(options) > 2 else 1
            return self._random.choices(options, weights)[0]
        if choice.kind == "size":
            return max(self._from(SIZES), choice.least)
        value = choice.least + self._from(_SMALL)
        return value if self._random.random() < self._welcome(choice, value) else choice.least

    def _welcome(self, choice: Choice, value: int) -> float:
        """Falls for as long as the backend has accepted no try with this trait, and never to zero."""
        trait = _trait(choice, value)
        if self._accepted[trait] or not self._accepted[_trait(choice, choice.least)]:
            return 1.0
        return max(0.6 ** self._tried[trait], _LEAST_WEIGHT)

    def _from(self, bands: dict[tuple[int, ...], int]) -> int:
        return self._random.choice(self._random.choices(list(bands), list(bands.values()))[0])


def _trait(choice: Choice, value: int) -> tuple[str, int]:
    return choice.name, value if choice.kind == "option" else int(value > choice.least)
