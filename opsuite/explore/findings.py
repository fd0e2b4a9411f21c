"""Telling one bug from another, by how it fails and by what its smallest case still needs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from opsuite.cases.case import COMMON_KEYS
from opsuite.cases.spaces.choices import Values
from opsuite.results import Fault, Result, Status

# Memory faults also cause wrong values, so the first of a result's faults in this order is taken as the cause.
_CAUSES_FIRST = (
    Fault.WRONG_SHAPE,
    Fault.WRONG_DTYPE,
    Fault.OUT_OF_BOUNDS,
    Fault.INPUT_MODIFIED,
    Fault.UNFINISHED_OUTPUT,
    Fault.REUSED_OUTPUT,
    Fault.PATCHED_CLOCK,
    Fault.UNWRITTEN_OUTPUT,
    Fault.WRONG_VALUE,
    Fault.UNSTABLE,
    Fault.BATCH_DEPENDENT,
)
_LARGE = 20_000
_DISTINCTIVE_SIZE = 16  # two shrunk cases are unlikely to share a size above this by chance


def symptom(result: Result) -> str:
    """How a result failed: its main fault, or its exception and source line. Shrinking must preserve this."""
    if result.status is Status.ERROR:
        kind, place = re.match(r"\w*", result.reason or ""), re.search(r"\(\S+, line \d+\)\Z", result.reason or "")
        return " ".join(found[0] for found in (kind, place) if found)
    return next((str(fault) for fault in _CAUSES_FIRST if fault in result.faults), str(result.status))


def needs(values: Values) -> frozenset[str]:
    """The keys in which a try differs from the simplest case, plus "empty" or "large". Other sizes are ignored."""
    keys = {choice.key for choice, value in values.items() if choice.key and value != choice.simplest}
    elements = math.prod(value for choice, value in values.items() if choice.kind == "size")
    return frozenset(keys | ({"empty"} if elements == 0 else {"large"} if elements > _LARGE else set()))


@dataclass(frozen=True)
class Finding:
    """A failing try, with its result."""

    values: Values
    result: Result
    of_every_plan: Sequence[Result]  # the results of all plans, including `result`

    @property
    def numbers(self) -> dict[str, int]:
        return {choice.name: value for choice, value in self.values.items()}

    def is_same_bug(self, other: "Finding") -> bool:
        """Whether two shrunk failures probably have the same cause."""
        a, b = self.result, other.result
        mine, theirs = needs(self.values), needs(other.values)
        if a.variant and b.variant and a.variant != b.variant and mine != theirs:
            return False
        if symptom(a) == symptom(b):
            return mine == theirs or bool(mine & theirs or self._distinctive_sizes & other._distinctive_sizes)
        if a.status is b.status is Status.FAIL and mine and mine == theirs:
            return True
        # A mishandled parameter gives a wrong shape here, a wrong value there, and elsewhere an exception.
        same_parameter = (mine & theirs) - {*COMMON_KEYS, "empty", "large"} and (mine <= theirs or theirs <= mine)
        return bool(same_parameter) and {a.status, b.status} <= {Status.FAIL, Status.ERROR}

    @property
    def _distinctive_sizes(self) -> set[int]:
        return {value for choice, value in self.values.items() if choice.kind == "size" and value > _DISTINCTIVE_SIZE}

    def lies_within(self, values: Values) -> bool:
        """Whether a try has every feature of this shrunk failure, and so probably fails for the same reason."""
        for choice, needed in self.values.items():
            given = values.get(choice, choice.simplest)
            exactly = needed == 0 or (choice.kind == "option" and choice.key)
            if needed != choice.simplest and (given != needed if exactly else given < needed):
                return False
        return True
