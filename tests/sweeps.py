"""`make test` takes seeded samples of long sweeps. `make test-all`, which CI runs, sets OPWATCH_TEST_ALL."""

import hashlib
import os

RUNS_ALL = bool(os.environ.get("OPWATCH_TEST_ALL"))


def sample(items, count, name=repr, seed=0):
    """Chosen by their names, so that new items displace few of the old."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {name(item)}".encode()).digest())[:count]


def thinned(items, count, name=repr, seed=0, most=None):
    """`count` of the items, or under `make test-all` all of them, up to `most`."""
    return sample(items, most if RUNS_ALL else count, name, seed)
