"""An op's valid cases within a size budget, reached by their numbers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from opsuite.cases.case import COMMON_KEYS
from opsuite.cases.spaces.choices import Choice, Values
from opsuite.cases.spaces.sampling import Sampler
from opsuite.results import Json

# `choices.build` for one op, in this process or in the runner that has the op.
Build = Callable[[Mapping[str, int], bool], Json]

_DENSITIES = 8


@dataclass(frozen=True)
class Budget:
    elements: int  # of the largest tensor
    flops: int

    def around(self, lead: int) -> "Budget":
        """This budget, raised to fit two rows of the lead axis, since a stride matters only from the second row on."""
        return Budget(max(self.elements, 5 * lead // 2), max(self.flops, 64 * lead))


@dataclass(frozen=True)
class Try:
    values: Values
    case: Json | None  # None where the numbers make no valid case
    elements: int
    flops: int

    def excess(self, budget: Budget) -> float:
        """Its size as a multiple of the budget, so above 1 is too large."""
        return max(self.elements / budget.elements, self.flops / budget.flops)


class Space:
    def __init__(self, build: Build) -> None:
        self._build = build
        self.last_refusal: str | None = None  # why some numbers made no case
        self._choices: dict[Choice, None] = {}  # all seen so far; which ones a case takes may depend on others
        self._densities: list[tuple[float, float]] = []  # elements and FLOPs of each case, over its sizes' product

    def at(self, values: Values, choices_only: bool = False) -> Try:
        found = self.named({choice.name: value for choice, value in values.items()}, choices_only)
        self._choices |= dict.fromkeys(found.values)
        return found

    def named(self, numbers: Mapping[str, int], choices_only: bool = False) -> Try:
        built = self._build(numbers, choices_only)
        self.last_refusal = built.get("refusal", self.last_refusal)
        taken = {Choice.from_json(choice): value for choice, value in built["values"]}
        return Try(taken, built["case"], built["elements"], built["flops"])

    def draw(self, sampler: Sampler, budget: Budget, *, large: bool = False) -> Try | None:
        """Draw a try. None if its numbers make no valid case within the budget."""
        sampler.begin()
        values = sampler.structure(self._choices)
        taken = self.at(values, choices_only=True).values
        while unknown := sampler.structure([choice for choice in taken if choice not in values]):
            values |= unknown
            taken = self.at(values, choices_only=True).values
        values |= sampler.sizes([choice for choice in taken if choice.kind == "size"], large)
        budget = budget if large else budget.around(max(sampler.leads.values(), default=0))
        # Measuring a case may run a user's reference, so one that is plainly too large is made smaller first.
        planned = {choice: values[choice] for choice in taken}
        values |= sampler.lighten(planned, self._least_excess(planned, budget)) or {}
        drawn = self._lightened(sampler, values, budget)
        if drawn.case is None or drawn.excess(budget) > 1:
            return None
        self._densities.append((drawn.elements / _volume(drawn.values), drawn.flops / _volume(drawn.values)))
        varied = self._varied(sampler, drawn, budget)
        sampler.record(varied.values)
        return varied

    def _lightened(self, sampler: Sampler, values: Values, budget: Budget) -> Try:
        drawn = self.at(values)
        while drawn.excess(budget) > 1 and (lighter := sampler.lighten(drawn.values, drawn.excess(budget))):
            drawn = self.at(values := {**values, **lighter})
        return drawn

    def _varied(self, sampler: Sampler, drawn: Try, budget: Budget) -> Try:
        """Re-choose the options and then the sizes for more coverage, now that the case's cost is known."""
        options = sampler.options(drawn.values)
        sizes = sampler.resize({**drawn.values, **options}, 1 / max(drawn.excess(budget), 1 / budget.elements))
        # An option may make the case invalid or bring axes of its own. The common keys seldom do.
        common = {choice: value for choice, value in options.items() if choice.key in COMMON_KEYS}
        for changes in (options | sizes, common | sizes, common):
            varied = self._lightened(sampler, {**drawn.values, **changes}, budget)
            if varied.case and varied.excess(budget) <= 1 and varied.values.keys() == drawn.values.keys():
                return varied
        return drawn

    def _least_excess(self, values: Values, budget: Budget) -> float:
        """A low estimate of `Try.excess` without building the case, from the lightest of the last few."""
        if len(self._densities) < _DENSITIES:
            return 0.0
        recent = self._densities[-_DENSITIES:]
        elements, flops = min(density[0] for density in recent), min(density[1] for density in recent)
        return _volume(values) * max(elements / budget.elements, flops / budget.flops)


def _volume(values: Values) -> int:
    return math.prod(max(value, 1) for choice, value in values.items() if choice.kind == "size")
