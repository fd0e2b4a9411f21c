"""What a pair of outcomes means."""

from enum import StrEnum
from functools import cache

from app.results.outcome import CORRECT, NOT_RUN, WRONG, Outcome


class Verdict(StrEnum):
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
def by_outcome(base: Outcome | None, head: Outcome | None) -> Verdict | None:
    """None where both passed, so that the timings decide."""
    failing, absent = (*WRONG, Outcome.KNOWN), (*NOT_RUN, None)
    if head in failing:
        return Verdict.STILL_FAILING if base in failing else Verdict.NEWLY_FAILING
    if head in absent:
        return Verdict.NOT_COMPARED if base in absent else Verdict.ONLY_BASE
    if base in absent:
        return Verdict.ONLY_HEAD
    if base in failing:
        return Verdict.FIXED if head in CORRECT else Verdict.NOT_COMPARED
    return None
