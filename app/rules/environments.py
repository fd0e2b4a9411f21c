"""An environment has two halves: the node that measured, and the stack of software that it measured with."""

import hashlib
import json
from collections.abc import Mapping

from app.rules.names import storable

Facts = Mapping[str, str]
Difference = dict[str, dict[str, str | None]]

_NODE_FACTS = ("gpu_uuid", "host")
_LONGEST_NODE = 200


def fingerprint(facts: Facts) -> str:
    return hashlib.sha256(json.dumps(sorted(facts.items())).encode()).hexdigest()[:16]


def node_fact(facts: Facts, name: str) -> str | None:
    return storable(facts.get(name, "")[:_LONGEST_NODE]) or None


def node_of(facts: Facts) -> str | None:
    """The GPU if it is known, otherwise the host."""
    return next((node_fact(facts, name) for name in _NODE_FACTS if facts.get(name)), None)


def stack_of(facts: Facts) -> str:
    """The same for all nodes that run the same software."""
    return fingerprint({name: value for name, value in facts.items() if name not in _NODE_FACTS})


def stack_difference(before: Facts, after: Facts) -> Difference:
    names = sorted({*before, *after}.difference(_NODE_FACTS))
    return {n: {"before": before.get(n), "after": after.get(n)} for n in names if before.get(n) != after.get(n)}
