"""The conditions on which a kernel may branch, and which pairs and triples of them some case has met."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache

from opsuite.cases.spaces.choices import Choice, Values
from opsuite.cases.spaces.sizes import Band, alignment_of, band_of, kind_of

Condition = tuple[str, Hashable]  # a number's name, and something that is true of it

_WARP, _TILE = 32, 64
_PAIR_WORTH = 8  # in triples: far more faults need two conditions than three


@cache
def conditions_of(choice: Choice, value: int) -> tuple[Condition, ...]:
    if choice.kind == "option":
        return ((choice.name, value),) if len(choice.weights) > 1 else ()
    if choice.kind == "small":
        facts = [f"step {min(value - choice.least, 2)}"] + ["past a warp"] * (value > _WARP)
    else:
        facts = _facts_of(value) + [f"exactly {value}"] * (value in kind_of(choice.name).compiled)
    return tuple((choice.name, fact) for fact in facts)


def conditions_in(values: Values) -> list[Condition]:
    """All the conditions that a try meets. One with an empty axis meets none, since it tests nothing else."""
    if any(value == 0 and choice.kind == "size" for choice, value in values.items()):
        return []
    return [condition for choice, value in values.items() for condition in conditions_of(choice, value)]


def _facts_of(size: int) -> list[str]:
    """The properties of a size that a kernel may branch on: its band, the limits it passes, and its alignment."""
    band = band_of(size)
    if band <= Band.FEW:
        return [band.name, "odd and few" if size % 2 else "even and few"] if band is Band.FEW else [band.name]
    facts = [band.name, f"alignment {alignment_of(size)}"]
    facts += [f"past {limit.name}" for limit in (Band.TILE, Band.BLOCK) if band > limit]
    facts += ["one past whole warps"] * (size % _WARP == 1)
    return facts + ["whole tiles"] * (size % _TILE == 0) + ["odd"] * (size % 2)


class Coverage:
    """Records which pairs and triples of conditions have been tested. Sets are bit masks, for speed."""

    def __init__(self) -> None:
        self._bits: dict[Condition, int] = defaultdict(lambda: 1 << len(self._bits))
        self._met_with: dict[int, dict[int, int]] = defaultdict(
            dict
        )  # for each pair, the mask of conditions met with it

    def add(self, conditions: Sequence[Condition]) -> None:
        bits = [self._bits[condition] for condition in conditions]
        mask = sum(bits)
        for first in bits:
            met_with = self._met_with[first]
            for second in bits:
                met_with[second] = met_with.get(second, 0) | mask

    def gains(self, choice: Choice, candidates: Sequence[int], held: Sequence[Condition]) -> list[int]:
        """For each candidate, the new pairs and triples that it would make with conditions on other numbers."""
        bits = [self._bits[condition] for condition in held]
        mask = sum(bits)
        gain: dict[Condition, int] = {}
        offers = [conditions_of(choice, candidate) for candidate in candidates]
        for condition in {condition: None for offer in offers for condition in offer}:
            met_with = self._met_with[self._bits[condition]]
            new_pairs = (mask & ~met_with.get(self._bits[condition], 0)).bit_count()
            twice_new_triples = sum([(mask & ~met_with.get(bit, 0)).bit_count() for bit in bits])
            gain[condition] = 2 * _PAIR_WORTH * new_pairs + twice_new_triples
        return [sum([gain[condition] for condition in offer]) for offer in offers]
