"""An op's valid cases within a size budget, reached by their numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from opsuite.cases import COMMON_KEYS
from opsuite.results import Json
from opsuite.spaces.choices import Choice, Values
from opsuite.spaces.sampling import Sampler

# `choices.build` for one op, in this process or in the runner that has the op.
Build = Callable[[Mapping[str, int], bool], Json]


@dataclass(frozen=True)
class Budget:
    elements: int  # of the largest tensor
    flops: int

    def around(self, lead: int) -> "Budget":
        """With room for two of a long axis, since a stride matters only from the second row on."""
        return Budget(max(self.elements, 5 * lead // 2), max(self.flops, 64 * lead))


@dataclass(frozen=True)
class Try:
    values: Values
    case: Json | None  # None where the numbers make no valid case
    elements: int
    flops: int

    def excess(self, budget: Budget) -> float:
        """Above 1 where it is too large."""
        return max(self.elements / budget.elements, self.flops / budget.flops)


class Space:
    def __init__(self, build: Build) -> None:
        self._build = build
        self.last_refusal: str | None = None  # why some numbers made no case
        self._choices: dict[Choice, None] = {}  # all seen so far; which ones a case takes may depend on others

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
        """None if the numbers that were drawn make no valid case within the budget."""
        sampler.begin()
        values = sampler.structure(self._choices)
        taken = self.at(values, choices_only=True).values
        while unknown := sampler.structure([choice for choice in taken if choice not in values]):
            values |= unknown
            taken = self.at(values, choices_only=True).values
        values |= sampler.sizes([choice for choice in taken if choice.kind == "size"], large)
        budget = budget if large else budget.around(max(sampler.leads.values(), default=0))
        drawn = self.at(values)
        while drawn.excess(budget) > 1 and (lighter := sampler.lighten(drawn.values, drawn.excess(budget))):
            drawn = self.at(values := values | lighter)
        if drawn.case is None or drawn.excess(budget) > 1:
            return None
        # An option may make the case invalid or too large, or bring axes of its own. The common keys seldom do.
        options = sampler.options(drawn.values)
        for changes in (options, {choice: value for choice, value in options.items() if choice.key in COMMON_KEYS}):
            varied = self.at(values | changes)
            if varied.case and varied.excess(budget) <= 1 and varied.values.keys() == drawn.values.keys():
                return varied
        return drawn
