"""Deciding whether a correct output has changed. Histories, comparisons and alerts all use `output_change`."""

import hashlib
from enum import StrEnum

from opsuite.results import Result, Status

# A fingerprint as one short text, for a column: "INPUTS:OUTPUT", or "INPUTS:" where the output varied between calls.
Bits = str

_LONGEST_DIGEST = 16


class OutputChange(StrEnum):
    """The ways in which a correct output can change, worst first."""

    NO_LONGER_DETERMINISTIC = "no_longer_deterministic"
    OUTPUT_CHANGED = "output_changed"


def output_change(before: Bits | None, after: Bits | None) -> OutputChange | None:
    """Return how the output changed, or None if it did not or if that cannot be known.

    It cannot be known if a side has no fingerprint, if the inputs differed, or if `before` was not deterministic.
    """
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
    """Return a short alphanumeric form of the digest, which in an imported file may be any text."""
    if digest.isascii() and digest.isalnum() and len(digest) <= _LONGEST_DIGEST:
        return digest
    return hashlib.sha256(digest.encode(errors="replace")).hexdigest()[:_LONGEST_DIGEST]
