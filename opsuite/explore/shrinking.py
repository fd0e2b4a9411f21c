"""Lowering a failing try's numbers for as long as it fails the same way.

A run that fails may cost a crash or a timeout, while one that passes is quick. So each search goes upwards from the
simplest value, and stops at the first that fails.
"""

import itertools
from collections.abc import Callable, Iterator

from opsuite.cases.spaces.choices import Choice, Values
from opsuite.cases.spaces.sizes import EVERY_SIZE

# Gives the try's numbers, without those that it no longer uses, if it still fails; otherwise None.
Test = Callable[[Values], Values | None]

_STOPS = sorted({*range(18), *EVERY_SIZE})


def shrink(values: Values, still_fails: Test) -> Values:
    shrinker = _Shrinker(values, still_fails)
    before = None
    while before != shrinker.values:
        before = shrinker.values
        shrinker.simplify_together(list(before))
        for choice in sorted(shrinker.complex, key=shrinker.values.__getitem__, reverse=True):
            shrinker.lower(choice)
        if before == shrinker.values:
            any(map(shrinker.accepts, shrinker.paired_moves()))
    return shrinker.values


class _Shrinker:
    def __init__(self, values: Values, still_fails: Test) -> None:
        self.values, self._still_fails = values, still_fails

    @property
    def complex(self) -> list[Choice]:
        return [choice for choice, value in self.values.items() if value != choice.simplest]

    def accepts(self, changes: Values) -> bool:
        candidate = {**self.values, **changes}
        failing = self._still_fails(candidate) if candidate != self.values else None
        self.values = failing or self.values
        return failing is not None

    def simplify_together(self, choices: list[Choice]) -> None:
        """Try resetting all these choices at once, and then each half, since most are irrelevant to the fault."""
        choices = [choice for choice in choices if choice in self.complex]
        if choices and not self.accepts({choice: choice.simplest for choice in choices}) and len(choices) > 1:
            self.simplify_together(choices[: len(choices) // 2])
            self.simplify_together(choices[len(choices) // 2 :])

    def lower(self, choice: Choice) -> None:
        passing = choice.simplest
        for stop in _STOPS:
            if stop >= self.values.get(choice, 0) or (stop > passing and self.accepts({choice: stop})):
                break
            passing = max(passing, stop)
        # Most thresholds lie on a stop, so look just below it before bisecting.
        middle = self.values.get(choice, 0) - 1
        while middle > passing:
            if not self.accepts({choice: middle}):
                passing = middle
            middle = (passing + self.values.get(choice, 0)) // 2

    def paired_moves(self) -> Iterator[Values]:
        """Changes to two numbers at once, for faults that relate them, such as a window wider than the image."""
        values = self.values
        numbers = [choice for choice in values if choice.kind != "option"]
        for a, b in itertools.combinations([n for n in numbers if values[n] > n.simplest], 2):
            room = min(values[a] - a.simplest, values[b] - b.simplest)
            for step in sorted({room, room - 1, room // 2, 1} - {0}, reverse=True):
                yield {a: values[a] - step, b: values[b] - step}
        # Where only the product matters, an outer size can move into an inner one, and the rank can then fall.
        for a, b in itertools.combinations((choice for choice in numbers if choice.kind == "size"), 2):
            if values[a] != a.simplest and values[a] * values[b] >= b.least:
                yield {a: a.simplest, b: values[a] * values[b]}
