"""An environment has two halves: the node that measured, and the stack of software that it measured with."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from app.rules.names import name_some, storable
from opsuite.environment.facts import LATE_IMPORTS, OWN_FACTS, PLUGIN_COMMIT, PLUGIN_HASH, SOURCE_FILE

Facts = Mapping[str, str]
Difference = dict[str, dict[str, str | None]]

_NODE_FACTS = ("gpu_uuid", "host")
# Facts that are not part of the software stack. The plugin's commit is one, because most commits touch no kernel. A run
# that is meant to test a commit records it in the fact `commit` instead.
_NO_SOFTWARE = (*_NODE_FACTS, PLUGIN_COMMIT, LATE_IMPORTS, OWN_FACTS)
_LONGEST_NODE = 200


def fingerprint(facts: Facts) -> str:
    return hashlib.sha256(json.dumps(sorted(facts.items())).encode()).hexdigest()[:16]


def node_fact(facts: Facts, name: str) -> str | None:
    return storable(facts.get(name, "")[:_LONGEST_NODE]) or None


def node_of(facts: Facts) -> str | None:
    """Return the GPU's UUID if it is known, and otherwise the host's name."""
    return next((node_fact(facts, name) for name in _NODE_FACTS if facts.get(name)), None)


def stack_of(facts: Facts) -> str:
    """Hash the software stack. Nodes that run the same software get the same hash, whichever cases they have run.

    The user's source files are left out, because a kernel loads many that it never calls and every commit changes one.
    """
    left_out = {*_NO_SOFTWARE, *_late_imports(facts), *_source_files(facts)}
    return fingerprint({name: value for name, value in facts.items() if name not in left_out})


def stack_difference(before: Facts, after: Facts) -> Difference:
    """Return the software facts that differ. A missing fact counts only if that side would have recorded it.

    A source file that only one side loaded is ignored: either it was imported late, or the file that imports it has
    changed too.
    """
    one_sided = before.keys() ^ after.keys()
    unknown = one_sided if LATE_IMPORTS in one_sided else one_sided & {*_late_imports(before), *_late_imports(after)}
    names = sorted({*before, *after}.difference(_NO_SOFTWARE, unknown, _source_files(one_sided)))
    return {n: {"before": before.get(n), "after": after.get(n)} for n in names if before.get(n) != after.get(n)}


def is_own_code(fact: str) -> bool:
    """Whether the fact describes the user's own code, which may change daily, and not a library or a driver."""
    return fact in ("commit", PLUGIN_HASH) or fact.startswith(SOURCE_FILE)


def merged(environments: Iterable[Facts]) -> Facts:
    """Merge several environments into one, as for one side of a comparison. A fact may then list several values."""
    values = defaultdict(set)
    for facts in {id(facts): facts for facts in environments}.values():  # most results share one
        for name, value in facts.items():
            values[name].add(value)
    return {name: " ".join(found) if name == LATE_IMPORTS else name_some(found) for name, found in values.items()}


def _source_files(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(SOURCE_FILE)]


def _late_imports(facts: Facts) -> list[str]:
    return facts.get(LATE_IMPORTS, "").split()
