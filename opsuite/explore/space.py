"""An op's valid cases within the size budget, reached by their numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

from opsuite.cases import Case, parse_case
from opsuite.explore.choices import Choice, Values
from opsuite.explore.sampling import Sampler
from opsuite.runner import Runner

MAX_ELEMENTS, MAX_FLOPS = 300_000, 10**8


@dataclass(frozen=True)
class Try:
    values: Values
    case: Case | None  # None where the numbers make no valid case
    too_large: bool


class Space:
    def __init__(self, runner: Runner, op: str) -> None:
        self._runner, self._op, self._catalog = runner, op, runner.catalog
        self.last_refusal: str | None = None  # why some numbers made no case
        self._choices: dict[Choice, None] = {}  # all seen so far; which ones a case takes may depend on others

    def at(self, values: Values) -> Try:
        found = self.named({choice.name: value for choice, value in values.items()})
        self._choices |= dict.fromkeys(found.values)
        return found

    def named(self, numbers: Mapping[str, int]) -> Try:
        built = self._runner.build(self._op, numbers)
        self.last_refusal = built.get("refusal", self.last_refusal)
        taken = {Choice(**choice): value for choice, value in built["values"]}
        case = parse_case(built["case"], self._catalog) if built["case"] else None
        return Try(taken, case, built["elements"] > MAX_ELEMENTS or built["flops"] > MAX_FLOPS)

    def draw(self, sampler: Sampler) -> Try:
        values = sampler.draw(self._choices)
        drawn = self.at(values)
        while unknown := [choice for choice in drawn.values if choice not in values]:
            values = {**values, **sampler.draw(unknown)}
            drawn = self.at(values)
        while drawn.too_large and (lighter := sampler.lighten(drawn.values)):
            drawn = self.at(lighter)
        if drawn.case is None:
            return drawn
        varied = self.at(sampler.vary(drawn.values))
        return drawn if varied.case is None or varied.too_large else varied
