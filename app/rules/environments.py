"""An environment has two halves: the node that measured, and the stack of software that it measured with."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from app.rules.names import name_some, storable
from opsuite.environment import LATE_IMPORTS, OWN_FACTS, PLUGIN_COMMIT, PLUGIN_HASH, SOURCE_FILE

Facts = Mapping[str, str]
Difference = dict[str, dict[str, str | None]]

_NODE_FACTS = ("gpu_uuid", "host")
# Most commits of a plugin's repository touch no kernel. A run that is about a commit says so, in the fact `commit`.
_NO_SOFTWARE = (*_NODE_FACTS, PLUGIN_COMMIT, LATE_IMPORTS, OWN_FACTS)
_LONGEST_NODE = 200


def fingerprint(facts: Facts) -> str:
    return hashlib.sha256(json.dumps(sorted(facts.items())).encode()).hexdigest()[:16]


def node_fact(facts: Facts, name: str) -> str | None:
    return storable(facts.get(name, "")[:_LONGEST_NODE]) or None


def node_of(facts: Facts) -> str | None:
    """The GPU if it is known, otherwise the host."""
    return next((node_fact(facts, name) for name in _NODE_FACTS if facts.get(name)), None)


def stack_of(facts: Facts) -> str:
    """The same for all nodes that run the same software, whichever cases they have run.

    The user's files are left out: a kernel loads many that it never calls, and every commit changes one of those.
    """
    left_out = {*_NO_SOFTWARE, *_late_imports(facts), *_source_files(facts)}
    return fingerprint({name: value for name, value in facts.items() if name not in left_out})


def stack_difference(before: Facts, after: Facts) -> Difference:
    """A fact that one side lacks is a change only if that side would have recorded it.

    A file that is loaded on one side only was imported late, or else the file that imports it has changed too.
    """
    one_sided = before.keys() ^ after.keys()
    unknown = one_sided if LATE_IMPORTS in one_sided else one_sided & {*_late_imports(before), *_late_imports(after)}
    names = sorted({*before, *after}.difference(_NO_SOFTWARE, unknown, _source_files(one_sided)))
    return {n: {"before": before.get(n), "after": after.get(n)} for n in names if before.get(n) != after.get(n)}


def is_own_code(fact: str) -> bool:
    """Such a fact may change every day, unlike a library or a driver."""
    return fact in ("commit", PLUGIN_HASH) or fact.startswith(SOURCE_FILE)


def merged(environments: Iterable[Facts]) -> Facts:
    """One side of a comparison may span several environments, so a fact may have several values."""
    values = defaultdict(set)
    for facts in {id(facts): facts for facts in environments}.values():  # most results share one
        for name, value in facts.items():
            values[name].add(value)
    return {name: " ".join(found) if name == LATE_IMPORTS else name_some(found) for name, found in values.items()}


def _source_files(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(SOURCE_FILE)]


def _late_imports(facts: Facts) -> list[str]:
    return facts.get(LATE_IMPORTS, "").split()
