"""The one loop that measures again, for as long as `judge_pair` has doubts."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from itertools import count
from typing import TypeVar

from app.compare.rules.judging import TRIES_ON_CPU, Doubt

Suspect = TypeVar("Suspect", bound=Hashable)


def measure_until_settled(
    find_doubts: Callable[[], Mapping[Suspect, Doubt | None]],
    measure: Callable[[list[Suspect], int], None],
    tell: Callable[[str], None],
) -> None:
    """`measure` gets the suspects and the number of the round. One that gives no further result is given up."""
    asked = Counter[Suspect]()
    for number in count(1):
        doubts = {suspect: doubt for suspect, doubt in find_doubts().items() if doubt and asked[suspect] < TRIES_ON_CPU}
        if not doubts:
            return
        asked.update(doubts.keys())
        looks = " or ".join(sorted(set(doubts.values())))
        tell(f"{len(doubts):,} case(s) look {looks}. Measuring again, round {number}.")
        measure(list(doubts), number)
