"""The GPU-free proofs take seeded samples of their cases, unless OPWATCH_TEST_FULL_SWEEP is set."""

import hashlib
import os

FULL_SWEEP = bool(os.environ.get("OPWATCH_TEST_FULL_SWEEP"))


def thinned(items, count, name=repr, seed=0):
    """Chosen by their names, so that new items displace few of the old."""
    shuffled = sorted(items, key=lambda item: hashlib.sha256(f"{seed} {name(item)}".encode()).digest())
    return shuffled if FULL_SWEEP else shuffled[:count]
