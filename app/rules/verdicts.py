"""What a pair of outcomes means."""

from enum import StrEnum
from functools import cache

from app.rules.outcomes import CORRECT, NOT_RUN, WRONG, Outcome


class PairVerdict(StrEnum):
    """Worst first."""

    NEWLY_FAILING = "newly_failing"
    SLOWER = "slower"
    STILL_FAILING = "still_failing"
    ONLY_BASE = "only_base"
    FIXED = "fixed"
    FASTER = "faster"
    ONLY_HEAD = "only_head"
    NOT_COMPARED = "not_compared"
    WITHIN_NOISE = "within_noise"


@cache
def by_outcome(base: Outcome | None, head: Outcome | None) -> PairVerdict | None:
    """None where both passed, so that the timings decide."""
    failing, absent = (*WRONG, Outcome.KNOWN), (*NOT_RUN, None)
    if head in failing:
        return PairVerdict.STILL_FAILING if base in failing else PairVerdict.NEWLY_FAILING
    if head in absent:
        return PairVerdict.NOT_COMPARED if base in absent else PairVerdict.ONLY_BASE
    if base in absent:
        return PairVerdict.ONLY_HEAD
    if base in failing:
        return PairVerdict.FIXED if head in CORRECT else PairVerdict.NOT_COMPARED
    return None
