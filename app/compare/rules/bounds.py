"""Whether a kernel's owner has loosened the error bound, read from what two results record of it."""

import re

from opsuite.backends import BUILT_IN
from opsuite.results import Result
from opsuite.spec.plan import INTERMEDIATES

_FIXED = re.compile(r"rtol=(\S+), atol=(\S+?)(?: for (.+))?")
_WIDENED = re.compile(r"bound widened (\S+)×(?: for (.+))?")
_INTERMEDIATES = re.compile(rf"intermediates in ({'|'.join(INTERMEDIATES)})")
_ALL_OUTPUTS = None

Allowances = dict[tuple[str, str | None], float]  # by option and output. More is looser, and 0 is the default


def is_looser(head: Result, base: Result) -> bool:
    """A tolerance of another kind counts as looser, since only a run of the kernel could rank the two."""
    if head.backend != base.backend or head.backend in BUILT_IN or not head.bound_note:
        return False  # a library's bound follows the algorithm that its heuristics chose
    before = _allowances(base) | ({("transform", _ALL_OUTPUTS): 1} if base.transform is None else {})
    return any(
        amount > before.get((option, output), before.get((option, _ALL_OUTPUTS), 0))
        for (option, output), amount in _allowances(head).items()
    )


def _allowances(result: Result) -> Allowances:
    declared = ["transform"] * bool(result.transform) + [f"approximate {name}" for name in result.approximate]
    allowances: Allowances = {(option, _ALL_OUTPUTS): 1 for option in declared}
    for part in result.tolerance.split("; ") if result.tolerance else ():
        try:
            allowances |= _parse(part)
        except ValueError:  # such as the name of a function that compares
            allowances[part, _ALL_OUTPUTS] = 1
    return allowances


def _parse(part: str) -> Allowances:
    """Undo one part of `Tolerance.description`."""
    if found := _FIXED.fullmatch(part):
        return {("rtol", found[3]): float(found[1]), ("atol", found[3]): float(found[2])}
    if found := _WIDENED.fullmatch(part):
        return {("widen", found[2]): float(found[1])}
    if found := _INTERMEDIATES.fullmatch(part):  # they are listed with the coarsest first
        return {("intermediates", _ALL_OUTPUTS): len(INTERMEDIATES) - INTERMEDIATES.index(found[1])}
    raise ValueError(part)
