"""Did a right output change? Histories, comparisons and alerts all ask `output_change`."""

import hashlib
from enum import StrEnum

from opsuite.results import Result, Status

# A fingerprint as one short text, for a column: "INPUTS:OUTPUT", or "INPUTS:" where the output varied between calls.
Bits = str

_LONGEST_DIGEST = 16


class OutputChange(StrEnum):
    """Worst first."""

    NO_LONGER_DETERMINISTIC = "no_longer_deterministic"
    OUTPUT_CHANGED = "output_changed"


def output_change(before: Bits | None, after: Bits | None) -> OutputChange | None:
    """None also where nothing can be said: a side has no fingerprint, the inputs differed, or `before` varied."""
    if before == after or not (before and after and is_deterministic(before)):
        return None
    if not is_deterministic(after):
        return OutputChange.NO_LONGER_DETERMINISTIC
    return OutputChange.OUTPUT_CHANGED if inputs_of(before) == inputs_of(after) else None


def bits_of(result: Result) -> Bits | None:
    found = result.fingerprint
    if found is None or result.status is not Status.PASS:
        return None
    return f"{_short(found['inputs'])}:{_short(found['output']) if found['deterministic'] else ''}"


def is_deterministic(bits: Bits) -> bool:
    return not bits.endswith(":")


def inputs_of(bits: Bits) -> str:
    return bits.partition(":")[0]


def _short(digest: str) -> str:
    """An import's may be any text."""
    if digest.isascii() and digest.isalnum() and len(digest) <= _LONGEST_DIGEST:
        return digest
    return hashlib.sha256(digest.encode(errors="replace")).hexdigest()[:_LONGEST_DIGEST]
